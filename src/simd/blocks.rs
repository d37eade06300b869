//! Vectors seen as blocks of four lanes: one block at 128 bits, two at 256, four at 512.

use fearless_simd::{f32x4, f32x8, f32x16, i32x4, prelude::*, u8x16, u8x64};

pub(crate) const MAX_BLOCKS: usize = 4;

/// The integer vector with the same lanes as `V`.
pub(crate) type Ints<S, V> = <<V as SimdFloat<S>>::Bits as SimdInt<S>>::Signed;

/// Calls `f` for each block of `V`. The entries beyond repeat the first ones, and compile to nothing.
#[inline(always)]
pub(crate) fn per_block<S: Simd, V: Blocks<S>, T>(f: impl Fn(usize) -> T) -> [T; MAX_BLOCKS] {
    [f(0), f(1 % V::COUNT), f(2 % V::COUNT), f(3 % V::COUNT)]
}

/// Operations within and between the blocks of a float vector of any width.
pub(crate) trait Blocks<S: Simd>: SimdFloat<S, Element = f32, Block = f32x4<S>> {
    const COUNT: usize = Self::LEN / 4;

    #[inline(always)]
    fn ints(self) -> Ints<S, Self> {
        self.to_bits().cast_signed()
    }

    #[inline(always)]
    fn from_ints(ints: Ints<S, Self>) -> Self {
        Self::from_bits(ints.cast_unsigned())
    }

    #[inline(always)]
    fn select_ints(
        mask: Self::Mask,
        if_true: Ints<S, Self>,
        if_false: Ints<S, Self>,
    ) -> Ints<S, Self> {
        mask.select(Self::from_ints(if_true), Self::from_ints(if_false)).ints()
    }

    /// The same four integers in every block.
    #[inline(always)]
    fn repeat(simd: S, lanes: [i32; 4]) -> Ints<S, Self> {
        Self::block_splat(i32x4::load_array(simd, lanes).bitcast()).ints()
    }

    /// The same four flags in every block.
    #[inline(always)]
    fn repeat_mask(simd: S, lanes: [bool; 4]) -> Self::Mask {
        Self::repeat(simd, lanes.map(i32::from)).simd_eq(1)
    }

