//! The albedo of each rough lobe by view and roughness, integrated from the lobe's own code.
//!
//! A table takes a few milliseconds, and is made only for a scene that needs it.

use std::collections::BTreeSet;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use glam::Vec3;
use rayon::prelude::*;

use super::Polar;
use super::fresnel::{Boundary, schlick};
use super::ggx::Ggx;
use super::glass::refract;
use super::sheen::{self, Sheen};
use crate::shading::lookup::lattice;
use crate::shading::{Material, MaterialClass, MaterialInfo};
use crate::simd::wide::{Float, Int, Mask, Vector, lanes};

/// The albedo of GGX facets, from which follows that for any Schlick reflectance.
#[derive(Clone, Copy)]
pub(super) struct GgxAlbedo<S: Simd> {
    /// If they reflect everything.
    pub white: Float<S>,
    /// If they reflect nothing head on, and everything at grazing angles.
    pub grazing: Float<S>,
}

/// The slices of the anisotropic table: strengths, and cosines between the view and the grain.
const STRENGTHS: u32 = 7;
const AZIMUTHS: u32 = 6;

/// Solids share a table if the logarithms of their indices round to the same multiple of this.
const LOG_IOR_STEP: f32 = 1.0 / 64.0;

/// The tables that one scene needs.
pub(in crate::shading) struct AlbedoTables {
    isotropic: Table,
    anisotropic: Table,
    sheen: Table,
    /// For each of `solid_steps`, a slice seen from outside and one from inside.
    solid: Table,
    solid_steps: Vec<u32>,
}

impl AlbedoTables {
    pub fn new(materials: &[Material]) -> Self {
        let any = |uses: fn(&Material) -> bool| materials.iter().any(uses);
        let isotropic = any(|it| MaterialInfo::new(it).class != MaterialClass::Lambert)
            .then_some(Lobe::Reflection { anisotropy: 0.0, cos_azimuth: 1.0 });
        let slices = if any(|it| it.anisotropy.factor > 0.0) { STRENGTHS * AZIMUTHS } else { 0 };
        let anisotropic = (0..slices).map(|slice| Lobe::Reflection {
            anisotropy: (slice / AZIMUTHS) as f32 / (STRENGTHS - 1) as f32,
            cos_azimuth: ((slice % AZIMUTHS) as f32 / (AZIMUTHS - 1) as f32).powi(2),
        });
        let sheen = any(|it| it.sheen_color.factor.max_element() > 0.0).then_some(Lobe::Sheen);
        let solid_steps: BTreeSet<u32> = materials.iter().filter_map(solid_ior).map(step).collect();
        let solid = solid_steps.iter().flat_map(|&step| {
            [1.0, -1.0].map(|side| Lobe::Solid { eta: (side * step as f32 * LOG_IOR_STEP).exp() })
        });
        Self {
            isotropic: Table::new(32, 256, isotropic),
            anisotropic: Table::new(16, 256, anisotropic),
            sheen: Table::new(32, 512, sheen),
            solid: Table::new(32, 256, solid),
            solid_steps: solid_steps.into_iter().collect(),
        }
    }

    /// The index of refraction of a solid that transmits, and its first slice.
    pub fn refraction(&self, material: &Material) -> Option<(f32, u32)> {
        let ior = solid_ior(material)?;
        Some((ior, 2 * self.solid_steps.binary_search(&step(ior)).ok()? as u32))
    }

    #[inline(always)]
    pub(super) fn isotropic<S: Simd>(&self, ggx: &Ggx<S>, roughness: Float<S>) -> GgxAlbedo<S> {
        let slice = Int::splat(roughness.simd(), 0);
        exact_if_smooth(ggx, self.isotropic.look_up(slice, ggx.view.z, roughness))
    }

