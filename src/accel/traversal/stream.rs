//! Many unrelated rays in flight.
//!
//! Each ray sits in a slot, and waits in the queue for the kind of its next link. A pass takes one
//! step for every ray of a queue with no data-dependent branch, so the CPU overlaps their loads and
//! has nothing to mispredict.

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::batch::{Batch, LeafCrossings};
use super::probe::Probe;
use super::queue::{Cursor, Queue, SLAB_STRIDE, SLOTS, WORLD_SLABS};
use super::steps::{self, Halves, Sheared, SortMasks};
use crate::bvh::{Link, WIDTH};
use crate::math::Ray;
use crate::simd::blocks::{Blocks, MAX_BLOCKS, per_block};

/// The lanes of the widest vector, which may be stored at the very top of a stack.
const OVERHANG: usize = 4 * MAX_BLOCKS;
/// As many as a cursor can address. Only the part that the slots use is ever touched.
const WORDS: usize = (1 << u16::BITS) + OVERHANG;

#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(32))]
struct Slot {
    sheared: Sheared,
    /// The ray's index in its batch.
    ray: usize,
    instance: u32,
    /// The bottom of its stack.
    base: u16,
    world: Ray,
}

/// The state of the rays in flight.
#[derive(Zeroable)]
#[repr(C, align(64))]
struct Slots {
    slabs: [f32; WORDS],
    slots: [Slot; SLOTS],
    stack_links: [Link; WORDS],
    /// Keeps the two halves of a stack entry in different cache sets.
    skew: [u32; 512],
    stack_keys: [i32; WORDS],
}

impl Slots {
    #[inline(always)]
    fn slabs(&mut self, offset: usize) -> &mut Halves {
        bytemuck::cast_mut(
            self.slabs[offset..].first_chunk_mut::<8>().expect("a cursor cannot reach the end"),
        )
    }

    #[inline(always)]
    fn slabs_of(&self, cursor: Cursor) -> &Halves {
        bytemuck::cast_ref(
            self.slabs[usize::from(cursor.slabs)..]
                .first_chunk::<8>()
                .expect("a cursor cannot reach the end"),
        )
    }

    #[inline(always)]
    fn pop(&self, cursor: &mut Cursor) -> Link {
        cursor.top = cursor.top.wrapping_sub(1);
        self.stack_links[usize::from(cursor.top)]
    }

    /// Ends a ray at `t`, and drops the stack entries that begin beyond it.
    #[inline(always)]
    fn shorten<S: Simd>(&mut self, simd: S, cursor: &mut Cursor, t: f32) {
        let slot = &mut self.slots[cursor.slot()];
        (slot.world.t_max, slot.sheared.halves[1][3]) = (t, t);
        let (base, top) = (usize::from(slot.base), usize::from(cursor.top));
        for space in [0, WORLD_SLABS] {
            self.slabs(cursor.slot() * SLAB_STRIDE + space)[1][3] = t;
        }
        let width = S::i32s::LEN;
        let (lanes, mut kept) = (S::i32s::from_fn(simd, |lane| lane as i32), base);
        for start in (base..top).step_by(width) {
            let keys = S::i32s::from_slice(simd, &self.stack_keys[start..][..width]);
            let links = S::i32s::from_slice(
                simd,
                bytemuck::cast_slice(&self.stack_links[start..][..width]),
            );
            let keep = keys.simd_lt(t.to_bits() as i32) & lanes.simd_lt((top - start) as i32);
            keys.compress(keep).store_slice(&mut self.stack_keys[kept..][..width]);
            links
                .compress(keep)
                .store_slice(bytemuck::cast_slice_mut(&mut self.stack_links[kept..][..width]));
            kept += keep.to_bitmask().count_ones() as usize;
        }
        cursor.top = kept as u16;
    }
}

/// What the triangle pass leaves for the hit pass, by position in the queue.
#[derive(Zeroable)]
#[repr(C, align(64))]
struct Found {
    t: [[f32; WIDTH]; SLOTS + MAX_BLOCKS],
    u: [[f32; WIDTH]; SLOTS + MAX_BLOCKS],
    v: [[f32; WIDTH]; SLOTS + MAX_BLOCKS],
    /// The positions that have a crossing.
    positions: [u8; SLOTS],
}

#[derive(Zeroable)]
pub(super) struct Stream {
    state: Slots,
    nodes: Queue,
    /// Rays that have reached any kind of leaf, and then those at triangles.
    leaves: Queue,
    instances: Queue,
    idle: Queue,
    found: Found,
    slot_count: usize,
    stack_size: usize,
}

