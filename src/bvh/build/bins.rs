//! Binning along all three axes at once, and the sweep that prices the planes between the bins.

use fearless_simd::{f32x4, i32x4, prelude::*};
use glam::{Mat3A, Vec3A};
use rayon::prelude::*;

use super::Reference;
use super::reference::{CHUNK, PackedBox};
use crate::math::Aabb;

/// Equal bins across a box.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    origin: Vec3A,
    /// Zero along an axis that has no extent.
    scale: Vec3A,
    pub bins: usize,
}

impl Grid {
    #[inline(always)]
    pub fn new(bounds: Aabb, bins: usize) -> Self {
        let size = bounds.size();
        // Slightly wide, so that the far face falls in the last bin.
        let scale = Vec3A::select(
            size.cmpgt(Vec3A::splat(1e-30)),
            bins as f32 * 0.99999 / size,
            Vec3A::ZERO,
        );
        Self { origin: bounds.min, scale, bins }
    }

    /// The bin along each axis of a point within the box.
    #[inline(always)]
    pub fn locate<S: Simd>(&self, simd: S, point: Vec3A) -> [usize; 3] {
        let position: [f32; 4] = bytemuck::cast((point - self.origin) * self.scale);
        let bin: i32x4<S> = f32x4::load_array(simd, position).to_int();
        [bin[0] as usize, bin[1] as usize, bin[2] as usize]
    }

    /// Where `bin` begins along `axis`.
    #[inline(always)]
    pub fn plane(&self, axis: usize, bin: usize) -> f32 {
        self.origin[axis] + bin as f32 / self.scale[axis]
    }
}

/// Boxes and counts for up to `N` bins on each axis. Small groups take a small `N`, to be cleared quickly.
pub(super) struct Bins<S: Simd, const N: usize> {
    pub boxes: [[PackedBox<S>; 3]; N],
    /// The references that begin in each bin.
    pub entering: [[i32; 4]; N],
    /// The references that end in each bin; only kept where one may span several.
    pub leaving: [[i32; 4]; N],
}

/// The plane at the start of `bin`, and the sum over its sides of area times leaves.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub axis: usize,
    pub bin: usize,
    pub weighted_area: f32,
}

impl<S: Simd, const N: usize> Bins<S, N> {
    #[inline(always)]
    pub fn empty(simd: S) -> Self {
        Self {
            boxes: [[PackedBox::empty(simd); 3]; N],
            entering: [[0; 4]; N],
            leaving: [[0; 4]; N],
        }
    }

    /// Calls `add` for each reference, on several threads if there are many.
    #[inline(always)]
    pub fn fill(
        &mut self,
        simd: S,
        references: &[Reference],
        add: impl Fn(&mut Self, &Reference) + Sync,
    ) {
        if references.len() <= 2 * CHUNK {
            return self.fill_chunk(references, &add);
        }
        let chunks = references.par_chunks(CHUNK).map(|chunk| {
            let mut bins = Box::new(Self::empty(simd));
            simd.vectorize(
                #[inline(always)]
                || bins.fill_chunk(chunk, &add),
            );
            bins
        });
        let merged = chunks.reduce_with(|mut bins, other| {
            simd.vectorize(
                #[inline(always)]
                || bins.merge(&other),
            );
            bins
        });
        *self = *merged.expect("there are chunks");
    }

    /// Neighbours in the slice tend to share a bin and would wait for each other's stores, so
    /// the two ends of the slice take turns.
    #[inline(always)]
    fn fill_chunk(&mut self, references: &[Reference], add: &impl Fn(&mut Self, &Reference)) {
        let (front, back) = references.split_at(references.len() / 2);
        for (first, second) in front.iter().zip(back) {
            add(self, first);
            add(self, second);
        }
        if let Some(odd) = back.get(front.len()) {
            add(self, odd);
        }
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self) {
        for bin in 0..N {
            for axis in 0..3 {
                self.grow(axis, bin, other.boxes[bin][axis]);
                self.entering[bin][axis] += other.entering[bin][axis];
                self.leaving[bin][axis] += other.leaving[bin][axis];
            }
        }
    }

