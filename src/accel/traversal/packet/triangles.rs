//! A leaf's triangles against those of a packet's rays that are in its box.

use fearless_simd::prelude::*;

use super::lanes::RaySet;
use super::{Packet, price};
use crate::accel::Hit;
use crate::accel::blas::TriangleLeaf;
use crate::accel::traversal::batch::Batch;
use crate::accel::traversal::probe::Probe;
use crate::bvh::{Leaf, WIDTH};
use crate::geometry::triangle::{Crossings, Edges, Projected, ShearedRays};
use crate::simd::blocks::Blocks;

impl Packet {
    /// Whether any of the rays has a new hit.
    #[inline(always)]
    pub(super) fn test_triangles<S: Simd, V: Blocks<S>, P: Probe, const ANY: bool>(
        &mut self,
        simd: S,
        batch: &mut Batch<P>,
        leaf: &TriangleLeaf,
        instance: u32,
        axes: [usize; 3],
        inside: RaySet,
    ) -> bool {
        if P::IS_COUNTING {
            inside.rays().for_each(|ray| batch.probe.triangles(self.first + ray, leaf));
        }
        let mut found = false;
        let coordinates =
            [&leaf.coordinates[axes[0]], &leaf.coordinates[axes[1]], &leaf.coordinates[axes[2]]];
        let count = leaf.primitives().len();
        for vector in inside.vectors::<S, V>() {
            self.credit -= price::TRIANGLES_OF_VECTOR;
            let sheared: ShearedRays<V> = self.rays.spaces[0].sheared(simd, vector, axes);
            let mut next = 0;
            while next < count {
                // A ray seldom passes through two triangles of a leaf, so each lane keeps the one
                // that it does, and they share the costly half of the test.
                let zero = V::splat(simd, 0.0);
                let (mut kept, mut slots) =
                    (Edges { areas: [zero; 3], scaled_t: zero }, V::repeat(simd, [-1; 4]));
                while next < count {
                    let edges = project(
                        &sheared,
                        #[inline(always)]
                        |axis, corner| V::splat(simd, coordinates[axis][corner][next % WIDTH]),
                    )
                    .edges();
                    let is_ahead = edges.is_ahead();
                    if (is_ahead & slots.simd_gt(-1)).any_true() {
                        break;
                    }
                    kept = Edges::select(is_ahead, edges, kept);
                    slots = V::select_ints(is_ahead, V::repeat(simd, [next as i32; 4]), slots);
                    next += 1;
                }
                let slot = |lane: usize| slots[lane] as usize % WIDTH;
                let interval =
                    [self.rays.t_min.get(simd, vector), self.rays.t_max.get(simd, vector)];
                let Crossings { hit, t, barycentrics: [u, v] } = kept.crossings(
                    interval,
                    #[inline(always)]
                    || {
                        project(
                            &sheared,
                            #[inline(always)]
                            |axis, corner| {
                                V::from_fn(simd, |lane| coordinates[axis][corner][slot(lane)])
                            },
                        )
                    },
                );
                for ray in (RaySet::of_vector::<S, V>(vector, hit) & inside & self.alive).rays() {
                    let lane = ray % V::LEN;
                    if batch.record(
                        self.first + ray,
                        Hit {
                            t: t[lane],
                            instance,
                            triangle: leaf.ids[slot(lane)],
                            u: u[lane],
                            v: v[lane],
                        },
                    ) {
                        (self.rays.t_max.0[ray], found) = (t[lane], true);
                        if ANY {
                            self.alive = self.alive.without(RaySet::only(ray));
                        }
                    }
                }
            }
        }
        found
    }
}

/// Triangles as a vector of rays sees them, from their `coordinate(axis, corner)`.
#[inline(always)]
fn project<S: Simd, V: Blocks<S>>(
    rays: &ShearedRays<V>,
    coordinate: impl Fn(usize, usize) -> V,
) -> Projected<V> {
    let mut corners = [rays.origin; 3];
    for (axis, corners) in corners.iter_mut().enumerate() {
        *corners = [coordinate(axis, 0), coordinate(axis, 1), coordinate(axis, 2)];
    }
    Projected::new(rays, corners)
}
