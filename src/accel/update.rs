//! Follows moving geometry, and builds anew only the trees that it has worn out.

use rayon::prelude::*;
use serde::Serialize;
use tracing::info_span;

use super::blas::{self, Blas, TriangleLeaf};
use super::build::{build, phase};
use super::census::Census;
use super::fit::Fit;
use super::tlas::Contents;
use super::{Accel, BuildError, BuildOptions, BuildTimes};
use crate::bvh::{Arena, Builder, Link, Placer};
use crate::geometry::{Instance, Mesh};

/// By default, a tree is rebuilt once refitting has made it this many times dearer.
pub const MAX_DRIFT: f64 = 1.3;

/// How [`Accel::update`] mends a tree whose primitives have moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repair {
    /// Refits it, and rebuilds it once its SAH cost has drifted past [`MAX_DRIFT`].
    #[default]
    Adaptive,
    /// Keeps its topology, however slow its rays become.
    Refit,
    /// Builds it anew every time.
    Rebuild(Builder),
}

/// What an update did. [`Accel::times`] has how long it took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Update {
    /// The BLASes that kept their topology.
    pub refitted_meshes: usize,
    /// The BLASes that were built anew.
    pub rebuilt_meshes: usize,
    /// Whether the TLAS was built anew, rather than refitted.
    pub rebuilt_tlas: bool,
}

/// A deformed mesh, and the BLAS that is to follow it.
type Deformed<'a> = (&'a Mesh, &'a mut Blas);

impl Accel {
    /// Follows the instances' new transforms, and the new vertices of the `deformed` meshes. Hits
    /// are then those of a fresh build. Moving instances costs only the TLAS; a deformed mesh also
    /// costs its BLAS and its apex point map.
    ///
    /// There must be as many meshes, triangles and instances as at the build. A scale of 0 hides an
    /// instance. If a mesh that was merged has changed, everything is built anew, once;
    /// [`build_movable`](Self::build_movable) avoids that. After an error, rays may miss
    /// everything until an update succeeds.
    pub fn update(
        &mut self,
        meshes: &[impl AsRef<Mesh> + Sync],
        instances: &[Instance],
        deformed: &[usize],
        repair: Repair,
    ) -> Result<Update, BuildError> {
        let meshes: Vec<&Mesh> = meshes.iter().map(AsRef::as_ref).collect();
        let triangle_counts = meshes.iter().map(|mesh| mesh.triangles().len());
        if !triangle_counts.eq(self.triangle_counts.iter().copied())
            || instances.len() != self.tlas.instance_count
            || deformed.iter().any(|&mesh| mesh >= meshes.len())
        {
            return Err(BuildError::ChangedTopology);
        }
        let mut is_deformed = vec![false; meshes.len()];
        deformed.iter().for_each(|&mesh| is_deformed[mesh] = true);
        rayon::scope(|_| self.mend(&meshes, instances, &is_deformed, repair))
    }

    fn mend(
        &mut self,
        meshes: &[&Mesh],
        instances: &[Instance],
        is_deformed: &[bool],
        repair: Repair,
    ) -> Result<Update, BuildError> {
        // Traversal trusts every link, so no ray may enter a structure that is left half mended.
        let was_whole = std::mem::replace(&mut self.root, Link::VACANT) != Link::VACANT;
        self.times = BuildTimes::default();
        let census = phase(info_span!("census"), &mut self.times.tlas, || {
            Census::take(meshes, instances, &self.options)
        })?;
        if !(self.has_each_blas(instances, &census, is_deformed) && was_whole) {
            *self = build(meshes, instances, self.is_movable.clone(), &self.options)?;
            let rebuilt_meshes = self.blas_trees().count();
            return Ok(Update { refitted_meshes: 0, rebuilt_meshes, rebuilt_tlas: true });
        }

        let mut options = self.options;
        options.tree.builder = match (repair, options.tree.builder) {
            (Repair::Rebuild(builder), _) => builder,
            // Spatial splits are slow to make, and the next refit would undo their gain.
            (_, Builder::Sbvh) => Builder::Sah,
            (_, builder) => builder,
        };
        let mut update = self.mend_blases(meshes, is_deformed, repair, &options)?;
        if !self.refit_tlas(instances, repair) {
            self.build_tlas(instances, &options)?;
            update.rebuilt_tlas = true;
        }
        self.open_to_rays();
        Ok(update)
    }

    /// Whether each mesh has its own BLAS, or is merged as it now stands. Any other is marked as movable.
    fn has_each_blas(
        &mut self,
        instances: &[Instance],
        census: &Census,
        is_deformed: &[bool],
    ) -> bool {
        let mut is_lacking: Vec<_> = (self.blases.iter().enumerate())
            .map(|(mesh, blas)| blas.is_none() && census.is_used(mesh))
            .collect();
        if let Some(merged) = &self.merged {
            merged.members.meshes().for_each(|mesh| is_lacking[mesh] = true);
            for mesh in merged.members.unmoved(instances, census) {
                is_lacking[mesh] = is_deformed[mesh];
            }
        }
        self.is_movable.iter_mut().zip(&is_lacking).for_each(|(movable, lacks)| *movable |= lacks);
        !is_lacking.contains(&true)
    }

