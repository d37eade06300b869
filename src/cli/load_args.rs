//! The flags that say how a scene file is read.

use apexray::load::{LoadOptions, UpAxis};

use super::parse::{one_of, within};

/// How a scene file is read.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Loading")]
pub struct LoadArgs {
    /// The axis that points up in the file; most CAD and 3D-printing files need z
    #[arg(long, value_name = "AXIS", default_value_t, ignore_case = true, value_parser = one_of::<UpAxis>())]
    up: UpAxis,
    /// Which of a glTF file's scenes to use, by name or index [default: the file's own choice]
    #[arg(long = "scene", id = "gltf_scene", value_name = "NAME|INDEX")]
    scene: Option<String>,
    /// Which of a glTF file's material variants to use, by name or index
    #[arg(long, value_name = "NAME|INDEX")]
    variant: Option<String>,
    /// Which of a glTF file's animations plays [default: the first, and any that move other things]
    #[arg(long, value_name = "NAME|INDEX")]
    animation: Option<String>,
    /// Show the scene this far into its animation; with --frames, the time of frame 0
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0..=1e6f32))]
    time: Option<f32>,
    /// Whether the command will play the animation.
    #[arg(skip)]
    pub plays: bool,
}

impl LoadArgs {
    /// The library's form of these flags.
    pub fn options(&self) -> LoadOptions {
        LoadOptions {
            scene: self.scene.clone(),
            variant: self.variant.clone(),
            animate: self.plays || self.time.is_some() || self.animation.is_some(),
            animation: self.animation.clone(),
            up: self.up,
        }
    }

    /// The time at which the scene is first shown.
    pub fn start(&self) -> f32 {
        self.time.unwrap_or(0.0)
    }
}
