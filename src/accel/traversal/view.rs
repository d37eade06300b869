//! Reads the arena without bounds checks.

use bytemuck::Pod;

use crate::accel::Accel;
use crate::accel::blas::TriangleLeaf;
use crate::accel::tlas::InstanceLeaf;
use crate::bvh::{Link, Node};
use crate::simd::blocks::prefetch;

/// The arena of one [`Accel`]. Every link that it is given must be that structure's root, a
/// constant of [`Link`], or have been read through this view. The drivers keep to that: they copy
/// links between nodes, stacks and queues and never compute one, whatever the rays are.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    bytes: &'a [u8],
}

impl<'a> View<'a> {
    pub fn new(accel: &'a Accel) -> Self {
        Self { bytes: accel.arena.bytes() }
    }

    #[inline(always)]
    pub fn node(self, link: Link) -> &'a Node {
        self.read(link)
    }

    #[inline(always)]
    pub fn triangles(self, link: Link) -> &'a TriangleLeaf {
        self.read(link)
    }

    #[inline(always)]
    pub fn instance(self, link: Link) -> &'a InstanceLeaf {
        self.read(link)
    }

    /// One axis of a leaf's coordinates, by its offset in [`steps::axis_offsets`](super::steps).
    #[inline(always)]
    pub fn coordinates(leaf: &TriangleLeaf, axis: u32) -> &[[f32; 4]; 3] {
        &leaf.coordinates[(axis as usize).min(2)]
    }

    /// Asks for the first two cache lines behind a link.
    #[inline(always)]
    pub fn prefetch(self, link: Link) {
        let start = self.bytes.as_ptr().wrapping_add(link.0 as usize * Link::UNIT);
        prefetch(start);
        prefetch(start.wrapping_add(64));
    }

    #[inline(always)]
    fn read<T: Pod>(self, link: Link) -> &'a T {
        debug_assert!(
            link.offset() + size_of::<T>() <= self.bytes.len()
                && link.offset().is_multiple_of(align_of::<T>())
        );
        // SAFETY: `Tree::place` makes every link from the aligned place of a whole node or leaf of
        // the link's kind, and the drivers sort links by kind. The constant links lead to the
        // arena's leading zeros, which are large and aligned enough for any kind. `T` is plain data.
        unsafe { &*self.bytes.as_ptr().add(link.offset()).cast() }
    }
}
