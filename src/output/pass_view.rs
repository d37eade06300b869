//! Passes as colours, for people rather than compositors.

use glam::Vec3;
use rayon::prelude::*;

use crate::render::Pass;

/// An opaque colour from 0 to 1 for each pixel of a pass.
pub(super) fn colors(pass: Pass, values: &[f32]) -> Vec<[f32; 4]> {
    let paint = |color: &(dyn Fn(&[f32]) -> Vec3 + Sync)| {
        let pixels = values.par_chunks(pass.channel_count());
        pixels.map(|pixel| color(pixel).saturate().extend(1.0).to_array()).collect()
    };
    match pass {
        Pass::Albedo => paint(&Vec3::from_slice),
        Pass::Normal => paint(&|normal| Vec3::from_slice(normal) * 0.5 + 0.5),
        Pass::Uv => paint(&|uv| Vec3::new(uv[0].rem_euclid(1.0), uv[1].rem_euclid(1.0), 0.0)),
        Pass::InstanceId | Pass::MaterialId => paint(&|id| id_color(id[0])),
        Pass::Depth => {
            // Nearness falls as 1 / depth, or a distant floor would take all of the range.
            let scale = Scale::spanning(values.iter().map(|depth| depth.recip()));
            let grey = |depth: f32| 0.15 + 0.85 * scale.of(depth.recip()).max(0.0);
            paint(&|depth| Vec3::splat(if depth[0].is_finite() { grey(depth[0]) } else { 0.0 }))
        }
        Pass::Position => {
            let scales =
                [0, 1, 2].map(|axis| Scale::spanning(values[axis..].iter().step_by(3).copied()));
            paint(&|point| Vec3::from([0, 1, 2].map(|axis| scales[axis].of(point[axis]))))
        }
        Pass::Variance => {
            let scale = Scale { least: 0.0, ..Scale::spanning(values.iter().map(|it| it.sqrt())) };
            paint(&|variance| Vec3::from_slice(variance).map(|it| scale.of(it.sqrt())))
        }
        Pass::SampleCount => {
            let most = values.iter().copied().fold(1.0, f32::max);
            paint(&|count| {
                let color = colorous::VIRIDIS.eval_continuous((count[0] / most).into());
                Vec3::from(color.as_array().map(f32::from)) / 255.0
            })
        }
    }
}

/// Black for a miss. Neighbouring ids differ widely.
fn id_color(id: f32) -> Vec3 {
    if id < 0.0 {
        return Vec3::ZERO;
    }
    // The R3 sequence, whose points keep as far apart as they can.
    let steps = [0xd1b5_4a33_u32, 0xabc9_8389, 0x8cb9_2ba7];
    Vec3::from(
        steps.map(|step| 0.15 + 0.85 * step.wrapping_mul(id as u32 + 1) as f32 / u32::MAX as f32),
    )
}

/// Maps a range of values to that from 0 to 1.
struct Scale {
    least: f32,
    greatest: f32,
}

impl Scale {
    /// Spans all but the outermost hundredth at each end. Zeros are misses, and are left out.
    fn spanning(values: impl Iterator<Item = f32>) -> Self {
        let mut values: Vec<f32> = values.filter(|value| value.is_normal()).collect();
        let Some(last) = values.len().checked_sub(1) else {
            return Self { least: 0.0, greatest: 1.0 };
        };
        let mut ranked = |rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1;
        Self { least: ranked(last / 100), greatest: ranked(last - last / 100) }
    }

    fn of(&self, value: f32) -> f32 {
        if self.greatest > self.least {
            (value - self.least) / (self.greatest - self.least)
        } else {
            f32::from(value >= self.greatest)
        }
    }
}
