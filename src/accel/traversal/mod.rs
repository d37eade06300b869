//! Casts batches of rays. `docs/traversal.md` explains the design.
//!
//! The arithmetic of each step is in [`steps`]. Three drivers feed it: [`stream`] keeps many
//! unrelated rays in flight, [`packet`] takes coherent rays through the tree together, and
//! [`single`] serves batches that are too small for either.

mod batch;
mod probe;
mod queue;
mod single;
mod steps;
mod stream;
#[expect(unsafe_code, reason = "unchecked reads of the arena")]
mod view;

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use self::batch::Batch;
use self::probe::{Counter, ExactBoxes, Probe};
use self::stream::Stream;
use super::{Accel, Counts, Hit, HitFilter, Query};
use crate::bvh::Link;
use crate::math::Ray;

/// Up to this many rays are traced one by one.
const FEW_RAYS: usize = 4;

/// Casts rays against an [`Accel`] on the calling thread.
///
/// It holds scratch space, so keep one for each thread. Batches of a few thousand rays run
/// fastest. A ray's closest hit does not depend on the batch that it is in.
pub struct Tracer<'a> {
    accel: &'a Accel,
    filter: Option<&'a dyn HitFilter>,
    stream: Option<Box<Stream>>,
    exact_boxes: ExactBoxes,
}

impl<'a> Tracer<'a> {
    /// Allocates nothing until a batch needs it.
    pub fn new(accel: &'a Accel) -> Self {
        Self { accel, filter: None, stream: None, exact_boxes: ExactBoxes::default() }
    }

    /// The same tracer, with rays passing through the hits that `filter` refuses.
    pub fn with_filter(self, filter: &'a dyn HitFilter) -> Self {
        Self { filter: Some(filter), ..self }
    }

    /// Writes a hit or a miss for each ray. A ray with a NaN, an infinite origin or direction, a
    /// zero direction or an empty interval misses.
    ///
    /// # Panics
    /// If the slices differ in length.
    pub fn trace(&mut self, query: Query, rays: &[Ray], hits: &mut [Hit]) {
        let batch = Batch::new(self.accel, self.filter, rays, hits, ());
        run(batch, query, &mut self.stream);
    }

    /// Like [`trace`](Self::trace), and writes the work that each ray took.
    pub fn trace_counted(
        &mut self,
        query: Query,
        rays: &[Ray],
        hits: &mut [Hit],
        counts: &mut [Counts],
    ) {
        assert_eq!(rays.len(), counts.len(), "each ray needs a place for its counts");
        let counter = Counter::new(self.accel, counts, &mut self.exact_boxes);
        run(Batch::new(self.accel, self.filter, rays, hits, counter), query, &mut self.stream);
    }
}

impl Accel {
    /// Like [`Tracer::trace`], on all the threads of the current rayon pool.
    pub fn trace(&self, query: Query, rays: &[Ray], hits: &mut [Hit]) {
        const CHUNK: usize = 16 * 1024;
        assert_eq!(rays.len(), hits.len(), "each ray needs a place for its hit");
        let chunks = rays.par_chunks(CHUNK).zip(hits.par_chunks_mut(CHUNK));
        chunks.for_each_init(
            || Tracer::new(self),
            |tracer, (rays, hits)| {
                tracing::info_span!("trace").in_scope(|| tracer.trace(query, rays, hits))
            },
        );
    }
}

fn run<P: Probe>(mut batch: Batch<P>, query: Query, stream: &mut Option<Box<Stream>>) {
    dispatch!(batch.accel.simd_level().token(), simd => match query {
        Query::Closest => route::<_, P, false>(simd, &mut batch, stream),
        Query::Any => route::<_, P, true>(simd, &mut batch, stream),
    });
    batch.finish();
}

/// Picks a driver for each ray.
#[inline(always)]
fn route<S: Simd, P: Probe, const ANY: bool>(
    simd: S,
    batch: &mut Batch<P>,
    stream: &mut Option<Box<Stream>>,
) {
    let rays = 0..batch.rays.len();
    if batch.accel.root() == Link::VACANT {
        return batch.hits.fill(Hit::MISS);
    }
    if rays.len() <= FEW_RAYS {
        return rays.for_each(|ray| single::trace::<S, P, ANY>(simd, batch, ray));
    }
    let stream = stream.get_or_insert_with(|| Stream::new(batch.accel.depth));
    stream.trace::<S, S::f32s, P, ANY>(simd, batch, &[rays]);
}
