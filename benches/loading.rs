//! The speed and peak memory of loading large generated files, and what an alpha mask costs.
//!
//! `cargo bench --bench loading [FILTER]`. Each load runs in a fresh process, as a user's does.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use apexray::load::{LoadOptions, load_scene};
use serde_json::json;

/// Vertices along each side of a wavy sheet, which then has about two million triangles.
const SIDE: u32 = 1000;
const TRIANGLES: u32 = 2 * (SIDE - 1) * (SIDE - 1);

type Writer = fn(&mut BufWriter<File>) -> io::Result<()>;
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
    let files: [(&str, Writer); 7] = [
        ("sheet.glb", glb),
        ("sheet.ply", ply),
        ("sheet.stl", stl),
        ("sheet.obj", |out| obj(out, 0)),
        ("three-indices.obj", |out| obj(out, 7)),
        ("sheet.pbrt", pbrt),
        ("instances.pbrt", pbrt_instances),
    ];
    for (name, write) in files.into_iter().filter(|(name, _)| is_wanted(name)) {
        let path = folder.path().join(name);
        write(&mut BufWriter::new(File::create(&path)?))?;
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

fn position(vertex: u32) -> [f32; 3] {
    let [x, z] = [vertex % SIDE, vertex / SIDE].map(|step| step as f32 * 0.0137);
    [x, (x + 2.0 * z).sin(), z]
}

fn positions() -> impl Iterator<Item = [f32; 3]> {
    (0..SIDE * SIDE).map(position)
}

fn triangles() -> impl Iterator<Item = [u32; 3]> {
    let cells = (0..SIDE * (SIDE - 1)).filter(|vertex| vertex % SIDE < SIDE - 1);
    cells.flat_map(|v| [[v, v + SIDE, v + 1], [v + 1, v + SIDE, v + SIDE + 1]])
}

fn glb(out: &mut BufWriter<File>) -> io::Result<()> {
    let (vertex_bytes, index_bytes) = (12 * SIDE * SIDE, 12 * TRIANGLES);
    let text = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "NORMAL": 1 }, "indices": 2 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": SIDE * SIDE, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": vertex_bytes, "componentType": 5126, "count": SIDE * SIDE, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 2 * vertex_bytes, "componentType": 5125, "count": 3 * TRIANGLES, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 2 * vertex_bytes + index_bytes }],
        "buffers": [{ "byteLength": 2 * vertex_bytes + index_bytes }],
    });
    let (text, binary) = (format!("{:1024}", text.to_string()), 2 * vertex_bytes + index_bytes);
    let word = u32::to_le_bytes;
    out.write_all(
        [*b"glTF", word(2), word(28 + 1024 + binary), word(1024), *b"JSON"].as_flattened(),
    )?;
    out.write_all(&[text.as_bytes(), &word(binary), b"BIN\0"].concat())?;
    positions().chain(positions()).try_for_each(|p| out.write_all(bytemuck::bytes_of(&p)))?;
    triangles().try_for_each(|triangle| out.write_all(bytemuck::bytes_of(&triangle)))
}

fn ply(out: &mut BufWriter<File>) -> io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {}", SIDE * SIDE)?;
    writeln!(
        out,
        "property float x\nproperty float y\nproperty float z\nelement face {TRIANGLES}"
    )?;
    writeln!(out, "property list uchar int vertex_indices\nend_header")?;
    positions().try_for_each(|position| out.write_all(bytemuck::bytes_of(&position)))?;
    triangles().try_for_each(|t| out.write_all(&[3]).and(out.write_all(bytemuck::bytes_of(&t))))
}

fn stl(out: &mut BufWriter<File>) -> io::Result<()> {
    out.write_all(&[&[0; 80][..], &TRIANGLES.to_le_bytes()].concat())?;
    triangles().try_for_each(|triangle| {
        out.write_all(&[0; 12])?;
        out.write_all(bytemuck::bytes_of(&triangle.map(position)))?;
        out.write_all(&[0; 2])
    })
}

/// UVs and normals are numbered `shift` further on than the positions.
fn obj(out: &mut BufWriter<File>, shift: u32) -> io::Result<()> {
    positions()
        .try_for_each(|[x, y, z]| writeln!(out, "v {x} {y} {z}\nvt {x} {z}\nvn {y} 1 0.5"))?;
    triangles().try_for_each(|triangle| {
        let [a, b, c] =
            triangle.map(|v| format!("{}/{1}/{1}", v + 1, (v + shift) % (SIDE * SIDE) + 1));
        writeln!(out, "f {a} {b} {c}")
    })
}

fn pbrt(out: &mut BufWriter<File>) -> io::Result<()> {
    writeln!(out, "WorldBegin Shape \"trianglemesh\" \"point3 P\" [")?;
    positions().try_for_each(|[x, y, z]| writeln!(out, "{x} {y} {z}"))?;
    writeln!(out, "] \"integer indices\" [")?;
    triangles().try_for_each(|[a, b, c]| writeln!(out, "{a} {b} {c}"))?;
    writeln!(out, "]")
}

fn pbrt_instances(out: &mut BufWriter<File>) -> io::Result<()> {
    writeln!(
        out,
        "WorldBegin ObjectBegin \"peg\" Shape \"cylinder\" \"float radius\" 0.1 ObjectEnd"
    )?;
    positions().try_for_each(|[x, y, z]| {
        writeln!(out, "AttributeBegin Translate {x} {y} {z} Rotate {} 1 2 3", 1e4 * y)?;
        writeln!(out, "Scale 0.01 0.01 0.01 ObjectInstance \"peg\" AttributeEnd")
    })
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
