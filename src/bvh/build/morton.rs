//! Sorts references along a Morton curve: one parallel pass into buckets, then each within its cache.

use fearless_simd::{dispatch, f32x4, i32x4, prelude::*, u32x4};
use fearless_simd_macros::simd;
use glam::Vec3A;
use rayon::prelude::*;

use super::reference::{CHUNK, Extent};
use super::{Reference, References};
use crate::simd::SimdLevel;

const AXIS_BITS: u32 = 10;
const CODE_BITS: u32 = 3 * AXIS_BITS;
/// Three radix passes sort a code.
const DIGIT_BITS: u32 = 10;
const DIGITS: usize = 1 << DIGIT_BITS;
/// Up to here, comparisons beat the fixed cost of counting digits.
const FEW: usize = 96;

pub(super) fn sort(mut references: References, level: SimdLevel) -> References {
    let centres =
        dispatch!(level.token(), simd => Extent::of(simd, &references).doubled_centres.unpack());
    // Cubic cells: stretching a flat scene's thin axis would spend splits on it.
    let scale = ((1 << AXIS_BITS) as f32 - 0.5) / centres.size().max_element().max(1e-30);
    let chunk_len = CHUNK.max(references.len() / (4 * rayon::current_num_threads()));
    let top_shift = CODE_BITS - DIGIT_BITS;
    let counts: Vec<[u32; DIGITS]> = (references.par_chunks_mut(chunk_len))
        .map(|chunk| {
            dispatch!(level.token(), simd => encode(simd, chunk, centres.min, scale));
            count(chunk.iter().map(|reference| digit(reference.morton_code, top_shift)))
        })
        .collect();

    // Each chunk gets its own stretch of each bucket, which keeps the sort stable.
    let mut sorted = References::with_room(references.len(), 0);
    let mut stretches: Vec<Vec<_>> = counts.iter().map(|_| Vec::with_capacity(DIGITS)).collect();
    let mut rest = &mut sorted[..];
    for bucket in 0..DIGITS {
        for (stretches, counts) in stretches.iter_mut().zip(&counts) {
            stretches
                .push(rest.split_off_mut(..counts[bucket] as usize).expect("counted").iter_mut());
        }
    }
    references.par_chunks(chunk_len).zip(stretches).for_each(|(chunk, mut stretches)| {
        for reference in chunk {
            *stretches[digit(reference.morton_code, top_shift)].next().expect("counted") =
                *reference;
        }
    });

    // The unsorted references are spent, so they serve as scratch space.
    let mut rest = (&mut sorted[..], &mut references[..]);
    let buckets: Vec<_> = (0..DIGITS)
        .map(|bucket| counts.iter().map(|counts| counts[bucket] as usize).sum())
        .filter_map(|len: usize| rest.0.split_off_mut(..len).zip(rest.1.split_off_mut(..len)))
        .filter(|(bucket, _)| bucket.len() > 1)
        .collect();
    buckets.into_par_iter().for_each(|(bucket, scratch)| {
        if bucket.len() <= FEW {
            bucket.sort_unstable_by_key(|reference| reference.morton_code);
        } else {
            radix_pass(bucket, scratch, 0);
            radix_pass(scratch, bucket, DIGIT_BITS);
        }
    });
    sorted
}

#[simd]
fn encode<S: Simd>(simd: S, references: &mut [Reference], origin: Vec3A, scale: f32) {
    for reference in references {
        let position = ((reference.doubled_centre() - origin) * scale).extend(0.0).to_array();
        let mut cell: u32x4<S> = f32x4::load_array(simd, position).to_int::<i32x4<S>>().bitcast();
        for (shift, mask) in
            [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)]
        {
            cell = (cell | (cell << shift)) & mask;
        }
        reference.morton_code = cell[0] << 2 | cell[1] << 1 | cell[2];
    }
}

#[inline]
fn digit(code: u32, shift: u32) -> usize {
    (code >> shift) as usize % DIGITS
}

fn count(digits: impl Iterator<Item = usize>) -> [u32; DIGITS] {
    let mut counts = [0; DIGITS];
    digits.for_each(|digit| counts[digit] += 1);
    counts
}

fn radix_pass(source: &[Reference], target: &mut [Reference], shift: u32) {
    let mut next = count(source.iter().map(|reference| digit(reference.morton_code, shift)));
    let mut start = 0;
    for next in &mut next {
        start += std::mem::replace(next, start);
    }
    for reference in source {
        let next = &mut next[digit(reference.morton_code, shift)];
        target[*next as usize] = *reference;
        *next += 1;
    }
}
