//! Reads scene files into a [`Scene`].
//!
//! Each format adds meshes, materials and image requests to one store, and returns a group that
//! places them. A last step decodes the images and checks the whole.

mod blob;
mod error;
mod finish;
mod gltf;
mod group;
mod image;
pub mod limits;
mod mesh;
mod paths;
mod store;

use std::f32::consts::FRAC_PI_2;
use std::path::Path;

use glam::Affine3;
use strum::{Display, EnumString, VariantNames};

pub use self::image::load_environment;
pub use error::{Cause, LoadError, Warning};

use crate::scene::Scene;
use blob::Blob;
use error::{Locate, Result, unsupported};
use group::Group;
use store::Store;

/// Choices about how a file is read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LoadOptions {
    /// Which of a glTF file's scenes, by name or index; by default, the one that it names.
    pub scene: Option<String>,
    /// Which of a glTF file's material variants, by name or index.
    pub variant: Option<String>,
    /// The axis that points up in the file.
    pub up: UpAxis,
}

/// The axis that points up in a file. It is turned to +Y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum UpAxis {
    /// As in glTF and most OBJ files.
    #[default]
    Y,
    /// As in most CAD and 3D-printing files.
    Z,
}

/// A scene, and what was skipped or replaced to get it.
#[derive(Debug)]
pub struct Loaded {
    /// The scene.
    pub scene: Scene,
    /// Each is worth showing to the user.
    pub warnings: Vec<Warning>,
}

/// Reads a scene in the format that its extension names.
pub fn load_scene(path: &Path, options: &LoadOptions) -> Result<Loaded> {
    let mut store = Store::default();
    let root = read_model(path, options, &mut store)?;
    finish::finish(path, root, store, Scene::default()).in_file(path)
}

fn read_model(path: &Path, options: &LoadOptions, store: &mut Store) -> Result<Group> {
    let blob = Blob::open(path)?;
    let mut group = match paths::extension(path).as_str() {
        "gltf" | "glb" | "vrm" => gltf::read(path, &blob, options, store),
        _ => Err(unsupported!("unknown format; the name must end in .gltf or .glb")),
    }
    .in_file(path)?;
    if options.up == UpAxis::Z {
        group.transform(Affine3::from_rotation_x(-FRAC_PI_2));
    }
    Ok(group)
}
