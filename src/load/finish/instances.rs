use glam::{Mat3, Vec3};

use crate::load::error::{Result, ensure};
use crate::scene::{InstanceRun, LightKind, Scene};

/// The thickness that is left to an instance flattened along one axis, relative to its width.
const FLATTENED: f32 = 1e-6;

/// Drops the instances that have no area, so that every transform left has an inverse.
pub(super) fn drop_invisible(scene: &mut Scene) -> Result<()> {
    let runs = std::mem::take(&mut scene.instance_runs);
    let ends: Vec<_> = runs.iter().skip(1).map(|run| run.first_instance as usize).collect();
    let mut kept = 0;
    for (run, end) in runs.into_iter().zip(ends.into_iter().chain([scene.instances.len()])) {
        let first_instance = kept as u32;
        for index in run.first_instance as usize..end {
            let mut instance = scene.instances[index];
            let transform = &mut instance.world_from_object;
            ensure!(transform.is_finite(), "the transform of `{}` is not finite", run.name);
            let has_triangles = !scene.meshes[instance.mesh as usize].mesh.triangles().is_empty();
            if has_triangles && make_invertible(&mut transform.matrix3) {
                scene.instances[kept] = instance;
                kept += 1;
            }
        }
        if kept as u32 > first_instance {
            scene.instance_runs.push(InstanceRun { first_instance, ..run });
        }
    }
    scene.instances.truncate(kept);
    scene.instances.shrink_to_fit();
    Ok(())
}

/// A floor with scale (5, 0, 5) shows in every viewer, so one collapsed axis is restored.
fn make_invertible(matrix: &mut Mat3) -> bool {
    let is_invertible = |matrix: &Mat3| matrix.determinant().is_normal();
    if !is_invertible(matrix)
        && let Some(axis) = (0..3).find(|&axis| matrix.col(axis) == Vec3::ZERO)
    {
        let normal = matrix.col((axis + 1) % 3).cross(matrix.col((axis + 2) % 3));
        *matrix.col_mut(axis) = normal.normalize_or_zero() * (FLATTENED * normal.length().sqrt());
    }
    is_invertible(matrix)
}

pub(super) fn check_lights_and_cameras(scene: &Scene) -> Result<()> {
    for (index, light) in scene.lights.iter().enumerate() {
        let place = match light.kind {
            LightKind::Point { position, .. } | LightKind::Spot { position, .. } => position,
            LightKind::Directional { direction, .. } => direction,
        };
        ensure!(place.is_finite() && light.intensity.is_finite(), "light {index} is not finite");
    }
    for (index, camera) in scene.cameras.iter().enumerate() {
        ensure!(camera.world_from_camera.is_finite(), "camera {index} is not at a finite place");
    }
    Ok(())
}
