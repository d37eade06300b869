//! What builders sort and split: boxes packed so that a union is one instruction.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x8, mask32x8, prelude::*};
use fearless_simd_macros::simd;
use glam::{Vec3A, Vec4};
use rayon::prelude::*;

use crate::bvh::pages::Pages;
use crate::bvh::{Builder, TreeOptions};
use crate::math::Aabb;

/// A pass over more references than this is shared among threads, in chunks of this size.
pub(super) const CHUNK: usize = 16 * 1024;

/// The box of a primitive, or of a piece of one.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Reference {
    pub(super) low: [f32; 3],
    biased_id: u32,
    pub(super) negated_high: [f32; 3],
    pub(super) morton_code: u32,
}

impl Reference {
    /// The id rides along in float arithmetic, where a denormal would be slow.
    const ID_BIAS: u32 = f32::MIN_POSITIVE.to_bits();

    #[inline(always)]
    pub fn new(id: u32, bounds: Aabb) -> Self {
        bytemuck::cast([
            bounds.min.extend(f32::from_bits(id + Self::ID_BIAS)),
            (-bounds.max).extend(0.0),
        ])
    }

    #[inline(always)]
    pub fn id(&self) -> u32 {
        self.biased_id - Self::ID_BIAS
    }

    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        unpack(bytemuck::cast(*self))
    }

    /// Twice the centre, which orders references as well as the centre does.
    #[inline(always)]
    pub(super) fn doubled_centre(&self) -> Vec3A {
        let bounds = self.bounds();
        bounds.min + bounds.max
    }

    #[inline(always)]
    pub(super) fn packed<S: Simd>(&self, simd: S) -> PackedBox<S> {
        PackedBox(f32x8::load_array_ref(simd, bytemuck::cast_ref(self)))
    }

    #[inline(always)]
    pub(super) fn from_packed<S: Simd>(packed: PackedBox<S>) -> Self {
        bytemuck::cast(packed.0.to_array())
    }
}

#[inline(always)]
fn unpack([low, negated_high]: [Vec4; 2]) -> Aabb {
    Aabb::new(Vec3A::from_vec4(low), -Vec3A::from_vec4(negated_high))
}

/// The references of one tree, with room after them for those that spatial splits add.
pub(crate) struct References {
    pub(super) storage: Pages<Reference>,
    len: usize,
}

impl References {
    /// `len` blank references, for the caller to fill.
    pub fn blank(len: usize, options: &TreeOptions) -> Self {
        let budget = if options.builder == Builder::Sbvh { options.split_budget } else { 0.0 };
        Self::with_room(len, (len as f32 * budget) as usize)
    }

    pub fn with_room(len: usize, room: usize) -> Self {
        Self { storage: Pages::zeroed(len + room), len }
    }

    /// Drops one reference, whose place the last takes.
    pub fn swap_remove(&mut self, index: usize) {
        self.len -= 1;
        self.storage[index] = self.storage[self.len];
    }
}

impl Extend<Reference> for References {
    /// Takes up room, of which there must be enough.
    fn extend<I: IntoIterator<Item = Reference>>(&mut self, references: I) {
        for reference in references {
            self.storage[self.len] = reference;
            self.len += 1;
        }
    }
}

impl Deref for References {
    type Target = [Reference];

    fn deref(&self) -> &[Reference] {
        &self.storage[..self.len]
    }
}

impl DerefMut for References {
    fn deref_mut(&mut self) -> &mut [Reference] {
        &mut self.storage[..self.len]
    }
}

/// A box as its low corner and its negated high corner. Lanes 3 and 7 mean nothing.
#[derive(Clone, Copy)]
pub(super) struct PackedBox<S: Simd>(f32x8<S>);

impl<S: Simd> PackedBox<S> {
    #[inline(always)]
    pub fn empty(simd: S) -> Self {
        Self(f32x8::splat(simd, f32::INFINITY))
    }

    #[inline(always)]
    pub fn new(simd: S, bounds: Aabb) -> Self {
        Reference::new(0, bounds).packed(simd)
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    pub fn unpack(self) -> Aabb {
        let (low, negated_high) = self.0.split();
        unpack([Vec4::from_array(low.to_array()), Vec4::from_array(negated_high.to_array())])
    }

    #[inline(always)]
    pub fn negated_size(self) -> Vec3A {
        let (low, negated_high) = self.0.split();
        bytemuck::cast((low + negated_high).to_array())
    }

    /// The box that holds only twice this one's centre.
    #[inline(always)]
    fn doubled_centre(self) -> Self {
        let (low, negated_high) = self.0.split();
        Self(self.0 - negated_high.combine(low))
    }
}

/// What the split rules need to know of a set of references.
#[derive(Clone, Copy)]
pub(super) struct Extent<S: Simd> {
    pub bounds: PackedBox<S>,
    pub doubled_centres: PackedBox<S>,
}

impl<S: Simd> Extent<S> {
    #[inline(always)]
    pub fn empty(simd: S) -> Self {
        Self { bounds: PackedBox::empty(simd), doubled_centres: PackedBox::empty(simd) }
    }

    #[inline(always)]
    pub fn of_box(bounds: PackedBox<S>) -> Self {
        Self { bounds, doubled_centres: bounds.doubled_centre() }
    }

    #[simd]
    pub fn of(simd: S, references: &[Reference]) -> Self {
        if references.len() > CHUNK {
            let chunks = references.par_chunks(CHUNK).map(|chunk| Self::of(simd, chunk));
            return chunks.reduce(|| Self::empty(simd), Self::union);
        }
        let mut extent = Self::empty(simd);
        for reference in references {
            extent = extent.union(Self::of_box(reference.packed(simd)));
        }
        extent
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            doubled_centres: self.doubled_centres.union(other.doubled_centres),
        }
    }

    #[inline(always)]
    pub fn select(mask: mask32x8<S>, if_true: Self, if_false: Self) -> Self {
        Self {
            bounds: PackedBox(mask.select(if_true.bounds.0, if_false.bounds.0)),
            doubled_centres: PackedBox(
                mask.select(if_true.doubled_centres.0, if_false.doubled_centres.0),
            ),
        }
    }
}
