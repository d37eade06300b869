//! How far a scene reaches, for a camera that is to keep all of it in view.

use glam::{Affine3, Mat3, Vec2, Vec3, Vec3A, Vec3Swizzles};
use rayon::prelude::*;

use crate::geometry::Instance;
use crate::math::Aabb;
use crate::scene::Scene;

/// With more triangles than this in all instances, framing uses the corners of each mesh's box.
const EXACT_TRIANGLES: usize = 1 << 21;
/// An animation is looked at this many times, from its start to its end.
const POSES: u32 = 33;

/// A scene in every pose that its animation gives it. What is framed so never leaves the picture.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    scene: &'a Scene,
    pivot: Option<Vec3>,
}

impl<'a> Subject<'a> {
    /// Needs no acceleration structure.
    pub fn new(scene: &'a Scene) -> Self {
        Self { scene, pivot: None }
    }

    /// The same, also at every angle about the upright axis through `pivot`.
    pub fn turning_about(self, pivot: Vec3) -> Self {
        Self { pivot: Some(pivot), ..self }
    }

    /// A box around it. An empty scene gets one around the origin.
    pub fn bounds(self) -> Aabb {
        self.extent(Mat3::IDENTITY, Vec2::ZERO)
    }

    /// In the camera's axes: where the planes with these slopes that touch it cross `z = 0`, and
    /// its least and greatest `z`.
    pub(super) fn extent(self, axes: Mat3, slopes: Vec2) -> Aabb {
        let normals = [-slopes, slopes].map(|slopes| {
            Mat3::from_cols(
                axes.x_axis + slopes.x * axes.z_axis,
                axes.y_axis + slopes.y * axes.z_axis,
                axes.z_axis,
            )
        });
        let level_parts =
            normals.map(|it| Vec3::from([0, 1, 2].map(|axis| it.col(axis).xz().length())));
        let [low, high] = normals.map(|normals| normals.transpose());
        let of_point = |point: Vec3| match self.pivot {
            None => Aabb::new(low * point, high * point),
            // The point stands for the circle that it travels.
            Some(pivot) => {
                let (centre, radius) = (pivot.with_y(point.y), point.xz().distance(pivot.xz()));
                Aabb::new(
                    low * centre - radius * level_parts[0],
                    high * centre + radius * level_parts[1],
                )
            }
        };
        let animation = &self.scene.animation;
        let bounds =
            if animation.moving_instances().chain(animation.deforming_meshes()).next().is_none() {
                union_over_points(self.scene, of_point)
            } else {
                let mut scene = self.scene.clone();
                let of_pose = |pose: u32| {
                    // A pose that is out of range is refused when it is rendered.
                    scene.set_time(animation.duration() * pose as f32 / (POSES - 1) as f32).ok()?;
                    Some(union_over_points(&scene, of_point))
                };
                (0..POSES).filter_map(of_pose).collect()
            };
        if bounds.min.z <= bounds.max.z { bounds } else { Aabb::new(Vec3A::NEG_ONE, Vec3A::ONE) }
    }
}

fn union_over_points(scene: &Scene, of_point: impl Fn(Vec3) -> Aabb + Sync) -> Aabb {
    let mesh_of = |instance: &Instance| &scene.meshes[instance.mesh as usize].mesh;
    let triangles: usize = scene.instances.iter().map(|it| mesh_of(it).triangles().len()).sum();
    let is_exact = triangles <= EXACT_TRIANGLES || scene.instances.len() == scene.meshes.len();
    let outlines: Vec<_> = (scene.meshes.par_iter())
        .map(|shaded| {
            let points = shaded.mesh.used_positions();
            if is_exact || points.is_empty() {
                return points;
            }
            Aabb::of_points(points.iter().copied()).corners().to_vec().into()
        })
        .collect();
    let of_instance = |instance: &Instance| {
        let transform: &Affine3 = &instance.world_from_object;
        let points = outlines[instance.mesh as usize].iter();
        points.map(|&point| of_point(transform.transform_point3(point))).collect()
    };
    let instances = scene.instances.par_iter().filter(|instance| !instance.is_singular());
    instances.map(of_instance).reduce(|| Aabb::EMPTY, Aabb::union)
}
