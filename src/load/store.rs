use std::collections::HashSet;
use std::path::Path;

use super::error::Warning;
use super::image::ImageRequests;
use super::limits::Budget;
use crate::scene::ShadedMesh;
use crate::shading::Material;

/// What all the files of one load share. Each format adds to it, and returns a
/// [`Group`](super::Group) that places what it added.
#[derive(Default)]
pub(super) struct Store {
    pub meshes: Vec<ShadedMesh>,
    pub materials: Vec<Material>,
    pub images: ImageRequests,
    pub budget: Budget,
    pub warnings: Warnings,
}

impl Store {
    pub fn add_mesh(&mut self, mesh: ShadedMesh) -> u32 {
        self.meshes.push(mesh);
        self.meshes.len() as u32 - 1
    }

    pub fn add_material(&mut self, material: Material) -> u32 {
        self.materials.push(material);
        self.materials.len() as u32 - 1
    }
}

/// Warnings in the order that they arose, each once.
#[derive(Default)]
pub(super) struct Warnings {
    pub list: Vec<Warning>,
    seen: HashSet<Warning>,
}

impl Warnings {
    pub fn add(&mut self, file: &Path, message: impl Into<String>) {
        let warning = Warning { file: file.to_owned(), message: message.into() };
        if self.seen.insert(warning.clone()) {
            self.list.push(warning);
        }
    }
}
