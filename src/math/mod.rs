//! Boxes, rays and rounding-error bounds.

mod aabb;
mod ray;

pub use aabb::Aabb;
pub use ray::Ray;

/// Bounds the relative error of `operations` chained `f32` operations (Higham's γ).
pub const fn gamma(operations: u32) -> f32 {
    let error = operations as f32 * (f32::EPSILON / 2.0);
    error / (1.0 - error)
}

/// Its dot product with a linear Rec. 709 colour is that colour's luminance.
pub(crate) const LUMINANCE: glam::Vec3 = glam::Vec3::new(0.2126, 0.7152, 0.0722);
