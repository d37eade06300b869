//! Which material each triangle of each instance has.

use crate::scene::{MeshPart, Scene};

/// Stands for an instance whose mesh has several materials.
const BY_PART: u32 = u32::MAX;

/// Answers in one load for the usual instance, which has one material.
pub(super) struct MaterialAssignment<'a> {
    scene: &'a Scene,
    by_instance: Vec<u32>,
}

impl<'a> MaterialAssignment<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let of_mesh = |mesh: u32| match scene.meshes[mesh as usize].parts[..] {
            [only] => only.material,
            _ => BY_PART,
        };
        let mut by_instance: Vec<_> =
            scene.instances.iter().map(|instance| of_mesh(instance.mesh)).collect();
        let mut end = by_instance.len();
        for run in scene.instance_runs.iter().rev() {
            let start = run.first_instance as usize;
            if let Some(material) = run.material {
                by_instance[start..end].fill(material);
            }
            end = start;
        }
        Self { scene, by_instance }
    }

    /// The material of all of an instance's triangles, if they share one.
    #[inline]
    pub fn of_instance(&self, instance: u32) -> Option<u32> {
        Some(self.by_instance[instance as usize]).filter(|&material| material != BY_PART)
    }

    #[inline]
    pub fn of_triangle(&self, instance: u32, triangle: u32) -> u32 {
        self.of_instance(instance).unwrap_or_else(|| {
            let parts = self.parts(instance);
            parts[parts.partition_point(|part| part.first_triangle <= triangle) - 1].material
        })
    }

    /// Whether one of an instance's materials passes a test.
    pub fn any(&self, instance: u32, test: impl Fn(u32) -> bool) -> bool {
        match self.of_instance(instance) {
            Some(material) => test(material),
            None => self.parts(instance).iter().any(|part| test(part.material)),
        }
    }

    #[inline]
    fn parts(&self, instance: u32) -> &[MeshPart] {
        &self.scene.meshes[self.scene.instances[instance as usize].mesh as usize].parts
    }
}
