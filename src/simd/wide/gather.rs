//! Records into lanes. Loading 16 bytes a lane and transposing beats a hardware gather of each
//! field, by far on AMD.

use fearless_simd::prelude::*;

use super::{Float, Int, lanes};
use crate::simd::blocks::Blocks;

impl<S: Simd> Float<S> {
    /// The fields of `table[index]` in each lane.
    #[inline(always)]
    pub fn gather_row<const N: usize>(table: &[[f32; N]], index: Int<S>) -> [Self; N] {
        Self::gather_with(
            index.simd(),
            #[inline(always)]
            |lane| table[index.lane(lane) as usize],
        )
    }

    /// The fields of the record that `record` gives for each lane's index.
    ///
    /// It is called once for each lane and group of four fields, so it should only load.
    #[inline(always)]
    pub fn gather_with<const N: usize>(simd: S, record: impl Fn(usize) -> [f32; N]) -> [Self; N] {
        let mut fields = [Self::splat(simd, 0.0); N];
        for group in 0..N.div_ceil(4) {
            // The last group overlaps the one before, so that its load is whole too.
            let first = (4 * group).min(N.saturating_sub(4));
            let count = N.min(4);
            let mut rows = [Self::splat(simd, 0.0); 4];
            for (index, row) in rows.iter_mut().enumerate() {
                for block in (0..lanes::<S>()).step_by(4) {
                    row.0.as_mut_slice()[block..][..count]
                        .copy_from_slice(&record(block + index)[first..][..count]);
                }
            }
            fields[first..][..count].copy_from_slice(&Self::transpose4(rows)[..count]);
        }
        fields
    }

    /// Transposes the 4 x 4 matrix that the rows form in each block of four lanes.
    #[inline(always)]
    pub fn transpose4([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let [a, b, c, d] = Blocks::transpose([a.0, b.0, c.0, d.0]);
        [Self(a), Self(b), Self(c), Self(d)]
    }
}
