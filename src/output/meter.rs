//! An exposure that holds still through an animation.

use super::automatic_exposure;
use crate::render::{Film, RenderError, RenderSettings, World, render};
use crate::scene::Camera;

/// The longer side of a metering picture, and its samples.
const SIDE: u32 = 96;
const SAMPLES: u32 = 8;

/// Finds one exposure for several views, from a small render of each.
#[derive(Clone, Debug)]
pub struct Meter {
    settings: RenderSettings,
    /// The pictures so far, one below another.
    pixels: Vec<[f32; 4]>,
}

impl Meter {
    /// For frames with these settings. Their crop, samples and seed do not sway it.
    pub fn new(frames: &RenderSettings) -> Self {
        let longest = frames.size[0].max(frames.size[1]).max(1);
        let settings = RenderSettings {
            size: frames.size.map(|side| side.saturating_mul(SIDE).div_ceil(longest)),
            samples: 0..SAMPLES,
            max_bounces: frames.max_bounces,
            background: frames.background,
            ..RenderSettings::default()
        };
        Self { settings, pixels: Vec::new() }
    }

    /// Takes in one more view.
    pub fn read(&mut self, world: &World, camera: &Camera) -> Result<(), RenderError> {
        self.pixels.extend(render(world, camera, &self.settings)?.film.rgba());
        Ok(())
    }

    /// The [`automatic_exposure`] of all the views together.
    pub fn exposure(&self) -> f32 {
        if self.pixels.is_empty() {
            return 0.0;
        }
        let width = self.settings.size[0].max(1);
        automatic_exposure(&Film::from_rgba(
            [width, self.pixels.len() as u32 / width],
            &self.pixels,
        ))
    }
}
