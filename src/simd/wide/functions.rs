//! Elementary functions, good to a few parts in ten million.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2, TAU};

use fearless_simd::Simd;

use super::{Float, Operand};

impl<S: Simd> Float<S> {
    /// The polynomial with these coefficients, constant term first.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let mut sum = Self::splat(self.simd(), coefficients[N - 1]);
        for power in (0..N - 1).rev() {
            sum = sum.mul_add(self, coefficients[power]);
        }
        sum
    }

    /// The sine and cosine of `2π * self`. Reducing an angle in turns is exact.
    #[inline(always)]
    pub fn sin_cos_turns(self) -> (Self, Self) {
        let quarters = (self * 4.0).round();
        let angle = quarters.mul_add(-0.25, self) * TAU;
        let square = angle.square();
        // Minimax coefficients for an eighth of a turn, from Moshier's Cephes.
        let sin = angle * square.polynomial([1.0, -0.166_666_55, 8.332_161e-3, -1.951_529_6e-4]);
        let cos = square.polynomial([1.0, -0.5, 4.166_664_6e-2, -1.388_731_6e-3, 2.443_315_7e-5]);
        let quadrant = quarters.to_int();
        let swap = (quadrant & 1).eq(1);
        (
            Self::from_bits(swap.select(cos, sin).to_bits() ^ ((quadrant & 2) << 30)),
            Self::from_bits(swap.select(sin, cos).to_bits() ^ (((quadrant + 1) & 2) << 30)),
        )
    }

    /// The sine and cosine of radians.
    #[inline(always)]
    pub fn sin_cos(self) -> (Self, Self) {
        (self * (1.0 / TAU)).sin_cos_turns()
    }

    /// The angle of the point (`x`, `self`), from -π to π; zero at the origin.
    #[inline(always)]
    pub fn atan2(self, x: Self) -> Self {
        let (across, up) = (x.abs(), self.abs());
        let (small, large) = (across.min(up), across.max(up).max(f32::MIN_POSITIVE));
        // Past an eighth of a half turn, measure from the diagonal.
        let diagonal = small.gt(large * (SQRT_2 - 1.0));
        let ratio = (small - diagonal.keep(large)) / (large + diagonal.keep(small));
        let series = [1.0, -0.333_329_5, 0.199_777_11, -0.138_776_85, 8.053_744_6e-2];
        let offset = diagonal.keep(Self::splat(x.simd(), FRAC_PI_4));
        let angle = ratio.mul_add(ratio.square().polynomial(series), offset);
        let angle = up.gt(across).select(FRAC_PI_2 - angle, angle);
        x.lt(0.0).select(PI - angle, angle).copysign(self)
    }

    /// The arc cosine. Values beyond ±1 count as ±1.
    #[inline(always)]
    pub fn acos(self) -> Self {
        // Abramowitz and Stegun, 4.4.46.
        let series = [
            FRAC_PI_2,
            -0.214_598_8,
            0.088_978_99,
            -0.050_174_303,
            0.030_891_88,
            -0.017_088_126,
            0.006_670_09,
            -0.001_262_491_1,
        ];
        let angle = (1.0 - self.abs()).safe_sqrt() * self.abs().min(1.0).polynomial(series);
        self.lt(0.0).select(PI - angle, angle)
    }

    /// The exponential: zero below -87, and no more than that of 88.
    #[inline(always)]
    pub fn exp(self) -> Self {
        let x = self.clamp(-87.0, 88.0);
        let exponent = (x * LOG2_E).round();
        // ln 2 in two parts, of which the first multiplies exactly.
        let rest = exponent.mul_add(2.121_944_4e-4, exponent.mul_add(-355.0 / 512.0, x));
        let series =
            [1.0, 1.0, 0.5, 0.166_666_66, 4.166_579_6e-2, 8.333_452e-3, 1.398_2e-3, 1.987_569e-4];
        let scale = Self::from_bits((exponent.to_int() + 127) << 23);
        self.ge(-87.0).keep(rest.polynomial(series) * scale)
    }

    /// The natural logarithm of a positive value. That of zero is about -88.
    #[inline(always)]
    pub fn ln(self) -> Self {
        // Splits into a power of two and a factor between √½ and √2.
        let root_half = (0.5 * SQRT_2).to_bits();
        let shifted = self.to_bits() + (1f32.to_bits() - root_half);
        let exponent = ((shifted >> 23) - 127).to_float();
        let factor = Self::from_bits((shifted & 0x007f_ffff) + root_half);
        let ratio = (factor - 1.0) / (factor + 1.0);
        let series = ratio.square().polynomial([2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]);
        exponent.mul_add(LN_2, ratio * series)
    }

    /// A value that is not negative, raised to a positive power.
    #[inline(always)]
    pub fn powf(self, power: impl Operand<S, Self>) -> Self {
        self.gt(0.0).keep((self.ln() * power).exp())
    }
}
