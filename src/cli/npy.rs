//! Rays and hits as NumPy files.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use apexray::accel::Hit;
use apexray::math::Ray;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

const FLOATS_PER_RAY: usize = size_of::<Ray>() / size_of::<f32>();

/// Reads a `float32` array of shape (N, 8), in either byte order and either layout.
pub fn read_rays(path: &Path) -> Result<Vec<Ray>> {
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "it is not a regular file");
    let mut reader = BufReader::new(File::open(path)?);
    let header = NpyHeader::from_reader(&mut reader)?;
    let endianness = match header.dtype() {
        DType::Plain(kind) if kind.type_char() == TypeChar::Float && kind.size_field() == 4 => {
            kind.endianness()
        }
        other => bail!(
            "its type is {}, but rays are float32; convert them with .astype('f4')",
            other.descr().escape_debug()
        ),
    };
    let count = match *header.shape() {
        [count, columns] if columns == FLOATS_PER_RAY as u64 => count,
        ref shape => {
            bail!("its shape is {shape:?}, but rays are (N, 8): origin, t_min, direction, t_max")
        }
    };
    let remaining = metadata.len().saturating_sub(reader.stream_position()?);
    ensure!(count <= remaining / size_of::<Ray>() as u64, "it ends before its {count} rays do");

    let mut rays: Vec<Ray> = bytemuck::zeroed_vec(count as usize);
    reader.read_exact(bytemuck::cast_slice_mut(&mut rays))?;
    let words: &mut [u32] = bytemuck::cast_slice_mut(&mut rays);
    if endianness != Endianness::of_machine() {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    if header.order() == Order::Fortran {
        let by_column = words.to_vec();
        for (index, word) in words.iter_mut().enumerate() {
            *word = by_column[index % FLOATS_PER_RAY * count as usize + index / FLOATS_PER_RAY];
        }
    }
    Ok(rays)
}

/// Writes a structured array with the fields of [`Hit`].
pub fn write_hits(writer: &mut impl Write, hits: &[Hit]) -> io::Result<()> {
    let fields =
        "[('t', '<f4'), ('instance', '<u4'), ('triangle', '<u4'), ('u', '<f4'), ('v', '<f4')]";
    let dtype = DType::parse(&fields.replace('<', Endianness::of_machine().to_str()))?;
    WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&[hits.len() as u64])
        .writer(&mut *writer)
        .write_header_only()?;
    writer.write_all(bytemuck::cast_slice(hits))
}
