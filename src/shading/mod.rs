//! Materials, their textures, and the scattering that they describe.
//!
//! [`Material`] is plain data. [`Materials`] prepares a scene's worth for look-up, and a [`Bsdf`]
//! is their scattering at one [`SurfacePoint`] in each lane.

mod bsdf;
mod image;
mod info;
mod inputs;
mod lookup;
mod material;
mod materials;
mod point;
mod sky;
mod studio;
mod texture;

pub use bsdf::{BaseBsdf, Bsdf, Evaluation, LambertBsdf, LayeredBsdf, Sample};
pub use image::{Image, Texels};
pub use info::{MaterialClass, MaterialInfo};
pub use material::{AlphaMode, Material, Param};
pub use materials::Materials;
pub use point::{MAX_UV_SETS, SurfacePoint, UvSets};
pub use sky::Sky;
pub use studio::studio;
pub use texture::{Texture, TextureFilter, Wrap};
