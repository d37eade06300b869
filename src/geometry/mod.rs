//! Meshes, their instances, and the apex point maps that bound them.

mod instance;
mod mesh;

pub use instance::Instance;
pub use mesh::{MAX_COORDINATE, Mesh, MeshError};
