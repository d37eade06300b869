//! Renders frame after frame of one world.

use std::io::Write;
use std::ops::Range;

use anyhow::{Context, Result};
use apexray::output::Meter;
use apexray::render::{Outcome, RenderSettings, Totals};
use apexray::scene::scattered_shares;
use serde_json::{Value, json};

use super::frame_args::Frame;
use super::progress::is_interrupted;
use super::shoot::Shoot;
use super::summary::{describe, mean_samples, report_totals};

/// The views from which the one exposure is found.
const METERED_VIEWS: usize = 5;
const PHASES: [&str; 3] = ["update", "render", "write"];

/// `span` is the stretch of the animation that plays, whichever frames are rendered now.
pub fn render_frames(shoot: &mut Shoot, frames: &[Frame], span: Range<f32>) -> Result<Outcome> {
    let plays = frames.iter().any(|frame| frame.time != span.start) || !span.is_empty();
    let needs_exposure = shoot.outputs.has_png() || shoot.long.shard.is_some();
    if needs_exposure && shoot.outputs.png.exposure.is_none() {
        let stops = meter(shoot, span)?;
        shoot.outputs.png.exposure = Some(stops);
        shoot.record.iter_mut().for_each(|record| record.set_exposure(stops));
        shoot.report.set("exposure", stops);
    }
    let (mut entries, mut totals) = (Vec::new(), Totals::default());
    let done = frames.iter().take_while(|_| !is_interrupted()).try_for_each(|&frame| {
        let entry = render_frame(shoot, frame, plays, &mut totals);
        entry.map(|entry| entries.push(entry)).with_context(|| format!("frame {}", frame.number))
    });
    let outcome = if is_interrupted() { Outcome::Cancelled } else { Outcome::Finished };
    shoot.report.set("size", shoot.settings.window().size);
    shoot.report.set("outcome", if done.is_ok() { outcome.to_string() } else { "failed".into() });
    shoot.report.set("frames", entries);
    report_totals(&totals, &mut shoot.report);
    done.and(shoot.report.write()).map(|()| outcome)
}

/// It looks at the same views for any choice of frames, so that machines which share them agree.
fn meter(Shoot { world, viewpoint, settings, .. }: &mut Shoot, span: Range<f32>) -> Result<f32> {
    let mut meter = Meter::new(settings);
    for share in scattered_shares().take(METERED_VIEWS) {
        // A view that fails is refused only if it is one of the frames.
        if (span.is_empty() || world.seek(span.start + share * (span.end - span.start)).is_ok())
            && let Ok(camera) = viewpoint.at(world.scene(), share)
        {
            meter.read(world, &camera)?;
        }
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

    let camera = shoot.viewpoint.at(shoot.world.scene(), frame.turn)?;
    shoot.record.iter_mut().for_each(|record| record.repose(shoot.world.scene(), &camera));
    shoot.outputs.open(Some(frame.number))?;
    let (film, note, title) = (shoot.film()?, note(shoot), format!("frame {}: ", frame.number));
    let is_done = shoot.long.resume && shoot.outputs.are_written(&note);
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

/// What a finished file holds, by which a later run knows that it would write the same.
fn note(Shoot { record, settings, outputs, overlay, .. }: &Shoot) -> String {
    let RenderSettings { samples, noise, time_limit, .. } = settings;
    json!([record, samples, noise, time_limit, outputs.style(), format!("{overlay:?}")]).to_string()
}
