//! The stage for rays that hit a surface: its emission, a sample of each kind of light, and the
//! next bounce. One vector of paths passes through all three while it is in registers.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Strategy;
use super::grouping::Order;
use super::lights::{LightSample, Receiver, mis_weight};
use super::path::{Path, PathQueue, ShadowQueue};
use super::queue::Rays;
use super::samples::{Samples, add};
use super::surfaces::{Hits, Needs, Surface};
use super::wavefront::Job;
use crate::accel::Hit;
use crate::math::Ray;
use crate::sampling::{ONE_BELOW, Sampler};
use crate::shading::{BaseBsdf, Bsdf, LambertBsdf, LayeredBsdf, MaterialClass};
use crate::simd::wide::{Float, Int, Mask, Vector};

/// Paths of one depth, traced and sorted.
pub(super) struct Batch<'a> {
    pub job: &'a Job<'a>,
    pub depth: u32,
    pub rays: &'a [Ray],
    pub paths: &'a [[f32; 12]],
    pub hits: &'a [Hit],
    pub order: &'a Order,
}

/// Where shading puts what it makes.
pub(super) struct Sinks<'a> {
    pub samples: &'a mut Samples,
    pub next: &'a mut PathQueue,
    pub shadows: &'a mut [ShadowQueue; 2],
}

/// The sets of random numbers that each vertex has.
#[derive(Clone, Copy)]
enum Purpose {
    Bounce,
    Meshes,
    Punctual,
    Environment,
    Distant,
}

const PURPOSES: u32 = 5;

pub(super) fn shade<S: Simd>(simd: S, batch: &Batch, sinks: &mut Sinks) {
    shade_class::<S, LambertBsdf<S>>(simd, batch, sinks, MaterialClass::Lambert);
    shade_class::<S, BaseBsdf<S>>(simd, batch, sinks, MaterialClass::Base);
    shade_class::<S, LayeredBsdf<S>>(simd, batch, sinks, MaterialClass::Layered);
}

#[simd]
fn shade_class<S: Simd, B: Bsdf<S>>(
    simd: S,
    batch: &Batch,
    sinks: &mut Sinks,
    class: MaterialClass,
) {
    let surfaces = &batch.job.world.surfaces;
    let (mut run, needs) = batch.order.class(class);
    while let Some((index, live)) = run.next_lanes(simd) {
        let rays = Rays::gather(batch.rays, index);
        let hits = Hits::gather(batch.hits, &batch.order.materials, index);
        let mut path = Path::gather(batch.paths, index);
        let surface = surfaces.at(simd, &hits, &rays.direction, needs);
        if surfaces.has_absorption() {
            // A ray that meets the back of a solid was inside it, wherever it began.
            let inside =
                !surface.front & surfaces.absorption(hits.material + 1).max_element().gt(0.0);
            let medium = inside.select(hits.material + 1, path.medium);
            path.throughput *= (surfaces.absorption(medium) * -hits.t).exp();
        }
        if needs.emission || needs.unlit {
            let radiance = emitted(simd, batch, needs, &rays, &hits, &surface, &path);
            let glows = live & radiance.max_element().ne(0.0);
            if glows.any() {
                add(&mut sinks.samples.radiance, glows, path.slot, path.throughput * radiance);
            }
        }

        let bsdf = B::new(&surfaces.materials, &surface.point);
        if batch.depth == 0 && sinks.samples.keeps_guides() {
            let albedo = bsdf.albedo() + surfaces.materials.unlit_color(&surface.point);
            add(&mut sinks.samples.albedo, live, path.slot, albedo);
            add(&mut sinks.samples.normal, live, path.slot, bsdf.normal());
        }
        if batch.depth < batch.job.settings.max_bounces {
            let sample = path.slot & ((1 << sinks.samples.sample_bits) - 1);
            let sampler = Sampler { points: batch.job.points, sample, stream: path.stream };
            let receiver = Receiver {
                position: surface.departure.above(),
                normal: (!bsdf.transmits()).keep(bsdf.normal()),
            };
            let vertex =
                Vertex { batch, live, path, surface: &surface, bsdf: &bsdf, receiver, sampler };
            vertex.sample_lights(sinks);
            vertex.bounce(sinks.next);
        }
    }
}

/// The radiance that the surfaces send back along the rays, less the share of light sampling.
#[simd]
fn emitted<S: Simd>(
    simd: S,
    batch: &Batch,
    needs: Needs,
    rays: &Rays<S>,
    hits: &Hits<S>,
    surface: &Surface<S>,
    path: &Path<S>,
) -> Vector<S> {
    let world = batch.job.world;
    let materials = &world.surfaces.materials;
    let mut radiance = materials.emission(hits.material, &surface.point.uv, surface.front);
    let shared = radiance.max_element().gt(0.0) & path.pdf.is_finite();
    if let Some(lights) = world.lights.meshes.as_ref().filter(|_| shared.any()) {
        let receiver = Receiver { position: rays.origin, normal: path.normal };
        let pdf = lights.pdf(simd, &world.surfaces, &receiver, &rays.direction, hits, shared);
        radiance *= mis_weight(path.pdf, pdf);
    }
    if needs.unlit {
        radiance += (!path.pdf.is_finite()).keep(materials.unlit_color(&surface.point));
    }
    radiance
}

