//! Work on meshes that several formats share.

mod join;
mod tangents;

pub(super) use join::join;
pub(super) use tangents::generate_tangents;
