//! A scene made ready for rays.

use super::Orbit;
use super::grouping::Groups;
use super::lights::Lights;
use super::surfaces::Surfaces;
use crate::accel::{Accel, BuildError, BuildOptions, Tracer};
use crate::scene::{Camera, Scene};

/// A scene with its acceleration structure, and with its materials and lights prepared.
pub struct World<'a> {
    accel: Accel,
    pub(super) surfaces: Surfaces<'a>,
    pub(super) groups: Groups,
    pub(super) lights: Lights<'a>,
}

impl<'a> World<'a> {
    /// Builds everything. A scene with no light and no environment gets the built-in studio.
    pub fn build(scene: &'a Scene, options: &BuildOptions) -> Result<Self, BuildError> {
        Ok(Self::new(scene, Accel::build(&scene.meshes, &scene.instances, options)?))
    }

    /// The same, around a structure that was built from the scene's meshes and instances.
    ///
    /// # Panics
    /// If the scene breaks a rule that its types state, as a loaded one never does.
    pub fn new(scene: &'a Scene, accel: Accel) -> Self {
        let _span = tracing::info_span!("world").entered();
        let surfaces = Surfaces::new(scene);
        let lights = Lights::new(&surfaces, accel.simd_level());
        Self { accel, groups: Groups::new(&surfaces), surfaces, lights }
    }

    /// The scene that it was made from.
    pub fn scene(&self) -> &'a Scene {
        self.surfaces.scene
    }

    /// The acceleration structure.
    pub fn accel(&self) -> &Accel {
        &self.accel
    }

    /// Gives the acceleration structure back, to be refitted for another frame.
    pub fn into_accel(self) -> Accel {
        self.accel
    }

    /// A tracer that honours alpha, as the renderer's own do.
    pub fn tracer(&self) -> Tracer<'_> {
        self.tracer_for(&self.accel)
    }

    /// The same for another structure that was built from this scene.
    pub fn tracer_for<'b>(&'b self, accel: &'b Accel) -> Tracer<'b> {
        let tracer = Tracer::new(accel);
        if self.surfaces.has_cut_outs() { tracer.with_filter(&self.surfaces) } else { tracer }
    }

    /// The scene's first camera, or one that frames it in a picture of this width over height.
    pub fn default_camera(&self, aspect_ratio: f32) -> Camera {
        let framed = || Orbit::default().frame(self.scene(), Orbit::PROJECTION, aspect_ratio);
        self.scene().cameras.first().cloned().unwrap_or_else(framed)
    }
}
