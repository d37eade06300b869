//! Directional lights and the sun.

use std::f32::consts::{FRAC_PI_2, PI};

use fearless_simd::Simd;
use glam::{Quat, Vec3};

use super::LightSample;
use crate::sampling::warp;
use crate::scene::{Environment, EnvironmentSource};
use crate::shading::Sky;
use crate::simd::wide::{Float, Vector};

/// A narrower disc is lost in the rounding of directions, and is treated as a point.
const LEAST_RADIUS: f32 = 1e-4;

/// A disc of even radiance at infinity, or a point there.
pub(crate) struct DistantLight {
    towards: Vec3,
    /// One minus the cosine of the disc's radius.
    height: f32,
    /// The radiance times the disc's solid angle.
    weight: Vec3,
    /// Whether it is part of the background, as the sun is and a lamp is not.
    pub in_view: bool,
}

impl DistantLight {
    /// Gives `irradiance` to a surface that faces it.
    pub(super) fn new(towards: Vec3, radius: f32, irradiance: Vec3) -> Self {
        let radius = if radius < LEAST_RADIUS { 0.0 } else { radius.min(FRAC_PI_2) };
        let height = 2.0 * (radius / 2.0).sin().powi(2);
        Self { towards, height, weight: irradiance * 2.0 / (2.0 - height), in_view: false }
    }

    pub(super) fn sun_of(environment: &Environment) -> Option<Self> {
        let EnvironmentSource::Sky { to_sun, turbidity } = environment.source else { return None };
        let irradiance = Sky::new(to_sun, turbidity).sun_irradiance() * environment.strength;
        let towards = Quat::from_rotation_y(environment.rotation) * to_sun;
        let sun = Self { in_view: true, ..Self::new(towards, Sky::SUN_RADIUS, irradiance) };
        (irradiance.max_element() > 0.0).then_some(sun)
    }

    /// Whether a ray can hit it.
    pub fn is_disc(&self) -> bool {
        self.height > 0.0
    }

    /// The density of its samples; infinite for a point.
    pub fn pdf(&self) -> f32 {
        1.0 / (2.0 * PI * self.height)
    }

    #[inline(always)]
    pub fn sample<S: Simd>(&self, u: [Float<S>; 2]) -> LightSample<S> {
        let simd = u[0].simd();
        let mut direction = Vector::splat(simd, self.towards);
        if self.is_disc() {
            direction = warp::cone(direction, Float::splat(simd, self.height), u);
        }
        let (weight, pdf) = (Vector::splat(simd, self.weight), Float::splat(simd, self.pdf()));
        LightSample { direction, weight, pdf, end: None }
    }

    /// What a disc sends back along a unit vector.
    #[inline(always)]
    pub fn radiance<S: Simd>(&self, direction: Vector<S>) -> Vector<S> {
        // The chord, unlike the cosine, resolves a small disc.
        let inside = (direction - self.towards).length_squared().lt(2.0 * self.height);
        inside.keep(Vector::splat(direction.simd(), self.weight * self.pdf()))
    }
}
