//! The binned surface area heuristic (Wald 2007), with leaves priced whole, since a leaf's
//! primitives are tested in one vector.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Reference;
use super::bins::{Bins, Grid};
use super::driver::{Group, SplitRule, Verdict};
use super::partition::{Plane, partition};
use super::reference::Extent;
use crate::bvh::{MAX_BINS, TreeOptions};
use crate::math::Aabb;

/// The capacity of the bins for the many small groups near the leaves.
pub(super) const FEW_BINS: usize = 8;

pub(super) struct Sah<'a> {
    pub options: &'a TreeOptions,
}

/// The cheapest way found to split a group without cutting any reference.
pub(super) struct ObjectSplit {
    pub plane: Plane,
    /// The sum over both sides of area times leaves.
    pub weighted_area: f32,
    /// The boxes of the sides, if they were asked for.
    pub sides: [Aabb; 2],
}

impl Sah<'_> {
    /// The expected cost of a split, for a ray that hits its parent.
    #[inline(always)]
    pub fn split_cost(&self, weighted_area: f32, parent_area: f32) -> f32 {
        self.options.traversal_cost + self.options.intersection_cost * weighted_area / parent_area
    }

    /// Whether a group that fits a leaf is better off as one than split at this price.
    #[inline(always)]
    pub fn prefers_leaf<S: Simd>(&self, group: &Group<Extent<S>>, weighted_area: f32) -> bool {
        let area = group.summary.bounds.unpack().area();
        group.len <= self.options.leaf_size
            && (area == 0.0
                || self.split_cost(weighted_area, area) >= self.options.intersection_cost)
    }

    /// Settles most leaves without binning: no split is cheaper than its first and last reference.
    #[inline(always)]
    pub fn is_plainly_leaf<S: Simd>(
        &self,
        references: &[Reference],
        group: &Group<Extent<S>>,
    ) -> bool {
        group.len <= self.options.leaf_size
            && self.prefers_leaf(
                group,
                references[0].bounds().area().max(references[group.len - 1].bounds().area()),
            )
    }

    #[inline(always)]
    pub fn best_split<S: Simd, const SIDES: bool>(
        &self,
        simd: S,
        references: &[Reference],
        extent: &Extent<S>,
    ) -> ObjectSplit {
        // More bins than references would find nothing new.
        let bins = self.options.bins.min(4 + references.len() / 8);
        let grid = Grid::new(extent.doubled_centres.unpack(), bins);
        if bins <= FEW_BINS {
            self.sweep::<S, FEW_BINS, SIDES>(simd, references, grid)
        } else {
            self.sweep::<S, MAX_BINS, SIDES>(simd, references, grid)
        }
    }

    #[simd]
    fn sweep<S: Simd, const N: usize, const SIDES: bool>(
        &self,
        simd: S,
        references: &[Reference],
        grid: Grid,
    ) -> ObjectSplit {
        let mut bins = Bins::<S, N>::empty(simd);
        bins.fill(
            simd,
            references,
            #[inline(always)]
            |bins, reference| {
                let packed = reference.packed(simd);
                for (axis, bin) in
                    grid.locate(simd, reference.doubled_centre()).into_iter().enumerate()
                {
                    bins.grow(axis, bin, packed);
                    bins.entering[bin % N][axis] += 1;
                }
            },
        );
        let best = bins.cheapest(simd, grid.bins, &bins.entering, self.options.leaf_size);
        ObjectSplit {
            plane: Plane { axis: best.axis, doubled_position: grid.plane(best.axis, best.bin) },
            weighted_area: best.weighted_area,
            sides: if SIDES { bins.side_bounds(simd, grid.bins, best) } else { [Aabb::EMPTY; 2] },
        }
    }
}

impl<S: Simd> SplitRule<S> for Sah<'_> {
    type Summary = Extent<S>;

    fn summarise(&self, simd: S, references: &[Reference]) -> Extent<S> {
        Extent::of(simd, references)
    }

    #[inline(always)]
    fn split(
        &self,
        simd: S,
        references: &mut [Reference],
        group: &Group<Extent<S>>,
    ) -> Verdict<Extent<S>> {
        let references = &mut references[..group.len];
        if self.is_plainly_leaf(references, group) {
            return Verdict::Leaf;
        }
        let best = self.best_split::<S, false>(simd, references, &group.summary);
        if self.prefers_leaf(group, best.weighted_area) {
            return Verdict::Leaf;
        }
        partition(simd, references, best.plane)
    }
}
