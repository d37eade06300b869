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
