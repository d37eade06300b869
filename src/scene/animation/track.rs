//! Values that change over time, interpolated as in glTF.

use glam::{Quat, Vec3, Vec4};

/// How a value passes from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    /// A Hermite spline. Each key has an in-tangent, a value and an out-tangent.
    Cubic,
}

/// Keys, as places in one list of numbers that all tracks share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Track {
    /// Where its times start. They are finite, and none is less than the one before.
    pub times: u32,
    /// At least one.
    pub keys: u32,
    pub values: u32,
    pub interpolation: Interpolation,
}

/// The keys on either side of a time. Before the first key and after the last, both are that key.
struct Interval {
    keys: [usize; 2],
    share: f32,
    seconds: f32,
}

impl Track {
    /// The time of its last key.
    pub fn end(&self, numbers: &[f32]) -> f32 {
        numbers[(self.times + self.keys - 1) as usize]
    }

    #[inline]
    pub fn vector(&self, numbers: &[f32], time: f32) -> Vec3 {
        let read = |index: usize| Vec3::from_slice(&numbers[self.values as usize + 3 * index..]);
        self.blend(&self.interval(numbers, time), read)
    }

    #[inline]
    pub fn rotation(&self, numbers: &[f32], time: f32) -> Quat {
        let read = |index: usize| Vec4::from_slice(&numbers[self.values as usize + 4 * index..]);
        let interval = self.interval(numbers, time);
        match (self.interpolation, interval.keys) {
            (Interpolation::Linear, [from, to]) => {
                unit(unit(read(from)).slerp(unit(read(to)), interval.share).into())
            }
            _ => unit(self.blend(&interval, read)),
        }
    }

    /// A key has one value for each of `weights`.
    pub fn weights(&self, numbers: &[f32], time: f32, weights: &mut [f32]) {
        let (interval, width) = (self.interval(numbers, time), weights.len());
        for (target, weight) in weights.iter_mut().enumerate() {
            *weight = self
                .blend(&interval, |index| numbers[self.values as usize + width * index + target]);
        }
    }

    #[inline]
    fn interval(&self, numbers: &[f32], time: f32) -> Interval {
        let times = &numbers[self.times as usize..][..self.keys as usize];
        let next = times.partition_point(|&key| key <= time);
        let keys = [next.saturating_sub(1), next.min(times.len() - 1)];
        let seconds = times[keys[1]] - times[keys[0]];
        let share = if seconds > 0.0 { (time - times[keys[0]]) / seconds } else { 0.0 };
        Interval { keys, share, seconds }
    }

    #[inline]
    fn blend<T>(&self, interval: &Interval, read: impl Fn(usize) -> T) -> T
    where
        T: std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>,
    {
        let Interval { keys: [from, to], share, seconds } = *interval;
        let rest = 1.0 - share;
        match self.interpolation {
            Interpolation::Step => read(from),
            Interpolation::Linear => read(from) * rest + read(to) * share,
            Interpolation::Cubic => {
                read(3 * from + 1) * (rest * rest * (1.0 + 2.0 * share))
                    + read(3 * from + 2) * (seconds * share * rest * rest)
                    + read(3 * to + 1) * (share * share * (1.0 + 2.0 * rest))
                    + read(3 * to) * (-seconds * share * share * rest)
            }
        }
    }
}

/// Quantised, interpolated and hand-written rotations are only roughly of unit length.
#[inline]
pub(crate) fn unit(rotation: Vec4) -> Quat {
    // Most are exact already, and a predicted branch spares them the wait for a root.
    if (rotation.length_squared() - 1.0).abs() < 4.0 * f32::EPSILON {
        return Quat::from_vec4(rotation);
    }
    rotation.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}
