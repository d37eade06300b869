//! New boxes for a tree whose primitives have moved.

use rayon::prelude::*;

use super::tree::Span;
use super::{Arena, Leaf, Link, Node, Tree};
use crate::math::Aabb;

impl Tree {
    /// Keeps the topology. `refresh` rewrites a leaf and returns its new box.
    pub fn refit<L: Leaf>(&mut self, arena: &mut Arena, refresh: impl Fn(&mut L) -> Aabb + Sync) {
        let mut region = arena.region(self.bytes.clone());
        let regions: Vec<_> = self
            .treelets
            .iter()
            .map(|span| region.take(Span::size::<L>(span.nodes, span.leaves)))
            .collect();

        let treelet_bounds: Vec<Aabb> = (self.treelets.par_iter().zip(regions))
            .map(|(span, region)| {
                let start = region.start;
                let (nodes, leaves) = span.contents::<L>(region);
                let leaf_bounds: Vec<Aabb> =
                    leaves.iter_mut().map(|leaf| refresh(leaf).padded()).collect();
                let first_leaf = start + size_of_val(nodes);
                refit_nodes(nodes, start, span.root, |leaf| {
                    leaf_bounds[(leaf.offset() - first_leaf) / size_of::<L>()]
                })
            })
            .collect();

        let (start, (nodes, _)) = (region.start, self.crown.contents::<L>(region));
        self.bounds = refit_nodes(nodes, start, self.crown.root, |root| {
            treelet_bounds[self.treelets.partition_point(|span| span.root.offset() < root.offset())]
        });
    }
}

/// Refits `nodes`, which lie at `start` in the arena, and returns the box of `root`.
/// `beyond` gives the box behind a link that leads elsewhere.
fn refit_nodes(
    nodes: &mut [Node],
    start: usize,
    root: Link,
    beyond: impl Fn(Link) -> Aabb,
) -> Aabb {
    let mut node_bounds = vec![Aabb::EMPTY; nodes.len()];
    let bounds_of = |link: Link, node_bounds: &[Aabb]| match link {
        Link::VACANT => Aabb::EMPTY,
        _ => node_bounds
            .get(link.offset().wrapping_sub(start) / size_of::<Node>())
            .copied()
            .unwrap_or_else(|| beyond(link)),
    };
    for (index, node) in nodes.iter_mut().enumerate().rev() {
        let boxes = node.links.map(|link| bounds_of(link, &node_bounds));
        *node = Node::new(boxes, node.links);
        node_bounds[index] = boxes.into_iter().collect();
    }
    bounds_of(root, &node_bounds)
}
