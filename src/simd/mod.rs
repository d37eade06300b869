//! Run-time dispatch, and the few vector primitives that `fearless_simd` lacks.

pub(crate) mod blocks;
mod level;
pub mod wide;

pub use level::{SimdLevel, UnsupportedLevel};
