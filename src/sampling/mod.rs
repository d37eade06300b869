//! Low-discrepancy numbers, and the warps and tables that turn them into samples.

mod discrete;
mod sampler;
mod sobol;
mod square;
pub(crate) mod warp;

pub(crate) use discrete::{Discrete, Pick};
pub(crate) use sampler::{Numbers, ONE_BELOW, SamplePoints, Sampler, mix, mix_lanes};
pub(crate) use square::{SquareWarp, SquareWarps};
