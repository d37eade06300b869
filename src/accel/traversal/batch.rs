//! The rays of one call, and the one place where a crossing becomes a hit.

use glam::{Vec3A, Vec4};

use super::probe::Probe;
use super::steps::SLACK;
use super::view::View;
use crate::accel::blas::TriangleLeaf;
use crate::accel::{Accel, Hit, HitFilter};
use crate::math::Ray;
use crate::simd::blocks::prefetch;

/// The bits of the greatest `t_max`. Even entered early, a vacant child at infinity lies beyond it.
const FARTHEST: u32 = f32::MAX.to_bits() - 2 * SLACK as u32;

pub(super) struct Batch<'a, P> {
    pub accel: &'a Accel,
    pub view: View<'a>,
    pub filter: Option<&'a dyn HitFilter>,
    pub rays: &'a [Ray],
    pub hits: &'a mut [Hit],
    pub probe: P,
}

impl<'a, P: Probe> Batch<'a, P> {
    #[inline]
    pub fn new(
        accel: &'a Accel,
        filter: Option<&'a dyn HitFilter>,
        rays: &'a [Ray],
        hits: &'a mut [Hit],
        probe: P,
    ) -> Self {
        assert_eq!(rays.len(), hits.len(), "each ray needs a place for its hit");
        Self { accel, view: View::new(accel), filter, rays, hits, probe }
    }

    /// Records a miss, and returns the ray with its interval in the form that the steps need:
    /// positive, finite and closed at the far end. Returns nothing for a ray that cannot hit.
    #[inline(always)]
    pub fn start(&mut self, index: usize) -> Option<Ray> {
        // Reads this far apart in time do not wake the hardware's prefetcher.
        prefetch(self.rays.as_ptr().wrapping_add(index + 64));
        prefetch(self.hits.as_ptr().wrapping_add(index + 64));
        self.hits[index] = Hit::MISS;
        let ray = self.rays[index];
        let [origin, direction] = bytemuck::cast::<_, [[f32; 4]; 2]>(ray)
            .map(|half| Vec3A::from_vec4(Vec4::from_array(half)));
        let is_finite =
            (origin.abs().cmplt(Vec3A::INFINITY) & direction.abs().cmplt(Vec3A::INFINITY)).all();
        let is_valid =
            is_finite && direction != Vec3A::ZERO && ray.t_min < ray.t_max && ray.t_max > 0.0;
        is_valid.then(|| Ray {
            t_min: if ray.t_min > f32::MIN_POSITIVE { ray.t_min } else { f32::MIN_POSITIVE },
            t_max: f32::from_bits((ray.t_max.to_bits() - 1).min(FARTHEST)),
            ..ray
        })
    }

    /// Records the `nearest` of a leaf's crossings or, should that be refused, the next.
    /// Returns the distance of the one that it took.
    #[inline(always)]
    pub fn record_nearest(
        &mut self,
        ray: usize,
        instance: u32,
        nearest: [f32; 4],
        leaf: &TriangleLeaf,
        all: impl FnOnce() -> [[f32; 4]; 3],
    ) -> Option<f32> {
        let [t, triangle, u, v] = nearest;
        if t == f32::INFINITY {
            return None;
        }
        if self.record(ray, Hit { t, instance, triangle: triangle.to_bits(), u, v }) {
            return Some(t);
        }
        self.record_second_best(ray, instance, leaf, all())
    }

    #[inline(never)]
    fn record_second_best(
        &mut self,
        ray: usize,
        instance: u32,
        leaf: &TriangleLeaf,
        [t, u, v]: [[f32; 4]; 3],
    ) -> Option<f32> {
        let mut distances = Vec4::from_array(t);
        let refused = distances.min_position();
        distances[refused] = f32::INFINITY;
        while distances.min_element() < f32::INFINITY {
            let lane = distances.min_position();
            if self.record(
                ray,
                Hit { t: t[lane], instance, triangle: leaf.ids[lane], u: u[lane], v: v[lane] },
            ) {
                return Some(t[lane]);
            }
            distances[lane] = f32::INFINITY;
        }
        None
    }

    /// Takes a hit, unless the ray has a better one or the filter refuses it.
    #[inline(always)]
    pub fn record(&mut self, ray: usize, hit: Hit) -> bool {
        let is_taken = (hit.t < self.hits[ray].t && self.filter.is_none())
            || self.accepts(ray, hit.t, [hit.instance, hit.triangle], hit.u, hit.v);
        if is_taken {
            self.hits[ray] = hit;
            self.probe.hit(ray);
        }
        is_taken
    }

    /// Takes the hit in pieces, so that the common case never builds it in memory.
    #[inline(never)]
    fn accepts(&self, ray: usize, t: f32, [instance, triangle]: [u32; 2], u: f32, v: f32) -> bool {
        let (hit, best) =
            (self.resolved(Hit { t, instance, triangle, u, v }), self.resolved(self.hits[ray]));
        // Ties go by id, so that the shape of the tree cannot decide them.
        (hit.t, hit.instance, hit.triangle) < (best.t, best.instance, best.triangle)
            && self.filter.is_none_or(|filter| filter.accepts(&self.rays[ray], &hit))
    }

    #[inline(always)]
    fn resolved(&self, mut hit: Hit) -> Hit {
        if let Some(merged) = &self.accel.merged {
            merged.members.resolve(&mut hit);
        }
        hit
    }

    /// Gives hits on merged meshes the ids that the caller knows.
    #[inline]
    pub fn finish(self) {
        if let Some(merged) = &self.accel.merged {
            self.hits.iter_mut().for_each(|hit| merged.members.resolve(hit));
        }
    }
}
