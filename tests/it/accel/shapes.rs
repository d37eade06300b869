//! Seeded geometry and rays.

use std::f32::consts::{PI, TAU};

use apexray::geometry::{Instance, Mesh};
use apexray::glam::{Affine3, Mat3, Quat, Vec3};
use apexray::math::Ray;

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.f32()
    }

    /// In the cube from -1 to 1.
    pub fn point(&mut self) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.between(-1.0, 1.0)))
    }

    /// Uniform over all rotations (Shoemake 1992).
    pub fn rotation(&mut self) -> Quat {
        let share = self.0.f32();
        let [(a, b), (c, d)] = [(); 2].map(|()| self.between(0.0, TAU).sin_cos());
        let (first, second) = (share.sqrt(), (1.0 - share).sqrt());
        Quat::from_xyzw(first * a, first * b, second * c, second * d).normalize()
    }

    /// Sheared, unevenly scaled, and mirrored half of the time.
    pub fn linear(&mut self) -> Mat3 {
        let scale = self.point().map(|x| x.signum() * 0.5 + x);
        Mat3::from_quat(self.rotation())
            * Mat3::from_diagonal(scale)
            * Mat3::from_quat(self.rotation())
    }

    pub fn instance(&mut self, mesh: u32, spread: f32) -> Instance {
        Instance {
            mesh,
            world_from_object: Affine3::from_mat3_translation(self.linear(), spread * self.point()),
        }
    }

    /// Unconnected triangles of about `size` in the cube from -1 to 1.
    pub fn soup(&mut self, count: usize, size: f32) -> Mesh {
        mesh_of((0..count).map(|_| [self.point(); 3].map(|centre| centre + size * self.point())))
    }

    /// From anywhere within `spread` in any direction, some with a short interval.
    pub fn rays(&mut self, count: usize, spread: f32) -> Vec<Ray> {
        let mut ray = |index: usize| {
            let ray = Ray::new(spread * self.point(), spread * self.point());
            let t_min = self.between(0.0, 0.5);
            if index.is_multiple_of(4) {
                Ray { t_min, t_max: t_min + self.between(0.0, 1.0), ..ray }
            } else {
                ray
            }
        };
        (0..count).map(&mut ray).collect()
    }

    /// Groups of 64 that are coherent enough for a packet, some along an axis or a diagonal.
    pub fn beams(&mut self, count: usize, spread: f32) -> Vec<Ray> {
        let mut rays = Vec::new();
        for beam in 0..count {
            let direction =
                [Vec3::X, Vec3::NEG_ONE, self.point(), self.point()][beam % 4].normalize();
            let origin = spread * (0.3 * self.point() - direction);
            rays.extend((0..64).map(|_| {
                Ray::new(origin + 0.004 * spread * self.point(), direction + 0.004 * self.point())
            }));
        }
        rays
    }
}

pub fn mesh_of(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Mesh {
    let positions: Vec<Vec3> = triangles.into_iter().flatten().collect();
    let indices = (0..positions.len() as u32 / 3)
        .map(|first| [0, 1, 2].map(|corner| 3 * first + corner))
        .collect();
    Mesh::new(positions, indices).unwrap()
}

pub fn moved(mesh: &Mesh, change: impl FnMut(Vec3) -> Vec3) -> Mesh {
    Mesh::new(mesh.positions().iter().copied().map(change).collect(), mesh.triangles().to_vec())
        .unwrap()
}

/// A closed unit sphere, with a fan of slivers at each pole.
pub fn sphere(rings: u32, segments: u32) -> Mesh {
    let position = |ring: u32, segment: u32| {
        let (polar, turn) =
            (PI * ring as f32 / rings as f32, TAU * segment as f32 / segments as f32);
        let radius = if ring == rings { 0.0 } else { polar.sin() };
        Vec3::new(radius * turn.cos(), polar.cos(), radius * turn.sin())
    };
    let positions =
        (0..=rings).flat_map(|ring| (0..segments).map(move |segment| position(ring, segment)));
    let index = |ring, segment| ring * segments + segment % segments;
    let quads = (0..rings).flat_map(|ring| (0..segments).map(move |segment| (ring, segment)));
    let triangles = quads.flat_map(|(r, s)| {
        [
            [index(r, s), index(r, s + 1), index(r + 1, s)],
            [index(r, s + 1), index(r + 1, s + 1), index(r + 1, s)],
        ]
    });
    Mesh::new(positions.collect(), triangles.collect()).unwrap()
}

/// A closed mesh twenty times as long as it is wide, which fills its box badly when turned.
pub fn needle() -> Mesh {
    moved(&sphere(40, 8), |position| position * Vec3::new(0.05, 1.0, 0.05))
}

/// The square from -1 to 1 in the plane z = 0.
pub fn square() -> Mesh {
    let corners =
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, y]| Vec3::new(x, y, 0.0));
    Mesh::new(corners.to_vec(), vec![[0, 1, 2], [0, 2, 3]]).unwrap()
}

pub fn in_place(mesh: u32) -> Instance {
    placed(mesh, Affine3::IDENTITY)
}

pub fn placed(mesh: u32, world_from_object: Affine3) -> Instance {
    Instance { mesh, world_from_object }
}
