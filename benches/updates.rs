//! What a frame of an animation costs: moving instances, and refitting against rebuilding.

use std::time::{Duration, Instant};

use apexray::accel::{Accel, BuildOptions, Repair};
use apexray::bvh::Builder;
use apexray::geometry::{Instance, Mesh};
use apexray::glam::{Affine3, Quat, Vec3};

const FRAMES: u32 = 48;
const REPAIRS: [Repair; 4] = [
    Repair::Adaptive,
    Repair::Refit,
    Repair::Rebuild(Builder::Lbvh),
    Repair::Rebuild(Builder::Sah),
];

/// A tube of `2 · side²` triangles, which bends and ripples with `time`.
fn worm(side: u32, time: f32) -> Mesh {
    let point = |index: u32| {
        let [along, around] = [index / side, index % side].map(|it| it as f32 / side as f32);
        let radius = 0.3 + 0.05 * (40.0 * along + 3.0 * time).sin();
        let ring = Quat::from_rotation_x(around * std::f32::consts::TAU) * Vec3::Y * radius;
        ring + Vec3::new(3.0 * along - 1.5, 0.4 * (6.0 * along + 2.0 * time).sin(), 0.0)
    };
    let triangles = (0..side * side).flat_map(|a| {
        let b = a / side * side + (a + 1) % side;
        [[a, a + side, b + side], [a, b + side, b]]
    });
    Mesh::new((0..side * (side + 1)).map(point).collect(), triangles.collect()).unwrap()
}

/// Tumbling instances that each fly their own way, by about their own length in a second.
fn swarm(count: u32, time: f32) -> Vec<Instance> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut vector = || Vec3::from([0; 3].map(|_| 2.0 * random.f32() - 1.0));
    let place = |_| {
        let turn = Quat::from_scaled_axis(3.0 * vector() + time * vector());
        let position = 2.0 * (count as f32).cbrt() * vector() + 3.0 * time * vector();
        Instance { world_from_object: Affine3::from_rotation_translation(turn, position), mesh: 0 }
    };
    (0..count).map(place).collect()
}

/// Takes each repair through the same frames in turn, so that noise falls on all alike.
fn measure(title: &str, deformed: &[usize], frame: impl Fn(f32) -> (Mesh, Vec<Instance>)) {
    let (mesh, instances) = frame(0.0);
    let build =
        |_| Accel::build_movable(&[&mesh], &instances, &[0], &BuildOptions::default()).unwrap();
    let mut accels = REPAIRS.map(build);
    let mut times = REPAIRS.map(|_| Vec::new());
    for number in 1..=FRAMES {
        let (mesh, instances) = frame(number as f32 / 24.0);
        for ((accel, times), repair) in accels.iter_mut().zip(&mut times).zip(REPAIRS) {
            let start = Instant::now();
            accel.update(&[&mesh], &instances, deformed, repair).unwrap();
            times.push([start.elapsed(), accel.times().apex_maps]);
        }
    }
    println!("{title}");
    for (mut times, repair) in times.into_iter().zip(REPAIRS) {
        times.sort();
        let mean = times.iter().map(|[whole, _]| whole).sum::<Duration>() / FRAMES;
        let ([median, maps], [worst, _]) = (times[times.len() / 2], times[times.len() - 1]);
        let repair = format!("{repair:?}");
        println!(
            "  {repair:14} median {median:9.2?} (apex map {maps:9.2?}), mean {mean:9.2?}, worst {worst:9.2?}"
        );
    }
}

fn main() {
    for count in [1_000, 100_000, 1_000_000] {
        measure(&format!("{count} moving instances"), &[], |time| {
            (worm(16, 0.0), swarm(count, time))
        });
    }
    for side in [50, 224, 707] {
        let title = format!("a deforming mesh of {} triangles", 2 * side * side);
        measure(&title, &[0], |time| (worm(side, time), swarm(1, 0.0)));
    }
}