    #[inline(always)]
    pub(super) fn anisotropic<S: Simd>(
        &self,
        ggx: &Ggx<S>,
        roughness: Float<S>,
        anisotropy: Float<S>,
    ) -> GgxAlbedo<S> {
        let Vector { x, y, z } = ggx.view;
        let cos_azimuth = (x.square() / x.mul_add(x, y.square()).max(1e-12)).sqrt();
        let (row, down) = locate(anisotropy, STRENGTHS);
        let (column, across) = locate(cos_azimuth.sqrt(), AZIMUTHS);
        let mut sums = [Float::splat(x.simd(), 0.0); 2];
        for (offset, weight) in [
            (0, (1.0 - down) * (1.0 - across)),
            (1, (1.0 - down) * across),
            (AZIMUTHS, down * (1.0 - across)),
            (AZIMUTHS + 1, down * across),
        ] {
            let values = self.anisotropic.look_up(row * AZIMUTHS + column + offset, z, roughness);
            sums = [values[0].mul_add(weight, sums[0]), values[1].mul_add(weight, sums[1])];
        }
        exact_if_smooth(ggx, sums)
    }

    /// Of white sheen.
    #[inline(always)]
    pub(super) fn sheen<S: Simd>(&self, cos: Float<S>, roughness: Float<S>) -> Float<S> {
        let above_least = (roughness - sheen::LEAST_ROUGHNESS) / (1.0 - sheen::LEAST_ROUGHNESS);
        self.sheen.look_up(Int::splat(cos.simd(), 0), cos, above_least.max(0.0))[0]
    }

    /// What a clear solid reflects and refracts in all, when `specular` weighs its reflectance.
    #[inline(always)]
    pub(super) fn solid<S: Simd>(
        &self,
        first_slice: Int<S>,
        inside: Mask<S>,
        [cos, roughness, specular]: [Float<S>; 3],
    ) -> Float<S> {
        let slice = inside.select(first_slice + 1, first_slice);
        let [without, with] = self.solid.look_up(slice, cos, roughness);
        without.lerp(with, specular)
    }
}

fn solid_ior(material: &Material) -> Option<f32> {
    let refracts = material.solid && MaterialInfo::new(material).transmits;
    refracts.then(|| material.ior.clamp(1.0, 8.0))
}

fn step(ior: f32) -> u32 {
    ((ior.ln() / LOG_IOR_STEP).round() as u32).max(1)
}

#[inline(always)]
fn exact_if_smooth<S: Simd>(ggx: &Ggx<S>, [white, grazing]: [Float<S>; 2]) -> GgxAlbedo<S> {
    GgxAlbedo {
        white: ggx.smooth.select(Float::splat(white.simd(), 1.0), white),
        grazing: ggx.smooth.select(schlick(ggx.view.z), grazing),
    }
}

/// Square slices of pairs of values. Rows are roughnesses, and columns the square roots of
/// cosines, which resolves the grazing angles where albedo changes fastest.
struct Table {
    side: u32,
    values: Vec<f32>,
}

impl Table {
    fn new(side: u32, samples: u32, slices: impl IntoIterator<Item = Lobe>) -> Self {
        let slices: Vec<Lobe> = slices.into_iter().collect();
        let coordinate = |index: u32| (index % side) as f32 / (side - 1) as f32;
        let level = Level::new();
        let nodes = (0..slices.len() as u32 * side * side).into_par_iter().flat_map_iter(|node| {
            let lobe = slices[(node / (side * side)) as usize];
            let (cos, roughness) = (coordinate(node).powi(2).max(1e-4), coordinate(node / side));
            dispatch!(level, simd => integrate(simd, lobe, cos, roughness, samples))
        });
        Self { side, values: nodes.collect() }
    }

    #[inline(always)]
    fn look_up<S: Simd>(&self, slice: Int<S>, cos: Float<S>, roughness: Float<S>) -> [Float<S>; 2] {
        let (column, across) = locate(cos.sqrt(), self.side);
        let (row, down) = locate(roughness, self.side);
        let first = ((slice * self.side + row) * self.side + column) << 1;
        let [a, b] = self.between(first, across);
        let [c, d] = self.between(first + 2 * self.side, across);
        [a.lerp(c, down), b.lerp(d, down)]
    }

    /// Interpolates two neighbouring pairs, which one load fetches.
    #[inline(always)]
    fn between<S: Simd>(&self, first: Int<S>, across: Float<S>) -> [Float<S>; 2] {
        let [a, b, c, d] = Float::gather_with(
            first.simd(),
            #[inline(always)]
            |lane| {
                let first = first.lane(lane) as usize;
                self.values[first..first + 4].try_into().expect("four values")
            },
        );
        [a.lerp(c, across), b.lerp(d, across)]
    }
}