    fn mend_blases(
        &mut self,
        meshes: &[&Mesh],
        is_deformed: &[bool],
        repair: Repair,
        options: &BuildOptions,
    ) -> Result<Update, BuildError> {
        let Self { arena, times, .. } = self;
        let mut deformed: Vec<Deformed> = (meshes.iter().zip(&mut self.blases).zip(is_deformed))
            .filter_map(|((&mesh, blas), &is_deformed)| {
                Some((mesh, blas.as_mut().filter(|_| is_deformed)?))
            })
            .collect();
        let count = deformed.len();
        phase(info_span!("apex maps"), &mut times.apex_maps, || {
            deformed.par_iter_mut().for_each(|(mesh, blas)| {
                // The parts of an opened mesh would each need a new map.
                blas.parts.truncate(1);
                blas.parts[0].fit = Fit::of_mesh(mesh, options);
            });
        });
        let worn = phase(info_span!("refit BLASes"), &mut times.blas, || match repair {
            Repair::Rebuild(_) => deformed,
            _ => refit_blases(arena, deformed, repair),
        });
        let rebuilt_meshes = worn.len();
        phase(info_span!("BLASes"), &mut times.blas, || rebuild_blases(arena, worn, options))?;
        Ok(Update { refitted_meshes: count - rebuilt_meshes, rebuilt_meshes, rebuilt_tlas: false })
    }

    /// False if it must be built anew instead.
    fn refit_tlas(&mut self, instances: &[Instance], repair: Repair) -> bool {
        let Self { arena, tlas, .. } = self;
        let stays_absent = |index: &u32| {
            let instance = &instances[*index as usize];
            self.blases[instance.mesh as usize].is_none() || instance.is_singular()
        };
        if matches!(repair, Repair::Rebuild(_)) || !tlas.absent.iter().all(stays_absent) {
            return false;
        }
        let contents = Contents { blases: &self.blases, merged: self.merged.as_ref(), instances };
        phase(info_span!("refit TLAS"), &mut self.times.tlas, || {
            let fresh = *tlas.fresh.get_or_insert_with(|| tlas.tree.wear(arena));
            let region = arena.region(tlas.tree.room());
            let wear = contents.refit(&mut tlas.tree, region, self.options.simd);
            wear.is_some_and(|wear| !repair.is_due(wear.drift(fresh)))
        })
    }
}

impl Repair {
    /// Whether a refitted tree is to be built anew.
    fn is_due(self, drift: f64) -> bool {
        self == Self::Adaptive && drift > MAX_DRIFT
    }
}

/// Gives back those that are worn out.
fn refit_blases<'a>(
    arena: &mut Arena,
    mut blases: Vec<Deformed<'a>>,
    repair: Repair,
) -> Vec<Deformed<'a>> {
    blases.sort_unstable_by_key(|(_, blas)| blas.tree.room().start);
    let fresh_wear =
        |(_, blas): &mut Deformed| *blas.fresh.get_or_insert_with(|| blas.tree.wear(arena));
    let fresh: Vec<_> = blases.par_iter_mut().map(fresh_wear).collect();
    let regions = arena.regions(blases.iter().map(|(_, blas)| blas.tree.room()));
    let worn =
        (blases, regions, fresh).into_par_iter().filter_map(|((mesh, blas), region, fresh)| {
            let wear = blas::refit(&mut blas.tree, region, mesh);
            repair.is_due(wear.drift(fresh)).then_some((mesh, blas))
        });
    worn.collect()
}

fn rebuild_blases(
    arena: &mut Arena,
    blases: Vec<Deformed>,
    options: &BuildOptions,
) -> Result<(), BuildError> {
    let drafts: Vec<_> = blases.par_iter().map(|(mesh, _)| blas::draft(mesh, options)).collect();
    let mut jobs = Vec::new();
    for ((mesh, blas), draft) in blases.into_iter().zip(drafts) {
        let size = Placer::<TriangleLeaf>::size(&draft);
        // A tree that has outgrown its room gets some to spare, so that it seldom moves again.
        let room = Some(blas.tree.room()).filter(|room| size <= room.len());
        let room = room.or_else(|| arena.grow(size + size / 4)).ok_or(BuildError::TooLarge)?;
        jobs.push((room, draft, mesh, blas));
    }
    jobs.sort_unstable_by_key(|(room, ..)| room.start);
    let regions = arena.regions(jobs.iter().map(|(room, ..)| room.clone()));
    (jobs, regions).into_par_iter().for_each(|((_, draft, mesh, blas), region)| {
        blas.tree = blas::place(draft, mesh, region);
        (blas.parts[0].root, blas.fresh) = (blas.tree.root(), None);
    });
    Ok(())
}
