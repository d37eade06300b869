//! The cost of shading a hit, by kind of material, and of writing a large picture.

use std::hint::black_box;
use std::time::Duration;

use apexray::glam::Vec3;
use apexray::output::{Exr, ExrCompression, ExrOptions, OutputFile, Png, PngOptions};
use apexray::render::Film;
use apexray::shading::{
    BaseBsdf, Bsdf, Image, LambertBsdf, LayeredBsdf, Material, MaterialClass, Materials, Param,
    SurfacePoint, Texels, Texture,
};
use apexray::simd::wide::{Float, Int, Vector, lanes};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

const HITS: usize = 4096;

/// What a bounce asks of a material: make the BSDF, evaluate it once and sample it once.
#[simd]
fn shade<S: Simd, B: Bsdf<S>>(
    simd: S,
    materials: &Materials,
    material: u32,
    numbers: &[f32],
) -> f32 {
    let mut sum = Vector::splat(simd, Vec3::ZERO);
    for numbers in numbers.chunks_exact(3 * lanes::<S>()) {
        let a = Float::load(simd, numbers);
        let b = Float::load(simd, &numbers[lanes::<S>()..]);
        let c = Float::load(simd, &numbers[2 * lanes::<S>()..]);
        let (view, normal) = (Vector::new(a, b, c).normalize(), Vector::new(c, a, b).normalize());
        let mut point = SurfacePoint::new(Int::splat(simd, material), view, normal);
        point.uv[0] = [a, b];
        let bsdf = B::new(materials, black_box(&point));
        let light = bsdf.evaluate(Vector::new(b, c, a).normalize());
        let sample = bsdf.sample([b, c], a);
        sum += light.value * light.pdf + sample.weight * sample.direction * sample.pdf;
    }
    sum.mean().sum()
}

fn textured<T>(factor: T, image: u32) -> Param<T> {
    Param { factor, texture: Some(Texture { image, ..Texture::default() }) }
}

fn materials(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(1);
    let numbers: Vec<f32> = (0..3 * HITS).map(|_| random.f32()).collect();
    let texels = Texels::U8((0..1024 * 1024 * 3).map(|_| random.u8(..)).collect());
    let images = vec![Image { width: 1024, height: 1024, channels: 3, texels }.into(); 3];
    let plastic =
        || Material { metallic: 0.0.into(), roughness: 0.4.into(), ..Material::default() };
    let cases = [
        ("lambert", Material::diffuse(Vec3::ONE)),
        (
            "lambert, one texture",
            Material { base_color: textured(Vec3::ONE, 0), ..Material::diffuse(Vec3::ONE) },
        ),
        ("plastic", plastic()),
        (
            "three textures",
            Material {
                base_color: textured(Vec3::ONE, 0),
                metallic: textured(1.0, 1),
                roughness: textured(1.0, 1),
                normal: textured(1.0, 2),
                ..plastic()
            },
        ),
        ("clearcoat", Material { clearcoat: 1.0.into(), ..plastic() }),
        ("sheen", Material { sheen_color: Vec3::ONE.into(), ..plastic() }),
        ("glass", Material { transmission: 1.0.into(), solid: true, ..plastic() }),
        ("anisotropy", Material { anisotropy: 0.5.into(), ..plastic() }),
        ("iridescence", Material { iridescence: 1.0.into(), ..plastic() }),
    ];
    let mut group = criterion.benchmark_group("shade");
    group.throughput(Throughput::Elements(HITS as u64));
    for (name, material) in &cases {
        let materials = Materials::new(std::slice::from_ref(material), &images);
        let run = || {
            dispatch!(Level::new(), simd => match materials.info(0).class {
                MaterialClass::Lambert => shade::<_, LambertBsdf<_>>(simd, &materials, 0, &numbers),
                MaterialClass::Base => shade::<_, BaseBsdf<_>>(simd, &materials, 0, &numbers),
                MaterialClass::Layered => shade::<_, LayeredBsdf<_>>(simd, &materials, 0, &numbers),
            })
        };
        group.bench_function(*name, |bencher| bencher.iter(run));
    }
    group.finish();

    let mut group = criterion.benchmark_group("tables");
    for (name, material) in &cases[2..] {
        let prepare = || Materials::new(std::slice::from_ref(material), &images);
        group.bench_function(*name, |bencher| bencher.iter(prepare));
    }
}

fn pictures(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(1);
    let grainy_ramp = (0..3840 * 2160).map(|index| {
        let level = (index % 3840) as f32 / 3840.0 * (0.95 + 0.1 * random.f32());
        [level, 0.7 * level, 0.4 * level, 1.0]
    });
    let film = Film::from_rgba([3840, 2160], &grainy_ramp.collect::<Vec<_>>());
    let folder = tempfile::tempdir().unwrap();
    let file = OutputFile::new(folder.path().join("picture")).unwrap();
    let mut group = criterion.benchmark_group("4k");
    let develop = || Png::new(&film, &PngOptions::default());
    group.bench_function("tone map", |bencher| bencher.iter(develop));
    group.bench_function("png", |bencher| bencher.iter(|| develop().write(&file).unwrap()));
    for compression in
        [ExrCompression::None, ExrCompression::Rle, ExrCompression::Zip, ExrCompression::Piz]
    {
        let exr = Exr::new(&film, &ExrOptions { compression, half: false });
        group.bench_function(format!("exr, {compression}"), |bencher| {
            bencher.iter(|| exr.write(&file).unwrap());
        });
    }
}

fn brief() -> Criterion {
    let time = Duration::from_millis(300);
    Criterion::default().sample_size(10).warm_up_time(time).measurement_time(time)
}

criterion_group!(name = benches; config = brief(); targets = materials, pictures);
criterion_main!(benches);
