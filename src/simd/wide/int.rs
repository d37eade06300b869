use std::ops::{Shl, Shr};

use fearless_simd::prelude::*;

use super::{Float, Mask, Operand};

/// A `u32` in each lane. Arithmetic wraps.
#[derive(Clone, Copy, Debug)]
pub struct Int<S: Simd>(pub S::u32s);

super::lanes_of!(Int, u32, u32s);
super::operators! {
    Int: BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign,
    BitXor bitxor BitXorAssign bitxor_assign
}

impl<S: Simd> Int<S> {
    /// Each lane's own index.
    #[inline(always)]
    pub fn iota(simd: S) -> Self {
        Self::from_fn(simd, |lane| lane as u32)
    }

    /// Converts as an `i32`, which is one instruction at every level.
    #[inline(always)]
    pub fn to_float(self) -> Float<S> {
        Float(self.0.bitcast::<S::i32s>().to_float())
    }

    /// The top 24 bits as a fraction in [0, 1).
    #[inline(always)]
    pub fn to_unit_float(self) -> Float<S> {
        (self >> 8).to_float() * (1.0 / (1 << 24) as f32)
    }

    /// The bits in the opposite order.
    #[inline(always)]
    pub fn reverse_bits(self) -> Self {
        Self(self.0.reverse_bits())
    }

    /// The value, if every lane has the same one.
    #[inline(always)]
    pub fn uniform(self) -> Option<u32> {
        let first = self.lane(0);
        self.eq(first).all().then_some(first)
    }
}

macro_rules! shifts {
    ($($trait:ident $method:ident by $count:ty, |$name:ident| $inner:expr;)+) => {$(
        impl<S: Simd> $trait<$count> for Int<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $name: $count) -> Self {
                Self(self.0.$method($inner))
            }
        }
    )+};
}

shifts! {
    Shl shl by u32, |count| count;
    Shr shr by u32, |count| count;
    Shl shl by Int<S>, |count| count.0;
    Shr shr by Int<S>, |count| count.0;
}
