//! The rays of one call, and the one place where a crossing becomes a hit.

use glam::{Vec3A, Vec4};

use super::probe::Probe;
use super::view::View;
use crate::accel::blas::TriangleLeaf;
use crate::accel::{Accel, Hit, HitFilter};
use crate::math::Ray;

pub(super) struct Batch<'a, P> {
    pub accel: &'a Accel,
    pub view: View<'a>,
    pub filter: Option<&'a dyn HitFilter>,
    pub rays: &'a [Ray],
    pub hits: &'a mut [Hit],
    pub probe: P,
}

/// A ray's crossings with the four triangles of a leaf; `t` is infinite where there is none.
pub(super) struct LeafCrossings<'a> {
    pub t: [f32; 4],
    pub u: &'a [f32; 4],
    pub v: &'a [f32; 4],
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
            t_max: f32::from_bits(ray.t_max.to_bits() - 1),
            ..ray
        })
    }

    /// Records the nearest acceptable crossing, and returns its distance.
    #[inline(always)]
    pub fn record_nearest(
        &mut self,
        ray: usize,
        instance: u32,
        leaf: &TriangleLeaf,
        mut crossings: LeafCrossings,
    ) -> Option<f32> {
        loop {
            let distances = Vec4::from_array(crossings.t);
            let t = distances.min_element();
            if t == f32::INFINITY {
                return None;
            }
            let lane = distances.cmpeq(Vec4::splat(t)).bitmask().trailing_zeros() as usize % 4;
            if self.record(
                ray,
                Hit {
                    t,
                    instance,
                    triangle: leaf.ids[lane],
                    u: crossings.u[lane],
                    v: crossings.v[lane],
                },
            ) {
                return Some(t);
            }
            crossings.t[lane] = f32::INFINITY;
        }
    }

    /// Takes a hit that is no farther than the ray's best, unless it loses a tie or is filtered out.
    #[inline(always)]
    pub fn record(&mut self, ray: usize, hit: Hit) -> bool {
        let best = &self.hits[ray];
        // Ties go by id, so that the shape of the tree cannot decide them.
        if hit.t == best.t && self.ids(&hit) >= self.ids(best) || !self.passes_filter(ray, hit) {
            return false;
        }
        self.hits[ray] = hit;
        self.probe.hit(ray);
        true
    }

    #[inline(always)]
    pub fn passes_filter(&self, ray: usize, hit: Hit) -> bool {
        self.filter.is_none_or(|filter| filter.accepts(&self.rays[ray], &self.resolved(hit)))
    }

    #[cold]
    fn ids(&self, hit: &Hit) -> (u32, u32) {
        let hit = self.resolved(*hit);
        (hit.instance, hit.triangle)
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
