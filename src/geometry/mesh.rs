use std::borrow::Cow;

use glam::Vec3;

use crate::math::Aabb;

/// The largest magnitude of a coordinate. The triangle test multiplies three, which must fit an `f32`.
pub const MAX_COORDINATE: f32 = 1e12;

/// Indexed triangles whose indices are in range and whose positions are finite.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

/// Why some triangles are not a [`Mesh`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum MeshError {
    #[error("triangle {triangle} uses vertex {vertex}, but there are only {vertex_count} vertices")]
    IndexOutOfRange { triangle: usize, vertex: u32, vertex_count: usize },
    #[error(
        "vertex {vertex} is at {position}; coordinates must be finite and within ±{MAX_COORDINATE:e}"
    )]
    BadPosition { vertex: usize, position: Vec3 },
}

impl Mesh {
    /// Checks the data. Zero-area triangles and unused vertices are allowed.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Result<Self, MeshError> {
        let vertex_count = positions.len();
        let in_range = |position: &Vec3| position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all();
        if let Some(vertex) = positions.iter().position(|position| !in_range(position)) {
            return Err(MeshError::BadPosition { vertex, position: positions[vertex] });
        }
        let indices = triangles.as_flattened();
        if let Some(corner) = indices.iter().position(|&vertex| vertex as usize >= vertex_count) {
            let (triangle, vertex) = (corner / 3, indices[corner]);
            return Err(MeshError::IndexOutOfRange { triangle, vertex, vertex_count });
        }
        Ok(Self { positions, triangles })
    }

    /// The vertices.
    #[inline]
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// Three indices for each triangle, counter-clockwise seen from its front.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The positions of one triangle's corners.
    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        let [a, b, c] = self.triangles[triangle];
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    /// The box of the vertices that triangles use.
    pub fn bounds(&self) -> Aabb {
        Aabb::of_points((0..self.triangles.len()).flat_map(|triangle| self.corners(triangle)))
    }

    /// The vertices that triangles use.
    pub fn used_positions(&self) -> Cow<'_, [Vec3]> {
        let mut is_used = vec![false; self.positions.len()];
        for &vertex in self.triangles.as_flattened() {
            is_used[vertex as usize] = true;
        }
        if is_used.iter().fold(true, |all, &is_used| all & is_used) {
            return Cow::Borrowed(&self.positions);
        }
        self.positions
            .iter()
            .zip(is_used)
            .filter_map(|(&position, is_used)| is_used.then_some(position))
            .collect()
    }

    /// Gives the positions and the triangles back.
    pub fn into_parts(self) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        (self.positions, self.triangles)
    }
}

impl AsRef<Mesh> for Mesh {
    fn as_ref(&self) -> &Mesh {
        self
    }
}
