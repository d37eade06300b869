use crate::load::error::{Result, ensure};
use crate::scene::animation::Binding;
use crate::scene::frame::make_invertible;
use crate::scene::{InstanceRun, LightKind, Scene};

/// Drops the instances that have no area, and never will, since they do not move.
pub(super) fn drop_invisible(scene: &mut Scene) -> Result<()> {
    let runs = std::mem::take(&mut scene.instance_runs);
    let ends: Vec<_> = runs.iter().skip(1).map(|run| run.first_instance as usize).collect();
    let mut bindings =
        std::mem::take(&mut scene.animation.bindings.instances).into_iter().peekable();
    let mut kept = 0;
    for (run, end) in runs.into_iter().zip(ends.into_iter().chain([scene.instances.len()])) {
        let first_instance = kept as u32;
        for index in run.first_instance as usize..end {
            let mut instance = scene.instances[index];
            let transform = &mut instance.world_from_object;
            ensure!(transform.is_finite(), "the transform of `{}` is not finite", run.name);
            let has_triangles = !scene.meshes[instance.mesh as usize].mesh.triangles().is_empty();
            let binding = bindings.next_if(|binding| binding.target as usize == index);
            if has_triangles && (make_invertible(&mut transform.matrix3) || binding.is_some()) {
                let binding = binding.map(|binding| Binding { target: kept as u32, ..binding });
                scene.animation.bindings.instances.extend(binding);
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
