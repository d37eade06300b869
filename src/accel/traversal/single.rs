//! One ray at a time, for batches too small to fill a pass.

use bytemuck::Zeroable;
use fearless_simd::{f32x4, prelude::*};
use fearless_simd_macros::simd;

use super::batch::{Batch, LeafCrossings};
use super::probe::Probe;
use super::steps::{self, Halves, Sheared, SortMasks};
use crate::bvh::{Link, WIDTH};
use crate::math::Ray;
use crate::simd::blocks::{Blocks, MAX_BLOCKS};

#[inline(always)]
fn load<S: Simd>(simd: S, ray: Ray) -> [f32x4<S>; 2] {
    let [origin, direction]: Halves = bytemuck::cast(ray);
    [f32x4::load_array(simd, origin), f32x4::load_array(simd, direction)]
}

#[simd]
pub(super) fn trace<S: Simd, P: Probe, const ANY: bool>(
    simd: S,
    batch: &mut Batch<P>,
    index: usize,
) {
    let Some(mut ray) = batch.start(index) else { return };
    let view = batch.view;
    let world_slabs = steps::prepare(simd, load(simd, ray)).slabs;
    let (mut slabs, mut sheared, mut instance) = ([world_slabs; 2], Sheared::zeroed(), 0);
    let masks = SortMasks::new::<S, f32x4<S>>(simd);
    let (mut links, mut keys, mut top) = ([Link::DONE; 512], [0i32; 512], 1);
    let mut link = batch.accel.root();
    loop {
        if !link.is_leaf() {
            batch.probe.node(index, link);
            let children = steps::visit_nodes::<S, _, ANY>(
                simd,
                [view.node(link); MAX_BLOCKS],
                slabs[usize::from(link.is_in_tlas())],
                masks,
            );
            links[top..][..WIDTH].copy_from_slice(bytemuck::cast_slice(children.links.as_slice()));
            keys[top..][..WIDTH].copy_from_slice(children.keys.ints().as_slice());
            top += children.hit_bits.count_ones() as usize;
        } else if !link.is_in_tlas() {
            let leaf = view.triangles(link);
            batch.probe.triangles(index, leaf);
            let crossings = steps::test_triangles::<S, f32x4<S>>(
                simd,
                [leaf; MAX_BLOCKS],
                [&sheared; MAX_BLOCKS],
            );
            if crossings.hit.any_true() {
                let [u, v] = &crossings.barycentrics;
                let t =
                    crossings.hit.select(crossings.t, f32x4::splat(simd, f32::INFINITY)).to_array();
                match batch.record_nearest(index, instance, leaf, LeafCrossings { t, u, v }) {
                    Some(_) if ANY => return,
                    Some(t) => {
                        (ray.t_max, sheared.halves[1][3], slabs[0][1][3], slabs[1][1][3]) =
                            (t, t, t, t)
                    }
                    None => {}
                }
            }
        } else if link == Link::DONE {
            return;
        } else {
            let leaf = view.instance(link);
            batch.probe.instance(index, &ray, leaf);
            let entered = steps::enter_instances(simd, [leaf; MAX_BLOCKS], load(simd, ray));
            (slabs[0], sheared, instance, link) =
                (entered.slabs, entered.sheared(0), leaf.instance(), leaf.root);
            continue;
        }
        top -= 1;
        while !ANY && keys[top] >= ray.t_max.to_bits() as i32 && top > 0 {
            top -= 1;
        }
        link = links[top];
    }
}
