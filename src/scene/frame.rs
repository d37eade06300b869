//! Makes a transform fit for what it places.

use glam::{Affine3, Mat3, Mat3A, Vec3};

/// The thickness that is left to an instance flattened along one axis, relative to its width.
const FLATTENED: f32 = 1e-6;

/// A floor with scale (5, 0, 5) shows in every viewer, so one collapsed direction is restored.
/// False if the matrix still has no inverse.
#[inline]
pub(crate) fn make_invertible(matrix: &mut Mat3) -> bool {
    let (volume, Mat3A { x_axis, y_axis, z_axis }) =
        (matrix.determinant(), Mat3A::from(*matrix).abs());
    // The volume is compared with that of perpendicular axes, so a thin scale is left alone.
    let upright = x_axis.max_element() * y_axis.max_element() * z_axis.max_element();
    if volume.abs() > 0.5 * FLATTENED * upright {
        return volume.is_normal();
    }
    thicken(matrix);
    matrix.determinant().is_normal()
}

/// Lifts one axis out of the plane of the two that span the most area.
#[cold]
fn thicken(matrix: &mut Mat3) {
    let normals =
        [0, 1, 2].map(|axis| matrix.col((axis + 1) % 3).cross(matrix.col((axis + 2) % 3)));
    let axis = Vec3::from(normals.map(Vec3::length)).max_position();
    let (normal, area) = normals[axis].normalize_and_length();
    *matrix.col_mut(axis) += normal * (FLATTENED * area.sqrt());
}

/// The nearest frame with unit, perpendicular axes that keeps the direction of Z and any mirroring.
pub(crate) fn without_scale(frame: Affine3) -> Affine3 {
    let z = frame.matrix3.z_axis.normalize_or(Vec3::Z);
    let x = frame.matrix3.y_axis.cross(z).normalize_or(z.any_orthonormal_vector());
    let handedness = if frame.matrix3.x_axis.dot(x) < 0.0 { -1.0 } else { 1.0 };
    Affine3::from_mat3_translation(
        Mat3::from_cols(handedness * x, z.cross(x), z),
        frame.translation,
    )
}
