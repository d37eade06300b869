use glam::Affine3;

/// One placement of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// Any affine transform, shears and mirrors included.
    pub world_from_object: Affine3,
    /// The index of the mesh.
    pub mesh: u32,
}
