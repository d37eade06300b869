//! A summary of some lights, and an estimate of what they give to a point.

use bytemuck::{Pod, Zeroable};
use fearless_simd::Simd;
use glam::Vec3;

use super::Receiver;
use crate::math::Aabb;
use crate::simd::wide::{Float, Vector};

/// Lights seen from afar.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Cluster {
    pub centre: Vec3,
    /// Of a sphere that holds the lights.
    pub radius: f32,
    /// The mean of their normals, by power: a unit vector for a flat light, zero for a ball.
    pub axis: Vec3,
    pub power: f32,
}

impl Cluster {
    pub fn bounds(&self) -> Aabb {
        Aabb::new(self.centre - self.radius, self.centre + self.radius)
    }

    pub fn merge(parts: impl Iterator<Item = Self> + Clone) -> Self {
        let power: f32 = parts.clone().map(|part| part.power).sum();
        let centre = Vec3::from(parts.clone().map(|part| part.bounds()).collect::<Aabb>().centre());
        let reach = parts.clone().map(|part| part.centre.distance(centre) + part.radius);
        let axis = parts.map(|part| part.axis * (part.power / power)).sum();
        Self { centre, radius: reach.fold(0.0, f32::max), axis, power }
    }
}

/// In proportion to the light that the cluster with these fields gives, if nothing is in the way.
///
/// Each cosine is an estimate, not a bound: `m + sqrt(m² + s²)` is twice the mean `m`, clamped at
/// zero and smoothed by the spread `s`. Only a cluster wholly below the horizon gets nothing.
#[inline(always)]
pub(super) fn importance<S: Simd>(fields: [Float<S>; 8], receiver: &Receiver<S>) -> Float<S> {
    let [x, y, z, radius, axis_x, axis_y, axis_z, power] = fields;
    let axis = Vector::new(axis_x, axis_y, axis_z);
    let offset = Vector::new(x, y, z) - receiver.position;
    let size = radius.square() * 0.25;
    let falloff = (offset.length_squared() + size + 1e-30).recip();
    let (per_length, spread) = (falloff.sqrt(), size * falloff);

    let all_round = 1.0 - receiver.normal.length_squared();
    let height = receiver.normal.dot(offset);
    let facing = height.mul_add(per_length, all_round);
    let received = facing + facing.mul_add(facing, spread).sqrt();

    let outward = -axis.dot(offset) * per_length;
    let roundness = (1.0 - axis.length_squared()).max(0.0) * 0.25;
    let emitted = outward + outward.mul_add(outward, roundness + spread).sqrt();
    (height + radius + all_round).gt(0.0).keep(power * falloff * received * emitted)
}
