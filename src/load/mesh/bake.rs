use glam::{Affine3, Vec3};

use crate::geometry::Mesh;
use crate::load::error::Result;
use crate::scene::ShadedMesh;

/// Moves a mesh's own vertices, keeping the same side of each triangle in front.
pub(in crate::load) fn bake(mut shaded: ShadedMesh, transform: Affine3) -> Result<ShadedMesh> {
    let (mut positions, mut triangles) = shaded.mesh.into_parts();
    let handedness = transform.matrix3.determinant().signum();
    let for_normals = transform.matrix3.inverse().transpose();
    positions.iter_mut().for_each(|position| *position = transform.transform_point3(*position));
    shaded
        .normals
        .iter_mut()
        .for_each(|normal| *normal = (for_normals * *normal).normalize_or_zero());
    for tangent in &mut shaded.tangents {
        *tangent =
            (transform.matrix3 * Vec3::from_slice(tangent)).extend(tangent[3] * handedness).into();
    }
    if handedness < 0.0 {
        triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    Ok(ShadedMesh { mesh: Mesh::new(positions, triangles)?, ..shaded })
}
