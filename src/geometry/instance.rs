use bytemuck::Zeroable;
use glam::{Affine3, Mat3, Mat3A, Vec3A};

/// One placement of a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Zeroable)]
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
        let (rows, scales) = balanced_rows(self.world_from_object.matrix3);
        scales.cmpgt(Vec3A::splat(1e18)).any() || rows.determinant().abs() < 4.0 * f32::EPSILON
    }
}

/// The inverse of a matrix that is not singular, however large or small its scale.
#[inline]
pub(crate) fn inverse(matrix: Mat3) -> Mat3 {
    let (Mat3A { x_axis: x, y_axis: y, z_axis: z }, scales) = balanced_rows(matrix);
    let scales = scales / z.dot(x.cross(y));
    Mat3A::from_cols(y.cross(z) * scales, z.cross(x) * scales, x.cross(y) * scales).into()
}

/// The rows of a matrix after scaling each column to a largest entry of 1, and those scales.
/// That keeps the determinant in range, and makes it a measure of the columns' angles.
#[inline(always)]
fn balanced_rows(matrix: Mat3) -> (Mat3A, Vec3A) {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = Mat3A::from(matrix).transpose();
    let scales = x.abs().max(y.abs()).max(z.abs()).recip();
    (Mat3A::from_cols(x * scales, y * scales, z * scales), scales)
}
