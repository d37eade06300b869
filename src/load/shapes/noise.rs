use glam::{IVec3, Vec3};

use crate::load::random::Random;

const OCTAVES: u32 = 5;

/// Fractal gradient noise (Perlin, 2002), within about ±1, whose largest bumps are a unit apart.
pub(in crate::load) fn noise(point: Vec3, seed: u32) -> f32 {
    let octave = |level: u32| {
        let scale = (1 << level) as f32;
        // The offset keeps the octaves from all vanishing on the same lattice.
        gradient_noise(
            point * scale + 0.37 * (level + 1) as f32,
            u64::from(seed) << 8 | u64::from(level),
        ) / scale
    };
    (0..OCTAVES).map(octave).sum()
}

fn gradient_noise(point: Vec3, seed: u64) -> f32 {
    let (cell, within) = (point.floor().as_ivec3(), point - point.floor());
    let fade = within * within * within * (within * (6.0 * within - 15.0) + 10.0);
    let from_corner = |corner: i32| {
        let step = IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
        let key = cell
            .wrapping_add(step)
            .to_array()
            .iter()
            .fold(0, |key, &c| key << 21 ^ u64::from(c as u32 & 0x1f_ffff));
        let mut random = Random::new(seed, key);
        let gradient = 2.0 * Vec3::new(random.unit(), random.unit(), random.unit()) - 1.0;
        let weight = Vec3::select(step.cmpeq(IVec3::ONE), fade, 1.0 - fade).element_product();
        weight * gradient.dot(within - step.as_vec3())
    };
    (0..8).map(from_corner).sum()
}
