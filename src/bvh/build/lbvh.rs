//! The linear BVH of Lauterbach et al. (2009), over references sorted by Morton code.

use fearless_simd::prelude::*;

use super::Reference;
use super::driver::{Group, SplitRule, Verdict};
use crate::bvh::TreeOptions;

pub(super) struct Lbvh<'a> {
    pub options: &'a TreeOptions,
}

impl<S: Simd> SplitRule<S> for Lbvh<'_> {
    type Summary = ();

    fn summarise(&self, _: S, _: &[Reference]) {}

    #[inline(always)]
    fn split(&self, _: S, references: &mut [Reference], group: &Group<()>) -> Verdict<()> {
        if group.len <= self.options.leaf_size {
            return Verdict::Leaf;
        }
        let references = &references[..group.len];
        let differing = references[0].morton_code ^ references[group.len - 1].morton_code;
        let Some(bit) = differing.checked_ilog2() else { return Verdict::Halve };
        let left = references.partition_point(|reference| reference.morton_code >> bit & 1 == 0);
        Verdict::Split([left, group.len - left].map(|len| Group { len, summary: () }))
    }
}
