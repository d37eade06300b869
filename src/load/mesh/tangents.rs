//! MikkTSpace tangents, which are what normal maps are baked against.

use std::ops::Range;

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::Vec3;
use rayon::prelude::*;

use super::split::Splitter;
use crate::geometry::Mesh;
use crate::load::error::Result;
use crate::scene::ShadedMesh;

/// Gives tangents to each range of triangles, following the UV set named with it.
/// A vertex whose corners disagree, as on the seam of a mirrored texture, is split: the result
/// has the original of each vertex that was added.
pub(in crate::load) fn generate_tangents(
    shaded: &mut ShadedMesh,
    ranges: &[(Range<usize>, usize)],
) -> Result<Vec<u32>> {
    let corner_tangents = |(triangles, uv_set): &(Range<usize>, usize)| {
        let tangents = vec![[[1.0, 0.0, 0.0, 1.0]; 3]; triangles.len()];
        let mut part = Part { shaded, first: triangles.start, uv_set: *uv_set, tangents };
        // On failure the placeholders stay, which is all that can be done for such a part.
        let _ = bevy_mikktspace::generate_tangents(&mut part);
        part.tangents
    };
    let tangents: Vec<_> = ranges.par_iter().map(corner_tangents).collect();

    let (mut positions, mut triangles) = std::mem::take(&mut shaded.mesh).into_parts();
    shaded.tangents.resize(positions.len(), [0.0; 4]);
    let mut splitter = Splitter::new(positions.len(), [0.0; 4]);
    for (vertex, &given) in (0..).zip(&shaded.tangents).filter(|(_, given)| given[3] != 0.0) {
        splitter.vertex(vertex, given);
    }
    for ((range, _), tangents) in ranges.iter().zip(tangents) {
        let corners = triangles[range.clone()].as_flattened_mut();
        for (vertex, &tangent) in corners.iter_mut().zip(tangents.as_flattened()) {
            *vertex = splitter.vertex(*vertex, tangent);
        }
    }
    splitter.extend(&mut positions);
    splitter.extend(&mut shaded.normals);
    splitter.extend(&mut shaded.colors);
    shaded.uv_sets.iter_mut().for_each(|uvs| splitter.extend(uvs));
    shaded.tangents = splitter.keys;
    shaded.mesh = Mesh::new(positions, triangles)?;
    Ok(splitter.originals)
}

struct Part<'a> {
    shaded: &'a ShadedMesh,
    first: usize,
    uv_set: usize,
    tangents: Vec<[[f32; 4]; 3]>,
}

impl Part<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.shaded.mesh.triangles()[self.first + face][corner] as usize
    }
}

impl Geometry for Part<'_> {
    fn num_faces(&self) -> usize {
        self.tangents.len()
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.shaded.mesh.positions()[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        let smooth = self.shaded.normals.get(self.vertex(face, corner)).copied();
        let flat = || {
            let [a, b, c] = self.shaded.mesh.corners(self.first + face);
            (b - a).cross(c - a).normalize_or(Vec3::Z)
        };
        smooth.filter(|&normal| normal != Vec3::ZERO).unwrap_or_else(flat).into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        // The bitangent points up the image, which is towards smaller v.
        let uv = self.shaded.uv_sets[self.uv_set][self.vertex(face, corner)];
        [uv.x, 1.0 - uv.y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let tangent = space.map(|space| space.tangent_encoded());
        if let Some(tangent) = tangent.filter(|t| Vec3::from_slice(t).is_normalized()) {
            self.tangents[face][corner] = tangent;
        }
    }
}
