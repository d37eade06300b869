//! A wavy sheet of any size, in each file format.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use serde_json::json;

/// Writes a sheet with this many vertices along each side.
type Writer = fn(&mut BufWriter<File>, u32) -> io::Result<()>;

pub const FILES: [(&str, Writer); 7] = [
    ("sheet.glb", glb),
    ("sheet.ply", ply),
    ("sheet.stl", stl),
    ("sheet.obj", |out, side| obj(out, side, 0)),
    ("three-indices.obj", |out, side| obj(out, side, 7)),
    ("sheet.pbrt", pbrt),
    ("instances.pbrt", pbrt_instances),
];

fn triangle_count(side: u32) -> u32 {
    2 * (side - 1) * (side - 1)
}

fn position(side: u32, vertex: u32) -> [f32; 3] {
    let [x, z] = [vertex % side, vertex / side].map(|step| step as f32 * 0.0137);
    [x, (x + 2.0 * z).sin(), z]
}

fn positions(side: u32) -> impl Iterator<Item = [f32; 3]> {
    (0..side * side).map(move |vertex| position(side, vertex))
}

fn triangles(side: u32) -> impl Iterator<Item = [u32; 3]> {
    let cells = (0..side * (side - 1)).filter(move |vertex| vertex % side < side - 1);
    cells.flat_map(move |v| [[v, v + side, v + 1], [v + 1, v + side, v + side + 1]])
}

fn glb(out: &mut BufWriter<File>, side: u32) -> io::Result<()> {
    let (vertex_bytes, index_bytes) = (12 * side * side, 12 * triangle_count(side));
    let text = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "NORMAL": 1 }, "indices": 2 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": side * side, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": vertex_bytes, "componentType": 5126, "count": side * side, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 2 * vertex_bytes, "componentType": 5125, "count": 3 * triangle_count(side), "type": "SCALAR" },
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
    positions(side)
        .chain(positions(side))
        .try_for_each(|p| out.write_all(bytemuck::bytes_of(&p)))?;
    triangles(side).try_for_each(|triangle| out.write_all(bytemuck::bytes_of(&triangle)))
}

fn ply(out: &mut BufWriter<File>, side: u32) -> io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {}", side * side)?;
    writeln!(
        out,
        "property float x\nproperty float y\nproperty float z\nelement face {}",
        triangle_count(side)
    )?;
    writeln!(out, "property list uchar int vertex_indices\nend_header")?;
    positions(side).try_for_each(|position| out.write_all(bytemuck::bytes_of(&position)))?;
    triangles(side).try_for_each(|t| out.write_all(&[3]).and(out.write_all(bytemuck::bytes_of(&t))))
}

fn stl(out: &mut BufWriter<File>, side: u32) -> io::Result<()> {
    out.write_all(&[&[0; 80][..], &triangle_count(side).to_le_bytes()].concat())?;
    triangles(side).try_for_each(|triangle| {
        out.write_all(&[0; 12])?;
        out.write_all(bytemuck::bytes_of(&triangle.map(|vertex| position(side, vertex))))?;
        out.write_all(&[0; 2])
    })
}

/// UVs and normals are numbered `shift` further on than the positions.
fn obj(out: &mut BufWriter<File>, side: u32, shift: u32) -> io::Result<()> {
    positions(side)
        .try_for_each(|[x, y, z]| writeln!(out, "v {x} {y} {z}\nvt {x} {z}\nvn {y} 1 0.5"))?;
    triangles(side).try_for_each(|triangle| {
        let [a, b, c] =
            triangle.map(|v| format!("{}/{1}/{1}", v + 1, (v + shift) % (side * side) + 1));
        writeln!(out, "f {a} {b} {c}")
    })
}

fn pbrt(out: &mut BufWriter<File>, side: u32) -> io::Result<()> {
    writeln!(out, "WorldBegin Shape \"trianglemesh\" \"point3 P\" [")?;
    positions(side).try_for_each(|[x, y, z]| writeln!(out, "{x} {y} {z}"))?;
    writeln!(out, "] \"integer indices\" [")?;
    triangles(side).try_for_each(|[a, b, c]| writeln!(out, "{a} {b} {c}"))?;
    writeln!(out, "]")
}

fn pbrt_instances(out: &mut BufWriter<File>, side: u32) -> io::Result<()> {
    writeln!(
        out,
        "WorldBegin ObjectBegin \"peg\" Shape \"cylinder\" \"float radius\" 0.1 ObjectEnd"
    )?;
    positions(side).try_for_each(|[x, y, z]| {
        writeln!(out, "AttributeBegin Translate {x} {y} {z} Rotate {} 1 2 3", 1e4 * y)?;
        writeln!(out, "Scale 0.01 0.01 0.01 ObjectInstance \"peg\" AttributeEnd")
    })
}
