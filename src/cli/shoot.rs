//! Renders one picture to its files.

use anyhow::Result;
use apexray::render::{Film, Outcome, Provenance, RenderSettings, Rendering, World, render_onto};
use apexray::scene::Camera;

use super::camera_args::Viewpoint;
use super::long_args::LongArgs;
use super::output_args::Outputs;
use super::overlay_args::{OverlayArgs, report_statistics};
use super::progress::Watcher;
use super::report::Report;
use super::summary::{describe, report_picture, report_totals};

/// All that the pictures of one run share.
pub struct Shoot<'a> {
    pub world: World<'a>,
    pub viewpoint: Viewpoint,
    pub settings: RenderSettings,
    /// Of the world as it is posed now; none if no file would keep it.
    pub record: Option<Provenance>,
    pub outputs: Outputs,
    pub long: &'a LongArgs,
    pub overlay: &'a OverlayArgs,
    pub report: Report,
}

impl Shoot<'_> {
    /// A run of one picture, with its report.
    pub fn still(&mut self) -> Result<Outcome> {
        let camera = self.viewpoint.at(self.world.scene(), 0.0)?;
        let rendering = self.render(self.film()?, &camera, None)?;
        report_statistics(&self.world, &rendering.film, &mut self.report);
        report_picture(&rendering, &mut self.report);
        report_totals(&rendering.totals, &mut self.report);
        self.report.write()?;
        describe("", &rendering, self.report.seconds("render"))?;
        Ok(rendering.outcome)
    }

    /// A blank film, or the one that is to be resumed.
    pub fn film(&self) -> Result<Film> {
        self.long.film(Film::new(&self.settings, self.record.clone())?, self.outputs.exr_path())
    }

    /// Fills the film and writes it. Unless that is interrupted, each file gets the `note`.
    pub fn render(&mut self, film: Film, camera: &Camera, note: Option<&str>) -> Result<Rendering> {
        let Self { world, settings, outputs, long, overlay, report, .. } = self;
        let save = |film: &Film, note| overlay.write(outputs, world, camera, film, note);
        let rendering = report.time("render", || {
            let watcher = Watcher::new();
            let mut saver = watcher.saver(long.save_every, |film| save(film, None));
            render_onto(film, world, camera, settings, &watcher, &mut saver)
        })?;
        let note = note.filter(|_| rendering.outcome != Outcome::Cancelled);
        report.time("write", || save(&rendering.film, note))?;
        Ok(rendering)
    }
}
