//! Bounding volume hierarchies with four children to a node. They index boxes, not triangles.
//!
//! A builder splits references into a binary tree, which is collapsed into a *draft* of 4-wide
//! nodes. Once the size of every draft is known, each is placed in the one *arena* that all the
//! trees of a scene share, with leaves whose contents the caller chooses.

mod arena;
mod build;
mod cost;
mod node;
mod options;
mod pages;
mod quality;
mod refit;
mod tree;
mod validate;

pub(crate) use arena::{Arena, Region};
pub(crate) use build::{Clip, Draft, NO_PRIMITIVE, Reference, References, Treelet};
pub(crate) use cost::Wear;
pub(crate) use node::{Link, LinkKind, Node, SORTING_NETWORK, WIDTH};
use options::MAX_BINS;
pub use options::{Builder, TreeOptions};
pub use quality::Quality;
pub(crate) use tree::{Leaf, Placer, Tree};
pub use validate::Defect;
