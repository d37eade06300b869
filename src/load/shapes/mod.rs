//! Meshes made from a few numbers.

mod lathe;
mod noise;

use glam::{Vec2, Vec3};

pub(super) use lathe::{arc, lathe};
pub(super) use noise::noise;

use super::error::Result;
use super::limits::Budget;
use super::mesh::Soup;

/// A unit cube around the origin, with the whole image upright on each side.
pub(super) fn cube() -> Soup {
    let corner =
        |bits: u32| Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -0.5 } else { 0.5 }));
    let mut soup = Soup { positions: (0..8).map(corner).collect(), ..Soup::default() };
    soup.uvs.values = vec![Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO];
    for face in [[4, 5, 7, 6], [5, 1, 3, 7], [1, 0, 2, 3], [0, 4, 6, 2], [6, 7, 3, 2], [0, 1, 5, 4]]
    {
        soup.uvs.index_polygon(soup.triangles.len(), &[0, 1, 2, 3]);
        soup.add_polygon(&face);
    }
    soup
}

/// A unit square around the origin that faces +Y, with the top of the image towards -Z.
pub(super) fn plane(segments: u32, budget: &Budget) -> Result<Soup> {
    let side = segments + 1;
    budget.take_triangles(2 * (segments as usize).pow(2))?;
    budget.take_vertices((side as usize).pow(2))?;
    let mut soup = Soup::default();
    let uv = |vertex| Vec2::new((vertex % side) as f32, (vertex / side) as f32) / segments as f32;
    soup.uvs.values = (0..side * side).map(uv).collect();
    soup.positions =
        soup.uvs.values.iter().map(|uv| Vec3::new(uv.x - 0.5, 0.0, uv.y - 0.5)).collect();
    for first in (0..segments * side).filter(|vertex| vertex % side < segments) {
        soup.triangles.extend([
            [first, first + side, first + side + 1],
            [first, first + side + 1, first + 1],
        ]);
    }
    soup.smoothing.push((0, (segments > 1).into()));
    Ok(soup)
}
