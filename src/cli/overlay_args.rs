//! `render --overlay`

use anyhow::{Result, ensure};
use apexray::accel::BuildOptions;
use apexray::analysis::{Boxes, HeatStyle, Palette, Rays, Statistic, Statistics};
use apexray::render::{Film, RenderSettings, World};
use apexray::scene::Camera;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use super::output_args::Outputs;
use super::parse::{one_of, within};
use super::report::Report;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Overlay")]
pub struct OverlayArgs {
    /// Draw a heat map of a statistic, or "boxes" for naive against apex instance boxes
    ///
    /// A PNG gets the drawing; an EXR and the report get the counts. The scene is built as by
    /// --as-authored, so that each instance has one box.
    #[arg(long, value_name = "WHAT", value_parser = subject())]
    overlay: Option<Subject>,
    /// The rays that the heat map covers
    #[arg(long, value_name = "KIND", requires = "overlay", default_value_t, value_parser = one_of::<Rays>())]
    overlay_rays: Rays,
    /// Below 1, the picture shows through the heat map
    #[arg(long, value_name = "SHARE", requires = "overlay", default_value_t = 1.0, value_parser = within(0.0..=1f32))]
    overlay_opacity: f32,
    /// The top of the colour scale, to give several pictures the same [default: to fit]
    #[arg(long, value_name = "VALUE", requires = "overlay", value_parser = within(1e-3..=1e9))]
    overlay_max: Option<f64>,
    /// The colours of the heat map
    #[arg(long, value_name = "NAME", requires = "overlay", default_value_t, value_parser = one_of::<Palette>())]
    overlay_palette: Palette,
    /// The most instances whose boxes are drawn
    #[arg(long, value_name = "N", requires = "overlay", default_value_t = Boxes::USUAL_COUNT)]
    #[arg(value_parser = within(1..=1_000_000usize))]
    overlay_boxes: usize,
    /// Leave out the legend and the totals
    #[arg(long, requires = "overlay")]
    no_legend: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Subject {
    Heat(Statistic),
    Boxes,
}

fn subject() -> impl TypedValueParser<Value = Subject> {
    let names = Statistic::VARIANTS.iter().chain(&["boxes"]);
    PossibleValuesParser::new(names).map(|name| name.parse().map_or(Subject::Boxes, Subject::Heat))
}

impl OverlayArgs {
    /// Turns the counters on if they are needed, and checks that the overlay has somewhere to go.
    pub fn prepare(&self, settings: &mut RenderSettings, outputs: &Outputs) -> Result<()> {
        settings.statistics = matches!(self.overlay, Some(Subject::Heat(_)));
        let is_lost = self.overlay == Some(Subject::Boxes) && !outputs.has_png();
        ensure!(!is_lost, "--overlay boxes is drawn on a PNG; add -o NAME.png");
        Ok(())
    }

    /// With an overlay, how to build the scene: the same way for any number of samples.
    pub fn build_options(&self, asked: BuildOptions) -> Option<BuildOptions> {
        self.overlay.map(|_| asked.as_authored())
    }

    /// Writes the film, with the overlay if there is one.
    pub fn write(
        &self,
        outputs: &Outputs,
        world: &World,
        camera: &Camera,
        film: &Film,
        note: Option<&str>,
    ) -> Result<()> {
        let labelled = !self.no_legend;
        match (self.overlay, Statistics::new(film, world)) {
            (Some(Subject::Heat(statistic)), Some(statistics)) => {
                let style = HeatStyle {
                    statistic,
                    rays: self.overlay_rays,
                    palette: self.overlay_palette,
                    top: self.overlay_max,
                    opacity: self.overlay_opacity,
                    labelled,
                };
                let draw = |png| statistics.heat_map(&png, &style);
                outputs.write_edited(film, note, &|exr| statistics.add_channels(exr), &draw)
            }
            (Some(Subject::Boxes), _) => {
                let boxes = Boxes::new(world, camera, film, self.overlay_boxes)?;
                outputs.write_edited(film, note, &|_| {}, &|png| boxes.draw(&png, labelled))
            }
            _ => outputs.write(film, note),
        }
    }
}

/// Adds the film's counts to the report, if it has any.
pub fn report_statistics(world: &World, film: &Film, report: &mut Report) {
    if let Some(statistics) = Statistics::new(film, world) {
        report.set("statistics", statistics.to_json());
    }
}
