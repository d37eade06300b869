//! Materials, their textures, and the scattering that they describe.

mod image;
mod material;
mod texture;

pub use image::{Image, Texels};
pub use material::{AlphaMode, Material, Param};
pub use texture::{Texture, TextureFilter, Wrap};
