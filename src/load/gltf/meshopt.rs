use super::json;
use crate::load::error::{Result, unsupported};

pub(super) fn decode(packed: &json::Meshopt, _bytes: &[u8]) -> Result<Vec<u8>> {
    let json::Meshopt { byte_stride, count, mode, filter, .. } = packed;
    Err(unsupported!("meshopt compression ({mode}, {filter:?}, {count} x {byte_stride})"))
}
