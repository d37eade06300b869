//! The planes that an apex point map is made from.

use glam::Vec3;
use rayon::prelude::*;

use super::PointCloud;

/// The bounding planes of some points, for normals on an `N × N` grid over each face of a cube.
pub(super) struct Kdop {
    resolution: usize,
    /// By face, then `j`, then `i`. Opposite faces share an entry: the least and greatest `normal · point`.
    extents: Vec<[f32; 2]>,
}

impl Kdop {
    /// Distances are measured from the centre of the points' box.
    pub fn new(points: &PointCloud, resolution: usize) -> Self {
        let grid = || 0..=resolution;
        let normals: Vec<Vec3> = (0..3)
            .flat_map(|face| {
                grid().flat_map(move |j| grid().map(move |i| Self::normal(resolution, face, i, j)))
            })
            .collect();
        // A small mesh is not worth waking a thread for.
        let chunk = (1_000_000 / points.len().max(1)).max(1).next_multiple_of(16);
        let extents =
            normals.par_chunks(chunk).flat_map_iter(|normals| points.extents(normals)).collect();
        Self { resolution, extents }
    }

    /// Whole numbers, which an `f32` holds exactly: `N` along the face's axis, `-N..=N` along the next two.
    pub fn normal(resolution: usize, face: usize, i: usize, j: usize) -> Vec3 {
        let n = resolution as f32;
        let mut normal = [n, 2.0 * i as f32 - n, 2.0 * j as f32 - n];
        normal.rotate_right(face);
        normal.into()
    }

    pub fn extent(&self, face: usize, i: usize, j: usize) -> [f32; 2] {
        let side = self.resolution + 1;
        self.extents[(face * side + j) * side + i]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::SimdLevel;

    #[test]
    fn holds_the_true_extents_of_each_grid_normal() {
        let mut rng = fastrand::Rng::with_seed(1);
        let points: Vec<Vec3> =
            (0..500).map(|_| Vec3::new(rng.f32(), 2.0 * rng.f32(), 3.0 * rng.f32())).collect();
        for (level, resolution) in SimdLevel::supported().zip([8, 1, 3, 5]) {
            let cloud = PointCloud::new(&points[..], level);
            let kdop = Kdop::new(&cloud, resolution);
            assert_eq!(kdop.extents.as_flattened().len(), 6 * (resolution + 1).pow(2));
            for (face, i, j) in [(0, 0, 0), (1, resolution, 0), (2, resolution / 2, resolution)] {
                let normal = Kdop::normal(resolution, face, i, j);
                let along = points
                    .iter()
                    .map(|&point| normal.dot(point - Vec3::from(cloud.bounds().centre())));
                let truth =
                    [along.clone().fold(f32::MAX, f32::min), along.fold(f32::MIN, f32::max)];
                let found = kdop.extent(face, i, j);
                assert!((found[0] - truth[0]).abs() < 1e-5 && (found[1] - truth[1]).abs() < 1e-5);
            }
        }
    }
}
