//! A tree's place in the arena.

use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;

use super::build::{Draft, Treelet};
use super::{Link, LinkKind, Node, Region};
use crate::math::Aabb;

/// What a tree's leaves hold.
pub(crate) trait Leaf: Pod + Send + Sync {
    /// The kind of the links to this leaf.
    const KIND: LinkKind;
    /// The kind of the links to the nodes above it.
    const NODE_KIND: LinkKind;

    /// The ids of the primitives inside.
    fn primitives(&self) -> &[u32];
}

/// A placed tree: treelets, which threads fill and refit side by side, under a crown that joins them.
#[derive(Debug)]
pub(crate) struct Tree {
    pub(super) crown: Span,
    pub(super) treelets: Vec<Span>,
    pub(super) bytes: Range<usize>,
    pub(super) bounds: Aabb,
    pub(super) depth: usize,
    pub(super) primitives: usize,
}

/// Nodes, parents before children, followed by their leaves.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub root: Link,
    pub nodes: usize,
    pub leaves: usize,
}

impl Span {
    /// Whole cache lines, to keep the next span's nodes aligned.
    pub fn size<L>(nodes: usize, leaves: usize) -> usize {
        (nodes * size_of::<Node>() + leaves * size_of::<L>()).next_multiple_of(align_of::<Node>())
    }

    pub fn contents<'a, L: Leaf>(&self, region: Region<'a>) -> (&'a mut [Node], &'a mut [L]) {
        let (nodes, leaves) = region.bytes.split_at_mut(self.nodes * size_of::<Node>());
        let leaves = &mut leaves[..self.leaves * size_of::<L>()];
        (bytemuck::cast_slice_mut(nodes), bytemuck::cast_slice_mut(leaves))
    }
}

impl Tree {
    /// The most bytes that a tree with this many leaves can take.
    pub fn size_limit<L: Leaf>(leaves: usize) -> usize {
        leaves * Span::size::<L>(1, 1)
    }

    /// The bytes that `draft` takes once placed.
    pub fn size<L: Leaf>(draft: &Draft) -> usize {
        let treelets = draft.treelets.iter().map(Self::treelet_size::<L>);
        Span::size::<L>(draft.crown.nodes.len(), 0) + treelets.sum::<usize>()
    }

    fn treelet_size<L>(treelet: &Treelet) -> usize {
        Span::size::<L>(treelet.wide.nodes.len(), treelet.leaf_count())
    }

    /// Writes `draft` to the start of `region`. `fill` makes a treelet's leaves from the ids of
    /// their primitives: as many for each as the leaf size, padded with [`Draft::NO_PRIMITIVE`].
    pub fn place<L: Leaf>(
        draft: Draft,
        mut region: Region,
        fill: impl Fn(&mut [L], &[u32]) + Sync,
    ) -> Self {
        let bytes = region.start..region.start + Self::size::<L>(&draft);
        let deepest = draft.treelets.iter().map(|treelet| treelet.wide.depth).max();
        let crown_region = region.take(Span::size::<L>(draft.crown.nodes.len(), 0));
        let regions: Vec<_> =
            draft.treelets.iter().map(|t| region.take(Self::treelet_size::<L>(t))).collect();

        let treelets: Vec<Span> = (draft.treelets.into_par_iter().zip(regions))
            .map(|(treelet, region)| {
                let (start, nodes) = (region.start, treelet.wide.nodes.len());
                let first_leaf = start + nodes * size_of::<Node>();
                let node_link = |node| Link::new(L::NODE_KIND, start + node * size_of::<Node>());
                let leaf_link = |leaf| Link::new(L::KIND, first_leaf + leaf * size_of::<L>());
                let mut span = Span { root: Link::VACANT, nodes, leaves: treelet.leaf_count() };
                let (nodes, leaves) = span.contents(region);
                span.root = treelet.wide.relink(nodes, node_link, leaf_link);
                fill(leaves, &treelet.primitives);
                span
            })
            .collect();

        let mut crown = Span { root: Link::VACANT, nodes: draft.crown.nodes.len(), leaves: 0 };
        let node_link = |node| Link::new(L::NODE_KIND, bytes.start + node * size_of::<Node>());
        let treelet_link =
            |treelet: usize| treelets.get(treelet).map_or(Link::VACANT, |span| span.root);
        crown.root =
            draft.crown.relink(crown.contents::<L>(crown_region).0, node_link, treelet_link);
        let depth = draft.crown.depth + deepest.unwrap_or(0);
        Self {
            crown,
            treelets,
            bytes,
            bounds: draft.crown.bounds,
            depth,
            primitives: draft.primitives,
        }
    }

    /// A node, or [`Link::VACANT`] for a tree of nothing.
    #[inline]
    pub fn root(&self) -> Link {
        self.crown.root
    }

    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    pub fn primitives(&self) -> usize {
        self.primitives
    }

    /// No path from the root passes more nodes than this.
    pub fn depth(&self) -> usize {
        self.depth
    }
}
