//! Choosing and sampling lights.
//!
//! Lights come in four kinds, and each path vertex samples every kind that the scene has. No lane
//! then waits on another's kind, and nobody has to guess how the kinds compare.

mod cluster;
mod distant;
mod environment;
mod meshes;
mod punctual;
mod regions;
#[cfg(test)]
mod tests;
mod tree;
mod triangle;

use fearless_simd::Simd;
use glam::Vec3;

use super::surfaces::Surfaces;
use crate::scene::{Environment, EnvironmentSource, LightKind, Scene};
use crate::shading::Material;
use crate::simd::SimdLevel;
use crate::simd::wide::{Float, Vector};
pub(super) use distant::DistantLight;
pub(super) use environment::EnvironmentLight;
pub(super) use meshes::MeshLights;
pub(super) use punctual::PunctualLights;

/// The point that is lit, in each lane.
#[derive(Clone, Copy)]
pub(super) struct Receiver<S: Simd> {
    pub position: Vector<S>,
    /// A unit vector, or zero where light from behind counts too.
    pub normal: Vector<S>,
}

/// A way to a light in each lane.
pub(super) struct LightSample<S: Simd> {
    /// A unit vector.
    pub direction: Vector<S>,
    /// Radiance over the density of this sample; zero where sampling failed.
    pub weight: Vector<S>,
    /// The density by solid angle, for MIS; infinite for a light that no ray can hit.
    pub pdf: Float<S>,
    /// Where the shadow ray ends, if it does.
    pub end: Option<Vector<S>>,
}

/// The power heuristic: the share of the technique with density `own`, which may be infinite.
#[inline(always)]
pub(super) fn mis_weight<S: Simd>(own: Float<S>, other: Float<S>) -> Float<S> {
    let ratio = other / own.max(1e-30);
    ratio.mul_add(ratio, 1.0).recip()
}

/// All the light in a scene.
pub(super) struct Lights<'a> {
    pub meshes: Option<MeshLights>,
    /// The samples of `meshes` at a camera ray's hit. Labels and status lights deserve only one.
    pub mesh_draws: u32,
    pub punctual: Option<PunctualLights>,
    pub distant: Vec<DistantLight>,
    pub environment: Option<EnvironmentLight<'a>>,
}

impl<'a> Lights<'a> {
    pub fn new(surfaces: &Surfaces<'a>, level: SimdLevel) -> Self {
        let scene = surfaces.scene;
        let meshes = MeshLights::new(surfaces, level);
        let lit = scene.lights.iter().filter(|light| light.intensity.max_element() > 0.0);
        let punctual = PunctualLights::new(lit.clone());
        let mut distant: Vec<_> = lit
            .filter_map(|light| match light.kind {
                LightKind::Directional { direction, angular_radius } => {
                    Some(DistantLight::new(-direction, angular_radius, light.intensity))
                }
                _ => None,
            })
            .collect();

        const STUDIO: &Environment =
            &Environment { source: EnvironmentSource::Studio, strength: 1.0, rotation: 0.0 };
        let has_lamp = meshes.is_some() && scene.materials.iter().any(|it| is_lamp(it, scene));
        let unlit = !has_lamp && punctual.is_none() && distant.is_empty();
        let environment = scene.environment.as_ref().or(unlit.then_some(STUDIO));
        distant.extend(environment.and_then(DistantLight::sun_of));
        let mesh_draws = meshes.as_ref().filter(|_| has_lamp).map_or(1, MeshLights::draws);
        Self {
            meshes,
            mesh_draws,
            punctual,
            distant,
            environment: environment.and_then(EnvironmentLight::new),
        }
    }
}

/// The more lights there are, the noisier the choice among them, and the more samples pay.
fn draws_among(lights: usize) -> u32 {
    lights.isqrt().clamp(1, 4) as u32
}

/// Whether a material is meant to light its scene. One that is no brighter than white is a label
/// or a status light, unless it is a plain panel in a scene that was composed for a camera.
fn is_lamp(material: &Material, scene: &Scene) -> bool {
    let strength = material.emission.factor.max_element();
    strength > 1.0
        || (strength > 0.0 && material.emission.texture.is_none() && !scene.cameras.is_empty())
}

/// One number for how much a colour matters. Unlike luminance, it does not slight blue.
fn brightness(color: Vec3) -> f32 {
    color.element_sum() * (1.0 / 3.0)
}
