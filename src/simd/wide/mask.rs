use std::ops::Not;

use fearless_simd::prelude::*;

use super::{Int, Operand};

/// A `bool` in each lane.
#[derive(Clone, Copy)]
pub struct Mask<S: Simd>(pub S::mask32s);

/// What a [`Mask`] can choose between.
pub trait Blend<S: Simd>: Copy {
    /// `set` in the lanes that `mask` has set, and `clear` in the others.
    fn blend(mask: Mask<S>, set: Self, clear: Self) -> Self;

    /// Zero in every lane.
    fn zero(simd: S) -> Self;
}

impl<S: Simd> Mask<S> {
    /// The same value in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: bool) -> Self {
        Self(S::mask32s::splat(simd, value))
    }

    /// The first `count` lanes, or all if there are fewer.
    #[inline(always)]
    pub fn first(simd: S, count: usize) -> Self {
        Int::iota(simd).lt(count.min(super::MAX_LANES) as u32)
    }

    /// The proof that the level is supported.
    #[inline(always)]
    pub fn simd(self) -> S {
        self.0.token()
    }

    /// Whether a lane is set.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.any_true()
    }

    /// Whether every lane is set.
    #[inline(always)]
    pub fn all(self) -> bool {
        self.0.all_true()
    }

    /// Whether no lane is set.
    #[inline(always)]
    pub fn none(self) -> bool {
        !self.any()
    }

    /// A bit for each lane, lane 0 lowest.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.to_bitmask() as u32
    }

    /// The indices of the lanes that are set, in order.
    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = usize> {
        let mut bits = self.bits();
        std::iter::from_fn(move || {
            let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            lane
        })
    }

    /// `set` in the lanes that are set, and `clear` in the others.
    #[inline(always)]
    pub fn select<T: Blend<S>>(self, set: T, clear: T) -> T {
        T::blend(self, set, clear)
    }

    /// `value` in the lanes that are set, and zero in the others, even where it is NaN.
    #[inline(always)]
    pub fn keep<T: Blend<S>>(self, value: T) -> T {
        self.select(value, T::zero(self.simd()))
    }
}

impl<S: Simd> Blend<S> for Mask<S> {
    #[inline(always)]
    fn blend(mask: Self, set: Self, clear: Self) -> Self {
        Self(mask.0.select(set.0, clear.0))
    }

    #[inline(always)]
    fn zero(simd: S) -> Self {
        Self::splat(simd, false)
    }
}

impl<S: Simd> Operand<S, Self> for Mask<S> {
    #[inline(always)]
    fn widen(self, _: S) -> Self {
        self
    }
}

impl<S: Simd> Not for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

super::operators! {
    Mask: BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign,
    BitXor bitxor BitXorAssign bitxor_assign
}