impl Stream {
    /// For trees in which no ray passes more than `depth` nodes.
    pub fn new(depth: usize) -> Box<Self> {
        let mut stream: Box<Self> = bytemuck::zeroed_box();
        // Each node leaves at most three entries behind. An odd number of cache lines spreads the
        // stacks over all the cache's sets.
        stream.stack_size = ((1 + (WIDTH - 1) * depth + OVERHANG).div_ceil(16) | 1) * 16;
        let wanted = crate::accel::opening::tune("SLOTS", 128.0) as usize;
        stream.slot_count = wanted.min((1 << u16::BITS) / stream.stack_size - 1);
        for index in 0..=stream.slot_count {
            let base = index * stream.stack_size;
            stream.state.slots[index] =
                Slot { base: base as u16, ray: usize::MAX, ..Slot::zeroed() };
            stream.state.stack_links[base] = Link::DONE;
        }
        stream
    }

    /// A ray with nothing on its stack but [`Link::DONE`].
    #[inline(always)]
    fn fresh_cursor(&self, slot: usize) -> Cursor {
        Cursor {
            slabs: (slot * SLAB_STRIDE + WORLD_SLABS) as u16,
            top: self.state.slots[slot].base + 1,
        }
    }

    /// Fills up a vector. Its slot is the spare one, and its link leads to zeros.
    #[inline(always)]
    fn padding(&self) -> (Cursor, Link) {
        (self.fresh_cursor(self.slot_count), Link::VACANT)
    }

    #[simd]
    pub fn trace<S: Simd, V: Blocks<S>, P: Probe, const ANY: bool>(
        &mut self,
        simd: S,
        batch: &mut Batch<P>,
        rays: &[Range<usize>],
    ) {
        let mut rays = rays.iter().cloned().flatten();
        for queue in [&mut self.nodes, &mut self.leaves, &mut self.instances, &mut self.idle] {
            queue.len = 0;
        }
        for slot in 0..self.slot_count.min(batch.rays.len()) {
            self.idle.push(self.fresh_cursor(slot), Link::DONE);
        }
        let passes = 2;
        loop {
            self.refill::<S, V, P>(simd, batch, &mut rays);
            if self.nodes.len + self.leaves.len + self.instances.len == 0 {
                return;
            }
            self.enter_instances::<S, V, P>(simd, batch);
            for _ in 0..passes {
                self.visit_nodes::<S, V, P, ANY>(simd, batch);
                self.nodes.divert(
                    simd,
                    &mut self.leaves,
                    #[inline(always)]
                    |links| (links & Link::LEAF_BIT).simd_ne(0),
                );
            }
            self.leaves.divert(
                simd,
                &mut self.instances,
                #[inline(always)]
                |links| (links & Link::TLAS_BIT).simd_ne(0),
            );
            self.test_triangles::<S, V, P, ANY>(simd, batch);
            self.leaves.divert(
                simd,
                &mut self.nodes,
                #[inline(always)]
                |links| (links & Link::LEAF_BIT).simd_eq(0),
            );
            self.instances.divert(
                simd,
                &mut self.idle,
                #[inline(always)]
                |links| links.simd_eq(Link::DONE.0),
            );
        }
    }

    /// Gives each idle slot the next ray.
    #[inline(never)]
    #[simd]
    fn refill<S: Simd, V: Blocks<S>, P: Probe>(
        &mut self,
        simd: S,
        batch: &mut Batch<P>,
        rays: &mut impl Iterator<Item = usize>,
    ) {
        let root = batch.accel.root();
        let mut started = 0;
        while started < self.idle.len
            && let Some(index) = rays.next()
        {
            if let Some(ray) = batch.start(index) {
                let slot = self.idle.cursors[started].slot();
                (self.state.slots[slot].ray, self.state.slots[slot].world) = (index, ray);
                let queue = if !root.is_leaf() { &mut self.nodes } else { &mut self.instances };
                queue.push(
                    Cursor {
                        slabs: (slot * SLAB_STRIDE + WORLD_SLABS) as u16,
                        top: self.state.slots[slot].base + 1,
                    },
                    root,
                );
                started += 1;
            }
        }
        self.idle.len = started;
        if !root.is_leaf() {
            let padding = self.padding();
            for (cursors, _) in self.idle.groups(V::COUNT, padding) {
                let world = V::load_block_pairs(
                    simd,
                    #[inline(always)]
                    |block| bytemuck::cast_ref(&self.state.slots[cursors[block].slot()].world),
                );
                let slabs = steps::prepare(simd, world).slabs;
                for (block, cursor) in cursors.iter().enumerate() {
                    *self.state.slabs(cursor.slot() * SLAB_STRIDE + WORLD_SLABS) =
                        [slabs[0].block(block), slabs[1].block(block)];
                }
            }
        }
        self.idle.len = 0;
    }

