use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;

use super::{Int, Mask, Operand};

/// An `f32` in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Float<S: Simd>(pub S::f32s);

super::lanes_of!(Float, f32, f32s);
super::operators!(Float: Div div DivAssign div_assign);

impl<S: Simd> Float<S> {
    /// The magnitude.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// The magnitude of `self` with the sign of `sign`.
    #[inline(always)]
    pub fn copysign(self, sign: Self) -> Self {
        Self(self.0.copysign(sign.0))
    }

    /// The square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    /// The square root of a value that rounding may have made negative.
    #[inline(always)]
    pub fn safe_sqrt(self) -> Self {
        self.max(0.0).sqrt()
    }

    /// `1 / self`, correctly rounded.
    #[inline(always)]
    pub fn recip(self) -> Self {
        1.0 / self
    }

    /// `self * self`.
    #[inline(always)]
    pub fn square(self) -> Self {
        self * self
    }

    /// `self * factor + term`, fused where the level can.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<S, Self>, term: impl Operand<S, Self>) -> Self {
        Self(self.0.mul_add(factor.widen(self.simd()).0, term.widen(self.simd()).0))
    }

    /// `self` where `t` is 0, and `other` where it is 1.
    #[inline(always)]
    pub fn lerp(self, other: impl Operand<S, Self>, t: impl Operand<S, Self>) -> Self {
        (other.widen(self.simd()) - self).mul_add(t, self)
    }

    /// The whole number at or below.
    #[inline(always)]
    pub fn floor(self) -> Self {
        Self(self.0.floor())
    }

    /// The nearest whole number, the even one in a tie.
    #[inline(always)]
    pub fn round(self) -> Self {
        Self(self.0.round_ties_even())
    }

    /// The lanes that are neither infinite nor NaN.
    #[inline(always)]
    pub fn is_finite(self) -> Mask<S> {
        self.abs().lt(f32::INFINITY)
    }

    /// The sum over the lanes.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.0.reduce_sum()
    }

    /// Truncates to an `i32`, in two's complement. Out of its range, the result is arbitrary.
    #[inline(always)]
    pub fn to_int(self) -> Int<S> {
        Int(self.0.to_int::<S::i32s>().bitcast())
    }

    /// The bit pattern.
    #[inline(always)]
    pub fn to_bits(self) -> Int<S> {
        Int(self.0.bitcast())
    }

    /// The value with this bit pattern.
    #[inline(always)]
    pub fn from_bits(bits: Int<S>) -> Self {
        Self(bits.0.bitcast())
    }
}

impl<S: Simd> Neg for Float<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

macro_rules! scalar_on_the_left {
    ($($trait:ident $method:ident),+) => {$(
        impl<S: Simd> $trait<Float<S>> for f32 {
            type Output = Float<S>;

            #[inline(always)]
            fn $method(self, other: Float<S>) -> Float<S> {
                Float::splat(other.simd(), self).$method(other)
            }
        }
    )+};
}

scalar_on_the_left!(Add add, Sub sub, Mul mul, Div div);
