//! The path tracer: a wavefront of paths for each tile.

mod film;

pub use film::{Film, Pass};
