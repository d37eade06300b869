//! The builders: one top-down driver, with a split rule supplied by each.

mod bins;
mod collapse;
mod driver;
mod lbvh;
mod median;
mod morton;
mod partition;
mod reference;
mod sah;
mod sbvh;

use fearless_simd::dispatch;

use self::collapse::WideTree;
pub(crate) use self::reference::{Reference, References};
pub(crate) use self::sbvh::{Clip, Whole};
use super::{Builder, TreeOptions};
use crate::simd::SimdLevel;

/// A finished 4-wide tree that has no place in the arena yet.
pub(crate) struct Draft {
    /// The top of the tree, whose leaves are the treelets.
    pub(super) crown: WideTree,
    pub(super) treelets: Vec<Treelet>,
    pub(super) primitives: usize,
}

/// A subtree that one thread builds within its cache.
pub(super) struct Treelet {
    pub wide: WideTree,
    /// `leaf_size` ids for each leaf.
    pub primitives: Vec<u32>,
    leaf_size: usize,
}

impl Treelet {
    pub fn leaf_count(&self) -> usize {
        self.primitives.len() / self.leaf_size
    }
}

impl Draft {
    /// Pads a leaf that is not full.
    pub const NO_PRIMITIVE: u32 = u32::MAX;

    pub fn build(
        mut references: References,
        clip: &impl Clip,
        options: &TreeOptions,
        level: SimdLevel,
    ) -> Self {
        if options.builder == Builder::Lbvh {
            references = morton::sort(references, level);
        }
        dispatch!(level.token(), simd => match options.builder {
            Builder::Median => driver::build(simd, &median::Median, references, options),
            Builder::Sah => driver::build(simd, &sah::Sah { options }, references, options),
            Builder::Lbvh => driver::build(simd, &lbvh::Lbvh { options }, references, options),
            Builder::Sbvh => {
                let rule = sbvh::Sbvh::new(simd, &references, clip, options);
                driver::build(simd, &rule, references, options)
            }
        })
    }
}
