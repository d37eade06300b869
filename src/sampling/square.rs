//! Warps of the unit square onto itself, with a density that is even within each bin of a grid.

use fearless_simd::Simd;

use super::ONE_BELOW;
use crate::simd::wide::{Float, Int};

/// Bins along each side.
const SIDE: usize = 8;

/// A family of warps. Bins are numbered by the first coordinate, and then by the second.
#[derive(Default)]
pub(crate) struct SquareWarps {
    /// For each warp, the cumulative shares of its rows, and then of the bins in each row.
    ends: Vec<[f32; SIDE]>,
}

/// One of a family's warps in each lane.
pub(crate) struct SquareWarp<'a, S: Simd> {
    ends: &'a [[f32; SIDE]],
    first: Int<S>,
}

impl SquareWarps {
    pub const BINS: usize = SIDE * SIDE;

    /// Adds a warp whose density is in proportion to these positive weights.
    pub fn push(&mut self, weights: &[f32; Self::BINS]) {
        let rows = weights.as_chunks::<SIDE>().0;
        let marginal = std::array::from_fn(|row| rows[row].iter().sum());
        self.ends.extend([&marginal].into_iter().chain(rows).map(|weights| {
            let (total, mut sum) = (weights.iter().sum::<f32>(), 0.0);
            weights.map(|weight| {
                sum += weight;
                sum / total
            })
        }));
    }

    #[inline(always)]
    pub fn get<S: Simd>(&self, warp: Int<S>) -> SquareWarp<'_, S> {
        SquareWarp { ends: &self.ends, first: warp * (SIDE as u32 + 1) }
    }

    /// The bins beside one. The second coordinate wraps round, as an angle does.
    pub fn neighbours(bin: usize) -> [usize; 4] {
        let (row, column) = (bin / SIDE, bin % SIDE);
        let across =
            [row.saturating_sub(1), (row + 1).min(SIDE - 1)].map(|row| row * SIDE + column);
        let along = [1, SIDE - 1].map(|step| row * SIDE + (column + step) % SIDE);
        [across[0], across[1], along[0], along[1]]
    }

    /// The bin that holds a point.
    #[inline(always)]
    pub fn bin<S: Simd>([u, v]: [Float<S>; 2]) -> Int<S> {
        (u * SIDE as f32).to_int() * SIDE as u32 + (v * SIDE as f32).to_int()
    }
}

impl<S: Simd> SquareWarp<'_, S> {
    /// The warped point, and one over the density there.
    #[inline(always)]
    pub fn apply(&self, [u, v]: [Float<S>; 2]) -> ([Float<S>; 2], Float<S>) {
        let (row, u, height) = invert(Float::gather_row(self.ends, self.first), u);
        let (_, v, width) = invert(Float::gather_row(self.ends, self.first + row + 1), v);
        ([u, v], (height * width * SquareWarps::BINS as f32).recip())
    }
}

/// The bin that `u` falls in, the point of [0, 1) that it maps to, and the bin's share.
#[inline(always)]
fn invert<S: Simd>(ends: [Float<S>; SIDE], u: Float<S>) -> (Int<S>, Float<S>, Float<S>) {
    let zero = Float::splat(u.simd(), 0.0);
    // A binary search, in which the range of candidates is halved by selection.
    let (mut bounds, mut bin) = ([zero; SIDE + 1], zero);
    bounds[1..].copy_from_slice(&ends);
    for half in [4, 2, 1] {
        let upper = u.ge(bounds[half]);
        for index in 0..=half {
            bounds[index] = upper.select(bounds[index + half], bounds[index]);
        }
        bin += upper.keep(zero + half as f32);
    }
    let share = bounds[1] - bounds[0];
    let point = (bin + (u - bounds[0]) / share) * (1.0 / SIDE as f32);
    (bin.to_int(), point.min(ONE_BELOW), share)
}
