//! The scene's meshes with their materials, as shading and lights see them.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use glam::{Vec2, Vec3};

use super::assignment::MaterialAssignment;
use super::facet::{Departure, Facet, Placement};
use crate::accel::{Hit, HitFilter};
use crate::math::Ray;
use crate::sampling::mix;
use crate::scene::Scene;
use crate::shading::{Materials, SurfacePoint};
use crate::simd::wide::{Float, Int, Mask, Vector};

/// A hit in each lane.
#[derive(Clone, Copy)]
pub(super) struct Hits<S: Simd> {
    pub t: Float<S>,
    pub instance: Int<S>,
    pub triangle: Int<S>,
    pub at: [Float<S>; 2],
    pub material: Int<S>,
}

impl<S: Simd> Hits<S> {
    #[inline(always)]
    pub fn gather(hits: &[Hit], materials: &[u32], index: Int<S>) -> Self {
        let [t, instance, triangle, u, v] = Float::gather_row(bytemuck::cast_slice(hits), index);
        let (instance, triangle) = (instance.to_bits(), triangle.to_bits());
        Self { t, instance, triangle, at: [u, v], material: Int::gather(materials, index) }
    }
}

/// All that shading needs to know of a hit.
pub(super) struct Surface<S: Simd> {
    pub point: SurfacePoint<S>,
    pub departure: Departure<S>,
    /// Whether the path arrived at the triangle's front.
    pub front: Mask<S>,
}

/// What some hits need beyond positions, so that the others do not pay for it.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub uv_sets: u8,
    pub tangents: bool,
    pub emission: bool,
    pub unlit: bool,
}

impl std::ops::BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            uv_sets: self.uv_sets.max(other.uv_sets),
            tangents: self.tangents | other.tangents,
            emission: self.emission | other.emission,
            unlit: self.unlit | other.unlit,
        }
    }
}

pub(super) struct Surfaces<'a> {
    pub scene: &'a Scene,
    pub materials: Materials<'a>,
    pub assignment: MaterialAssignment<'a>,
    /// For each instance, whether alpha can let a ray through; empty if it never can.
    cut_out: Vec<bool>,
    has_normals: bool,
    has_colors: bool,
    has_glow: bool,
    has_absorption: bool,
}

impl<'a> Surfaces<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let materials = Materials::new(&scene.materials, &scene.images);
        let assignment = MaterialAssignment::new(scene);
        let vertex_alpha: Vec<_> =
            scene.meshes.iter().map(|mesh| mesh.colors.iter().any(|rgba| rgba[3] < 1.0)).collect();
        let is_cut_out = |(index, instance): (u32, &crate::geometry::Instance)| {
            let vertex_alpha = vertex_alpha[instance.mesh as usize];
            assignment.any(index, |material| !materials.is_opaque(material, vertex_alpha))
        };
        let mut cut_out: Vec<_> = (0..).zip(&scene.instances).map(is_cut_out).collect();
        if !cut_out.contains(&true) {
            cut_out = Vec::new();
        }
        let mut infos = (0..scene.materials.len() as u32).map(|material| materials.info(material));
        let has_glow = infos.clone().any(|info| info.emits || info.unlit);
        let has_absorption = infos.any(|info| info.absorbs);
        Self {
            scene,
            has_glow,
            has_absorption,
            materials,
            assignment,
            cut_out,
            has_normals: scene.meshes.iter().any(|mesh| !mesh.normals.is_empty()),
            has_colors: scene.meshes.iter().any(|mesh| !mesh.colors.is_empty()),
        }
    }

    /// Whether rays need the hit filter.
    pub fn has_cut_outs(&self) -> bool {
        !self.cut_out.is_empty()
    }

    /// Whether a surface can show anything but scattered light.
    pub fn has_glow(&self) -> bool {
        self.has_glow
    }

    /// Whether paths need to know which solid they are in.
    pub fn has_absorption(&self) -> bool {
        self.has_absorption
    }

    /// The absorption in a medium: one more than a material, or zero for empty space.
    #[inline(always)]
    pub fn absorption<S: Simd>(&self, medium: Int<S>) -> Vector<S> {
        medium.ne(0).keep(self.materials.absorption(medium.max(1) - 1))
    }

    #[inline(always)]
    pub fn is_solid<S: Simd>(&self, material: Int<S>) -> Mask<S> {
        let solid = |lane| u32::from(self.scene.materials[material.lane(lane) as usize].solid);
        Int::from_fn(material.simd(), solid).ne(0)
    }

    pub fn needs(&self, material: u32) -> Needs {
        let info = self.materials.info(material);
        Needs {
            uv_sets: info.uv_sets,
            tangents: info.needs_tangents,
            emission: info.emits,
            unlit: info.unlit,
        }
    }

    /// The surfaces at `hits`, for rays that came along the unit vector `direction`.
    #[simd]
    pub fn at<S: Simd>(
        &self,
        simd: S,
        hits: &Hits<S>,
        direction: &Vector<S>,
        needs: Needs,
    ) -> Surface<S> {
        let placement = Placement::gather(self.scene, hits.instance);
        let facet = Facet::gather(self.scene, hits.instance, hits.triangle, placement);
        let (position, clearance) = facet.locate(hits.at);
        let front = facet.normal.dot(*direction).lt(0.0);
        let mut point = SurfacePoint::new(hits.material, -*direction, facet.normal);
        let mut bulge = Float::splat(simd, 0.0);
        if self.has_normals {
            bulge = facet.read_normal(hits.at, front, &mut point);
        }
        if self.has_colors {
            facet.read_color(hits.at, &mut point);
        }
        if needs.uv_sets > 0 {
            point.uv = facet.uv(hits.at, needs.uv_sets.into());
        }
        if needs.tangents {
            facet.read_tangent(hits.at, &mut point);
        }
        let side = front.select(facet.normal, -facet.normal);
        Surface { point, departure: Departure { position, side, clearance, bulge }, front }
    }
}

/// Lets rays through where alpha says so.
impl HitFilter for Surfaces<'_> {
    fn accepts(&self, ray: &Ray, hit: &Hit) -> bool {
        if !self.cut_out[hit.instance as usize] {
            return true;
        }
        let material = self.assignment.of_triangle(hit.instance, hit.triangle);
        let mesh = &self.scene.meshes[self.scene.instances[hit.instance as usize].mesh as usize];
        if self.materials.is_opaque(material, !mesh.colors.is_empty()) {
            return true;
        }
        let [a, b, c] = mesh.mesh.triangles()[hit.triangle as usize].map(|index| index as usize);
        let weights = Vec3::new(1.0 - hit.u - hit.v, hit.u, hit.v);
        let uv = mesh.uv_sets.get(self.materials.alpha_uv_set(material));
        let uv =
            uv.map_or(Vec2::ZERO, |uv| uv[a] * weights.x + uv[b] * weights.y + uv[c] * weights.z);
        let vertex_alpha = match &mesh.colors[..] {
            [] => 1.0,
            colors => weights.dot(Vec3::new(colors[a][3], colors[b][3], colors[c][3])),
        };
        let coverage = self.materials.coverage(material, uv, vertex_alpha);
        coverage >= 1.0 || (coverage > 0.0 && chance(ray, hit) < coverage)
    }
}

/// A number in [0, 1) that is the same whenever this ray meets this triangle.
fn chance(ray: &Ray, hit: &Hit) -> f32 {
    let words: [u32; 8] = bytemuck::cast(*ray);
    let words = words[..7].iter().chain([&hit.instance, &hit.triangle]);
    (words.fold(0, |hash, word| mix(hash ^ word)) >> 8) as f32 / (1 << 24) as f32
}
