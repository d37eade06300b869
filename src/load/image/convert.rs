//! Repacks the textures of other material models into the channels of glTF's.

use std::hash::{Hash, Hasher};

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use crate::shading::{Image, Texels};

/// What to make of an image once it is decoded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::load) enum Conversion {
    None,
    /// Roughness, from the glossiness in alpha times this factor.
    RoughnessFromGloss(f32),
}

impl Eq for Conversion {}

impl Hash for Conversion {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
    }
}

impl Conversion {
    pub(super) fn apply(self, image: Image) -> Image {
        match self {
            Self::None => image,
            Self::RoughnessFromGloss(factor) => {
                map_to_bytes(&image, |x, y| [1.0 - factor * texel(&image, x, y).w])
            }
        }
    }
}

/// The stored values of one texel as RGBA, with integers scaled to at most 1.
pub(in crate::load) fn texel(image: &Image, x: u32, y: u32) -> Vec4 {
    let first = (y as usize * image.width as usize + x as usize) * image.channels as usize;
    let value = |channel: usize| match &image.texels {
        Texels::U8(values) => f32::from(values[first + channel]) / 255.0,
        Texels::U16(values) => f32::from(values[first + channel]) / 65535.0,
        Texels::F32(values) => values[first + channel],
    };
    match image.channels {
        1 => Vec3::splat(value(0)).extend(1.0),
        2 => Vec3::splat(value(0)).extend(value(1)),
        3 => Vec4::new(value(0), value(1), value(2), 1.0),
        _ => Vec4::new(value(0), value(1), value(2), value(3)),
    }
}

/// A new 8-bit image of the same size.
fn map_to_bytes<const N: usize>(like: &Image, at: impl Fn(u32, u32) -> [f32; N] + Sync) -> Image {
    let Image { width, height, .. } = *like;
    let mut texels = vec![[0; N]; width as usize * height as usize];
    texels.par_chunks_mut(width as usize).zip(0..height).for_each(|(row, y)| {
        for (texel, x) in row.iter_mut().zip(0..) {
            *texel = at(x, y).map(|value| (value * 255.0 + 0.5) as u8);
        }
    });
    Image { width, height, channels: N as u8, texels: Texels::U8(texels.into_flattened()) }
}
