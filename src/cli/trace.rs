//! `apexray trace`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use apexray::accel::{Hit, Query};
use apexray::output::OutputFile;

use super::common::{SceneArgs, build};
use super::npy;

/// Cast your own rays against a scene's geometry
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apexray trace model.glb --rays rays.npy -o hits.npy")]
pub struct TraceArgs {
    /// The scene file
    scene: PathBuf,
    /// A NumPy float32 array of shape (N, 8): origin, t_min, direction, t_max
    #[arg(long, value_name = "RAYS.npy")]
    rays: PathBuf,
    /// A NumPy structured array with the fields t (infinite for a miss), instance, triangle, u and v
    #[arg(short, long, value_name = "HITS.npy")]
    output: PathBuf,
    /// Stop at the first hit that is found, as a shadow ray does, rather than find the nearest
    #[arg(long)]
    any_hit: bool,
    #[command(flatten)]
    common: SceneArgs,
}

impl TraceArgs {
    pub fn run(self) -> Result<()> {
        let (mut report, output) = (self.common.report()?, OutputFile::new(self.output)?);
        let rays = npy::read_rays(&self.rays)
            .with_context(|| format!("cannot read rays from {:?}", self.rays))?;
        let scene = self.common.load(&self.scene, &mut report)?;
        let mut hits = vec![Hit::MISS; rays.len()];
        let accel = build(&self.scene, &scene, &self.common.build.options(), &mut report)?;

        let query = if self.any_hit { Query::Any } else { Query::Closest };
        report.time("trace", || accel.trace(query, &rays, &mut hits));
        output.write(|writer| npy::write_hits(writer, &hits))?;

        let (hit_count, seconds) =
            (hits.iter().filter(|hit| hit.is_hit()).count(), report.seconds("trace"));
        report.set("rays", rays.len());
        report.set("hits", hit_count);
        report.write()?;
        let rate = rays.len() as f64 / seconds.max(1e-9) / 1e6;
        Ok(writeln!(
            std::io::stdout(),
            "{hit_count} of {} rays hit, in {seconds:.3} s ({rate:.1} million a second)",
            rays.len()
        )?)
    }
}
