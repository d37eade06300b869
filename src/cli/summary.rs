//! What a render did, for the report and for people.

use std::io::{self, Write};

use apexray::render::{Film, RayKind, Rendering, Stage, Totals};
use serde_json::{Map, Value, json};
use strum::VariantArray;

use super::report::Report;
use super::terminal::warn;

pub fn mean_samples(film: &Film) -> f64 {
    let counts = film.sample_counts();
    counts.iter().map(|&count| f64::from(count)).sum::<f64>() / counts.len() as f64
}

pub fn report_picture(Rendering { film, outcome, .. }: &Rendering, report: &mut Report) {
    report.set("size", film.size());
    report.set("spp", mean_samples(film));
    report.set("outcome", outcome.to_string());
}

pub fn report_totals(totals: &Totals, report: &mut Report) {
    let rays =
        RayKind::VARIANTS.iter().map(|&kind| (kind.to_string(), json!(totals.rays[kind as usize])));
    let seconds = |stage: Stage| json!(totals.stages[stage as usize].as_secs_f64());
    let stages = Stage::VARIANTS.iter().map(|&stage| (stage.to_string(), seconds(stage)));
    report.set("samples", totals.samples);
    report.set("dropped_samples", totals.dropped_samples);
    report.set("rays", rays.collect::<Map<_, Value>>());
    report.set("thread_seconds_by_stage", stages.collect::<Map<_, Value>>());
}

/// Prints one line, which starts with `title`.
pub fn describe(
    title: &str,
    Rendering { film, totals, .. }: &Rendering,
    seconds: f64,
) -> io::Result<()> {
    if let dropped @ 1.. = totals.dropped_samples {
        warn(format_args!("{dropped} samples were not finite, and count as black"));
    }
    let rate = totals.rays.iter().sum::<u64>() as f64 / seconds.max(1e-9) / 1e6;
    let ([width, height], spp) = (film.size(), (mean_samples(film) * 10.0).round() / 10.0);
    let summary = format!("{title}{width}x{height} at {spp} samples a pixel, in {seconds:.2} s");
    writeln!(io::stdout(), "{summary} ({rate:.1} million rays a second)")
}
