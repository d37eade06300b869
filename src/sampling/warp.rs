//! Maps from the unit square to shapes, each uniform over its shape.

use fearless_simd::Simd;
use glam::{Vec2, Vec3};

use crate::simd::wide::{Float, Frame, Int, Vector};

/// A point in the unit disc.
#[inline(always)]
pub(crate) fn disc<S: Simd>([u, v]: [Float<S>; 2]) -> [Float<S>; 2] {
    let (sin, cos) = v.sin_cos_turns();
    let radius = u.sqrt();
    [radius * cos, radius * sin]
}

/// A direction around the unit vector `axis`. `height` is one minus the cosine of the half angle,
/// which keeps its precision in a narrow cone.
#[inline(always)]
pub(crate) fn cone<S: Simd>(axis: Vector<S>, height: Float<S>, [u, v]: [Float<S>; 2]) -> Vector<S> {
    let drop = u * height;
    let radius = (drop * (2.0 - drop)).safe_sqrt();
    let (sin, cos) = v.sin_cos_turns();
    Frame::around(axis).to_world(Vector::new(radius * cos, radius * sin, 1.0 - drop))
}

/// The weights of a triangle's second and third corners, with little distortion (Heitz 2019).
#[inline(always)]
pub(crate) fn triangle<S: Simd>([u, v]: [Float<S>; 2]) -> [Float<S>; 2] {
    let shift = u.min(v) * 0.5;
    [u - shift, v - shift]
}

/// The cell that holds a direction, on an octahedral map of `grid` by `grid` cells with +Y in its
/// middle. The direction need not be a unit; a zero one gets some cell.
#[inline(always)]
pub(crate) fn octahedral_cell<S: Simd>(direction: Vector<S>, grid: u32) -> Int<S> {
    let size = direction.abs();
    let scale = (size.x + size.y + size.z).recip();
    let lower = direction.y.lt(0.0);
    let x = lower.select(size.x + size.y, size.x).copysign(direction.x) * scale;
    let z = lower.select(size.z + size.y, size.z).copysign(direction.z) * scale;
    let half = grid as f32 / 2.0;
    let (column, row) = (x.mul_add(half, half).to_int(), z.mul_add(half, half).to_int());
    row.min(grid - 1) * grid + column.min(grid - 1)
}

/// The unit vector in the middle of such a cell.
pub(crate) fn octahedral_centre(cell: u32, grid: u32) -> Vec3 {
    let flat =
        (Vec2::new((cell % grid) as f32, (cell / grid) as f32) + 0.5) * (2.0 / grid as f32) - 1.0;
    let y = 1.0 - flat.abs().element_sum();
    let flat = if y < 0.0 { (1.0 - Vec2::new(flat.y, flat.x).abs()).copysign(flat) } else { flat };
    Vec3::new(flat.x, y, flat.y).normalize()
}
