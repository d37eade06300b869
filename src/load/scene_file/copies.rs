//! Where the copies of an object go. Each depends on its number alone, so threads change nothing.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Affine3, EulerRot, Mat3, Quat, UVec3, Vec3};

use super::syntax::{Array, Grid, HalfTurn, Interval, Number, Object, Positive, Scatter};
use crate::load::Group;
use crate::load::error::{Result, ensure};
use crate::load::random::Random;
use crate::scene::ShadedMesh;

pub(super) struct Copies {
    /// The object's own scale and rotation, which apply to each copy.
    shape: Mat3,
    translation: Vec3,
    layout: Layout,
    variety: Variety,
    seed: u64,
}

enum Layout {
    Single,
    Grid { count: UVec3, step: Vec3, jitter: Vec3 },
    InBox { count: u32, corners: [Vec3; 2] },
    OnSurface { count: u32, surface: Arc<Surface>, align: f32 },
}

/// How copies differ, as ranges.
struct Variety {
    spin: [f32; 2],
    tilt_cosine: [f32; 2],
    scale: [f32; 2],
}

impl Copies {
    /// One copy. `seed` serves unless a rule brings its own.
    pub fn single(object: &Object, seed: u64) -> Self {
        let [x, y, z] =
            object.rotate.map_or(Vec3::ZERO, Vec3::from).to_array().map(f32::to_radians);
        let scale = Mat3::from_diagonal(object.scale.map_or(Vec3::ONE, Vec3::from));
        Self {
            shape: Mat3::from_euler(EulerRot::ZYX, z, y, x) * scale,
            translation: object.translate.map_or(Vec3::ZERO, Vec3::from),
            layout: Layout::Single,
            variety: Variety::new(None, None, None),
            seed,
        }
    }

    pub fn in_grid(self, grid: &Grid) -> Self {
        let count = grid.count.0.map(|count| count.0).into();
        Self {
            layout: Layout::Grid {
                count,
                step: grid.step.into(),
                jitter: grid.jitter.map_or(Vec3::ZERO, Vec3::from),
            },
            variety: Variety::new(grid.spin, grid.tilt, grid.scale),
            seed: grid.seed.map_or(self.seed, |seed| seed.0.into()),
            ..self
        }
    }

    /// `surface` is what the rule's `on` names.
    pub fn scattered(self, scatter: &Scatter, surface: Option<Arc<Surface>>) -> Result<Self> {
        let count = scatter.count.0;
        ensure!(surface.is_some() || scatter.align.is_none(), "`align` needs a surface: give `on`");
        let layout = match (scatter.r#box, surface) {
            (Some(corners), None) => Layout::InBox { count, corners: corners.map(Vec3::from) },
            (None, Some(surface)) => {
                Layout::OnSurface { count, surface, align: scatter.align.map_or(0.0, |a| a.0) }
            }
            _ => return Err(crate::load::error::malformed!("give exactly one of `box` and `on`")),
        };
        Ok(Self {
            layout,
            variety: Variety::new(scatter.spin, scatter.tilt, scatter.scale),
            seed: scatter.seed.map_or(self.seed, |seed| seed.0.into()),
            ..self
        })
    }

    pub fn count(&self) -> u64 {
        match self.layout {
            Layout::Single => 1,
            Layout::Grid { count, .. } => {
                count.as_u64vec3().to_array().into_iter().fold(1, u64::saturating_mul)
            }
            Layout::InBox { count, .. } | Layout::OnSurface { count, .. } => count.into(),
        }
    }