/// The interval, between `count` nodes from 0 to 1, that holds a coordinate, and how far along.
#[inline(always)]
fn locate<S: Simd>(coordinate: Float<S>, count: u32) -> (Int<S>, Float<S>) {
    let position = coordinate * (count - 1) as f32;
    let interval = position.to_int().min(count - 2);
    (interval, position - interval.to_float())
}

/// What a slice holds.
#[derive(Clone, Copy)]
enum Lobe {
    /// The two parts of a [`GgxAlbedo`].
    Reflection { anisotropy: f32, cos_azimuth: f32 },
    /// Reflection plus refraction, without and with the Fresnel term.
    Solid { eta: f32 },
    /// White sheen, twice.
    Sheen,
}

#[simd]
fn integrate<S: Simd>(simd: S, lobe: Lobe, cos: f32, roughness: f32, samples: u32) -> [f32; 2] {
    let (anisotropy, cos_azimuth) = match lobe {
        Lobe::Reflection { anisotropy, cos_azimuth } => (anisotropy, cos_azimuth),
        _ => (0.0, 1.0),
    };
    let (sin, sin_azimuth) = ((1.0 - cos * cos).sqrt(), (1.0 - cos_azimuth.powi(2)).sqrt());
    let view = Vector::splat(simd, Vec3::new(sin * cos_azimuth, sin * sin_azimuth, cos));
    let roughness = Float::splat(simd, roughness);
    let ggx = Ggx::new(view, roughness, Some(Float::splat(simd, anisotropy)));
    let white = Vector::splat(simd, Vec3::ONE);
    let sheen =
        Sheen::new(view, white, Float::splat(simd, sheen::LEAST_ROUGHNESS).lerp(1.0, roughness));
    let mut sums = [Float::splat(simd, 0.0); 2];
    for first in (0..samples).step_by(lanes::<S>()) {
        let polar = Polar::new(lattice(Int::iota(simd) + first, samples));
        let values = match lobe {
            Lobe::Reflection { .. } => {
                let ggx = ggx.reflecting();
                let half = ggx.sample(polar);
                let light = view.reflect(half);
                let white = light.z.gt(0.0).keep(unshadowed(&ggx, half, light));
                [white, white * schlick(view.dot(half))]
            }
            Lobe::Solid { eta } => solid_sample(&ggx, ggx.sample(polar), eta),
            Lobe::Sheen => {
                // Crowding the samples towards the horizon finds the thinnest rings.
                let rise = 1.0 - polar.height;
                let light = sheen.sample(Polar { height: 1.0 - rise.square(), ..polar });
                let scatter = sheen.evaluate(light);
                [scatter.weight(light.z.gt(0.0)).x * 2.0 * rise; 2]
            }
        };
        sums = [sums[0] + values[0], sums[1] + values[1]];
    }
    [sums[0].sum() / samples as f32, sums[1].sum() / samples as f32]
}

/// The weight of a sampled facet: the share of it that `light` reaches.
#[inline(always)]
fn unshadowed<S: Simd>(ggx: &Ggx<S>, half: Vector<S>, light: Vector<S>) -> Float<S> {
    let facet = ggx.facet(half, light);
    ggx.smooth.select(Float::splat(half.simd(), 1.0), facet.value / facet.pdf)
}

#[inline(always)]
fn solid_sample<S: Simd>(ggx: &Ggx<S>, half: Vector<S>, eta: f32) -> [Float<S>; 2] {
    let f0 = Float::splat(half.simd(), ((eta - 1.0) / (eta + 1.0)).powi(2));
    let eta = Float::splat(half.simd(), eta);
    let Boundary { rise, cos_beyond } = Boundary::new(ggx.view.dot(half), eta);
    let (up, down) = (ggx.view.reflect(half), refract(ggx.view, half, eta, cos_beyond));
    let reflected = up.z.gt(0.0).keep(unshadowed(ggx, half, up));
    let refracted = down.z.lt(0.0).keep(unshadowed(ggx, half, down));
    let without = cos_beyond.gt(0.0).select(refracted, reflected);
    [without, without.lerp(reflected, f0.lerp(1.0, rise))]
}