/// A scattering event in each lane.
struct Vertex<'a, S: Simd, B> {
    batch: &'a Batch<'a>,
    live: Mask<S>,
    path: Path<S>,
    surface: &'a Surface<S>,
    bsdf: &'a B,
    receiver: Receiver<S>,
    sampler: Sampler<'a, S>,
}

impl<S: Simd, B: Bsdf<S>> Vertex<'_, S, B> {
    #[inline(always)]
    fn numbers(&self, purpose: Purpose) -> [Float<S>; 4] {
        self.sampler.get(1 + self.batch.depth.wrapping_mul(PURPOSES) + purpose as u32)
    }

    #[inline(always)]
    fn sample_lights(&self, sinks: &mut Sinks) {
        let simd = self.live.simd();
        if (self.live & !self.bsdf.is_smooth()).none() {
            return;
        }
        let world = self.batch.job.world;
        let (lights, [near, far]) = (&world.lights, &mut *sinks.shadows);
        if let Some(meshes) = &lights.meshes {
            let numbers = self.numbers(Purpose::Meshes);
            self.connect(
                simd,
                &meshes.sample(simd, &world.surfaces, &self.receiver, numbers),
                near,
            );
        }
        if let Some(punctual) = &lights.punctual {
            let numbers = self.numbers(Purpose::Punctual);
            self.connect(simd, &punctual.sample(simd, &self.receiver, numbers), near);
        }
        if let Some(environment) = lights.environment.as_ref().filter(|it| it.is_sampled()) {
            let numbers = self.numbers(Purpose::Environment);
            self.connect(simd, &environment.sample(simd, &self.receiver, numbers), far);
        }
        for light in &lights.distant {
            let [u, v, ..] = self.numbers(Purpose::Distant);
            self.connect(simd, &light.sample([u, v]), far);
        }
    }

    /// Queues the shadow rays of a light sample, with what each is worth.
    #[simd]
    fn connect(&self, _: S, light: &LightSample<S>, shadows: &mut ShadowQueue) {
        let scattering = self.bsdf.evaluate(light.direction);
        let share = mis_weight(light.pdf, self.mis_pdf(scattering.pdf));
        let mut value = self.path.throughput * scattering.value * light.weight * share;
        let lit = self.live & light.weight.max_element().gt(0.0) & !value.max_element().le(0.0);
        if lit.none() {
            return;
        }
        let origin = self.surface.departure.origin(light.direction, scattering.crosses);
        let mut rays = Rays::endless(origin, light.direction);
        if let Some(end) = light.end {
            (rays.direction, rays.t_max) = (end - origin, Float::splat(end.simd(), 1.0));
            let surfaces = &self.batch.job.world.surfaces;
            if surfaces.has_absorption() {
                let absorption = surfaces.absorption(self.medium_beyond(scattering.crosses));
                value *= (absorption * -rays.direction.length()).exp();
            }
        }
        shadows.push(lit, rays, [value.x, value.y, value.z, Float::from_bits(self.path.slot)]);
    }

    /// Continues the paths that survive roulette.
    #[inline(always)]
    fn bounce(&self, next: &mut PathQueue) {
        let [u, v, lobe, _] = self.numbers(Purpose::Bounce);
        let worth =
            (self.path.throughput * self.bsdf.albedo()).max_element() * self.path.eta_squared;
        let survival = (worth * 2.0).min(1.0);
        let survives = self.live & u.lt(survival);
        if survives.none() {
            return;
        }
        // Reusing the number keeps the survivors' directions stratified.
        let sample = self.bsdf.sample([(u / survival).min(ONE_BELOW), v], lobe);
        let path = Path {
            throughput: self.path.throughput * sample.weight / survival,
            pdf: sample.specular.select(u + f32::INFINITY, self.mis_pdf(sample.pdf)),
            normal: self.receiver.normal,
            eta_squared: self.path.eta_squared * sample.eta.square(),
            medium: self.medium_beyond(sample.crosses),
            ..self.path
        };
        let origin = self.surface.departure.origin(sample.direction, sample.crosses);
        let alive = survives & !path.throughput.max_element().le(0.0);
        next.push(alive, Rays::endless(origin, sample.direction), path.record());
    }

    /// The density that MIS takes for a sample of the BSDF. An extreme one picks a strategy.
    #[inline(always)]
    fn mis_pdf(&self, pdf: Float<S>) -> Float<S> {
        match self.batch.job.settings.strategy {
            Strategy::Both => pdf,
            Strategy::Lights => Float::splat(pdf.simd(), 1e-20),
            Strategy::Bsdf => Float::splat(pdf.simd(), 1e20),
        }
    }

    /// The medium of a ray that leaves this vertex.
    #[inline(always)]
    fn medium_beyond(&self, crosses: Mask<S>) -> Int<S> {
        let surfaces = &self.batch.job.world.surfaces;
        if !surfaces.has_absorption() {
            return self.path.medium;
        }
        let own = self.surface.point.material + 1;
        let enters = !(crosses ^ self.surface.front);
        let solid = surfaces.is_solid(self.surface.point.material);
        (solid & (crosses | !self.surface.front)).select(enters.keep(own), self.path.medium)
    }
}