    pub fn transform(&self, copy: usize) -> Affine3 {
        let mut random = Random::new(self.seed, copy as u64);
        let mut in_cube = || Vec3::new(random.unit(), random.unit(), random.unit());
        let (position, stance) = match &self.layout {
            Layout::Single => return Affine3::from_mat3_translation(self.shape, self.translation),
            &Layout::Grid { count, step, jitter } => {
                let copy = copy as u32;
                let cell = UVec3::new(copy, copy / count.x, copy / count.x / count.y) % count;
                let centred = cell.as_vec3() - 0.5 * (count - 1).as_vec3();
                (centred * step + (2.0 * in_cube() - 1.0) * jitter, Quat::IDENTITY)
            }
            &Layout::InBox { corners: [a, b], .. } => (a + (b - a) * in_cube(), Quat::IDENTITY),
            Layout::OnSurface { surface, align, .. } => {
                let (position, normal) = surface.sample(&mut random);
                (position, Quat::IDENTITY.slerp(Quat::from_rotation_arc(Vec3::Y, normal), *align))
            }
        };
        let (rotation, scale) = self.variety.sample(&mut random);
        Affine3::from_mat3_translation(
            Mat3::from_quat(stance * rotation) * self.shape * scale,
            position + self.translation,
        )
    }

    /// Which of `choices` a copy takes, apart from where it goes.
    pub fn pick(&self, copy: usize, choices: usize) -> usize {
        (Random::new(!self.seed, copy as u64).bits() % choices as u64) as usize
    }
}

impl Variety {
    fn new(
        spin: Option<Interval<Number>>,
        tilt: Option<Interval<HalfTurn>>,
        scale: Option<Interval<Positive>>,
    ) -> Self {
        Self {
            spin: spin.map_or([0.0; 2], |Array(ends)| ends.map(|angle| angle.0.to_radians())),
            tilt_cosine: tilt
                .map_or([1.0; 2], |Array(ends)| ends.map(|angle| angle.0.to_radians().cos())),
            scale: scale.map_or([1.0; 2], |Array(ends)| ends.map(|scale| scale.0)),
        }
    }

    fn sample(&self, random: &mut Random) -> (Quat, f32) {
        let spin = Quat::from_rotation_y(random.between(self.spin));
        // A uniform cosine spreads the axes evenly over the sphere.
        let cosine = random.between(self.tilt_cosine).clamp(-1.0, 1.0);
        let (half_sine, half_cosine) = ((0.5 - 0.5 * cosine).sqrt(), (0.5 + 0.5 * cosine).sqrt());
        let (x, z) = (TAU * random.unit()).sin_cos();
        let tilt = Quat::from_xyzw(half_sine * x, 0.0, half_sine * z, half_cosine);
        (tilt * spin, random.between(self.scale))
    }
}

/// Triangles to scatter over.
pub(super) struct Surface {
    triangles: Vec<[Vec3; 3]>,
    /// Twice the area up to and including each triangle.
    areas: Vec<f64>,
}

impl Surface {
    pub fn of(group: &Group, meshes: &[ShadedMesh]) -> Result<Self> {
        let (mut triangles, mut areas, mut total) = (Vec::new(), Vec::new(), 0.0);
        for instance in &group.instances {
            let (mesh, transform) =
                (&meshes[instance.mesh as usize].mesh, instance.world_from_object);
            let is_mirrored = transform.matrix3.determinant() < 0.0;
            for triangle in 0..mesh.triangles().len() {
                let [a, b, c] =
                    mesh.corners(triangle).map(|corner| transform.transform_point3(corner));
                total += (b - a).as_dvec3().cross((c - a).as_dvec3()).length();
                triangles.push(if is_mirrored { [a, c, b] } else { [a, b, c] });
                areas.push(total);
            }
        }
        ensure!(total > 0.0 && total.is_finite(), "the group has no surface to scatter on");
        Ok(Self { triangles, areas })
    }

    /// A uniform point, and the normal there.
    fn sample(&self, random: &mut Random) -> (Vec3, Vec3) {
        let last = self.areas.len() - 1;
        let target = random.bits() as f64 / u64::MAX as f64 * self.areas[last];
        let [a, b, c] =
            self.triangles[self.areas.partition_point(|&area| area <= target).min(last)];
        let (u, v) = (random.unit(), random.unit());
        let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
        (a + u * (b - a) + v * (c - a), (b - a).cross(c - a).normalize_or(Vec3::Y))
    }
}
