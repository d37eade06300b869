//! Owen-scrambled Sobol points, by hashing (Burley 2020).

use super::mix;

/// The dimensions that are stratified against each other.
pub(super) const DIMENSIONS: usize = 16;

/// The primitive polynomial's inner coefficients and the first direction numbers of each dimension
/// after the first (Joe and Kuo 2008).
const RECURRENCES: [(u32, &[u32]); DIMENSIONS - 1] = [
    (0, &[1]),
    (1, &[1, 3]),
    (1, &[1, 3, 1]),
    (2, &[1, 1, 1]),
    (1, &[1, 1, 3, 3]),
    (4, &[1, 3, 5, 13]),
    (2, &[1, 1, 5, 5, 17]),
    (4, &[1, 1, 5, 5, 5]),
    (7, &[1, 1, 7, 11, 19]),
    (11, &[1, 1, 5, 1, 1]),
    (13, &[1, 1, 1, 3, 11]),
    (14, &[1, 3, 5, 5, 31]),
    (1, &[1, 3, 3, 9, 7, 49]),
    (13, &[1, 1, 1, 15, 21, 21]),
    (16, &[1, 3, 1, 13, 27, 49]),
];

const DIRECTIONS: [[u32; 32]; DIMENSIONS] = {
    let mut directions = [[0; 32]; DIMENSIONS];
    let mut entry = 0;
    while entry < 32 * DIMENSIONS {
        let (dimension, bit) = (entry / 32, entry % 32);
        directions[dimension][bit] = direction(dimension, bit, &directions[dimension]);
        entry += 1;
    }
    directions
};

const fn direction(dimension: usize, bit: usize, earlier: &[u32; 32]) -> u32 {
    if dimension == 0 {
        return 1 << (31 - bit);
    }
    let (coefficients, first) = RECURRENCES[dimension - 1];
    let degree = first.len();
    if bit < degree {
        return first[bit] << (31 - bit);
    }
    let mut value = earlier[bit - degree] ^ (earlier[bit - degree] >> degree);
    let mut back = 1;
    while back < degree {
        value ^= ((coefficients >> (degree - 1 - back)) & 1) * earlier[bit - back];
        back += 1;
    }
    value
}

/// One coordinate of a point, as a 32-bit fraction. Coordinates with one seed form one sequence.
pub(super) fn coordinate(index: u32, dimension: usize, seed: u32) -> u32 {
    // Scrambling the index reorders the points and keeps every aligned block together.
    let index = scramble(index, mix(seed));
    let terms = DIRECTIONS[dimension].iter().enumerate();
    let plain = terms.fold(0, |sum, (bit, term)| sum ^ (((index >> bit) & 1) * term));
    scramble(plain, mix(mix(seed) ^ (dimension as u32 + 1)))
}

/// Flips each bit by a hash of those above it, with Vegdahl's constants.
fn scramble(value: u32, seed: u32) -> u32 {
    let mut bits = value.reverse_bits();
    bits ^= bits.wrapping_mul(0x3d20_adea);
    bits = bits.wrapping_add(seed).wrapping_mul((seed >> 16) | 1);
    bits ^= bits.wrapping_mul(0x0552_6c56);
    bits ^= bits.wrapping_mul(0x53a2_2864);
    bits.reverse_bits()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_aligned_block_fills_every_elementary_interval() {
        for (seed, block) in [(0, 0), (1, 3), (77, 1 << 20)] {
            let indices = || (0..64).map(|index| block * 64 + index);
            for x_bits in 0..=6 {
                let cell = |index, dimension, bits| {
                    u64::from(coordinate(index, dimension, seed)) >> (32 - bits)
                };
                let cells: HashSet<_> = indices()
                    .map(|index| (cell(index, 0, x_bits), cell(index, 1, 6 - x_bits)))
                    .collect();
                assert_eq!(cells.len(), 64);
            }
            for dimension in 0..DIMENSIONS {
                let cells: HashSet<_> =
                    indices().map(|index| coordinate(index, dimension, seed) >> 26).collect();
                assert_eq!(cells.len(), 64);
            }
        }
    }
}
