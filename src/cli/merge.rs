//! `apexray merge`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use apexray::output::read_film;
use apexray::render::{Merger, Provenance};

use super::output_args::OutputArgs;

/// Join the shards of one render
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apexray merge part-*.exr -o whole.exr -o whole.png")]
pub struct MergeArgs {
    /// The EXRs that `render --shard` wrote, in any order
    #[arg(required = true, value_name = "PART.exr")]
    parts: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
}

impl MergeArgs {
    pub fn run(self) -> Result<()> {
        let (mut merger, mut outputs) = (Merger::default(), None);
        for path in &self.parts {
            let part = read_film(path)?;
            if outputs.is_none() {
                let wishes = part.provenance().map(Provenance::scene_settings).unwrap_or_default();
                outputs = Some(self.output.prepare(&wishes, part.passes(), None)?);
            }
            merger.add(part).with_context(|| format!("cannot merge {path:?}"))?;
        }
        let film = merger.finish().context("cannot merge")?;
        outputs.map(|outputs| outputs.write(&film, None)).transpose()?;
        let (count, spp) = (self.parts.len(), film.sample_counts()[0]);
        Ok(writeln!(std::io::stdout(), "merged {count} shards into {spp} samples a pixel")?)
    }
}
