//! Maps from the unit square to shapes, each uniform over its shape.

use fearless_simd::Simd;

use crate::simd::wide::{Float, Frame, Vector};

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
