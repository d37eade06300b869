use glam::Vec3A;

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

    /// The surface area.
    #[inline]
    pub fn area(self) -> f32 {
        use glam::Vec3Swizzles;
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
