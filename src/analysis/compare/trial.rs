//! Everything that is measured of one structure.

use std::time::{Duration, Instant};

use strum::VariantArray;

use crate::accel::{Accel, BuildError, BuildOptions, BuildTimes, Summary};
use crate::analysis::statistic::total;
use crate::analysis::{Rays, Recording, Spread, Statistic, Tally};
use crate::render::{PixelStatistics, RayKind};
use crate::scene::Scene;

/// One structure, and what it did with the rays.
#[derive(Clone, Debug)]
pub struct Trial {
    /// How it was built.
    pub options: BuildOptions,
    /// Its size and quality.
    pub summary: Summary,
    /// The times of each of its builds.
    pub builds: Vec<BuildTimes>,
    /// The counters of all rays together.
    pub work: PixelStatistics,
    /// The rays whose result was not the render's.
    pub differing_hits: u64,
    /// With the counters off.
    pub speed: Speed,
}

/// How fast a structure traces.
#[derive(Clone, Copy, Debug)]
pub struct Speed {
    /// On all threads, by [`RayKind`].
    pub rays_per_second: [Spread; 3],
    /// Its rate over a baseline's in the same run: the geometric mean over the kinds of ray.
    pub relative: Spread,
}

impl Trial {
    pub(super) fn new(accel: &Accel, builds: &Builds, tally: &Tally, speed: Speed) -> Self {
        Self {
            options: *accel.options(),
            summary: accel.summary(),
            builds: builds.0.clone(),
            work: total(&tally.pixels),
            differing_hits: tally.differing_hits,
            speed,
        }
    }

    /// The sum of a statistic over all rays.
    pub fn total(&self, statistic: Statistic) -> u64 {
        statistic.of(&Rays::All.of(&self.work).1)
    }

    /// The seconds that a part of the build takes.
    pub fn seconds(&self, part: fn(&BuildTimes) -> Duration) -> Spread {
        Spread::of(self.builds.iter().map(|times| part(times).as_secs_f64()))
    }

    /// The same, with its speed measured against itself.
    pub(super) fn as_baseline(&self) -> Self {
        Self { speed: Speed { relative: Spread::of([1.0]), ..self.speed }, ..self.clone() }
    }
}

/// The times of several builds of one structure.
pub(super) struct Builds(Vec<BuildTimes>);

impl Builds {
    /// Builds a few times if that is quick, as one short measurement says little.
    pub fn repeat(scene: &Scene, options: &BuildOptions) -> Result<(Accel, Self), BuildError> {
        const MOST: usize = 5;
        const ENOUGH: Duration = Duration::from_millis(400);
        let (start, mut times) = (Instant::now(), Vec::new());
        loop {
            let accel = Accel::build(&scene.meshes, &scene.instances, options)?;
            times.push(*accel.times());
            if times.len() == MOST || start.elapsed() > ENOUGH {
                return Ok((accel, Self(times)));
            }
        }
    }
}

/// Times the structures in turn, again and again, so that whatever else the machine is doing
/// falls on all alike. The first is the baseline.
pub(super) fn race<const N: usize>(
    recording: &Recording,
    accels: [&Accel; N],
    runs: usize,
) -> [Speed; N] {
    /// Enough to warm a thread's caches, and few enough to keep the turns short.
    const RAYS_PER_THREAD: usize = 1 << 16;
    let _span = tracing::info_span!("time").entered();
    let limit = RAYS_PER_THREAD * rayon::current_num_threads();
    let mut watches = accels.map(|accel| recording.stopwatch(accel, limit));
    let kinds: Vec<_> =
        RayKind::VARIANTS.iter().filter(|&&kind| watches[0].rays(kind) > 0).collect();
    let mut run = |run: usize| {
        let mut rates = [[f64::NAN; 3]; N];
        for &&kind in &kinds {
            // Whichever goes first brings the rays into the cache for the others.
            for index in (run..run + N).map(|index| index % N) {
                let watch = &mut watches[index];
                rates[index][kind as usize] = watch.rays(kind) as f64 / watch.seconds(kind);
            }
        }
        rates
    };
    // The first run also allocates, and does not count.
    run(0);
    let rates: Vec<_> = (0..runs).map(run).collect();
    std::array::from_fn(|index| {
        let relative = rates.iter().map(|rates| {
            let ratio = |kind: RayKind| rates[index][kind as usize] / rates[0][kind as usize];
            kinds.iter().map(|&&kind| ratio(kind)).product::<f64>().powf(1.0 / kinds.len() as f64)
        });
        Speed {
            rays_per_second: [0, 1, 2]
                .map(|kind| Spread::of(rates.iter().map(|it| it[index][kind]))),
            relative: if index == 0 { Spread::of([1.0]) } else { Spread::of(relative) },
        }
    })
}
