//! The flags of renders that outlast one process, or one machine.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use apexray::output::read_film;
use apexray::render::{Film, Pass, Provenance, RenderSettings, Shard};
use apexray::scene::{Camera, Scene};
use clap::builder::TypedValueParser;

use super::camera_args::numbers;
use super::parse::within;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Long renders")]
pub struct LongArgs {
    /// Continue the EXR named by -o up to --spp, or start it if it does not exist
    #[arg(long, conflicts_with = "overlay")]
    resume: bool,
    /// Render share I of N of the samples, counting from 0, for `apexray merge`
    #[arg(long, value_name = "I/N", value_parser = share, conflicts_with = "noise")]
    shard: Option<[u32; 2]>,
    /// Write the picture so far about this often
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    #[arg(value_parser = within(0.0..=1e9).map(Duration::from_secs_f64))]
    pub save_every: Duration,
}

impl LongArgs {
    /// Narrows the settings to the shard, and gives the film to render onto. `exr` is the first
    /// output of that kind.
    pub fn film(
        &self,
        scene: &Scene,
        camera: &Camera,
        settings: &mut RenderSettings,
        exr: Option<&Path>,
    ) -> Result<Film> {
        let shard =
            self.shard.map(|[index, count]| Shard { index, count, spp: settings.samples.end });
        if let Some(shard @ Shard { count, spp, .. }) = shard {
            ensure!(
                count <= spp,
                "{spp} samples cannot be shared among {count} shards; raise --spp"
            );
            settings.samples = shard.samples();
        }
        let Some(path) = exr else {
            ensure!(!self.resume && shard.is_none(), "--resume and --shard need -o with an .exr");
            return Ok(Film::new(settings, None)?);
        };
        if settings.noise.is_some() {
            // Without them, the picture could not be continued.
            settings.passes.extend([Pass::Variance, Pass::SampleCount]);
        }
        let blank = Film::new(settings, Some(Provenance::new(scene, camera, settings, shard)))?;
        if !self.resume || !path.try_exists()? {
            return Ok(blank);
        }
        let saved = read_film(path)?;
        saved.check_continues(&blank).with_context(|| format!("cannot resume {path:?}"))?;
        Ok(saved)
    }
}

fn share(text: &str) -> Result<[u32; 2], &'static str> {
    let share = numbers(&text.replace('/', ",")).ok().filter(|[index, count]| index < count);
    share.ok_or("expected a share such as 0/4, with I less than N")
}
