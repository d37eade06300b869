//! Many unrelated rays in flight.
//!
//! Each ray sits in a slot, and waits in the queue for the kind of its next link. A pass takes one
//! step for every ray of a queue with no data-dependent branch, so the CPU overlaps their loads and
//! has nothing to mispredict.

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::{f32x4, prelude::*};
use fearless_simd_macros::simd;

use super::batch::Batch;
use super::probe::Probe;
use super::queue::{CAPACITY, Cursor, Queue, SLAB_STRIDE, SLOTS, WORLD_SLABS};
use super::steps::{self, Halves, Sheared};
use super::view::View;
use crate::accel::blas::TriangleLeaf;
use crate::bvh::{Link, WIDTH};
use crate::geometry::triangle::Edges;
use crate::math::Ray;
use crate::simd::blocks::{Blocks, MAX_BLOCKS, per_block};

/// Enough rays to fill every pass, and few enough for their state to stay near the L1 cache.
const IN_FLIGHT: usize = 160;
/// The lanes of the widest vector, which may be stored at the very top of a stack.
const OVERHANG: usize = 4 * MAX_BLOCKS;
/// As many as a cursor can address. Only the part that the slots use is ever touched.
const WORDS: usize = (1 << u16::BITS) + OVERHANG;

#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(128))]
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
    fn slot(&self, cursor: Cursor) -> &Slot {
        &self.slots[cursor.slot()]
    }

    /// Gives each ray of a padded queue the link that it has just popped.
    #[inline(always)]
    fn read_tops(&self, queue: &mut Queue, view: View, group: usize) {
        let end = queue.len.next_multiple_of(group);
        for (cursors, links) in
            queue.cursors[..end].chunks_exact(group).zip(queue.links[..end].chunks_exact_mut(group))
        {
            for (cursor, link) in cursors.iter().zip(links) {
                *link = self.stack_links[usize::from(cursor.top)];
                view.prefetch(*link);
            }
        }
    }

    /// The crossings of the rays at `positions` of a queue, whose edge tests are in `edges`.
    #[inline(always)]
    fn cross<'a, S: Simd, V: Blocks<S>>(
        &self,
        simd: S,
        view: View<'a>,
        queue: &Queue,
        edges: [&[[f32; WIDTH]; CAPACITY]; 4],
        positions: &[u8],
    ) -> ([V; 3], [&'a TriangleLeaf; MAX_BLOCKS]) {
        let positions = per_block::<S, V, _>(
            #[inline(always)]
            |block| usize::from(positions[block]),
        );
        let leaves = per_block::<S, V, _>(
            #[inline(always)]
            |block| view.triangles(queue.links[positions[block]]),
        );
        let rays = per_block::<S, V, _>(
            #[inline(always)]
            |block| &self.slot(queue.cursors[positions[block]]).sheared,
        );
        let mut parts = [V::splat(simd, 0.0); 4];
        for (part, blocks) in parts.iter_mut().zip(edges) {
            *part = V::load_blocks(
                simd,
                #[inline(always)]
                |block| &blocks[positions[block]],
            );
        }
        let [a, b, c, scaled_t] = parts;
        (steps::cross_triangles(Edges { areas: [a, b, c], scaled_t }, leaves, rays), leaves)
    }

    /// Ends a ray at `t`, and drops the stack entries that begin beyond it.
    #[inline(always)]
    fn shorten<S: Simd>(&mut self, simd: S, cursor: Cursor, t: f32) -> u16 {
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
        kept as u16
    }
}

/// What one pass of a step leaves for the next, a block for each position in the queue.
///
/// A step in one piece is a chain of some 80 cycles, of which the CPU can hold too few at once.
#[derive(Zeroable)]
#[repr(C, align(64))]
struct Relay {
    blocks: [[[f32; WIDTH]; CAPACITY]; 5],
    /// For each vector, the lanes whose ray passes through its triangle.
    ahead: [u16; CAPACITY],
    /// The positions whose ray passes through a triangle.
    crossing: [u8; CAPACITY],
}

