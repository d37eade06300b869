//! Laine and Karras, *Apex Point Map for Constant-Time Bounding Plane Approximation*, EGSR 2015.

use glam::{Affine3, DVec3, Mat3A, Vec3, Vec3A};

use super::PointCloud;
use super::kdop::Kdop;
use crate::math::{Aabb, gamma};
use crate::simd::SimdLevel;

/// The largest resolution of an [`ApexMap`], which then takes 576 KiB.
pub const MAX_APEX_RESOLUTION: usize = 64;

/// A table that bounds a set of points under any affine transform, tightly and in constant time.
///
/// ```
/// use apexray::geometry::ApexMap;
/// use apexray::glam::{Affine3, Quat, Vec3};
///
/// let stick = [Vec3::ZERO, Vec3::ONE];
/// let upright = Affine3::from_quat(Quat::from_rotation_arc(Vec3::ONE.normalize(), Vec3::Y));
/// let map = ApexMap::new(&stick, 8);
/// assert!(map.bounds(&upright).size().x < 0.2);
/// assert!(map.object_bounds().transformed(&upright).size().x > 1.0);
/// ```
#[derive(Clone, Debug)]
pub struct ApexMap {
    resolution: usize,
    /// By face, cell row, cell and triangle: the apexes against and along its normals, relative
    /// to the centre of `bounds`. Opposite faces share an entry, so a box takes three look-ups.
    apexes: Box<[[Vec3; 2]]>,
    bounds: Aabb,
}

impl ApexMap {
    /// Maps `points` with `resolution × resolution` cells on each face of a cube of directions.
    ///
    /// # Panics
    /// If there are no points, or `resolution` is not from 1 to [`MAX_APEX_RESOLUTION`].
    pub fn new(points: &[Vec3], resolution: usize) -> Self {
        Self::of_cloud(&PointCloud::new(points, SimdLevel::default()), resolution)
    }

    pub(crate) fn of_cloud(points: &PointCloud, resolution: usize) -> Self {
        assert!(points.len() > 0 && (1..=MAX_APEX_RESOLUTION).contains(&resolution));
        let kdop = Kdop::new(points, resolution);
        let mut apexes = Vec::with_capacity(6 * resolution * resolution);
        for face in 0..3 {
            for j in 0..resolution {
                for i in 0..resolution {
                    apexes.push(solve(&kdop, resolution, face, [i, j + 1], [i + 1, j]));
                    apexes.push(solve(&kdop, resolution, face, [i + 1, j], [i, j + 1]));
                }
            }
        }
        Self { resolution, apexes: apexes.into(), bounds: points.bounds() }
    }

    /// The box of the points as they are.
    pub fn object_bounds(&self) -> Aabb {
        self.bounds
    }

    /// The size of the table: `144 · resolution²`.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.apexes)
    }

    /// A box that holds every transformed point, and lies within the transformed object box.
    #[inline(always)]
    pub fn bounds(&self, transform: &Affine3) -> Aabb {
        // An odd resolution lacks the axis normals, so the naive box can be the tighter one.
        let offsets =
            self.offsets(transform).intersection(self.bounds.transformed_offsets(transform));
        self.bounds.around_transformed_centre(transform, offsets)
    }

    /// The box from the table alone.
    #[inline]
    pub fn unclamped_bounds(&self, transform: &Affine3) -> Aabb {
        self.bounds.around_transformed_centre(transform, self.offsets(transform))
    }

    /// The box relative to the transformed centre.
    #[inline(always)]
    fn offsets(&self, transform: &Affine3) -> Aabb {
        // The extent along a world axis is governed by a row of the matrix. Each lane has one row.
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3.into();
        let largest = x.abs().max(y.abs()).max(z.abs());
        let (faces_x, faces_y) = (x.abs().cmpeq(largest), y.abs().cmpeq(largest));
        let by_face = |for_x, for_y, for_z| {
            Vec3A::select(faces_x, for_x, Vec3A::select(faces_y, for_y, for_z))
        };

        let n = self.resolution as f32;
        let major = Vec3A::select(largest.cmpeq(Vec3A::ZERO), Vec3A::ONE, by_face(x, y, z));
        let on_grid = |minor: Vec3A| (minor / major + 1.0) * (0.5 * n);
        let (u, v) = (on_grid(by_face(y, z, x)), on_grid(by_face(z, x, y)));
        // Adding 2²³ rounds to a whole number. On a border either cell will do.
        const WHOLE: f32 = (1 << 23) as f32;
        let cell = |position: Vec3A| {
            (((position - 0.5).max(Vec3A::ZERO) + WHOLE) - WHOLE).min(Vec3A::splat(n - 1.0))
        };
        let (i, j) = (cell(u), cell(v));
        let triangle = Vec3A::select((u - i).cmpgt(v - j), Vec3A::ONE, Vec3A::ZERO);
        let face = by_face(Vec3A::ZERO, Vec3A::ONE, Vec3A::splat(2.0));
        let index: [u32; 4] = bytemuck::cast(((face * n + j) * n + i) * 2.0 + triangle + WHOLE);

        let last = self.apexes.len() - 1;
        let pair = |row: usize| &self.apexes[((index[row] & 0xffff) as usize).min(last)];
        let (a, b, c) = (pair(0), pair(1), pair(2));
        let reach = |side: usize| {
            let apex = Mat3A::from_cols(a[side].into(), b[side].into(), c[side].into()).transpose();
            x * apex.x_axis + y * apex.y_axis + z * apex.z_axis
        };
        let (one, other) = (reach(0), reach(1));

        // With R the sum of the half sides, and in units of R times the row's largest entry: the
        // k-DOP errs by γ(8); an apex is at most 3R long, so storing and multiplying it adds
        // γ(12); a direction that is γ(16) beyond its triangle meets a slope change of 2R at most.
        let margin = largest * (gamma(52) * 0.5 * self.bounds.size().element_sum());
        Aabb::new(one.min(other), one.max(other)).expanded(margin)
    }
}

/// The points where the three planes of a triangle of normals meet, on both sides of the mesh.
/// The triangle has its right angle at grid point `corner`, in the cell that reaches to `opposite`.
fn solve(
    kdop: &Kdop,
    resolution: usize,
    face: usize,
    corner: [usize; 2],
    opposite: [usize; 2],
) -> [Vec3; 2] {
    let normal = Kdop::normal(resolution, face, corner[0], corner[1]).as_dvec3();
    let (u, v) = ((face + 1) % 3, (face + 2) % 3);
    // Neighbouring normals differ in one coordinate, by 2, which gives that coordinate of the apex.
    let step = [0, 1].map(|axis| if opposite[axis] > corner[axis] { 2.0 } else { -2.0 });
    [0, 1].map(|side| {
        let distance = |i, j| f64::from(kdop.extent(face, i, j)[side]);
        let at_corner = distance(corner[0], corner[1]);
        let mut apex = DVec3::ZERO;
        apex[u] = (distance(opposite[0], corner[1]) - at_corner) / step[0];
        apex[v] = (distance(corner[0], opposite[1]) - at_corner) / step[1];
        apex[face] = (at_corner - normal.dot(apex)) / normal[face];
        apex.as_vec3()
    })
}
