//! The speed and peak memory of loading large generated files, and what an alpha mask costs.
//!
//! `cargo bench --bench loading [FILTER]`. Each load runs in a fresh process, as a user's does.

mod sheet;

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use apexray::load::{LoadOptions, load_scene};

/// Vertices along each side of a wavy sheet, which then has about two million triangles.
const SIDE: u32 = 1000;

/// Whether a texel is solid.
type Mask = fn(u32, u32) -> bool;

fn main() -> io::Result<()> {
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [flag, path] = &args[..]
        && flag == "--load"
    {
        return load_once(path.as_ref());
    }
    let is_wanted = |name: &str| args.first().is_none_or(|filter| name.contains(filter));
    let folder = tempfile::tempdir()?;
    for (name, write) in sheet::FILES.into_iter().filter(|(name, _)| is_wanted(name)) {
        let path = folder.path().join(name);
        write(&mut BufWriter::new(File::create(&path)?), SIDE)?;
        for _ in 0..3 {
            Command::new(std::env::current_exe()?).arg("--load").arg(&path).status()?;
        }
        fs::remove_file(path)?;
    }
    if is_wanted("masks") { masks(folder.path()) } else { Ok(()) }
}

fn load_once(path: &Path) -> io::Result<()> {
    let start = Instant::now();
    let scene = load_scene(path, &LoadOptions::default()).map_err(io::Error::other)?.scene;
    let seconds = start.elapsed().as_secs_f64();
    let of_meshes = scene.meshes.iter().map(|shaded| {
        let uvs: usize = shaded.uv_sets.iter().map(|uvs| size_of_val(&uvs[..])).sum();
        size_of_val(shaded.mesh.positions())
            + size_of_val(shaded.mesh.triangles())
            + size_of_val(&shaded.normals[..])
            + uvs
    });
    let kept = (of_meshes.sum::<usize>() + size_of_val(&scene.instances[..])) as f64 / 1e6;
    // Only Linux says this.
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
    let (size, peak) = (fs::metadata(path)?.len() as f64 / 1e6, peak.unwrap_or(f64::NAN) * 1024e-6);
    let (name, speed, ratio) =
        (path.file_name().unwrap_or_default().display(), size / seconds, peak / kept);
    println!(
        "{name}: {size:.0} MB in {seconds:.3} s, {speed:.0} MB/s; scene {kept:.0} MB, peak {ratio:.2}x"
    );
    Ok(())
}

/// Renders a cloud of cards with no mask, with one that cuts a single texel, and with a leaf's.
fn masks(folder: &Path) -> io::Result<()> {
    let is_in_leaf = |x: u32, y: u32| (x as f32 - 127.5).abs() < 110.0 * (y as f32 / 81.5).sin();
    let shapes: [(&str, Mask); 3] =
        [("none", |_, _| true), ("one texel", |x, y| x + y > 0), ("leaf", is_in_leaf)];
    let scene = "version = 1\n\
        environment.sky = {}\n\
        camera = [{ position = [0, 0, 45] }]\n\
        material.leaf = { color = [0.2, 0.5, 0.1], specular = 0, alpha_texture = 'mask.png', alpha_cutoff = 0.5 }\n\
        object = [{ shape = 'plane', material = 'leaf', scatter = { count = 100000, box = [[-20, -20, -20], [20, 20, 20]], tilt = [0, 180] } }]";
    fs::write(folder.join("leaves.toml"), scene)?;
    for (name, is_solid) in shapes {
        let mask =
            image::GrayImage::from_fn(256, 256, |x, y| [255 * u8::from(is_solid(x, y))].into());
        mask.save(folder.join("mask.png")).map_err(io::Error::other)?;
        println!("mask: {name}");
        let flags =
            ["render", "leaves.toml", "--size", "400x400", "--spp", "8", "-o", "leaves.png"];
        Command::new(env!("CARGO_BIN_EXE_apexray")).current_dir(folder).args(flags).status()?;
    }
    Ok(())
}
