//! Morph targets and skins.

use glam::{Affine3, Mat3, Vec3, Vec4};
use rayon::prelude::*;

use super::ShadedMesh;
use crate::geometry::{Mesh, MeshError};

/// How the vertices of one mesh respond to a [`Pose`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Deformer {
    pub morph_targets: Vec<MorphTarget>,
    /// Each set gives every vertex four more joints.
    pub influence_sets: Vec<Vec<Influence>>,
}

/// Offsets at full weight. Each list is empty or has one for each vertex.
#[derive(Clone, Debug, Default)]
pub(crate) struct MorphTarget {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec3>,
}

/// Four of the joints that move a vertex.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Influence {
    pub joints: [u32; 4],
    pub weights: Vec4,
}

/// The state of a deforming mesh at one moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pose {
    pub morph_weights: Vec<f32>,
    /// From the mesh at rest to the world, for each joint; empty without a skin.
    pub joints: Vec<Affine3>,
}

impl Pose {
    pub fn is_rest(&self) -> bool {
        self.joints.is_empty() && self.morph_weights.iter().all(|&weight| weight == 0.0)
    }
}

impl Deformer {
    /// The greatest joint that has any weight.
    pub fn last_joint(&self) -> Option<u32> {
        self.influence_sets
            .iter()
            .flatten()
            .flat_map(Influence::pulls)
            .map(|(joint, _)| joint)
            .max()
    }

    /// Moves a mesh from rest into a pose, which has no joints or reaches to the last.
    pub fn apply(&self, pose: &Pose, shaded: &mut ShadedMesh) -> Result<(), MeshError> {
        let (mut positions, triangles) = std::mem::take(&mut shaded.mesh).into_parts();
        let ShadedMesh { normals, tangents, .. } = shaded;
        for (target, &weight) in self.morph_targets.iter().zip(&pose.morph_weights) {
            positions.iter_mut().zip(&target.positions).for_each(|(p, d)| *p += weight * d);
            normals.iter_mut().zip(&target.normals).for_each(|(n, d)| *n += weight * d);
            for (tangent, offset) in tangents.iter_mut().zip(&target.tangents) {
                (Vec3::from_slice(tangent) + weight * offset).write_to_slice(tangent);
            }
        }
        if !pose.joints.is_empty() {
            let blend = |vertex| self.blend(vertex, &pose.joints);
            let transforms: Vec<_> = (0..positions.len()).into_par_iter().map(blend).collect();
            positions.iter_mut().zip(&transforms).for_each(|(p, t)| *p = t.transform_point3(*p));
            for (normal, Affine3 { matrix3, .. }) in normals.iter_mut().zip(&transforms) {
                *normal = (matrix3.inverse().transpose() * *normal).normalize_or_zero();
            }
            for (tangent, Affine3 { matrix3, .. }) in tangents.iter_mut().zip(&transforms) {
                (*matrix3 * Vec3::from_slice(tangent)).normalize_or_zero().write_to_slice(tangent);
                tangent[3] *= matrix3.determinant().signum();
            }
        }
        shaded.mesh = Mesh::new(positions, triangles)?;
        Ok(())
    }

    /// The weighted mean of a vertex's joints. A vertex with no weight stays where it is.
    fn blend(&self, vertex: usize, joints: &[Affine3]) -> Affine3 {
        let (mut matrix, mut translation, mut total) = (Mat3::ZERO, Vec3::ZERO, 0.0);
        for (joint, weight) in self.influence_sets.iter().flat_map(|set| set[vertex].pulls()) {
            matrix += joints[joint as usize].matrix3 * weight;
            translation += joints[joint as usize].translation * weight;
            total += weight;
        }
        match total > 0.0 {
            true => Affine3::from_mat3_translation(matrix / total, translation / total),
            false => Affine3::IDENTITY,
        }
    }
}

impl Influence {
    fn pulls(&self) -> impl Iterator<Item = (u32, f32)> {
        self.joints.into_iter().zip(self.weights.to_array()).filter(|&(_, weight)| weight > 0.0)
    }
}
