//! Rays that wait for the same kind of step.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use crate::bvh::Link;
use crate::simd::blocks::{Blocks, Ints};

/// The most rays in flight, and one more for padding: what a byte can index.
pub(super) const SLOTS: usize = 256;
/// Whole vectors are read and written past the last entry.
pub(super) const CAPACITY: usize = SLOTS + 32;

/// Floats between the slabs of neighbouring slots: in object space, then in world space.
pub(super) const SLAB_STRIDE: usize = 16;
pub(super) const WORLD_SLABS: usize = 8;

/// Where a ray's state is. Both fields index arrays that are as long as they can count, so
/// neither needs a bounds check or a shift.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(4))]
pub(super) struct Cursor {
    /// The slabs for the space that the ray's next link is in.
    pub slabs: u16,
    /// Just above the ray's topmost stack entry.
    pub top: u16,
}

impl Cursor {
    /// Moves the tops of a vector's worth of cursors.
    #[inline(always)]
    pub fn raise<S: Simd, V: Blocks<S>>(cursors: &mut [Self], by: Ints<S, V>) {
        let one: u32 = bytemuck::cast(Self { slabs: 0, top: 1 });
        let words: &mut [i32] = bytemuck::cast_slice_mut(cursors);
        (Ints::<S, V>::from_slice(by.token(), words) + (by << one.trailing_zeros()))
            .store_slice(words);
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        usize::from(self.slabs) / SLAB_STRIDE % SLOTS
    }
}

#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Queue {
    pub cursors: [Cursor; CAPACITY],
    pub links: [Link; CAPACITY],
    pub len: usize,
}

impl Queue {
    #[inline(always)]
    pub fn push(&mut self, cursor: Cursor, link: Link) {
        (self.cursors[self.len], self.links[self.len]) = (cursor, link);
        self.len += 1;
    }

    /// The entries in groups of `size`, the last filled up with `padding`.
    #[inline(always)]
    pub fn groups(
        &mut self,
        size: usize,
        padding: (Cursor, Link),
    ) -> impl Iterator<Item = (&mut [Cursor], &mut [Link])> {
        self.cursors[self.len..][..size].fill(padding.0);
        self.links[self.len..][..size].fill(padding.1);
        let end = self.len.next_multiple_of(size);
        self.cursors[..end].chunks_exact_mut(size).zip(self.links[..end].chunks_exact_mut(size))
    }

    /// Moves to `other` the entries whose link `leaves` picks, a vector at a time and with no
    /// branch: each vector is compressed into both queues. Points every cursor at the slabs of
    /// its link's space on the way, which is all that it takes to leave an instance.
    #[inline(always)]
    pub fn divert<S: Simd>(
        &mut self,
        simd: S,
        other: &mut Self,
        leaves: impl Fn(S::u32s) -> S::mask32s,
    ) {
        let width = S::u32s::LEN;
        let world_bit: u32 = bytemuck::cast(Cursor { slabs: WORLD_SLABS as u16, top: 0 });
        let lanes = S::u32s::from_fn(simd, |lane| lane as u32);
        let (len, mut kept, mut moved) = (self.len, 0, other.len);
        for start in (0..len).step_by(width) {
            let links =
                S::u32s::from_slice(simd, bytemuck::cast_slice(&self.links[start..][..width]));
            let cursors =
                S::u32s::from_slice(simd, bytemuck::cast_slice(&self.cursors[start..][..width]));
            let cursors =
                (cursors & !world_bit) | ((links & Link::TLAS_BIT) << world_bit.trailing_zeros());
            let is_entry = lanes.cast_signed().simd_lt((len - start) as i32);
            let leaves = leaves(links);
            kept += self.store(kept, cursors, links, is_entry & !leaves);
            moved += other.store(moved, cursors, links, is_entry & leaves);
        }
        (self.len, other.len) = (kept, moved);
    }

    #[inline(always)]
    fn store<S: Simd, U: SimdInt<S, Element = u32>>(
        &mut self,
        at: usize,
        cursors: U,
        links: U,
        mask: U::Mask,
    ) -> usize {
        cursors
            .compress(mask)
            .store_slice(bytemuck::cast_slice_mut(&mut self.cursors[at..][..U::LEN]));
        links.compress(mask).store_slice(bytemuck::cast_slice_mut(&mut self.links[at..][..U::LEN]));
        mask.to_bitmask().count_ones() as usize
    }
}
