//! Repeatable workloads, for benchmarks and profilers.

mod convergence;
mod phase;
mod workload;

pub use convergence::{Convergence, ErrorAtTime};
pub use phase::{Phase, Rate};
pub use workload::Workload;
