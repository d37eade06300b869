//! The three ways to a world-space box.

use glam::Affine3;
use rayon::prelude::*;

use super::census::Census;
use super::{Bounds, BuildError, BuildOptions};
use crate::geometry::{ApexMap, Instance, Mesh, PointCloud};
use crate::math::Aabb;

/// What is kept of some points in order to bound them under a transform.
#[derive(Debug)]
pub(super) enum Fit {
    Naive(Aabb),
    Apex(ApexMap),
    Exact(PointCloud<'static>),
}

impl Fit {
    pub fn new(points: PointCloud, options: &BuildOptions) -> Self {
        match options.bounds {
            Bounds::Naive => Self::Naive(points.bounds()),
            Bounds::Apex => Self::Apex(ApexMap::of_cloud(&points, options.apex_resolution)),
            Bounds::Exact => Self::Exact(points.into_owned()),
        }
    }

    pub fn of_mesh(mesh: &Mesh, options: &BuildOptions) -> Self {
        Self::new(PointCloud::new(mesh.used_positions(), options.simd), options)
    }

    #[inline]
    pub fn bounds(&self, transform: &Affine3) -> Aabb {
        match self {
            Self::Naive(bounds) => bounds.transformed(transform),
            Self::Apex(map) => map.bounds(transform),
            Self::Exact(points) => points.exact_bounds(&[*transform])[0],
        }
    }

    /// Hands `emit` the index and box of each of `instances`. Exact boxes come quicker in bulk.
    #[inline]
    pub fn bound_each(&self, instances: &[Instance], mut emit: impl FnMut(usize, Aabb)) {
        let transforms = instances.iter().map(|instance| &instance.world_from_object);
        if let Self::Exact(points) = self {
            let boxes = points.exact_bounds(&transforms.copied().collect::<Vec<_>>());
            boxes.into_iter().enumerate().for_each(|(index, bounds)| emit(index, bounds));
        } else {
            transforms
                .enumerate()
                .for_each(|(index, transform)| emit(index, self.bounds(transform)));
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Naive(_) => 0,
            Self::Apex(map) => map.bytes(),
            Self::Exact(points) => points.bytes(),
        }
    }
}

/// Instances that one thread bounds at a time.
pub(super) const CHUNK: usize = 1024;

/// Hands `emit` the index and box of each of `instances` whose mesh has a fit.
#[inline]
pub(super) fn bound_runs<'a>(
    instances: &[Instance],
    fit_of: impl Fn(usize) -> Option<&'a Fit>,
    mut emit: impl FnMut(usize, Aabb),
) {
    let mut start = 0;
    for run in instances.chunk_by(|a, b| a.mesh == b.mesh) {
        if let Some(fit) = fit_of(run[0].mesh as usize) {
            fit.bound_each(run, |index, bounds| emit(start + index, bounds));
        }
        start += run.len();
    }
}

/// The world-space box of each instance by `options.bounds`; empty for one that no ray can hit.
pub fn instance_bounds(
    meshes: &[impl AsRef<Mesh> + Sync],
    instances: &[Instance],
    options: &BuildOptions,
) -> Result<Vec<Aabb>, BuildError> {
    let meshes: Vec<&Mesh> = meshes.iter().map(AsRef::as_ref).collect();
    let census = Census::take(&meshes, instances, options)?;
    let fits: Vec<_> = (meshes.par_iter().enumerate())
        .map(|(index, mesh)| census.is_used(index).then(|| Fit::of_mesh(mesh, options)))
        .collect();
    let mut boxes = vec![Aabb::EMPTY; instances.len()];
    boxes.par_chunks_mut(CHUNK).zip(instances.par_chunks(CHUNK)).for_each(|(boxes, instances)| {
        bound_runs(
            instances,
            |mesh| fits[mesh].as_ref(),
            |index, bounds| {
                if !instances[index].is_singular() {
                    boxes[index] = bounds;
                }
            },
        );
    });
    Ok(boxes)
}
