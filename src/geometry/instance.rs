use glam::{Affine3, Mat3A, Vec3A};

/// One placement of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// Any affine transform, shears and mirrors included.
    pub world_from_object: Affine3,
    /// The index of the mesh.
    pub mesh: u32,
}

impl Instance {
    /// Whether the transform flattens its mesh, as a scale of 0 does. No ray hits such an instance.
    #[inline]
    pub fn is_singular(&self) -> bool {
        // Columns of like size keep the determinant in range, and make it a measure of their angles.
        let columns = Mat3A::from(self.world_from_object.matrix3).transpose();
        let largest = columns.x_axis.abs().max(columns.y_axis.abs()).max(columns.z_axis.abs());
        let scale = largest.recip();
        let determinant =
            (columns.x_axis * scale).dot((columns.y_axis * scale).cross(columns.z_axis * scale));
        largest.cmplt(Vec3A::splat(1e-18)).any() || determinant.abs() < 4.0 * f32::EPSILON
    }
}
