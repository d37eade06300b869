//! Polygons are read as fans, and those that a fan does not cover are cut again afterwards.

use earcut::Earcut;
use glam::Vec3;
use rayon::prelude::*;

use crate::load::error::Result;
use crate::load::limits;

/// A polygon whose fan was wrong, and the triangles to use, as numbers of its corners.
pub(super) struct Recut {
    first_triangle: usize,
    triangles: Vec<[u32; 3]>,
}

/// Appends the fan of a polygon.
#[inline]
pub(in crate::load) fn push_fan(triangles: &mut Vec<[u32; 3]>, corners: &[u32]) {
    if let [first, rest @ ..] = corners {
        triangles.extend(rest.windows(2).map(|edge| [*first, edge[0], edge[1]]));
    }
}

/// `continues_fan` says of each triangle whether it is of the same polygon as the one before.
pub(super) fn recut_concave(
    positions: &[Vec3],
    triangles: &[[u32; 3]],
    continues_fan: &[bool],
) -> Result<Vec<Recut>> {
    let starts_polygon = |&at: &usize| continues_fan[at + 1] && !continues_fan[at];
    let recut = |first_triangle: usize| {
        let len = 1 + continues_fan[first_triangle + 1..].iter().take_while(|&&c| c).count();
        let fan = &triangles[first_triangle..][..len];
        let area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize].as_dvec3());
            (b - a).cross(c - a)
        };
        let normal: glam::DVec3 = fan.iter().map(area).sum();
        if fan.iter().all(|triangle| area(triangle).dot(normal) >= 0.0) {
            return None;
        }
        let within_limit = limits::CONCAVE_CORNERS.check(len as u64 + 2);
        Some(within_limit.map(|()| {
            let (u, v) = normal.normalize().any_orthonormal_pair();
            let corners = outline(fan).map(|vertex| positions[vertex as usize].as_dvec3());
            let flat: Vec<_> = corners.map(|corner| [corner.dot(u), corner.dot(v)]).collect();
            Recut { first_triangle, triangles: clip_ears(&flat) }
        }))
    };
    let candidates = (0..continues_fan.len().saturating_sub(1)).into_par_iter();
    candidates.filter(starts_polygon).filter_map(recut).collect()
}

/// Counter-clockwise triangles, as many as the fan had; any spare ones have no area.
fn clip_ears(corners: &[[f64; 2]]) -> Vec<[u32; 3]> {
    let mut indices: Vec<u32> = Vec::new();
    Earcut::new().earcut(corners.iter().copied(), &[], &mut indices);
    let mut triangles = indices.as_chunks::<3>().0.to_vec();
    for triangle in &mut triangles {
        let [a, b, c] = triangle.map(|corner| glam::DVec2::from(corners[corner as usize]));
        if (b - a).perp_dot(c - a) < 0.0 {
            triangle.swap(1, 2);
        }
    }
    triangles.resize(corners.len() - 2, [0; 3]);
    triangles
}

fn outline(fan: &[[u32; 3]]) -> impl Iterator<Item = u32> {
    [fan[0][0], fan[0][1]].into_iter().chain(fan.iter().map(|triangle| triangle[2]))
}

impl Recut {
    /// Rewrites the polygon in a list of indices for each triangle, unless that is empty.
    pub(super) fn apply(&self, indices: &mut [[u32; 3]]) {
        if let Some(fan) =
            indices.get_mut(self.first_triangle..self.first_triangle + self.triangles.len())
        {
            let corners: Vec<_> = outline(fan).collect();
            for (old, new) in fan.iter_mut().zip(&self.triangles) {
                *old = new.map(|corner| corners[corner as usize]);
            }
        }
    }
}
