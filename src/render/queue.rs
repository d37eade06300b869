//! Rays that wait for the tracer, each with a record of what to do afterwards.

use fearless_simd::Simd;

use crate::math::Ray;
use crate::simd::wide::{Float, Int, MAX_LANES, Mask, Vector, lanes};

/// A ray in each lane. All start at `t = 0`.
#[derive(Clone, Copy)]
pub(super) struct Rays<S: Simd> {
    pub origin: Vector<S>,
    pub direction: Vector<S>,
    pub t_max: Float<S>,
}

impl<S: Simd> Rays<S> {
    #[inline(always)]
    pub fn endless(origin: Vector<S>, direction: Vector<S>) -> Self {
        Self { origin, direction, t_max: Float::splat(origin.simd(), f32::INFINITY) }
    }

    #[inline(always)]
    pub fn gather(rays: &[Ray], index: Int<S>) -> Self {
        let rows: &[[f32; 8]] = bytemuck::cast_slice(rays);
        let [x, y, z, _, dx, dy, dz, t_max] = Float::gather_row(rows, index);
        Self { origin: Vector::new(x, y, z), direction: Vector::new(dx, dy, dz), t_max }
    }
}

/// Records of `N` fields, a multiple of four. Its storage only grows, so pushing never clears.
#[derive(Default)]
pub(super) struct Queue<const N: usize> {
    rays: Vec<Ray>,
    records: Vec<[f32; N]>,
    len: usize,
}

impl<const N: usize> Queue<N> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Removes up to `count` of the newest entries, which are still in the cache.
    pub fn take(&mut self, count: usize) -> (&[Ray], &mut [[f32; N]]) {
        let range = self.len.saturating_sub(count)..self.len;
        self.len = range.start;
        (&self.rays[range.clone()], &mut self.records[range])
    }

    /// Appends the lanes that are set in `mask`.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, mask: Mask<S>, rays: Rays<S>, record: [Float<S>; N]) {
        if self.len + MAX_LANES > self.rays.len() {
            self.grow();
        }
        let Rays { origin: from, direction: to, t_max } = rays;
        let t_min = Float::splat(mask.simd(), 0.0);
        let ray = [from.x, from.y, from.z, t_min, to.x, to.y, to.z, t_max];
        let bits = mask.bits();
        store_rows(ray, bits, bytemuck::cast_slice_mut(&mut self.rays[self.len..]));
        store_rows(record, bits, &mut self.records[self.len..]);
        self.len += bits.count_ones() as usize;
    }

    #[cold]
    fn grow(&mut self) {
        let capacity = self.len + self.len / 2 + 16 * MAX_LANES;
        self.rays.resize(capacity, Ray::default());
        self.records.resize(capacity, [0.0; N]);
    }
}

/// Writes the lanes whose bits are set to consecutive rows, and may overwrite those after them.
///
/// Every lane is written, and the next overwrites one that is not wanted: there is no branch.
#[inline(always)]
pub(super) fn store_rows<S: Simd, const N: usize>(
    mut fields: [Float<S>; N],
    bits: u32,
    rows: &mut [[f32; N]],
) {
    let rows = &mut rows[..lanes::<S>()];
    for group in fields.as_chunks_mut::<4>().0 {
        *group = Float::transpose4(*group);
    }
    let mut next = 0;
    for lane in 0..lanes::<S>() {
        let row = &mut rows[next % lanes::<S>()];
        for first in (0..N).step_by(4) {
            let block = &fields[first + lane % 4].lanes()[lane / 4 * 4..][..4];
            row[first..][..4].copy_from_slice(block);
        }
        next += (bits >> lane) as usize & 1;
    }
}
