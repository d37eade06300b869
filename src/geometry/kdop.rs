//! The planes that an apex point map is made from.

use glam::Vec3;
use rayon::prelude::*;

use super::PointCloud;

/// The bounding planes of some points, for normals on an `N × N` grid over each face of a cube.
pub(super) struct Kdop {
    resolution: usize,
    /// The least and greatest `normal · point` for each normal. Opposite normals share an entry.
    extents: Vec<[f32; 2]>,
    /// By face, then `j`, then `i`: an entry, and whether it is that of the opposite normal.
    grid: Vec<(usize, bool)>,
}

impl Kdop {
    /// Distances are measured from the centre of the points' box.
    pub fn new(points: &PointCloud, resolution: usize) -> Self {
        let (n, side) = (resolution as f32, resolution + 1);
        let (mut normals, mut grid) = (Vec::new(), Vec::with_capacity(3 * side * side));
        for place in 0..3 * side * side {
            let face = place / (side * side);
            let normal = Self::normal(resolution, face, place % side, place / side % side);
            // A normal on an edge of the cube belongs to the first face that has it or its opposite.
            grid.push(match (0..face).find(|&earlier| normal[earlier].abs() == n) {
                Some(earlier) => {
                    let is_opposite = normal[earlier] < 0.0;
                    let same = if is_opposite { -normal } else { normal };
                    let [i, j] = [1, 2].map(|next| (same[(earlier + next) % 3] + n) as usize / 2);
                    let (entry, _) = grid[(earlier * side + j) * side + i];
                    (entry, is_opposite)
                }
                None => {
                    normals.push(normal);
                    (normals.len() - 1, false)
                }
            });
        }
        // Whole vectors, and enough of them to be worth a task.
        let chunk = (200_000 / points.len()).max(1).next_multiple_of(16);
        let extents =
            normals.par_chunks(chunk).flat_map_iter(|normals| points.extents(normals)).collect();
        Self { resolution, extents, grid }
    }

    /// Whole numbers, which an `f32` holds exactly: `N` along the face's axis, `-N..=N` along the next two.
    #[inline]
    pub fn normal(resolution: usize, face: usize, i: usize, j: usize) -> Vec3 {
        let n = resolution as f32;
        let (u, v) = (2.0 * i as f32 - n, 2.0 * j as f32 - n);
        [Vec3::new(n, u, v), Vec3::new(v, n, u), Vec3::new(u, v, n)][face]
    }

    #[inline]
    pub fn extent(&self, face: usize, i: usize, j: usize) -> [f32; 2] {
        let side = self.resolution + 1;
        let (entry, is_opposite) = self.grid[(face * side + j) * side + i];
        let [least, greatest] = self.extents[entry];
        if is_opposite { [-greatest, -least] } else { [least, greatest] }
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
            assert_eq!(2 * kdop.grid.len(), 6 * (resolution + 1).pow(2));
            assert_eq!(
                kdop.extents.as_flattened().len(),
                6 * resolution.pow(2) + 2,
                "distinct normals"
            );
            let side = resolution + 1;
            for (face, i, j) in (0..3 * side * side)
                .map(|place| (place / (side * side), place % side, place / side % side))
            {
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
