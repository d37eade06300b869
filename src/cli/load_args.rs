//! The flags that say how a scene file is read.

use apexray::load::{LoadOptions, UpAxis};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

/// How a scene file is read.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Loading")]
pub struct LoadArgs {
    /// The axis that points up in the file; most CAD and 3D-printing files need z
    #[arg(long, value_name = "AXIS", default_value_t, ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(UpAxis::VARIANTS).try_map(|axis| axis.parse::<UpAxis>()))]
    up: UpAxis,
    /// Which of a glTF file's scenes to use, by name or index [default: the file's own choice]
    #[arg(long = "scene", id = "gltf_scene", value_name = "NAME|INDEX")]
    scene: Option<String>,
    /// Which of a glTF file's material variants to use, by name or index
    #[arg(long, value_name = "NAME|INDEX")]
    variant: Option<String>,
}

impl LoadArgs {
    /// The library's form of these flags.
    pub fn options(&self) -> LoadOptions {
        LoadOptions { scene: self.scene.clone(), variant: self.variant.clone(), up: self.up }
    }
}
