//! The watertight triangle test of Woop, Benthin and Wald (JCGT 2013), and clipping by a plane.

use fearless_simd::prelude::*;
use glam::Vec3A;

use crate::math::Aabb;

/// Rays in a frame whose third axis is the one along which they run fastest.
#[derive(Clone, Copy)]
pub(crate) struct ShearedRays<V> {
    pub origin: [V; 3],
    /// `[x / z, y / z, 1 / z]` of the direction.
    pub shear: [V; 3],
}

/// One triangle in each lane, sheared so that the lane's ray is the z axis.
///
/// A vertex lands on the same spot for every triangle that shares it, so what remains is a 2D
/// test against one consistent mesh. A NaN triangle is never hit.
pub(crate) struct Projected<V> {
    x: [V; 3],
    y: [V; 3],
    z: [V; 3],
    t_per_z: V,
}

/// The half of the test that every triangle takes: it has no division.
#[derive(Clone, Copy)]
pub(crate) struct Edges<V> {
    /// Twice the signed area that the ray spans with the edge opposite each corner.
    pub areas: [V; 3],
    /// The distance, times the sum of the areas.
    pub scaled_t: V,
}

/// Where rays meet triangles. The values mean nothing in lanes without a hit.
pub(crate) struct Crossings<V, M> {
    pub hit: M,
    pub t: V,
    /// The weights of the second and third corners.
    pub barycentrics: [V; 2],
}

impl<V: Copy> Projected<V> {
    /// `corners` is indexed by the rays' axis, then corner.
    #[inline(always)]
    pub fn new<S: Simd>(rays: &ShearedRays<V>, [mut x, mut y, mut z]: [[V; 3]; 3]) -> Self
    where
        V: SimdFloat<S, Element = f32>,
    {
        for corner in 0..3 {
            z[corner] -= rays.origin[2];
            x[corner] = (-rays.shear[0]).mul_add(z[corner], x[corner] - rays.origin[0]);
            y[corner] = (-rays.shear[1]).mul_add(z[corner], y[corner] - rays.origin[1]);
        }
        Self { x, y, z, t_per_z: rays.shear[2] }
    }

    #[inline(always)]
    pub fn edges<S: Simd>(&self) -> Edges<V>
    where
        V: SimdFloat<S, Element = f32>,
    {
        let Self { x, y, z, t_per_z } = *self;
        // Not fused: with both products rounded alike, the sign is either right or zero.
        let areas =
            [x[1] * y[2] - y[1] * x[2], x[2] * y[0] - y[2] * x[0], x[0] * y[1] - y[0] * x[1]];
        let scaled_t = areas[0].mul_add(z[0], areas[1].mul_add(z[1], areas[2] * z[2])) * t_per_z;
        Edges { areas, scaled_t }
    }

    /// The lanes whose ray passes outside its triangle. Products of two `f32` are exact in `f64`.
    #[cold]
    #[inline(never)]
    fn exactly_outside<S: Simd>(self) -> u64
    where
        V: SimdFloat<S, Element = f32>,
    {
        let is_outside = |&lane: &usize| {
            let product =
                |a: usize, b: usize| f64::from(self.x[a][lane]) * f64::from(self.y[b][lane]);
            let areas = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| product(a, b) - product(b, a));
            areas.iter().any(|&area| area < 0.0) && areas.iter().any(|&area| area > 0.0)
        };
        (0..V::LEN).filter(is_outside).map(|lane| 1 << lane).sum()
    }
}

impl<V: Copy> Edges<V> {
    #[inline(always)]
    pub fn select<S: Simd>(mask: V::Mask, if_true: Self, if_false: Self) -> Self
    where
        V: SimdFloat<S, Element = f32>,
    {
        let ([a, b, c], [d, e, f]) = (if_true.areas, if_false.areas);
        Self {
            areas: [mask.select(a, d), mask.select(b, e), mask.select(c, f)],
            scaled_t: mask.select(if_true.scaled_t, if_false.scaled_t),
        }
    }

    /// The lanes whose ray passes through its triangle ahead of its origin.
    #[inline(always)]
    pub fn is_ahead<S: Simd>(&self) -> V::Mask
    where
        V: SimdFloat<S, Element = f32>,
    {
        let ([a, b, c], t) = (self.areas, self.scaled_t);
        let (least, greatest) = (a.min(b).min(c), a.max(b).max(c));
        (least.simd_ge(0.0) & t.simd_gt(0.0)) | (greatest.simd_le(0.0) & t.simd_lt(0.0))
    }

    /// The hits with `t_min < t <= t_max`. `project` is called only for a ray that grazes an edge.
    #[inline(always)]
    pub fn crossings<S: Simd>(
        &self,
        [t_min, t_max]: [V; 2],
        project: impl FnOnce() -> Projected<V>,
    ) -> Crossings<V, V::Mask>
    where
        V: SimdFloat<S, Element = f32>,
    {
        let [a, b, c] = self.areas;
        let scale = (a + b + c).recip();
        let t = self.scaled_t * scale;
        let mut hit = self.is_ahead() & t.simd_gt(t_min) & t.simd_le(t_max);
        if (hit & a.abs().min(b.abs()).min(c.abs()).simd_eq(0.0)).any_true() {
            std::hint::cold_path();
            hit &= !V::Mask::from_bitmask(t.token(), project().exactly_outside());
        }
        Crossings { hit, t, barycentrics: [b * scale, c * scale] }
    }
}

/// A triangle that is ready to be cut by planes.
pub(crate) struct Clippable {
    corners: [Vec3A; 3],
    margin: Vec3A,
}

impl Clippable {
    #[inline(always)]
    pub fn new(corners: [Vec3A; 3]) -> Self {
        Self { corners, margin: Aabb::of_points(corners).rounding_margin() }
    }

    /// Boxes around the parts below and above a plane, rounded outward.
    #[inline(always)]
    pub fn clip(&self, axis: usize, position: f32) -> [Aabb; 2] {
        let including = |bounds: Aabb, point: Vec3A, condition| {
            let (low, high) = (
                Vec3A::select(condition, point, bounds.min),
                Vec3A::select(condition, point, bounds.max),
            );
            bounds.union(Aabb::new(low, high))
        };
        let (mut section, mut below, mut above) = (Aabb::EMPTY, Aabb::EMPTY, Aabb::EMPTY);
        for corner in 0..3 {
            let (start, end) = (&self.corners[corner], &self.corners[(corner + 1) % 3]);
            let height =
                |point: &Vec3A| Vec3A::splat(AsRef::<[f32; 3]>::as_ref(point)[axis] - position);
            let (from, to) = (height(start), height(end));
            let is_below = from.cmplt(Vec3A::ZERO);
            below = including(below, *start, is_below);
            above = including(above, *start, !is_below);
            let crossing = start + (end - start) * (from / (from - to));
            section = including(section, crossing, is_below ^ to.cmplt(Vec3A::ZERO));
        }
        [below.union(section).expanded(self.margin), above.union(section).expanded(self.margin)]
    }
}
