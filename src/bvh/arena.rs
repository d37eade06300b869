use std::ops::Range;

use bytemuck::Pod;

use super::pages::Pages;
use super::{Link, Node};
use crate::math::Aabb;

/// The nodes and leaves of every tree in a scene, so that traversal addresses them all alike.
#[derive(Debug)]
pub(crate) struct Arena {
    /// Typed as nodes for their alignment.
    storage: Pages<Node>,
}

impl Arena {
    /// Zeros at the start, enough to be read as any node or leaf.
    const RESERVED: usize = 256;

    /// An arena with room for `bytes` of trees, unless links cannot reach that far.
    pub fn new(bytes: usize) -> Option<Self> {
        let bytes = Self::RESERVED + bytes;
        u32::try_from(bytes / Link::UNIT).ok()?;
        Some(Self { storage: Pages::zeroed(bytes.div_ceil(size_of::<Node>())) })
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.storage)
    }

    /// The node or leaf behind a link.
    #[inline]
    pub fn get<T: Pod>(&self, link: Link) -> &T {
        bytemuck::from_bytes(&self.bytes()[link.offset()..][..size_of::<T>()])
    }

    /// All the room for trees.
    pub fn whole(&mut self) -> Region<'_> {
        self.region(Self::RESERVED..self.bytes().len())
    }

    pub fn region(&mut self, bytes: Range<usize>) -> Region<'_> {
        Region {
            start: bytes.start,
            bytes: &mut bytemuck::cast_slice_mut(&mut self.storage)[bytes],
        }
    }

    /// Calls `visit` for each node and leaf from `root` down, with its box and its depth.
    pub fn walk(&self, root: Link, bounds: Aabb, mut visit: impl FnMut(Link, Aabb, usize)) {
        let mut pending = vec![(root, bounds, 0)];
        while let Some((link, bounds, depth)) = pending.pop() {
            if link == Link::VACANT {
                continue;
            }
            visit(link, bounds, depth);
            if !link.is_leaf() {
                let children = self.get::<Node>(link).children();
                pending.extend(children.map(|(child, bounds)| (child, bounds, depth + 1)));
            }
        }
    }
}

/// Exclusive access to a part of the arena.
pub(crate) struct Region<'a> {
    pub(super) start: usize,
    pub(super) bytes: &'a mut [u8],
}

impl<'a> Region<'a> {
    /// Splits off the first `size` bytes.
    pub fn take(&mut self, size: usize) -> Region<'a> {
        let bytes = self.bytes.split_off_mut(..size).expect("the arena was sized for its trees");
        self.start += size;
        Region { start: self.start - size, bytes }
    }

    /// Where the region lies in the arena.
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.bytes.len()
    }
}
