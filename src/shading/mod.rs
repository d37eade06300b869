//! Materials, their textures, and the scattering that they describe.
//!
//! [`Material`] is plain data. Inside the renderer, `Materials` prepares a scene's worth for
//! look-up, and a `Bsdf` is their scattering at one `SurfacePoint` in each lane.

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

// The kernels are public only for their tests and benchmarks.
#[doc(hidden)]
pub use bsdf::{BaseBsdf, Bsdf, Evaluation, LambertBsdf, LayeredBsdf, Sample};
pub use image::{Image, Texels};
#[doc(hidden)]
pub use info::{MaterialClass, MaterialInfo};
pub use material::{AlphaMode, Material, Param};
#[doc(hidden)]
pub use materials::Materials;
pub use point::MAX_UV_SETS;
#[doc(hidden)]
pub use point::{SurfacePoint, UvSets};
pub use sky::Sky;
pub use studio::studio;
pub use texture::{Texture, TextureFilter, Wrap};
