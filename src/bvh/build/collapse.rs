//! Turns a binary tree into the 4-wide tree of least node area.
//!
//! This is the dynamic programme of Ylitie, Karras and Laine (HPG 2017). Each subtree knows the
//! cheapest way to fill one, two or three child slots of a node above it.

use std::hint::select_unpredictable;

use crate::bvh::{Link, Node, WIDTH};
use crate::math::Aabb;

/// An index into [`BinaryTree::entries`].
type Id = u32;
const VACANT: Id = 0;

/// Until a tree is placed, a link is an index above these tags.
const NODE_TAG: u32 = 0;
const LEAF_TAG: u32 = 1;
const TAG_BITS: u32 = 2;

/// A binary tree, built children first, so that the last entry is its root.
pub(super) struct BinaryTree {
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    bounds: Aabb,
    /// The children that it has if it becomes a 4-wide node; for a leaf, its link comes last.
    children: [Id; WIDTH],
}

impl Entry {
    fn terminal(link: Link, bounds: Aabb) -> Self {
        Self { bounds, children: [VACANT, VACANT, VACANT, link.0] }
    }
}

/// Subtrees that together cover a larger one, and the area of the nodes that they need.
#[derive(Clone, Copy)]
struct Cut {
    /// Up to four ids, the first in the low bits.
    ids: u128,
    area: f32,
}

impl Cut {
    /// This cut in the first `slots` slots, then `other`.
    #[inline(always)]
    fn beside(self, slots: u32, other: Self) -> Self {
        Self { ids: self.ids | other.ids << (slots * Id::BITS), area: self.area + other.area }
    }

    #[inline(always)]
    fn or_cheaper(self, other: Self) -> Self {
        let ids = select_unpredictable(other.area < self.area, other.ids, self.ids);
        Self { ids, area: if other.area < self.area { other.area } else { self.area } }
    }
}

/// The cheapest cuts of a subtree for one, two and three slots.
pub(super) struct Subtree([Cut; WIDTH - 1]);

/// 4-wide nodes, parents first, whose links are indices.
pub(in crate::bvh) struct WideTree {
    pub nodes: Vec<Node>,
    pub bounds: Aabb,
    pub depth: usize,
    root: Link,
}

impl BinaryTree {
    pub fn with_capacity(capacity: usize) -> Self {
        let mut entries = Vec::with_capacity(capacity + 1);
        entries.push(Entry::terminal(Link::VACANT, Aabb::EMPTY));
        Self { entries }
    }

    #[inline(always)]
    pub fn leaf(&mut self, index: usize, bounds: Aabb) -> Subtree {
        let link = Link((index as u32) << TAG_BITS | LEAF_TAG);
        Subtree([self.push(Entry::terminal(link, bounds), 0.0); 3])
    }

    #[inline(always)]
    pub fn join(&mut self, Subtree(left): &Subtree, Subtree(right): &Subtree) -> Subtree {
        let two = left[0].beside(1, right[0]);
        let three = left[0].beside(1, right[1]).or_cheaper(left[1].beside(2, right[0]));
        let four = (left[1].beside(2, right[1]))
            .or_cheaper(left[0].beside(1, right[2]))
            .or_cheaper(left[2].beside(3, right[0]));
        let bounds = self.entries[left[0].ids as usize]
            .bounds
            .union(self.entries[right[0].ids as usize].bounds);
        let children = [0, 1, 2, 3].map(|slot| (four.ids >> (slot * Id::BITS)) as Id);
        let one = self.push(Entry { bounds, children }, four.area + bounds.area());
        Subtree([one, two.or_cheaper(one), three.or_cheaper(one)])
    }

    #[inline(always)]
    fn push(&mut self, entry: Entry, area: f32) -> Cut {
        self.entries.push(entry);
        Cut { ids: self.entries.len() as u128 - 1, area }
    }

    /// Emits the nodes breadth first. `wrap` puts one more above the root.
    pub fn collapse(mut self, wrap: bool) -> WideTree {
        let bounds = self.entries[self.entries.len() - 1].bounds;
        if wrap {
            let root = self.entries.len() as Id - 1;
            self.entries.push(Entry { bounds, children: [root, VACANT, VACANT, VACANT] });
        }
        // Nodes are numbered as they are found, without a branch: every child is written to the
        // queue, and only inner ones lengthen it.
        let mut queue = vec![(VACANT, 0); self.entries.len() / 2 + 2];
        let mut found = 0;
        let enqueue = |queue: &mut [(Id, u32)], found: &mut usize, id: Id, depth: u32| {
            let children = &self.entries[id as usize].children;
            let is_inner = children[0] != VACANT;
            let link = select_unpredictable(
                is_inner,
                (*found as u32) << TAG_BITS | NODE_TAG,
                children[WIDTH - 1],
            );
            queue[*found] = (id, depth);
            *found += usize::from(is_inner);
            Link(link)
        };
        let root = enqueue(&mut queue, &mut found, self.entries.len() as Id - 1, 1);
        let mut links = Vec::with_capacity(queue.len());
        let mut depth = 0;
        while links.len() < found {
            let id;
            (id, depth) = queue[links.len()];
            links.push(
                self.entries[id as usize]
                    .children
                    .map(|child| enqueue(&mut queue, &mut found, child, depth + 1)),
            );
        }
        let nodes = (queue.iter().zip(links))
            .map(|(&(id, _), links)| {
                let children = self.entries[id as usize].children;
                Node::new(children.map(|child| self.entries[child as usize].bounds), links)
            })
            .collect();
        WideTree { nodes, bounds, depth: depth as usize, root }
    }
}

impl WideTree {
    /// Copies the nodes with their indices turned into links, and returns the root's.
    #[inline]
    pub fn relink(
        &self,
        target: &mut [Node],
        node_link: impl Fn(usize) -> Link,
        leaf_link: impl Fn(usize) -> Link,
    ) -> Link {
        let relink = |link: Link| {
            let index = (link.0 >> TAG_BITS) as usize;
            let placed =
                select_unpredictable(link.0 & LEAF_TAG != 0, leaf_link(index), node_link(index));
            select_unpredictable(link == Link::VACANT, link, placed)
        };
        for (target, node) in target.iter_mut().zip(&self.nodes) {
            *target = *node;
            target.links = node.links.map(relink);
        }
        relink(self.root)
    }
}
