//! Surfaces of revolution.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use crate::load::error::{Result, ensure};
use crate::load::limits::Budget;
use crate::load::mesh::Soup;

/// A bend in a profile is an edge if it is sharper than about 50 degrees.
const CREASE_COSINE: f32 = 0.64;

/// Points on a circle between two angles. Those on the axis, and ends that meet, do so exactly.
pub(in crate::load) fn arc(
    centre: Vec2,
    radius: f32,
    [from, to]: [f32; 2],
    steps: u32,
) -> Vec<Vec2> {
    let point = |step: u32| {
        let direction = Vec2::from_angle(from + (to - from) * (step as f32 / steps as f32));
        centre
            + radius * Vec2::select(direction.abs().cmplt(Vec2::splat(1e-6)), Vec2::ZERO, direction)
    };
    (0..=steps).map(point).collect()
}

/// Turns `[radius, height]` points about Y through `sweep` radians, from -Z towards -X.
///
/// A profile that goes upwards faces outwards. The image wraps around once, upright.
pub(in crate::load) fn lathe(
    profile: &[Vec2],
    segments: u32,
    sweep: f32,
    budget: &Budget,
) -> Result<Soup> {
    let mut profile = profile.to_vec();
    profile.dedup();
    ensure!(profile.len() >= 2, "the shape has no area");
    budget.take_triangles(2 * segments as usize * profile.len())?;
    budget.take_vertices(2 * (segments as usize + 1) * profile.len())?;
    let is_closed = profile.first() == profile.last();
    let columns = segments + 1;
    // A full turn ends on the vertices that it began with, so that no ray finds a crack.
    let distinct = if sweep >= TAU { segments } else { columns };
    let turn = |point: Vec2, column: u32| {
        let (sine, cosine) = (sweep * (column % distinct) as f32 / segments as f32).sin_cos();
        Vec3::new(-point.x * sine, point.y, -point.x * cosine)
    };

    let mut soup = Soup::default();
    let mut rings = Vec::new();
    for &point in &profile[..profile.len() - usize::from(is_closed)] {
        let len = if point.x == 0.0 { 1 } else { distinct };
        rings.push((soup.positions.len() as u32, len));
        soup.positions.extend((0..len).map(|column| turn(point, column)));
    }
    let (normals, groups) = profile_normals(&profile, is_closed);
    let total_length: f32 = profile.windows(2).map(|ends| ends[0].distance(ends[1])).sum();
    let mut v = 1.0;
    for (band, ends) in profile.windows(2).enumerate() {
        let first_value = soup.uvs.values.len() as u32;
        for (normal, drop) in
            normals[band].into_iter().zip([0.0, ends[0].distance(ends[1]) / total_length])
        {
            v -= drop;
            soup.normals.values.extend((0..columns).map(|column| turn(normal, column)));
            soup.uvs
                .values
                .extend((0..columns).map(|column| Vec2::new(column as f32 / segments as f32, v)));
        }
        soup.smoothing.push((soup.triangles.len(), groups[band]));
        let vertex = |(row, column): (u32, u32)| {
            let (first, len) = rings[(band + row as usize) % rings.len()];
            first + column % len
        };
        for left in 0..segments {
            let lower = (ends[0].x != 0.0).then_some([(0, left), (0, left + 1), (1, left + 1)]);
            let upper = (ends[1].x != 0.0).then_some([(0, left), (1, left + 1), (1, left)]);
            for corners in lower.into_iter().chain(upper) {
                let values = corners.map(|(row, column)| first_value + row * columns + column);
                soup.triangles.push(corners.map(vertex));
                soup.normals.indices.push(values);
                soup.uvs.indices.push(values);
            }
        }
    }
    Ok(soup)
}

/// For each band between two points, the normals at its ends, and its smoothing group.
fn profile_normals(profile: &[Vec2], is_closed: bool) -> (Vec<[Vec2; 2]>, Vec<u32>) {
    let flat: Vec<_> =
        profile.windows(2).map(|ends| -(ends[1] - ends[0]).perp().normalize_or_zero()).collect();
    let blend = |own: Vec2, point: Vec2, other: Option<&Vec2>| {
        // On the axis, a band's neighbour is its own mirror image.
        let other = if point.x == 0.0 { Some(Vec2::new(-own.x, own.y)) } else { other.copied() };
        other
            .filter(|other| own.dot(*other) > CREASE_COSINE)
            .map_or(own, |other| (own + other).normalize())
    };
    let (mut normals, mut groups, mut group) = (Vec::new(), Vec::new(), 1);
    for (band, &own) in flat.iter().enumerate() {
        let before = flat[..band].last().or(flat.last().filter(|_| is_closed));
        let after = flat.get(band + 1).or(flat.first().filter(|_| is_closed));
        normals.push([blend(own, profile[band], before), blend(own, profile[band + 1], after)]);
        groups.push(group);
        group += u32::from(after.is_some_and(|after| own.dot(*after) <= CREASE_COSINE));
    }
    (normals, groups)
}
