//! Pictures and pages, written atomically.

mod denoise;
mod exposure;
mod exr;
mod exr_read;
mod file;
mod meter;
mod pass_view;
mod png;
mod tone;

pub use self::png::{BitDepth, Png, PngOptions};
pub use denoise::{DenoiseError, Denoiser};
pub use exposure::automatic_exposure;
pub use exr::{Exr, ExrCompression, ExrOptions};
pub use exr_read::{ReadError, read_film};
pub use file::{OutputFile, WriteError};
pub use meter::Meter;

/// The name under which a picture keeps a note from whoever wrote it.
const NOTE: &str = "apexray/note";
