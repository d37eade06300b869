//! The colours that files hold, as linear values.

use std::sync::LazyLock;

use rayon::prelude::*;

pub(super) fn linear_from_srgb(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

#[inline]
pub(super) fn linear_from_srgb_byte(value: u8) -> f32 {
    static TABLE: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as f32 / 255.0)));
    TABLE[usize::from(value)]
}

pub(super) fn srgb_from_linear(value: f32) -> f32 {
    if value <= 0.003_130_8 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}

/// Makes linear colours of a file's sRGB numbers, which all run to 1 or all to 255.
pub(super) fn decode_colors(colors: &mut [[f32; 4]]) {
    let white = if colors.as_flattened().iter().any(|&value| value >= 2.0) { 255.0 } else { 1.0 };
    colors.par_iter_mut().for_each(|color| {
        color[..3].iter_mut().for_each(|value| *value = linear_from_srgb(*value / white));
    });
}