    /// Loads each block from its own place.
    #[inline(always)]
    fn load_blocks<'a>(simd: S, block: impl Fn(usize) -> &'a [f32; 4]) -> Self {
        let [a, b, c, d] = per_block::<S, Self, _>(
            #[inline(always)]
            |index| f32x4::load_array_ref(simd, block(index)),
        );
        match Self::COUNT {
            1 => Self::from_slice(simd, a.as_slice()),
            2 => Self::from_slice(simd, a.combine(b).as_slice()),
            _ => Self::from_slice(simd, a.combine(b).combine(c.combine(d)).as_slice()),
        }
    }

    /// Loads two vectors whose blocks are neighbours in memory. At 512 bits that halves the loads.
    #[inline(always)]
    fn load_block_pairs<'a>(simd: S, pair: impl Fn(usize) -> &'a [[f32; 4]; 2]) -> [Self; 2] {
        if Self::COUNT < 4 {
            return [
                Self::load_blocks(
                    simd,
                    #[inline(always)]
                    |index| &pair(index)[0],
                ),
                Self::load_blocks(
                    simd,
                    #[inline(always)]
                    |index| &pair(index)[1],
                ),
            ];
        }
        let [a, b, c, d] = per_block::<S, Self, _>(
            #[inline(always)]
            |index| f32x8::from_slice(simd, pair(index).as_flattened()),
        );
        let (front, back): (f32x16<S>, _) = (a.combine(b), c.combine(d));
        let firsts = u8x64::load_array(simd, const { every_other_block(0) });
        let seconds = u8x64::load_array(simd, const { every_other_block(1) });
        [
            Self::from_slice(simd, front.concat_swizzle_dyn(back, firsts).as_slice()),
            Self::from_slice(simd, front.concat_swizzle_dyn(back, seconds).as_slice()),
        ]
    }

    #[inline(always)]
    fn block(self, index: usize) -> [f32; 4] {
        self.as_slice().as_chunks().0[index]
    }

    /// Rearranges each block by a constant pattern.
    #[inline(always)]
    fn swizzle(self, lanes: [u8; 4]) -> Self {
        let mut bytes = [0; 16];
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = 4 * lanes[index / 4] + index as u8 % 4;
        }
        let pattern = f32x4::from_bytes(u8x16::load_array(self.token(), bytes));
        self.swizzle_dyn_within_blocks(Self::block_splat(pattern).to_bytes())
    }

    /// Picks by a constant pattern from the same block of `self` (0 to 3) and `other` (4 to 7).
    #[inline(always)]
    fn shuffle(self, other: Self, picks: [u8; 4]) -> Self {
        let lanes = picks.map(|pick| pick % 4);
        Self::repeat_mask(self.token(), picks.map(|pick| pick >= 4))
            .select(other.swizzle(lanes), self.swizzle(lanes))
    }

    /// Transposes each block as a 4 × 4 matrix whose rows are in the four vectors.
    #[inline(always)]
    fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let (ab_low, ab_high) = (a.shuffle(b, [0, 4, 1, 5]), a.shuffle(b, [2, 6, 3, 7]));
        let (cd_low, cd_high) = (c.shuffle(d, [0, 4, 1, 5]), c.shuffle(d, [2, 6, 3, 7]));
        [
            ab_low.shuffle(cd_low, [0, 1, 4, 5]),
            ab_low.shuffle(cd_low, [2, 3, 6, 7]),
            ab_high.shuffle(cd_high, [0, 1, 4, 5]),
            ab_high.shuffle(cd_high, [2, 3, 6, 7]),
        ]
    }

    /// Each of a block's four lanes, spread over the block.
    #[inline(always)]
    fn spread(self) -> [Self; 4] {
        [self.swizzle([0; 4]), self.swizzle([1; 4]), self.swizzle([2; 4]), self.swizzle([3; 4])]
    }

    /// The least of each block, in all of its lanes.
    #[inline(always)]
    fn block_min(ints: Ints<S, Self>) -> Ints<S, Self> {
        let pairs = ints.min(Self::from_ints(ints).swizzle([1, 0, 3, 2]).ints());
        pairs.min(Self::from_ints(pairs).swizzle([2, 3, 0, 1]).ints())
    }

    /// The greatest of each block, in all of its lanes.
    #[inline(always)]
    fn block_max(ints: Ints<S, Self>) -> Ints<S, Self> {
        !Self::block_min(!ints)
    }

    /// Rearranges each block by the two low bits of `lanes`.
    #[inline(always)]
    fn permute(self, lanes: Ints<S, Self>) -> Self {
        let simd = self.token();
        #[cfg(target_arch = "x86_64")]
        {
            let (values, lanes) = (self.as_slice(), lanes.as_slice());
            match (Self::COUNT, simd.level().as_avx2(), simd.level().as_avx512()) {
                (1, Some(avx2), _) => {
                    return Self::from_slice(simd, &x86::permute_128(avx2, values, lanes));
                }
                (2, Some(avx2), _) => {
                    return Self::from_slice(simd, &x86::permute_256(avx2, values, lanes));
                }
                (4, _, Some(avx512)) => {
                    return Self::from_slice(simd, &x86::permute_512(avx512, values, lanes));
                }
                _ => {}
            }
        }
        let bytes = (lanes & 3) * 0x0404_0404 + Self::repeat(simd, [0x0302_0100; 4]);
        self.swizzle_dyn_within_blocks(Self::from_ints(bytes).to_bytes())
    }
}

impl<S: Simd, V: SimdFloat<S, Element = f32, Block = f32x4<S>>> Blocks<S> for V {}

/// The byte indices of blocks `first`, `first + 2`, … of two joined 512-bit vectors.
const fn every_other_block(first: u8) -> [u8; 64] {
    let mut bytes = [0; 64];
    let mut index = 0;
    while index < 64 {
        bytes[index as usize] = (index / 16 * 2 + first) * 16 + index % 16;
        index += 1;
    }
    bytes
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_mm_permutevar_ps, _mm256_permutevar_ps, _mm512_permutevar_ps};

    use fearless_simd::{f32x4, f32x8, f32x16, i32x4, i32x8, i32x16, kernel, prelude::*};

    macro_rules! permute {
        ($name:ident, $token:ident, $floats:ident, $ints:ident, $len:literal, $intrinsic:ident) => {
            kernel!(
                #[inline(always)]
                pub fn $name(simd: $token, values: &[f32], lanes: &[i32]) -> [f32; $len] {
                    let (values, lanes) =
                        ($floats::from_slice(simd, values), $ints::from_slice(simd, lanes));
                    $floats::simd_from(simd, $intrinsic(values.into(), lanes.into())).to_array()
                }
            );
        };
    }

    permute!(permute_128, Avx2, f32x4, i32x4, 4, _mm_permutevar_ps);
    permute!(permute_256, Avx2, f32x8, i32x8, 8, _mm256_permutevar_ps);
    permute!(permute_512, Avx512, f32x16, i32x16, 16, _mm512_permutevar_ps);
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code)]
    // SAFETY: a prefetch never faults and changes nothing, and x86-64 always has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}
