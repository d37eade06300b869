//! The flags of renders that outlast one process, or one machine.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use apexray::output::read_film;
use apexray::render::{Film, Pass, RenderSettings, Shard};
use clap::builder::TypedValueParser;

use super::camera_args::numbers;
use super::parse::within;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Long renders")]
pub struct LongArgs {
    /// Continue the EXR named by -o up to --spp, or start it; of --frames, skip those that are finished
    #[arg(long, conflicts_with = "overlay")]
    pub resume: bool,
    /// Render share I of N of the samples, counting from 0, for `apexray merge`
    #[arg(long, value_name = "I/N", value_parser = share, conflicts_with = "noise")]
    pub shard: Option<[u32; 2]>,
    /// Write the picture so far about this often
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    #[arg(value_parser = within(0.0..=1e9).map(Duration::from_secs_f64))]
    pub save_every: Duration,
}

impl LongArgs {
    /// Narrows the settings to the shard, and makes them fit for an EXR that can be continued.
    pub fn prepare(
        &self,
        settings: &mut RenderSettings,
        has_exr: bool,
        has_frames: bool,
    ) -> Result<Option<Shard>> {
        let shard =
            self.shard.map(|[index, count]| Shard { index, count, spp: settings.samples.end });
        if let Some(shard @ Shard { count, spp, .. }) = shard {
            ensure!(
                count <= spp,
                "{spp} samples cannot be shared among {count} shards; raise --spp"
            );
            settings.samples = shard.samples();
        }
        let needs_exr = shard.is_some() || (self.resume && !has_frames);
        ensure!(has_exr || !needs_exr, "--resume and --shard need -o with an .exr");
        if has_exr && settings.noise.is_some() {
            settings.passes.extend([Pass::Variance, Pass::SampleCount]);
        }
        Ok(shard)
    }

    /// The film to render onto: that saved in the `exr` if it is to be resumed, or else `blank`.
    pub fn film(&self, blank: Film, exr: Option<&Path>) -> Result<Film> {
        match exr {
            Some(path) if self.resume && path.try_exists()? => {
                let saved = read_film(path)?;
                saved.check_continues(&blank).with_context(|| format!("cannot resume {path:?}"))?;
                Ok(saved)
            }
            _ => Ok(blank),
        }
    }
}

fn share(text: &str) -> Result<[u32; 2], &'static str> {
    let share = numbers(&text.replace('/', ",")).ok().filter(|[index, count]| index < count);
    share.ok_or("expected a share such as 0/4, with I less than N")
}
