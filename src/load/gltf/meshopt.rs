//! `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use meshoptimizer_rs::{Limits, Workspace, codec};

use super::json;
use crate::load::error::{Result, ensure, malformed};

/// No stream shrinks more than this: a block of 256 equal values still takes two bits.
const BEST_RATIO: usize = 1024;

pub(super) fn decode(packed: &json::Meshopt, bytes: &[u8]) -> Result<Vec<u8>> {
    let json::Meshopt { byte_stride: stride, count, .. } = *packed;
    ensure!(
        count.saturating_mul(stride) / BEST_RATIO <= bytes.len(),
        "{} compressed bytes cannot hold {count} elements of {stride} bytes",
        bytes.len()
    );
    let describe = |error| malformed!("bad meshopt data: {error}");
    let work = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
    let mut data = match packed.mode.as_str() {
        "ATTRIBUTES" => codec::decode_vertex_buffer(count, stride, bytes, work),
        "TRIANGLES" => codec::decode_index_buffer(count, stride, bytes, work),
        "INDICES" => codec::decode_index_sequence(count, stride, bytes, work),
        other => return Err(malformed!("`{other}` is not a meshopt mode")),
    }
    .map_err(describe)?;
    match packed.filter.as_deref().unwrap_or("NONE") {
        "NONE" => Ok(()),
        "OCTAHEDRAL" => codec::decode_filter_oct(&mut data, count, stride, work),
        "QUATERNION" => codec::decode_filter_quat(&mut data, count, stride, work),
        "EXPONENTIAL" => codec::decode_filter_exp(&mut data, count, stride, work),
        "COLOR" => codec::decode_filter_color(&mut data, count, stride, work),
        other => return Err(malformed!("`{other}` is not a meshopt filter")),
    }
    .map_err(describe)?;
    Ok(data)
}
