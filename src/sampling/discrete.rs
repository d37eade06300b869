//! Small discrete distributions that keep the order, and so the stratification, of their input.

use fearless_simd::Simd;

use super::ONE_BELOW;
use crate::simd::wide::{Float, Int, MAX_LANES, lanes};

/// The entries that one step of the search compares at once.
const FAN: usize = MAX_LANES;

/// A family of distributions over the same few items, searched without a branch.
pub(crate) struct Discrete {
    /// The cumulative probability at the end of each group, by distribution.
    group_ends: Vec<[f32; FAN]>,
    /// The cumulative probability before each item and after the last, by distribution.
    starts: Vec<f32>,
    /// Items in each distribution, padded to whole groups.
    width: usize,
}

/// What a [`Discrete`] chose in each lane.
pub(crate) struct Pick<S: Simd> {
    pub item: Int<S>,
    pub probability: Float<S>,
    /// What is left of the random number: again uniform in [0, 1).
    pub rest: Float<S>,
}

impl Discrete {
    pub const MAX_ITEMS: usize = FAN * FAN;

    /// A family with no distribution yet.
    pub fn new(item_count: usize) -> Self {
        assert!((1..=Self::MAX_ITEMS).contains(&item_count));
        Self { group_ends: Vec::new(), starts: Vec::new(), width: item_count.next_multiple_of(FAN) }
    }

    /// Adds a distribution in proportion to `weights`. With no weight, it picks the first item.
    pub fn push(&mut self, weights: &[f32]) {
        let total: f32 = weights.iter().sum();
        let first = self.starts.len();
        self.starts.push(0.0);
        let mut sum = 0.0;
        self.starts.extend(weights.iter().map(|weight| {
            sum += weight;
            if sum < total { sum / total } else { 1.0 }
        }));
        self.starts.resize(first + self.width + 1, 1.0);
        let end = |group: usize| self.starts[first + ((group + 1) * FAN).min(self.width)];
        self.group_ends.push(std::array::from_fn(end));
    }

    /// Picks from one distribution in each lane, by `u` in [0, 1).
    #[inline(always)]
    pub fn sample<S: Simd>(&self, distribution: Int<S>, u: Float<S>) -> Pick<S> {
        let simd = u.simd();
        let first = distribution * (self.width as u32 + 1);
        let mut item = [0; MAX_LANES];
        for (lane, item) in item.iter_mut().enumerate().take(lanes::<S>()) {
            let u = u.lane(lane);
            let group = count_up_to(simd, &self.group_ends[distribution.lane(lane) as usize], u);
            let ends = &self.starts[first.lane(lane) as usize + group * FAN + 1..];
            *item = (group * FAN + count_up_to(simd, &ends[..FAN], u)) as u32;
        }
        let item = Int::load(simd, &item);
        let [start, end] = self.interval(first + item);
        let probability = end - start;
        Pick { item, probability, rest: ((u - start) / probability).min(ONE_BELOW) }
    }

    #[inline(always)]
    fn interval<S: Simd>(&self, index: Int<S>) -> [Float<S>; 2] {
        Float::gather_with(
            index.simd(),
            #[inline(always)]
            |lane| {
                let pair = &self.starts[index.lane(lane) as usize..][..2];
                [pair[0], pair[1]]
            },
        )
    }
}

#[inline(always)]
fn count_up_to<S: Simd>(simd: S, sorted: &[f32], limit: f32) -> usize {
    let mut bits = 0;
    for first in (0..FAN).step_by(lanes::<S>()) {
        bits |= Float::load(simd, &sorted[first..]).le(limit).bits() << first;
    }
    bits.trailing_ones() as usize
}
