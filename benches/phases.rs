//! Every phase of `apexray bench`, under criterion's statistics and saved baselines.

use std::path::Path;
use std::time::Duration;

use apexray::accel::BuildOptions;
use apexray::analysis::{Phase, Workload};
use apexray::load::{LoadOptions, load_scene};
use apexray::render::RenderSettings;
use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use strum::VariantArray;

fn phases(criterion: &mut Criterion) {
    let (load, build) = (&LoadOptions::default(), &BuildOptions::default());
    let settings = &RenderSettings { size: [320, 240], samples: 0..4, ..RenderSettings::default() };
    for name in ["cornell", "pile", "forest"] {
        let path = format!("builtin:{name}");
        let path = Path::new(&path);
        let scene = &load_scene(path, load).expect("a built-in scene loads").scene;
        let workload = Workload { path, load, scene, build, camera: &scene.cameras[0], settings };
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        for &phase in Phase::VARIANTS {
            let outcome = workload.prepare(phase, &mut |items, run| {
                group.throughput(Throughput::Elements(items));
                group.bench_function(phase.to_string(), |bencher| {
                    bencher.iter_custom(|runs| {
                        let seconds = (0..runs).map(|_| run().expect("the phase runs")).sum();
                        Duration::from_secs_f64(seconds)
                    });
                });
                Ok(())
            });
            outcome.expect("a built-in scene builds");
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2));
    targets = phases
}
criterion_main!(benches);
