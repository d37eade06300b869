use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use fearless_simd::{ExtractToken, Simd};
use glam::Vec3;

use super::{Blend, Float, Int, Mask, Operand};

/// A point, a direction or an RGB colour in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Vector<S: Simd> {
    /// Also red.
    pub x: Float<S>,
    /// Also green.
    pub y: Float<S>,
    /// Also blue.
    pub z: Float<S>,
}

/// Calls a method of [`Float`] on each component, with the same component of each argument.
macro_rules! componentwise {
    ($first:ident.$method:ident($($other:ident),*)) => {{
        $(let $other: Vector<S> = $other.widen($first.simd());)*
        Vector::new(
            $first.x.$method($($other.x),*),
            $first.y.$method($($other.y),*),
            $first.z.$method($($other.z),*),
        )
    }};
}

impl<S: Simd> Vector<S> {
    /// From its components.
    #[inline(always)]
    pub fn new(x: Float<S>, y: Float<S>, z: Float<S>) -> Self {
        Self { x, y, z }
    }

    /// The same value in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: Vec3) -> Self {
        Self::new(value.x.widen(simd), value.y.widen(simd), value.z.widen(simd))
    }

    /// The same value in every component.
    #[inline(always)]
    pub fn grey(value: Float<S>) -> Self {
        Self::new(value, value, value)
    }

    /// `table[index]` in each lane.
    #[inline(always)]
    pub fn gather(table: &[Vec3], index: Int<S>) -> Self {
        Float::gather_row::<3>(bytemuck::cast_slice(table), index).into()
    }

    /// The proof that the level is supported.
    #[inline(always)]
    pub fn simd(self) -> S {
        self.x.simd()
    }

    /// The value in one lane.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x.lane(lane), self.y.lane(lane), self.z.lane(lane))
    }

    /// The components.
    #[inline(always)]
    pub fn to_array(self) -> [Float<S>; 3] {
        [self.x, self.y, self.z]
    }

    /// The dot product.
    #[inline(always)]
    pub fn dot(self, other: impl Operand<S, Self>) -> Float<S> {
        let other = other.widen(self.simd());
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    /// The cross product.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y.mul_add(other.z, -(self.z * other.y)),
            self.z.mul_add(other.x, -(self.x * other.z)),
            self.x.mul_add(other.y, -(self.y * other.x)),
        )
    }

    /// The square of the length.
    #[inline(always)]
    pub fn length_squared(self) -> Float<S> {
        self.dot(self)
    }

    /// The length.
    #[inline(always)]
    pub fn length(self) -> Float<S> {
        self.length_squared().sqrt()
    }

    /// The same direction at unit length. Zero stays zero.
    #[inline(always)]
    pub fn normalize(self) -> Self {
        self * self.length_squared().max(f32::MIN_POSITIVE).sqrt().recip()
    }

    /// The mirror image of this direction about the unit vector `axis`.
    #[inline(always)]
    pub fn reflect(self, axis: Self) -> Self {
        axis.mul_add(2.0 * self.dot(axis), -self)
    }

    /// `self * factor + term`, fused where the level can.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<S, Self>, term: impl Operand<S, Self>) -> Self {
        componentwise!(self.mul_add(factor, term))
    }

    /// `self` where `t` is 0, and `other` where it is 1.
    #[inline(always)]
    pub fn lerp(self, other: impl Operand<S, Self>, t: impl Operand<S, Self>) -> Self {
        componentwise!(self.lerp(other, t))
    }

    /// The lesser of each component.
    #[inline(always)]
    pub fn min(self, other: impl Operand<S, Self>) -> Self {
        componentwise!(self.min(other))
    }

    /// The greater of each component.
    #[inline(always)]
    pub fn max(self, other: impl Operand<S, Self>) -> Self {
        componentwise!(self.max(other))
    }

    /// The magnitude of each component.
    #[inline(always)]
    pub fn abs(self) -> Self {
        componentwise!(self.abs())
    }

    /// The square root of each component.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        componentwise!(self.sqrt())
    }

    /// The exponential of each component.
    #[inline(always)]
    pub fn exp(self) -> Self {
        componentwise!(self.exp())
    }

    /// The greatest component.
    #[inline(always)]
    pub fn max_element(self) -> Float<S> {
        self.x.max(self.y).max(self.z)
    }

    /// The mean of the components.
    #[inline(always)]
    pub fn mean(self) -> Float<S> {
        (self.x + self.y + self.z) * (1.0 / 3.0)
    }
}

impl<S: Simd> From<[Float<S>; 3]> for Vector<S> {
    #[inline(always)]
    fn from([x, y, z]: [Float<S>; 3]) -> Self {
        Self { x, y, z }
    }
}

impl<S: Simd> ExtractToken for Vector<S> {
    type S = S;

    #[inline(always)]
    fn token(&self) -> S {
        self.simd()
    }
}

impl<S: Simd> Blend<S> for Vector<S> {
    #[inline(always)]
    fn blend(mask: Mask<S>, set: Self, clear: Self) -> Self {
        Self::new(
            mask.select(set.x, clear.x),
            mask.select(set.y, clear.y),
            mask.select(set.z, clear.z),
        )
    }

    #[inline(always)]
    fn zero(simd: S) -> Self {
        Self::splat(simd, Vec3::ZERO)
    }
}

impl<S: Simd> Neg for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        componentwise!(self.neg())
    }
}

macro_rules! operands {
    ($($type:ty, |$value:ident, $simd:tt| $vector:expr;)+) => {$(
        impl<S: Simd> Operand<S, Vector<S>> for $type {
            #[inline(always)]
            fn widen(self, $simd: S) -> Vector<S> {
                let $value = self;
                $vector
            }
        }
    )+};
}

operands! {
    Vector<S>, |value, _| value;
    Float<S>, |value, _| Vector::grey(value);
    Vec3, |value, simd| Vector::splat(simd, value);
    f32, |value, simd| Vector::splat(simd, Vec3::splat(value));
}

macro_rules! operators {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident),+) => {$(
        impl<S: Simd, T: Operand<S, Self>> $trait<T> for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                componentwise!(self.$method(other))
            }
        }

        impl<S: Simd> $trait<Vector<S>> for f32 {
            type Output = Vector<S>;

            #[inline(always)]
            fn $method(self, other: Vector<S>) -> Vector<S> {
                Vector::splat(other.simd(), Vec3::splat(self)).$method(other)
            }
        }

        impl<S: Simd, T: Operand<S, Self>> $assign_trait<T> for Vector<S> {
            #[inline(always)]
            fn $assign(&mut self, other: T) {
                *self = (*self).$method(other);
            }
        }
    )+};
}

operators! {
    Add add AddAssign add_assign, Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign, Div div DivAssign div_assign
}
