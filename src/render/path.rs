//! What a path carries from one vertex to the next.

use fearless_simd::Simd;

use super::queue::Queue;
use crate::simd::wide::{Float, Int, Vector};

/// Paths on their way to their next hit.
pub(super) type PathQueue = Queue<12>;
/// Shadow rays, each with the RGB that it adds if it gets through, and the slot to add it to.
pub(super) type ShadowQueue = Queue<4>;

/// One path in each lane.
#[derive(Clone, Copy)]
pub(super) struct Path<S: Simd> {
    /// What multiplies the radiance that arrives along the ray.
    pub throughput: Vector<S>,
    /// The density of the ray's direction; infinite if no light sample could have matched it.
    pub pdf: Float<S>,
    /// The normal that lights were chosen by at the ray's origin.
    pub normal: Vector<S>,
    /// Undoes the squeezing of radiance by refraction, which roulette should not count as a loss.
    pub eta_squared: Float<S>,
    /// The camera sample that it belongs to: a pixel of the tile, then a sample in the low bits.
    pub slot: Int<S>,
    /// See [`Sampler::stream`](crate::sampling::Sampler::stream).
    pub stream: Int<S>,
    /// One more than the material of the solid that it is in, or zero.
    pub medium: Int<S>,
}

impl<S: Simd> Path<S> {
    #[inline(always)]
    pub fn from_camera(slot: Int<S>, stream: Int<S>) -> Self {
        let zero = Float::splat(slot.simd(), 0.0);
        Self {
            throughput: Vector::grey(zero + 1.0),
            pdf: zero + f32::INFINITY,
            normal: Vector::grey(zero),
            eta_squared: zero + 1.0,
            slot,
            stream,
            medium: zero.to_bits(),
        }
    }

    #[inline(always)]
    pub fn gather(records: &[[f32; 12]], index: Int<S>) -> Self {
        let [red, green, blue, pdf, x, y, z, eta_squared, slot, stream, medium, _] =
            Float::gather_row(records, index);
        Self {
            throughput: Vector::new(red, green, blue),
            pdf,
            normal: Vector::new(x, y, z),
            eta_squared,
            slot: slot.to_bits(),
            stream: stream.to_bits(),
            medium: medium.to_bits(),
        }
    }

    #[inline(always)]
    pub fn record(&self) -> [Float<S>; 12] {
        let ([red, green, blue], [x, y, z]) = (self.throughput.to_array(), self.normal.to_array());
        let (slot, stream) = (Float::from_bits(self.slot), Float::from_bits(self.stream));
        let medium = Float::from_bits(self.medium);
        [red, green, blue, self.pdf, x, y, z, self.eta_squared, slot, stream, medium, medium]
    }
}