    #[inline(always)]
    pub fn grow(&mut self, axis: usize, bin: usize, bounds: PackedBox<S>) {
        let slot = &mut self.boxes[bin % N][axis];
        *slot = slot.union(bounds);
    }

    /// The cheapest plane among the first `bins`, with an infinite cost if none has two sides.
    /// `leaving` is one of this struct's two counts.
    #[inline(always)]
    pub fn cheapest(
        &self,
        simd: S,
        bins: usize,
        leaving: &[[i32; 4]; N],
        leaf_size: usize,
    ) -> Candidate {
        let bins = bins.min(N);
        let mut right_costs = [Vec3A::ZERO; N];
        let mut right = Sweep::new(simd, leaf_size);
        for bin in (1..bins).rev() {
            right_costs[bin] = right.add(&self.boxes[bin], &leaving[bin]);
        }
        let mut left = Sweep::new(simd, leaf_size);
        let (mut best_costs, mut best_bins) = (Vec3A::INFINITY, Vec3A::ZERO);
        for (bin, right_cost) in right_costs.iter().enumerate().take(bins).skip(1) {
            let costs = left.add(&self.boxes[bin - 1], &self.entering[bin - 1]) + right_cost;
            let is_better = costs.cmplt(best_costs);
            best_costs = Vec3A::select(is_better, costs, best_costs);
            best_bins = Vec3A::select(is_better, Vec3A::splat(bin as i32 as f32), best_bins);
        }
        let weighted_area = best_costs.min_element();
        let axis =
            (best_costs.cmpeq(Vec3A::splat(weighted_area)).bitmask() | 4).trailing_zeros() as usize;
        Candidate { axis, bin: best_bins.to_array()[axis] as usize, weighted_area }
    }

    /// The boxes on either side of a candidate.
    #[inline(always)]
    pub fn side_bounds(&self, simd: S, bins: usize, candidate: Candidate) -> [Aabb; 2] {
        let mut sides = [PackedBox::empty(simd); 2];
        for (bin, boxes) in self.boxes.iter().enumerate().take(bins) {
            let side = &mut sides[usize::from(bin >= candidate.bin)];
            *side = side.union(boxes[candidate.axis]);
        }
        [sides[0].unpack(), sides[1].unpack()]
    }
}

/// One side of a moving plane, for each of the three axes.
struct Sweep<S: Simd> {
    boxes: [PackedBox<S>; 3],
    counts: i32x4<S>,
    leaves_per_reference: f32,
}

impl<S: Simd> Sweep<S> {
    #[inline(always)]
    fn new(simd: S, leaf_size: usize) -> Self {
        Self {
            boxes: [PackedBox::empty(simd); 3],
            counts: i32x4::splat(simd, 0),
            leaves_per_reference: [1.0, 1.0 / 2.0, 0.333_333, 1.0 / 4.0][(leaf_size - 1) % 4],
        }
    }

    /// Takes in a bin, and returns area times leaves. An empty side gives NaN, which never wins.
    #[inline(always)]
    fn add(&mut self, boxes: &[PackedBox<S>; 3], counts: &[i32; 4]) -> Vec3A {
        let mut sizes = [Vec3A::ZERO; 3];
        for axis in 0..3 {
            self.boxes[axis] = self.boxes[axis].union(boxes[axis]);
            sizes[axis] = self.boxes[axis].negated_size();
        }
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } =
            Mat3A::from_cols(sizes[0], sizes[1], sizes[2]).transpose();
        self.counts += i32x4::load_array_ref(self.counts.token(), counts);
        let leaves = (self.counts.to_float::<f32x4<S>>() * self.leaves_per_reference).ceil();
        (x * y + z * (x + y)) * bytemuck::cast::<_, Vec3A>((leaves + leaves).to_array())
    }
}
