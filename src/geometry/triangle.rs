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
    pub t_min: V,
    pub t_max: V,
}

/// Where rays meet triangles. The values mean nothing in lanes without a hit.
pub(crate) struct Crossings<S: Simd, V: SimdFloat<S>> {
    pub hit: V::Mask,
    pub t: V,
    /// The weights of the second and third corners.
    pub barycentrics: [V; 2],
}

/// Tests one ray against one triangle in each lane, for `t_min < t <= t_max`.
/// `corners` is indexed by the rays' axis, then corner. A NaN triangle is never hit.
#[inline(always)]
pub(crate) fn intersect<S: Simd, V: SimdFloat<S, Element = f32>>(
    rays: &ShearedRays<V>,
    corners: &[[V; 3]; 3],
) -> Crossings<S, V> {
    // The shear turns the ray into the z axis. A vertex lands on the same spot for every triangle
    // that shares it, so what follows is a 2D test against one consistent mesh.
    let [mut x, mut y, mut z] = *corners;
    for corner in 0..3 {
        z[corner] -= rays.origin[2];
        x[corner] = (-rays.shear[0]).mul_add(z[corner], x[corner] - rays.origin[0]);
        y[corner] = (-rays.shear[1]).mul_add(z[corner], y[corner] - rays.origin[1]);
    }
    // Not fused: with both products rounded alike, the sign is either right or zero.
    let edges = [x[1] * y[2] - y[1] * x[2], x[2] * y[0] - y[2] * x[0], x[0] * y[1] - y[0] * x[1]];
    let scale = (edges[0] + edges[1] + edges[2]).recip();
    let weights = [edges[0] * scale, edges[1] * scale, edges[2] * scale];
    let t = weights[0].mul_add(z[0], weights[1].mul_add(z[1], weights[2] * z[2])) * rays.shear[2];

    let least = weights[0].min(weights[1]).min(weights[2]);
    let mut hit = least.simd_ge(0.0) & t.simd_gt(rays.t_min) & t.simd_le(rays.t_max);
    let doubtful = (hit & least.simd_eq(0.0)).to_bitmask();
    if doubtful != 0 {
        hit &= !V::Mask::from_bitmask(t.token(), exactly_outside(doubtful, x, y));
    }
    Crossings { hit, t, barycentrics: [weights[1], weights[2]] }
}

/// Those of `lanes` where a zero was only rounding. Products of two `f32` are exact in `f64`.
#[cold]
#[inline(never)]
fn exactly_outside<S: Simd, V: SimdFloat<S, Element = f32>>(
    lanes: u64,
    x: [V; 3],
    y: [V; 3],
) -> u64 {
    let is_outside = |&lane: &usize| {
        let product = |a: usize, b: usize| f64::from(x[a][lane]) * f64::from(y[b][lane]);
        let edges = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| product(a, b) - product(b, a));
        edges.iter().any(|&edge| edge < 0.0) && edges.iter().any(|&edge| edge > 0.0)
    };
    (0..V::LEN).filter(|lane| lanes >> lane & 1 != 0).filter(is_outside).map(|lane| 1 << lane).sum()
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
