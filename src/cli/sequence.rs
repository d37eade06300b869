//! Renders frame after frame of one world.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use apexray::output::Meter;
use apexray::render::{Outcome, RenderSettings, Totals};
use serde_json::{Value, json};

use super::frame_args::Frame;
use super::progress::is_interrupted;
use super::shoot::Shoot;
use super::summary::{describe, mean_samples, report_totals};

/// The views from which the one exposure is found.
const METERED_VIEWS: u32 = 4;
const PHASES: [&str; 3] = ["update", "render", "write"];

/// `span` is the stretch of the animation that plays, whichever frames are rendered now.
pub fn render_frames(shoot: &mut Shoot, frames: &[Frame], span: Range<f32>) -> Result<Outcome> {
    let plays = frames.iter().any(|frame| frame.time != span.start) || !span.is_empty();
    if shoot.outputs.has_png() && shoot.outputs.png.exposure.is_none() {
        let stops = meter(shoot, span)?;
        shoot.outputs.png.exposure = Some(stops);
        shoot.report.set("exposure", stops);
    }
    let (mut entries, mut totals, mut outcome) = (Vec::new(), Totals::default(), Outcome::Finished);
    for &frame in frames {
        entries.push(render_frame(shoot, frame, plays, &mut totals)?);
        if is_interrupted() {
            outcome = Outcome::Cancelled;
            break;
        }
    }
    shoot.report.set("size", shoot.settings.window().size);
    shoot.report.set("outcome", outcome.to_string());
    shoot.report.set("frames", entries);
    report_totals(&totals, &mut shoot.report);
    shoot.report.write()?;
    Ok(outcome)
}

/// It looks at the same views for any choice of frames, so that machines which share them agree.
fn meter(Shoot { world, viewpoint, settings, .. }: &mut Shoot, span: Range<f32>) -> Result<f32> {
    let mut meter = Meter::new(settings);
    for view in 0..METERED_VIEWS {
        let share = (view as f32 + 0.5) / METERED_VIEWS as f32;
        if !span.is_empty() {
            world.seek(span.start + share * (span.end - span.start))?;
        }
        meter.read(world, &viewpoint.at(world.scene(), share))?;
    }
    Ok(meter.exposure())
}

/// Gives the frame's entry in the report.
fn render_frame(
    shoot: &mut Shoot,
    frame: Frame,
    plays: bool,
    totals: &mut Totals,
) -> Result<Value> {
    let before = PHASES.map(|phase| shoot.report.seconds(phase));
    let update = shoot.report.time("update", || plays.then(|| shoot.world.seek(frame.time)));
    let mut entry = json!(update.transpose()?.unwrap_or_default());
    (entry["frame"], entry["time"]) = (frame.number.into(), frame.time.into());

    let camera = shoot.viewpoint.at(shoot.world.scene(), frame.turn);
    shoot.record.iter_mut().for_each(|record| record.repose(shoot.world.scene(), &camera));
    shoot.outputs.open(Some(frame.number))?;
    let (film, note, title) = (shoot.film()?, note(shoot), format!("frame {}: ", frame.number));
    let is_done = shoot.long.resume
        && shoot.outputs.are_written(&note)
        && (shoot.outputs.exr_path().is_none() || film.is_finished(&shoot.settings));
    let rendering = (!is_done).then(|| shoot.render(film, &camera, Some(&note))).transpose()?;
    for (phase, before) in PHASES.into_iter().zip(before) {
        entry["seconds"][phase] = (shoot.report.seconds(phase) - before).into();
    }

    // The files are what matters, so the frames go on if nobody reads these lines any more.
    let _ = match rendering {
        Some(rendering) => {
            *totals += rendering.totals;
            entry["outcome"] = rendering.outcome.to_string().into();
            entry["spp"] = mean_samples(&rendering.film).into();
            describe(&title, &rendering, shoot.report.seconds("render") - before[1])
        }
        None => {
            entry["outcome"] = "skipped".into();
            writeln!(std::io::stdout(), "{title}already finished")
        }
    };
    Ok(entry)
}

/// What a finished PNG holds, by which a later run knows that it would write the same.
fn note(Shoot { record, settings, outputs, overlay, .. }: &Shoot) -> String {
    let RenderSettings { samples, noise, time_limit, .. } = settings;
    json!([record, samples, noise, time_limit, outputs.style(), format!("{overlay:?}")]).to_string()
}
