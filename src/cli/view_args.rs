//! The flags for the picture whose rays `compare` and `bench` measure.

use anyhow::Result;
use apexray::render::RenderSettings;
use apexray::scene::{Camera, Scene};

use super::camera_args::CameraArgs;
use super::parse::within;
use super::render_args::{LightingArgs, size};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Rays")]
pub struct ViewArgs {
    /// Width and height of the picture whose rays are measured [default: small, in the camera's shape]
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<[u32; 2]>,
    /// Samples in each pixel [default: a few]
    #[arg(long, value_name = "N", value_parser = within(1..=1u32 << 24))]
    pub spp: Option<u32>,
    /// Scattering events along a path; 1 is direct light only [default: the scene's, or 64]
    #[arg(long, value_name = "N", value_parser = within(0..=4096u32))]
    max_bounces: Option<u32>,
    /// Picks the random numbers
    #[arg(long, value_name = "N")]
    pub seed: Option<u32>,
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    lighting: LightingArgs,
}

impl ViewArgs {
    /// Lights the scene, and gives the view. What no flag says is chosen so that the picture has
    /// about this many `pixels` and `paths`, whatever the scene asks for.
    pub fn resolve(
        &self,
        scene: &mut Scene,
        pixels: u32,
        paths: u32,
    ) -> Result<(Camera, RenderSettings)> {
        const MOST_SPP: u32 = 16;
        self.lighting.apply(scene)?;
        let (wishes, defaults) = (scene.settings, RenderSettings::default());
        let wished_shape = wishes.size.map(|[width, height]| width as f32 / height as f32);
        let shape = wished_shape.or(self.camera.aspect_ratio(scene)?).unwrap_or(4.0 / 3.0);
        let height = (pixels as f32 / shape.clamp(0.01, 100.0)).sqrt();
        let size =
            self.size.unwrap_or([pixels as f32 / height, height].map(|side| side.round() as u32));
        let affordable = (paths as f32 / (size[0] as f32 * size[1] as f32)).round() as u32;
        let settings = RenderSettings {
            size,
            samples: 0..self.spp.unwrap_or(affordable.clamp(1, MOST_SPP)),
            max_bounces: self.max_bounces.or(wishes.max_bounces).unwrap_or(defaults.max_bounces),
            seed: self.seed.unwrap_or(defaults.seed),
            filter: wishes.filter.unwrap_or_default(),
            background: self.lighting.background.or(wishes.background).unwrap_or_default(),
            ..defaults
        };
        settings.validate()?;
        Ok((
            self.camera.resolve(scene, size[0] as f32 / size[1] as f32, false)?.at(scene, 0.0)?,
            settings,
        ))
    }
}