#[inline(always)]
fn load<S: Simd, V: Blocks<S>>(simd: S, blocks: &[[f32; WIDTH]]) -> V {
    V::from_slice(simd, blocks[..V::COUNT].as_flattened())
}

#[inline(always)]
fn store<S: Simd, V: Blocks<S>>(vector: V, blocks: &mut [[f32; WIDTH]]) {
    vector.store_slice(blocks[..V::COUNT].as_flattened_mut());
}

#[derive(Zeroable)]
pub(super) struct Stream {
    state: Slots,
    nodes: Queue,
    /// Rays that have reached any kind of leaf, and then those at triangles.
    leaves: Queue,
    instances: Queue,
    idle: Queue,
    relay: Relay,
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
        stream.slot_count = IN_FLIGHT.min((1 << u16::BITS) / stream.stack_size - 1);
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
        loop {
            self.refill::<S, V, P>(simd, batch, &mut rays);
            if self.nodes.len + self.leaves.len + self.instances.len == 0 {
                return;
            }
            self.enter_instances::<S, V, P>(simd, batch);
            loop {
                self.visit_nodes::<S, V, P, ANY>(simd, batch);
                self.nodes.divert(
                    simd,
                    &mut self.leaves,
                    #[inline(always)]
                    |links| (links & Link::LEAF_BIT).simd_ne(0),
                );
                if self.leaves.len >= self.nodes.len {
                    break;
                }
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
        let root = batch.accel.root;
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
        let keys = &mut self.relay.blocks[0];
        // A group has as many rays as a vector has lanes, and ray `4 · block + vector` of it sits
        // in that block of that vector, so that transposed keys are in the order of the queue.
        for ((cursors, links), keys) in
            self.nodes.groups(V::LEN, padding).zip(keys.chunks_exact_mut(V::LEN))
        {
            for vector in 0..4 {
                let nodes = per_block::<S, V, _>(
                    #[inline(always)]
                    |block| view.node(links[4 * block + vector]),
                );
                let slabs = V::load_block_pairs(
                    simd,
                    #[inline(always)]
                    |block| state.slabs_of(cursors[4 * block + vector]),
                );
                store(
                    V::from_ints(steps::test_boxes::<S, V, ANY>(simd, nodes, slabs)),
                    &mut keys[vector * V::COUNT..],
                );
            }
            for (cursor, link) in cursors.iter().zip(links) {
                batch.probe.node(state.slot(*cursor).ray, *link);
            }
        }

        for ((cursors, links), keys) in
            self.nodes.groups(V::LEN, padding).zip(keys.chunks_exact(V::LEN))
        {
            let (keys, hits) = steps::sort_keys::<S, V>([
                load(simd, keys),
                load(simd, &keys[V::COUNT..]),
                load(simd, &keys[2 * V::COUNT..]),
                load(simd, &keys[3 * V::COUNT..]),
            ]);
            for (vector, keys) in keys.into_iter().enumerate() {
                let children = steps::child_links(
                    per_block::<S, V, _>(
                        #[inline(always)]
                        |block| view.node(links[4 * block + vector]),
                    ),
                    keys,
                );
                // All four are stored, but the stack only grows by those that were hit.
                for block in 0..V::COUNT {
                    let top = usize::from(cursors[4 * block + vector].top);
                    state.stack_links[top..][..WIDTH].copy_from_slice(&bytemuck::cast::<
                        _,
                        [Link; WIDTH],
                    >(
                        children.block(block)
                    ));
                    if !ANY {
                        state.stack_keys[top..][..WIDTH].copy_from_slice(&bytemuck::cast::<
                            _,
                            [i32; WIDTH],
                        >(
                            keys.block(block)
                        ));
                    }
                }
            }
            Cursor::raise::<S, V>(cursors, hits - 1);
        }
        state.read_tops(&mut self.nodes, view, V::LEN);
    }

    #[inline(never)]
    #[simd]
    fn test_triangles<S: Simd, V: Blocks<S>, P: Probe, const ANY: bool>(
        &mut self,
        simd: S,
        batch: &mut Batch<P>,
    ) {
        let (view, padding, state, relay) =
            (batch.view, self.padding(), &mut self.state, &mut self.relay);
        let mut crossing_count = 0;
        for (group, (cursors, links)) in self.leaves.groups(V::COUNT, padding).enumerate() {
            let position = group * V::COUNT % SLOTS;
            let leaves = per_block::<S, V, _>(
                #[inline(always)]
                |block| view.triangles(links[block]),
            );
            let rays = per_block::<S, V, _>(
                #[inline(always)]
                |block| &state.slot(cursors[block]).sheared,
            );
            let edges = steps::project_triangles::<S, V>(simd, leaves, rays).edges();
            for (part, vector) in [edges.areas[0], edges.areas[1], edges.areas[2], edges.scaled_t]
                .into_iter()
                .enumerate()
            {
                store(vector, &mut relay.blocks[part][position..]);
            }
            relay.ahead[position / V::COUNT] = edges.is_ahead().to_bitmask() as u16;
            for block in 0..V::COUNT {
                batch.probe.triangles(state.slot(cursors[block]).ray, leaves[block]);
            }
        }
        for (group, &ahead) in relay.ahead[..self.leaves.len.div_ceil(V::COUNT)].iter().enumerate()
        {
            for block in 0..V::COUNT {
                relay.crossing[crossing_count % SLOTS] = (group * V::COUNT + block) as u8;
                crossing_count += usize::from(ahead >> (WIDTH * block) & 0xf != 0);
            }
        }
        if crossing_count > 0 {
            self.record_hits::<S, V, P, ANY>(simd, batch, crossing_count);
        }
        let (state, leaves) = (&self.state, &mut self.leaves);
        for (cursors, _) in leaves.groups(V::LEN, padding) {
            Cursor::raise::<S, V>(cursors, V::repeat(simd, [-1; 4]));
        }
        state.read_tops(leaves, view, V::LEN);
    }

    /// Only the few rays that pass through a triangle pay for a division and for branches.
    #[inline(never)]
    #[simd]
    fn record_hits<S: Simd, V: Blocks<S>, P: Probe, const ANY: bool>(
        &mut self,
        simd: S,
        batch: &mut Batch<P>,
        count: usize,
    ) {
        let (view, state, queue) = (batch.view, &mut self.state, &mut self.leaves);
        let Relay { blocks: [a, b, c, scaled_t, nearest], crossing, .. } = &mut self.relay;
        let last = crossing[count - 1];
        crossing[count..][..V::COUNT].fill(last);
        let edges = [&*a, &*b, &*c, &*scaled_t];
        for (positions, nearest) in crossing[..count.next_multiple_of(V::COUNT)]
            .chunks_exact(V::COUNT)
            .zip(nearest.chunks_exact_mut(V::COUNT))
        {
            let (crossings, leaves) = state.cross::<S, V>(simd, view, queue, edges, positions);
            store(steps::nearest(crossings, leaves), nearest);
        }
        for (&position, &nearest) in crossing[..count].iter().zip(&*nearest) {
            let (cursor, leaf) = (
                queue.cursors[usize::from(position)],
                view.triangles(queue.links[usize::from(position)]),
            );
            let slot = state.slot(cursor);
            let recorded = batch.record_nearest(
                slot.ray,
                slot.instance,
                nearest,
                leaf,
                #[inline(always)]
                || {
                    let [t, u, v] =
                        state.cross::<S, f32x4<S>>(simd, view, queue, edges, &[position]).0;
                    [t.to_array(), u.to_array(), v.to_array()]
                },
            );
            queue.cursors[usize::from(position)].top = match recorded {
                Some(_) if ANY => slot.base + 1,
                Some(t) => state.shorten(simd, cursor, t),
                None => continue,
            }
        }
    }
}
