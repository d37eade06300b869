//! The flags that make a sequence of frames.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::parse::within;

const MOST_FRAMES: u32 = 1_000_000;
const USUAL_FPS: f64 = 24.0;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Animation")]
#[group(id = "frame_flags")]
pub struct FrameArgs {
    /// The first N frames, frames A to B, or "all" of the animation, counting from 0
    #[arg(long, value_name = "N|A-B|all", value_parser = selection)]
    frames: Option<Selection>,
    /// Frames in each second of the animation [default: 24]
    #[arg(long, value_name = "RATE", value_parser = within(1e-3..=1e6))]
    fps: Option<f64>,
}

#[derive(Clone, Debug)]
enum Selection {
    All,
    Some(RangeInclusive<u32>),
}

/// One picture of a sequence.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub number: u32,
    /// Seconds into the animation.
    pub time: f32,
    /// The share of a turntable's whole turn.
    pub turn: f32,
}

impl FrameArgs {
    /// Whether the scene's animation plays. On a `turntable` it does only if a rate is given.
    pub fn plays(&self, turntable: Option<u32>) -> bool {
        self.fps.is_some() || (self.frames.is_some() && turntable.is_none())
    }

    /// The frames, of which the one numbered 0 is at `start`. Empty for a single picture.
    pub fn list(&self, start: f32, duration: f32, turntable: Option<u32>) -> Result<Vec<Frame>> {
        let fps = self.fps.unwrap_or(USUAL_FPS);
        let numbers = match (&self.frames, turntable) {
            (Some(Selection::Some(numbers)), _) => numbers.clone(),
            (_, Some(count)) => 0..=count - 1,
            // The margin keeps a last key that rounding has put just before its frame.
            (Some(Selection::All), _) => 0..=(f64::from(duration - start) * fps + 0.01) as u32,
            (None, None) => {
                ensure!(self.fps.is_none(), "--fps needs --frames");
                return Ok(Vec::new());
            }
        };
        let (last, limit) = (*numbers.end(), turntable.unwrap_or(MOST_FRAMES));
        ensure!(
            last < limit,
            "there is no frame {last}; they are numbered from 0 to {}",
            limit - 1
        );
        let step = if self.plays(turntable) { fps.recip() } else { 0.0 };
        let frame = |number: u32| Frame {
            number,
            time: (f64::from(start) + f64::from(number) * step) as f32,
            turn: turntable.map_or(0.0, |count| number as f32 / count as f32),
        };
        Ok(numbers.map(frame).collect())
    }
}

/// The parser of `--turntable`.
pub fn frame_count() -> impl clap::builder::TypedValueParser<Value = u32> {
    within(1..=MOST_FRAMES)
}

fn selection(text: &str) -> Result<Selection, &'static str> {
    let numbers = || match text.split_once('-') {
        Some((first, last)) => Some(first.parse().ok()?..=last.parse().ok()?),
        None => Some(0..=text.parse::<u32>().ok()?.checked_sub(1)?),
    };
    match numbers() {
        Some(numbers) if !numbers.is_empty() => Ok(Selection::Some(numbers)),
        _ if text == "all" => Ok(Selection::All),
        _ => Err("expected a count such as 48, a range such as 10-19, or \"all\""),
    }
}

/// `out.png` becomes `out.0007.png`, and `out-##.png` becomes `out-07.png`.
pub fn numbered(path: &Path, number: u32) -> PathBuf {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    match name.rsplit_once('#') {
        Some((before, after)) => {
            let stem = before.trim_end_matches('#');
            let width = 1 + before.len() - stem.len();
            path.with_file_name(format!("{stem}{number:0width$}{after}"))
        }
        None => tagged(path, &format!("{number:04}")),
    }
}

/// `out.png` becomes `out.TAG.png`.
pub fn tagged(path: &Path, tag: &str) -> PathBuf {
    path.with_extension(tag).with_added_extension(path.extension().unwrap_or_default())
}
