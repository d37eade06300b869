use glam::{Affine3, BVec3A, Mat3A, Vec3, Vec3A, Vec3Swizzles};

use super::gamma;

/// An axis-aligned box, closed on all sides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The low corner.
    pub min: Vec3A,
    /// The high corner.
    pub max: Vec3A,
}

impl Aabb {
    /// Holds nothing, and is the identity of [`union`](Self::union).
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    /// The box between two corners.
    #[inline]
    pub fn new(min: impl Into<Vec3A>, max: impl Into<Vec3A>) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    /// The smallest box that holds all the points.
    #[inline]
    pub fn of_points(points: impl IntoIterator<Item: Into<Vec3A>>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.including(point.into()))
    }

    /// This box, grown to hold `point`.
    #[inline]
    pub fn including(self, point: Vec3A) -> Self {
        self.union(Self { min: point, max: point })
    }

    /// The smallest box that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The space that both hold, which may be empty.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Whether the box holds no point. A flat box is not empty.
    #[inline]
    pub fn is_empty(self) -> bool {
        !self.min.cmple(self.max).all()
    }

    /// Whether all of `other` lies inside.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        other.is_empty() || (self.min.cmple(other.min) & other.max.cmple(self.max)).all()
    }

    /// The middle of the box.
    #[inline]
    pub fn centre(self) -> Vec3A {
        0.5 * (self.min + self.max)
    }

    /// Bits 0, 1 and 2 of a corner's index say whether it is high in x, y and z.
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|index| {
            let is_high = BVec3A::new(index & 1 > 0, index & 2 > 0, index & 4 > 0);
            Vec3A::select(is_high, self.max, self.min).into()
        })
    }

    /// The lengths of the sides, zero where the box is empty.
    #[inline]
    pub fn size(self) -> Vec3A {
        (self.max - self.min).max(Vec3A::ZERO)
    }

    /// The largest magnitude that each coordinate takes inside the box.
    #[inline]
    pub fn reach(self) -> Vec3A {
        self.min.abs().max(self.max.abs())
    }

    /// This box with `margin` added on both sides of each axis.
    #[inline]
    pub fn expanded(self, margin: Vec3A) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Covers those rounding errors of the box and triangle tests that do not grow with a ray's
    /// length: the ones in proportion to a plane's coordinate, and to the size of a triangle.
    #[inline]
    pub(crate) fn rounding_margin(self) -> Vec3A {
        gamma(3) * self.reach() + (gamma(6) * self.size().max_element() + 1e-30)
    }

    /// The box that a tree stores for a leaf with these bounds.
    #[inline]
    pub(crate) fn padded(self) -> Self {
        if self.is_empty() { Self::EMPTY } else { self.expanded(self.rounding_margin()) }
    }

    /// A box around the eight transformed corners, rounded outward.
    #[inline]
    pub fn transformed(self, transform: &Affine3) -> Self {
        self.around_transformed_centre(transform, self.transformed_offsets(transform))
    }

    /// The box of the transformed corners, relative to the transformed centre.
    #[inline]
    pub(crate) fn transformed_offsets(self, transform: &Affine3) -> Self {
        let reach = Mat3A::from(transform.matrix3).abs() * (0.5 * self.size());
        Self::new(-reach, reach)
    }

    /// Moves `offsets`, which are relative to this box's centre after `transform`, into place.
    /// The margin covers that sum, and the opposite transform that a ray undergoes.
    #[inline]
    pub(crate) fn around_transformed_centre(self, transform: &Affine3, offsets: Self) -> Self {
        let (linear, translation) =
            (Mat3A::from(transform.matrix3), Vec3A::from(transform.translation));
        let centre = linear * self.centre() + translation;
        let margin = gamma(16) * (linear.abs() * self.reach()) + gamma(4) * translation.abs();
        Self::new(centre + offsets.min, centre + offsets.max).expanded(margin)
    }

    /// The surface area.
    #[inline]
    pub fn area(self) -> f32 {
        let size = self.size();
        2.0 * size.dot(size.yzx())
    }
}

impl FromIterator<Aabb> for Aabb {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Aabb>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}
