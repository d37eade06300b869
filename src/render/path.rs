//! What a path carries from one vertex to the next.

use fearless_simd::Simd;

use super::queue::Queue;
use crate::simd::wide::{Float, Int, Mask, Vector};

/// A [`Path`] at rest.
pub(super) type PathRecord = [f32; 12];
/// Where a record has the bits of [`Path::sink`].
pub(super) const SINK: usize = 11;
/// Paths on their way to their next hit.
pub(super) type PathQueue = Queue<12>;
/// Shadow rays, each with the RGB that it adds if it gets through, and the sink to add it to.
pub(super) type ShadowQueue = Queue<4>;

/// The bit of [`Path::packed_normal`] that is set once a bounce was not perfectly smooth.
const SCATTERED: u32 = 1 << 31;

/// One path in each lane.
#[derive(Clone, Copy)]
pub(super) struct Path<S: Simd> {
    /// What multiplies the radiance that arrives along the ray.
    pub throughput: Vector<S>,
    /// The density of the ray's direction; infinite if no light sample could have matched it.
    pub pdf: Float<S>,
    /// What turns light that is added to the pixel into its worth in rays.
    pub sensitivity: Vector<S>,
    /// The normal that lights were chosen by at the ray's origin, from [`pack_normal`], and
    /// [`SCATTERED`].
    pub packed_normal: Int<S>,
    /// Which of the round's samples it belongs to.
    pub sample: Int<S>,
    /// The bin of the random numbers that picked its direction, for the pilot to note.
    pub bin: Int<S>,
    /// See [`Sampler::stream`](crate::sampling::Sampler::stream).
    pub stream: Int<S>,
    /// One more than the material of the solid that it is in, or zero.
    pub medium: Int<S>,
    /// The sum that its light is added to: outside the pilot, the slot of its camera sample.
    pub sink: Int<S>,
}

impl<S: Simd> Path<S> {
    #[inline(always)]
    pub fn from_camera(slot: Int<S>, sample: Int<S>, stream: Int<S>) -> Self {
        let zero = Float::splat(slot.simd(), 0.0);
        Self {
            throughput: Vector::grey(zero + 1.0),
            pdf: zero + f32::INFINITY,
            sensitivity: Vector::grey(zero + 1.0),
            packed_normal: zero.to_bits(),
            sample,
            bin: zero.to_bits(),
            stream,
            medium: zero.to_bits(),
            sink: slot,
        }
    }

    #[inline(always)]
    pub fn gather(records: &[PathRecord], index: Int<S>) -> Self {
        let [red, green, blue, pdf, x, y, z, normal, sample, stream, medium, sink] =
            Float::gather_row(records, index);
        Self {
            throughput: Vector::new(red, green, blue),
            pdf,
            sensitivity: Vector::new(x, y, z),
            packed_normal: normal.to_bits(),
            sample: sample.to_bits() & 0xffff,
            bin: sample.to_bits() >> 16,
            stream: stream.to_bits(),
            medium: medium.to_bits(),
            sink: sink.to_bits(),
        }
    }

    #[inline(always)]
    pub fn record(&self) -> [Float<S>; 12] {
        let ([red, green, blue], [x, y, z]) =
            (self.throughput.to_array(), self.sensitivity.to_array());
        let (normal, sample) =
            (Float::from_bits(self.packed_normal), Float::from_bits(self.sample | self.bin << 16));
        let (stream, medium) = (Float::from_bits(self.stream), Float::from_bits(self.medium));
        let sink = Float::from_bits(self.sink);
        [red, green, blue, self.pdf, x, y, z, normal, sample, stream, medium, sink]
    }

    /// The lanes that still form an image: straight from the camera, or by mirrors and clear glass.
    #[inline(always)]
    pub fn is_image(&self) -> Mask<S> {
        (self.packed_normal & SCATTERED).eq(0)
    }

    /// The [`packed_normal`](Self::packed_normal) of a ray that continues this path.
    #[inline(always)]
    pub fn next_normal(&self, packed: Int<S>, specular: Mask<S>) -> Int<S> {
        (specular & self.is_image()).select(packed, packed | SCATTERED)
    }

    /// The unit or zero vector that was packed.
    #[inline(always)]
    pub fn normal(&self) -> Vector<S> {
        // Each field is moved to the top, where its sign bit is that of the lane.
        let bits = self.packed_normal;
        let (x, y, z) = (bits << 22, (bits >> 10) << 22, (bits >> 20) << 22);
        (bits & !SCATTERED)
            .ne(0)
            .keep(Vector::new(x.to_float(), y.to_float(), z.to_float()).normalize())
    }
}

/// A unit or zero vector in ten bits for each axis.
#[inline(always)]
pub(super) fn pack_normal<S: Simd>(normal: Vector<S>) -> Int<S> {
    let Vector { x, y, z } = normal * 511.0;
    let (x, y, z) = (x.round().to_int(), y.round().to_int(), z.round().to_int());
    (x & 1023) | (y & 1023) << 10 | (z & 1023) << 20
}
