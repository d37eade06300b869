//! From meshes and instances to an [`Accel`].

use std::ops::Range;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use tracing::info_span;

use super::blas::{self, Blas, Part, TriangleLeaf};
use super::census::Census;
use super::fit::Fit;
use super::merge::{Members, Merged};
use super::tlas::{Contents, InstanceLeaf, Tlas};
use super::{Accel, BuildError, BuildOptions, BuildTimes, opening};
use crate::bvh::{Arena, Node, Placer, Tree};
use crate::geometry::{Instance, Mesh};

impl Accel {
    /// Builds on the current rayon pool. The result does not depend on its size.
    pub fn build(
        meshes: &[impl AsRef<Mesh> + Sync],
        instances: &[Instance],
        options: &BuildOptions,
    ) -> Result<Self, BuildError> {
        let meshes: Vec<&Mesh> = meshes.iter().map(AsRef::as_ref).collect();
        // Entering the pool once spares each parallel step a hand-over from this thread.
        rayon::scope(|_| build(&meshes, instances, options))
    }
}

/// Adds the time that `work` takes to `total`, and shows it in a profile.
pub(super) fn phase<T>(span: tracing::Span, total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = span.in_scope(work);
    *total += start.elapsed();
    result
}

pub(super) fn build(
    meshes: &[&Mesh],
    instances: &[Instance],
    options: &BuildOptions,
) -> Result<Accel, BuildError> {
    let mut times = BuildTimes::default();
    let census =
        phase(info_span!("census"), &mut times.tlas, || Census::take(meshes, instances, options))?;
    let opening_budget = opening::budget(instances.len(), options);
    let tlas_size = Placer::<InstanceLeaf>::size_limit(instances.len() + opening_budget + 1);

    let BottomLevel { mut arena, trees, merged, free } =
        phase(info_span!("BLASes"), &mut times.blas, || {
            BottomLevel::build(meshes, instances, &census, tlas_size, options)
        })?;
    let blas_depth = trees
        .iter()
        .flatten()
        .chain(merged.as_ref().map(|merged| &merged.tree))
        .map(Tree::depth)
        .max();

    let mut blases: Vec<_> = phase(info_span!("apex maps"), &mut times.apex_maps, || {
        let with_fit = |tree: Tree, mesh| Blas {
            parts: vec![Part { root: tree.root(), fit: Fit::of_mesh(mesh, options) }],
            tree,
        };
        trees.into_par_iter().zip(meshes).map(|(tree, mesh)| Some(with_fit(tree?, mesh))).collect()
    });
    phase(info_span!("opening"), &mut times.opening, || {
        opening::open(&mut blases, instances, &arena, options)
    });

    let contents = Contents { blases: &blases, merged: merged.as_ref(), instances };
    let (references, absent) =
        phase(info_span!("instance bounds"), &mut times.instance_bounds, || {
            contents.references(opening_budget, options.simd)
        })?;
    let tree = phase(info_span!("TLAS"), &mut times.tlas, || {
        contents.build(references, options, arena.region(free))
    });

    let is_flat = merged.is_some() && tree.primitives() == 1;
    let root = if is_flat { arena.get::<Node>(tree.root()).links[0] } else { tree.root() };
    let tlas = Tlas { tree, instance_count: instances.len(), absent };
    let triangle_counts = meshes.iter().map(|mesh| mesh.triangles().len()).collect();
    let depth = tlas.tree.depth() + blas_depth.unwrap_or(0);
    Ok(Accel {
        arena,
        blases,
        merged,
        tlas,
        root,
        triangle_counts,
        depth,
        options: *options,
        times,
    })
}

/// Every BLAS, in an arena with room for the TLAS.
struct BottomLevel {
    arena: Arena,
    /// By mesh.
    trees: Vec<Option<Tree>>,
    merged: Option<Merged>,
    free: Range<usize>,
}

impl BottomLevel {
    fn build(
        meshes: &[&Mesh],
        instances: &[Instance],
        census: &Census,
        tlas_size: usize,
        options: &BuildOptions,
    ) -> Result<Self, BuildError> {
        let members = if options.merge_meshes {
            Members::choose(meshes, instances, census)
        } else {
            Members::default()
        };
        let mut sources: Vec<Option<&Mesh>> =
            (0..meshes.len()).map(|mesh| census.is_used(mesh).then_some(meshes[mesh])).collect();
        for &mesh in &members.meshes {
            sources[mesh as usize] = None;
        }
        let merged_mesh = members.mesh(meshes, instances)?;
        sources.push((!members.instances.is_empty()).then_some(&merged_mesh));

        // All the drafts come first, so that the arena is allocated once and no larger than needed.
        let drafts: Vec<_> =
            sources.par_iter().map(|&mesh| Some(blas::draft(mesh?, options))).collect();
        let sizes =
            || drafts.iter().map(|draft| draft.as_ref().map_or(0, Placer::<TriangleLeaf>::size));
        let mut arena =
            Arena::new(sizes().sum::<usize>() + tlas_size).ok_or(BuildError::TooLarge)?;
        let mut rest = arena.whole();
        let regions: Vec<_> = sizes().map(|size| rest.take(size)).collect();
        let free = rest.range();
        let mut trees: Vec<_> = (drafts, sources, regions)
            .into_par_iter()
            .map(|(draft, mesh, region)| Some(blas::place(draft?, mesh?, region)))
            .collect();
        let merged = trees.pop().flatten().map(|tree| Merged { tree, members });
        Ok(Self { arena, trees, merged, free })
    }
}
