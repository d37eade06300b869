//! A CPU path tracer, and the ray-casting library underneath it.
//!
//! Data flows one way: [`load`] makes a [`scene::Scene`], [`accel`] builds its acceleration
//! structure, [`render`] fills a film and [`output`] writes it. [`accel`] is useful alone.
//! [`analysis`] stands above them all, and measures what rays cost.

pub mod accel;
pub mod analysis;
pub mod bvh;
pub mod geometry;
pub mod load;
pub mod math;
pub mod output;
pub mod render;
pub mod sampling;
pub mod scene;
pub mod shading;
pub mod simd;

pub use glam;
