//! `apexray render`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use apexray::render::{Film, Outcome, RayKind, Rendering, Stage, World, render_onto};
use serde_json::{Map, Value, json};
use strum::VariantArray;

use super::common::{SceneArgs, build};
use super::long_args::LongArgs;
use super::output_args::OutputArgs;
use super::overlay_args::{OverlayArgs, report_statistics};
use super::progress::{INTERRUPTED, Watcher, catch_interrupts};
use super::render_args::PictureArgs;
use super::report::Report;

/// Render a scene to PNG or EXR
#[derive(clap::Args)]
#[command(after_help = "Examples:
  apexray render model.glb -o model.png
  apexray render room.glb -o room.exr --env sky.hdr --size 1920x1080 --noise 0.02")]
pub struct RenderArgs {
    /// The scene file
    scene: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    picture: PictureArgs,
    #[command(flatten)]
    long: LongArgs,
    #[command(flatten)]
    overlay: OverlayArgs,
    #[command(flatten)]
    common: SceneArgs,
}

impl RenderArgs {
    pub fn run(self) -> Result<ExitCode> {
        let mut report = self.common.report()?;
        let mut scene = self.common.load(&self.scene, &mut report)?;
        report.time("environment", || self.picture.lighting.apply(&mut scene))?;
        let (camera, mut settings) = self.picture.resolve(&scene)?;
        let outputs = self.output.prepare(&scene.settings, &settings.passes)?;
        settings.passes.extend(outputs.guides());
        self.overlay.prepare(&mut settings, &outputs)?;
        let film = self.long.film(&scene, &camera, &mut settings, outputs.exr_path())?;

        let [width, height] = settings.window().size.map(u64::from);
        let paths = width * height * settings.samples.len() as u64;
        let options = self.common.build.options_for_paths(&scene, paths);
        let options = self.overlay.build_options(self.common.build.options()).unwrap_or(options);
        let accel = build(&self.scene, &scene, &options, &mut report)?;
        let world = report.time("lights", || World::new(&scene, accel));

        catch_interrupts()?;
        let save = |film: &Film| self.overlay.write(&outputs, &world, &camera, film);
        let rendering = report.time("render", || {
            let watcher = Watcher::new();
            let mut saver = watcher.saver(self.long.save_every, save);
            render_onto(film, &world, &camera, &settings, &watcher, &mut saver)
        })?;
        report.time("write", || save(&rendering.film))?;
        report_statistics(&world, &rendering.film, &mut report);
        summarize(&rendering, &mut report)?;
        Ok(if rendering.outcome == Outcome::Cancelled {
            INTERRUPTED.into()
        } else {
            ExitCode::SUCCESS
        })
    }
}

/// Writes the report, and one line for people.
fn summarize(Rendering { film, outcome, totals }: &Rendering, report: &mut Report) -> Result<()> {
    let [width, height] = film.size();
    let counts = film.sample_counts();
    let spp = counts.iter().map(|&count| f64::from(count)).sum::<f64>() / counts.len() as f64;
    let rays =
        RayKind::VARIANTS.iter().map(|&kind| (kind.to_string(), json!(totals.rays[kind as usize])));
    let seconds = |stage: Stage| json!(totals.stages[stage as usize].as_secs_f64());
    let stages = Stage::VARIANTS.iter().map(|&stage| (stage.to_string(), seconds(stage)));
    report.set("size", [width, height]);
    report.set("spp", spp);
    report.set("outcome", outcome.to_string());
    report.set("samples", totals.samples);
    report.set("dropped_samples", totals.dropped_samples);
    report.set("rays", rays.collect::<Map<_, Value>>());
    report.set("thread_seconds_by_stage", stages.collect::<Map<_, Value>>());
    report.write()?;

    if totals.dropped_samples > 0 {
        let dropped = totals.dropped_samples;
        let _ = writeln!(
            std::io::stderr(),
            "warning: {dropped} samples were not finite, and count as black"
        );
    }
    let seconds = report.seconds("render");
    let rate = totals.rays.iter().sum::<u64>() as f64 / seconds.max(1e-9) / 1e6;
    let spp = (spp * 10.0).round() / 10.0;
    let summary = format!("{width}x{height} at {spp} samples a pixel, in {seconds:.2} s");
    Ok(writeln!(std::io::stdout(), "{summary} ({rate:.1} million rays a second)")?)
}