    #[inline(never)]
    #[simd]
    fn enter_instances<S: Simd, V: Blocks<S>, P: Probe>(&mut self, simd: S, batch: &mut Batch<P>) {
        let (view, padding, state) = (batch.view, self.padding(), &mut self.state);
        for (cursors, links) in self.instances.groups(V::COUNT, padding) {
            let leaves = per_block::<S, V, _>(
                #[inline(always)]
                |block| view.instance(links[block]),
            );
            let world = V::load_block_pairs(
                simd,
                #[inline(always)]
                |block| bytemuck::cast_ref(&state.slots[cursors[block].slot()].world),
            );
            let entered = steps::enter_instances(simd, leaves, world);
            for block in 0..V::COUNT {
                let (index, leaf) = (cursors[block].slot(), leaves[block]);
                *state.slabs(index * SLAB_STRIDE) =
                    [entered.slabs[0].block(block), entered.slabs[1].block(block)];
                let slot = &mut state.slots[index];
                (slot.sheared, slot.instance) = (entered.sheared(block), leaf.instance());
                batch.probe.instance(slot.ray, &slot.world, leaf);
                links[block] = leaf.root;
                view.prefetch(leaf.root);
            }
        }
        // The root of a BLAS, or of a part of one, is always a node.
        self.instances.divert(
            simd,
            &mut self.nodes,
            #[inline(always)]
            |_| S::mask32s::splat(simd, true),
        );
    }

    #[inline(never)]
    #[simd]
    fn visit_nodes<S: Simd, V: Blocks<S>, P: Probe, const ANY: bool>(
        &mut self,
        simd: S,
        batch: &mut Batch<P>,
    ) {
        let (view, padding, state) = (batch.view, self.padding(), &mut self.state);
        let masks = SortMasks::new::<S, V>(simd);
        for (cursors, links) in self.nodes.groups(V::COUNT, padding) {
            let nodes = per_block::<S, V, _>(
                #[inline(always)]
                |block| view.node(links[block]),
            );
            let slabs = V::load_block_pairs(
                simd,
                #[inline(always)]
                |block| state.slabs_of(cursors[block]),
            );
            let children = steps::visit_nodes::<S, V, ANY>(simd, nodes, slabs, masks);
            for block in 0..V::COUNT {
                let (cursor, link) = (&mut cursors[block], &mut links[block]);
                batch.probe.node(state.slots[cursor.slot()].ray, *link);
                // All four are stored, but the stack only grows by those that were hit.
                let top = usize::from(cursor.top);
                state.stack_links[top..][..WIDTH].copy_from_slice(&bytemuck::cast::<
                    _,
                    [Link; WIDTH],
                >(
                    children.links.block(block)
                ));
                if !ANY {
                    state.stack_keys[top..][..WIDTH].copy_from_slice(&bytemuck::cast::<
                        _,
                        [i32; WIDTH],
                    >(
                        children.keys.block(block)
                    ));
                }
                cursor.top +=
                    (children.hit_bits as u32 & 0xf << (WIDTH * block)).count_ones() as u16;
                *link = state.pop(cursor);
                view.prefetch(*link);
            }
        }
    }

    #[inline(never)]
    #[simd]
    fn test_triangles<S: Simd, V: Blocks<S>, P: Probe, const ANY: bool>(
        &mut self,
        simd: S,
        batch: &mut Batch<P>,
    ) {
        let (view, padding, state, found) =
            (batch.view, self.padding(), &mut self.state, &mut self.found);
        let (mut position, mut found_count) = (0, 0);
        for (cursors, links) in self.leaves.groups(V::COUNT, padding) {
            let leaves = per_block::<S, V, _>(
                #[inline(always)]
                |block| view.triangles(links[block]),
            );
            let slots = per_block::<S, V, _>(
                #[inline(always)]
                |block| &state.slots[cursors[block].slot()],
            );
            let crossings = steps::test_triangles::<S, V>(
                simd,
                leaves,
                per_block::<S, V, _>(
                    #[inline(always)]
                    |block| &slots[block].sheared,
                ),
            );
            let t = crossings.hit.select(crossings.t, V::splat(simd, f32::INFINITY));
            for (values, target) in [
                (t, &mut found.t),
                (crossings.barycentrics[0], &mut found.u),
                (crossings.barycentrics[1], &mut found.v),
            ] {
                values.store_slice(target[position % SLOTS..][..V::COUNT].as_flattened_mut());
            }
            let hit_bits = crossings.hit.to_bitmask();
            for block in 0..V::COUNT {
                batch.probe.triangles(slots[block].ray, leaves[block]);
                found.positions[found_count % SLOTS] = position as u8;
                found_count += usize::from(hit_bits >> (WIDTH * block) & 0xf != 0);
                position += 1;
            }
        }

        // Only the few rays that crossed a triangle pay for branches.
        for &position in &found.positions[..found_count] {
            let position = usize::from(position);
            let (cursor, leaf) =
                (&mut self.leaves.cursors[position], view.triangles(self.leaves.links[position]));
            let slot = &state.slots[cursor.slot()];
            let crossings = LeafCrossings {
                t: found.t[position],
                u: &found.u[position],
                v: &found.v[position],
            };
            match batch.record_nearest(slot.ray, slot.instance, leaf, crossings) {
                Some(_) if ANY => cursor.top = slot.base + 1,
                Some(t) => state.shorten(simd, cursor, t),
                None => {}
            }
        }

        for (cursor, link) in
            self.leaves.cursors.iter_mut().zip(&mut self.leaves.links).take(self.leaves.len)
        {
            *link = state.pop(cursor);
            view.prefetch(*link);
        }
    }
}
