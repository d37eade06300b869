//! Follows moving geometry without building anew.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tracing::info_span;

use super::blas::{self, Blas};
use super::build::{build, phase};
use super::census::Census;
use super::fit::{Fit, is_in_range};
use super::tlas::{Contents, InstanceLeaf};
use super::{Accel, BuildError, BuildTimes};
use crate::geometry::{Instance, Mesh, PointCloud};
use crate::math::Aabb;

impl Accel {
    /// Updates every box and apex point map that the `deformed` meshes and the instances' new
    /// transforms affect, and keeps the trees' topology. Hits are as from a fresh build, but rays
    /// slow down as the geometry drifts; [`summary`](Self::summary) shows by how much.
    ///
    /// `meshes` and `instances` are those of the build, with other positions and transforms. If
    /// an instance has appeared or vanished, as by a scale of 0, or has changed its mesh, this
    /// builds anew. Merged meshes are refitted every time, so build with
    /// [`merge_meshes`](super::BuildOptions::merge_meshes) off if large ones stand still.
    /// After an error, hits are unspecified until a call succeeds.
    pub fn refit(
        &mut self,
        meshes: &[impl AsRef<Mesh> + Sync],
        instances: &[Instance],
        deformed: &[usize],
    ) -> Result<(), BuildError> {
        let meshes: Vec<&Mesh> = meshes.iter().map(AsRef::as_ref).collect();
        let triangle_counts = meshes.iter().map(|mesh| mesh.triangles().len());
        if !triangle_counts.eq(self.triangle_counts.iter().copied())
            || instances.len() != self.tlas.instance_count
            || deformed.iter().any(|&mesh| mesh >= meshes.len())
        {
            return Err(BuildError::ChangedTopology);
        }
        rayon::scope(|_| {
            self.times = BuildTimes::default();
            Census::take(&meshes, instances, &self.options)?;
            if self.keeps_absent(&meshes, instances) {
                self.refit_blases(&meshes, instances, deformed)?;
                if self.refit_tlas(instances) {
                    return Ok(());
                }
            }
            *self = build(&meshes, instances, &self.options)?;
            Ok(())
        })
    }

    /// Whether the instances that are not in the TLAS can stay out of it.
    fn keeps_absent(&self, meshes: &[&Mesh], instances: &[Instance]) -> bool {
        let members = self.merged.as_ref().map(|merged| &merged.members);
        let is_hidden = |instance: &Instance| {
            instance.is_singular() || meshes[instance.mesh as usize].triangles().is_empty()
        };
        members.is_none_or(|members| members.still_hold(meshes, instances))
            && self.tlas.absent.iter().all(|index| {
                is_hidden(&instances[*index as usize])
                    || members.is_some_and(|members| members.instances.binary_search(index).is_ok())
            })
    }

    fn refit_blases(
        &mut self,
        meshes: &[&Mesh],
        instances: &[Instance],
        deformed: &[usize],
    ) -> Result<(), BuildError> {
        let Self { arena, options, times, .. } = self;
        for &mesh in deformed {
            let Some(Blas { tree, parts }) = &mut self.blases[mesh] else { continue };
            phase(info_span!("refit BLAS"), &mut times.blas, || {
                blas::refit(tree, arena, meshes[mesh])
            });
            phase(info_span!("apex maps"), &mut times.apex_maps, || {
                parts[0].fit = Fit::of_mesh(meshes[mesh], options);
                for part in &mut parts[1..] {
                    part.fit = Fit::of_part(
                        PointCloud::new(&blas::points_below(arena, part.root), options.simd),
                        options,
                    );
                }
            });
        }
        if let Some(merged) = &mut self.merged {
            phase(info_span!("refit merged BLAS"), &mut times.blas, || {
                let mesh = merged.members.mesh(meshes, instances)?;
                blas::refit(&mut merged.tree, arena, &mesh);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// False if some instance no longer fits its leaf.
    fn refit_tlas(&mut self, instances: &[Instance]) -> bool {
        let contents = Contents { blases: &self.blases, merged: self.merged.as_ref(), instances };
        let fits = AtomicBool::new(true);
        phase(info_span!("refit TLAS"), &mut self.times.tlas, || {
            self.tlas.tree.refit(&mut self.arena, |leaf: &mut InstanceLeaf| {
                let bounds = contents
                    .still_holds(leaf)
                    .then(|| contents.bounds(leaf.id))
                    .filter(|&bounds| is_in_range(bounds));
                match bounds {
                    Some(_) => *leaf = contents.leaf(leaf.id),
                    None => fits.store(false, Relaxed),
                }
                bounds.unwrap_or(Aabb::EMPTY)
            });
        });
        fits.into_inner()
    }
}
