//! Pictures and pages, written atomically.

mod file;

pub use file::{OutputFile, WriteError};
