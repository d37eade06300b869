use glam::{Affine3, Mat3, Vec3};

use super::error::Result;
use super::limits;
use crate::geometry::Instance;
use crate::scene::{Camera, InstanceRun, Light, LightKind};

/// Placed things in a frame of their own: what one file, or one named group, comes to.
/// The meshes and materials that they refer to are kept once, in the [`Store`](super::Store).
#[derive(Clone, Default)]
pub(super) struct Group {
    pub instances: Vec<Instance>,
    pub runs: Vec<InstanceRun>,
    pub lights: Vec<Light>,
    pub cameras: Vec<Camera>,
}

impl Group {
    /// Names the instances that are added next.
    pub fn begin_run(&mut self, name: &str, material: Option<u32>) {
        let first_instance = self.instances.len() as u32;
        self.runs.pop_if(|last| last.first_instance == first_instance);
        if self.runs.last().is_none_or(|last| last.name != name || last.material != material) {
            self.runs.push(InstanceRun { first_instance, name: name.to_owned(), material });
        }
    }

    /// Adds copies of one mesh to the current run.
    pub fn place_mesh(
        &mut self,
        mesh: u32,
        transforms: impl ExactSizeIterator<Item = Affine3>,
    ) -> Result<()> {
        limits::INSTANCES.check(self.instances.len() as u64 + transforms.len() as u64)?;
        self.instances
            .extend(transforms.map(|world_from_object| Instance { world_from_object, mesh }));
        Ok(())
    }

    /// Moves everything into another frame.
    pub fn transform(&mut self, new_from_old: Affine3) {
        for instance in &mut self.instances {
            instance.world_from_object = new_from_old * instance.world_from_object;
        }
        for light in &mut self.lights {
            *light = transform_light(*light, new_from_old);
        }
        for camera in &mut self.cameras {
            camera.world_from_camera = without_scale(new_from_old * camera.world_from_camera);
        }
    }
}

pub(super) fn transform_light(mut light: Light, new_from_old: Affine3) -> Light {
    if let LightKind::Point { position, .. } | LightKind::Spot { position, .. } = &mut light.kind {
        *position = new_from_old.transform_point3(*position);
    }
    if let LightKind::Spot { direction, .. } | LightKind::Directional { direction, .. } =
        &mut light.kind
    {
        *direction = new_from_old.transform_vector3(*direction).normalize_or(*direction);
    }
    light
}

/// The nearest frame with unit, perpendicular axes that keeps the direction of Z and any mirroring.
pub(super) fn without_scale(frame: Affine3) -> Affine3 {
    let z = frame.matrix3.z_axis.normalize_or(Vec3::Z);
    let x = frame.matrix3.y_axis.cross(z).normalize_or(z.any_orthonormal_vector());
    let handedness = if frame.matrix3.x_axis.dot(x) < 0.0 { -1.0 } else { 1.0 };
    Affine3::from_mat3_translation(
        Mat3::from_cols(handedness * x, z.cross(x), z),
        frame.translation,
    )
}
