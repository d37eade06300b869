//! Run-time dispatch, and the few vector primitives that `fearless_simd` lacks.

pub(crate) mod blocks;
mod level;
// Public only for the tests and benchmarks of the shading kernels.
#[doc(hidden)]
#[cfg(any(feature = "load", feature = "render"))]
pub mod wide;

pub use level::{SimdLevel, UnsupportedLevel};
