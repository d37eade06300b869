use rayon::prelude::*;

use super::error::Result;

/// Parses pieces of a file on all threads, and merges the results in order.
///
/// Only two small batches are alive at a time, and one is merged while the next is parsed.
/// The error returned is the earliest in the file.
pub(super) fn parse_in_parallel<Piece: Send, Parsed: Send>(
    mut pieces: impl Iterator<Item = Result<Piece>> + Send,
    parse: impl Fn(Piece) -> Result<Parsed> + Sync,
    mut merge: impl FnMut(Parsed) -> Result<()> + Send,
) -> Result<()> {
    let batch_len = 3 * rayon::current_num_threads();
    let mut ready: Vec<Result<Parsed>> = Vec::new();
    loop {
        let (parsed, merged) = rayon::join(
            || {
                let batch: Vec<_> = pieces.by_ref().take(batch_len).collect();
                batch.into_par_iter().with_max_len(1).map(|piece| parse(piece?)).collect()
            },
            || ready.drain(..).try_for_each(|parsed| merge(parsed?)),
        );
        merged?;
        ready = parsed;
        if ready.is_empty() {
            return Ok(());
        }
    }
}
