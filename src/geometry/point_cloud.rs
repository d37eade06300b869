//! How far a set of points reaches in given directions: the kernel of both k-DOPs and exact bounds.

use std::borrow::Cow;

use fearless_simd::{dispatch, prelude::*};
use glam::{Affine3, Mat3A, Vec3, Vec3A};

use crate::math::Aabb;
use crate::simd::SimdLevel;

/// Points that are neighbours in a file tend to be neighbours in space, so a box around each
/// run of this many lets most runs be skipped.
const RUN: usize = 32;

#[derive(Debug)]
pub(crate) struct PointCloud<'a> {
    points: Cow<'a, [Vec3]>,
    bounds: Aabb,
    /// The box of each run, relative to the centre of `bounds`.
    runs: Vec<Aabb>,
    level: SimdLevel,
}

impl<'a> PointCloud<'a> {
    pub fn new(points: impl Into<Cow<'a, [Vec3]>>, level: SimdLevel) -> Self {
        let points = points.into();
        let mut runs: Vec<Aabb> =
            points.chunks(RUN).map(|run| Aabb::of_points(run.iter().copied())).collect();
        let bounds: Aabb = runs.iter().copied().collect();
        for run in &mut runs {
            *run = Aabb::new(run.min - bounds.centre(), run.max - bounds.centre());
        }
        Self { points, bounds, runs, level }
    }

    pub fn into_owned(self) -> PointCloud<'static> {
        PointCloud { points: self.points.into_owned().into(), ..self }
    }

    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.points[..]) + size_of_val(&self.runs[..])
    }

    /// The least and greatest of `direction · (point - centre)` for each direction, each within
    /// `γ(4) · |direction| · size / 2` of the truth.
    pub fn extents(&self, directions: &[Vec3]) -> Vec<[f32; 2]> {
        dispatch!(self.level.token(), simd => self.extents_with(simd, directions))
    }

    /// The box of the points under each transform, rounded outward.
    pub fn exact_bounds(&self, transforms: &[Affine3]) -> Vec<Aabb> {
        let rows: Vec<Vec3> =
            transforms.iter().flat_map(|m| [0, 1, 2].map(|row| m.matrix3.row(row))).collect();
        let extents = self.extents(&rows);
        let boxes = transforms.iter().zip(extents.as_chunks().0).map(|(transform, &[x, y, z])| {
            let by_side = Mat3A::from_cols_array_2d(&[x, y, z].map(|[low, high]| [low, high, 0.0]))
                .transpose();
            self.bounds
                .around_transformed_centre(transform, Aabb::new(by_side.x_axis, by_side.y_axis))
        });
        boxes.collect()
    }

    /// One direction in each lane.
    #[inline(always)]
    fn extents_with<S: Simd>(&self, simd: S, directions: &[Vec3]) -> Vec<[f32; 2]> {
        let centre = self.bounds.centre();
        let mut extents = Vec::with_capacity(directions.len());
        for directions in directions.chunks(S::f32s::LEN) {
            let mut reach = Reach::new(simd, directions);
            // One point of each run comes close to the answer, which makes the skipping bite at once.
            for &point in self.points.iter().step_by(RUN) {
                reach.include(Vec3A::from(point) - centre);
            }
            for (run, bounds) in self.points.chunks(RUN).zip(&self.runs) {
                if reach.may_grow_by(bounds) {
                    for &point in run {
                        reach.include(Vec3A::from(point) - centre);
                    }
                }
            }
            extents.extend(
                (0..directions.len()).map(|lane| [reach.least[lane], reach.greatest[lane]]),
            );
        }
        extents
    }
}

struct Reach<S: Simd> {
    direction: [S::f32s; 3],
    least: S::f32s,
    greatest: S::f32s,
}

impl<S: Simd> Reach<S> {
    #[inline(always)]
    fn new(simd: S, directions: &[Vec3]) -> Self {
        let mut direction = [S::f32s::splat(simd, 0.0); 3];
        for lane in 0..S::f32s::LEN {
            for (axis, direction) in direction.iter_mut().enumerate() {
                direction[lane] = directions[lane.min(directions.len() - 1)][axis];
            }
        }
        let least = S::f32s::splat(simd, f32::INFINITY);
        Self { direction, least, greatest: -least }
    }

    #[inline(always)]
    fn include(&mut self, point: Vec3A) {
        let [x, y, z] = self.direction;
        let along = z.mul_add(point.z, y.mul_add(point.y, x * point.x));
        self.least = self.least.min(along);
        self.greatest = self.greatest.max(along);
    }

    #[inline(always)]
    fn may_grow_by(&self, bounds: &Aabb) -> bool {
        let [x, y, z] = self.direction;
        let (low, high) = (bounds.min.to_array(), bounds.max.to_array());
        let (x, y, z) =
            ([x * low[0], x * high[0]], [y * low[1], y * high[1]], [z * low[2], z * high[2]]);
        let least = x[0].min(x[1]) + y[0].min(y[1]) + z[0].min(z[1]);
        let greatest = x[0].max(x[1]) + y[0].max(y[1]) + z[0].max(z[1]);
        (least.simd_lt(self.least) | greatest.simd_gt(self.greatest)).any_true()
    }
}
