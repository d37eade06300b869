//! Low-discrepancy numbers, and the warps and tables that turn them into samples.

mod discrete;
mod sampler;
mod sobol;
pub(crate) mod warp;

pub(crate) use discrete::{Discrete, Pick};
pub(crate) use sampler::{ONE_BELOW, SamplePoints, Sampler, mix, mix_lanes};
