//! The three steps of a ray: through a node, into an instance, and against a leaf's triangles.
//!
//! Each works on a vector of blocks, with one ray and its own node or leaf in each block, and has
//! no branch that depends on them. Distances are compared as integers, which orders positive
//! floats correctly and runs on more of the CPU's ports.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use super::view::{AxisOffset, View};
use crate::accel::blas::TriangleLeaf;
use crate::accel::tlas::InstanceLeaf;
use crate::bvh::{Node, SORTING_NETWORK};
use crate::geometry::triangle::{Edges, Projected, ShearedRays};
use crate::simd::blocks::{Blocks, Ints, MAX_BLOCKS};

/// A box is entered this many units in the last place early, which covers the rounding of the
/// slab test that grows with distance. The padding of the boxes covers the rest.
pub(super) const SLACK: i32 = 64;

/// No component of a direction counts as less than this share of the largest, so that its
/// reciprocal is finite and an origin on a box's face gives no NaN.
pub(super) const LEAST_SLOPE: f32 = 1.0 / (1u128 << 64) as f32;

/// Two blocks of four floats, whose last lanes hold a ray's `t_min` and `t_max`.
pub(super) type Halves = [[f32; 4]; 2];

/// A ray inside an instance, ready for the triangle test.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sheared {
    /// The origin and the shear of [`ShearedRays`].
    pub halves: Halves,
    /// The object-space axis behind each of the sheared frame's three. The fourth is never used.
    axes: [AxisOffset; 4],
}

/// The key of a child that the ray misses. Every other key is greater.
pub(super) const MISSED: i32 = 0;

/// A key for each child, with the child's index in its two low bits; the least is to be visited
/// first. For a closest hit, a key is just below the entry distance.
///
/// `slabs` holds the reciprocal direction, and minus the origin times that.
#[inline(always)]
pub(super) fn test_boxes<S: Simd, V: Blocks<S>, const ANY: bool>(
    simd: S,
    nodes: [&Node; MAX_BLOCKS],
    slabs: [V; 2],
) -> Ints<S, V> {
    let (inverse, offset) = (slabs[0].spread(), slabs[1].spread());
    let (mut entry, mut exit) = ([inverse[3].ints(); 3], [offset[3].ints(); 3]);
    for axis in 0..3 {
        let [low, high] = V::load_block_pairs(simd, |block| &nodes[block].planes[axis]);
        let low = low.mul_add(inverse[axis], offset[axis]).ints();
        let high = high.mul_add(inverse[axis], offset[axis]).ints();
        (entry[axis], exit[axis]) = (low.min(high), low.max(high));
    }
    let entry = entry[0].max(entry[1]).max(entry[2].max(inverse[3].ints()));
    let exit = exit[0].min(exit[1]).min(exit[2].min(offset[3].ints()));
    child_keys::<S, V, ANY>(simd, entry, exit)
}

#[inline(always)]
pub(super) fn child_keys<S: Simd, V: Blocks<S>, const ANY: bool>(
    simd: S,
    entry: Ints<S, V>,
    exit: Ints<S, V>,
) -> Ints<S, V> {
    let early_entry = (entry & !3) + V::repeat(simd, [-SLACK, 1 - SLACK, 2 - SLACK, 3 - SLACK]);
    // A shadow ray takes the child that it leaves last, which is the likeliest to stop it.
    let keys =
        if ANY { (!exit & (i32::MAX - 3)) | V::repeat(simd, [0, 1, 2, 3]) } else { early_entry };
    V::select_ints(early_entry.simd_lt(exit), keys, V::repeat(simd, [MISSED; 4]))
}

/// Sorts every block of four vectors of keys into descending order, which is that of a stack.
/// Transposed, a compare-exchange serves as many rays as there are lanes. Lane `4 · block + vector`
/// of the second result counts that block's hits.
#[inline(always)]
pub(super) fn sort_keys<S: Simd, V: Blocks<S>>(keys: [V; 4]) -> ([V; 4], Ints<S, V>) {
    let (simd, [a, b, c, d]) = (keys[0].token(), V::transpose(keys));
    let mut by_child = [a.ints(), b.ints(), c.ints(), d.ints()];
    let mut hits = V::repeat(simd, [0; 4]);
    for keys in by_child {
        hits += keys.min(1);
    }
    for (a, b) in SORTING_NETWORK {
        (by_child[a], by_child[b]) = (by_child[a].max(by_child[b]), by_child[a].min(by_child[b]));
    }
    let [a, b, c, d] = by_child;
    (V::transpose([V::from_ints(a), V::from_ints(b), V::from_ints(c), V::from_ints(d)]), hits)
}

/// The links of the children that `keys` name.
#[inline(always)]
pub(super) fn child_links<S: Simd, V: Blocks<S>>(nodes: [&Node; MAX_BLOCKS], keys: V) -> V {
    V::load_blocks(keys.token(), |block| bytemuck::cast_ref(&nodes[block].links))
        .permute(keys.ints())
}

/// The matrix with these columns times a vector, in the one order of operations that all drivers share.
#[inline(always)]
pub(super) fn transform<S: Simd, V: Blocks<S>>(columns: [V; 3], vector: &[V]) -> V {
    columns[0].mul_add(vector[0], columns[1].mul_add(vector[1], columns[2] * vector[2]))
}

/// The magnitude of a component with `axis` in its two low bits: the greatest names a ray's main axis.
#[inline(always)]
pub(super) fn tagged_magnitude<S: Simd, V: Blocks<S>>(
    component: V,
    axis: Ints<S, V>,
) -> Ints<S, V> {
    (component.ints() & (i32::MAX - 3)) | axis
}

/// The reciprocal of a direction's component, given the greatest [`tagged_magnitude`].
#[inline(always)]
pub(super) fn reciprocal<S: Simd, V: Blocks<S>>(component: V, greatest: Ints<S, V>) -> V {
    component.abs().max(V::from_ints(greatest) * LEAST_SLOPE).copysign(component).recip()
}

/// Rays in the form that [`test_boxes`] takes.
pub(super) struct Prepared<S: Simd, V: Blocks<S>> {
    pub slabs: [V; 2],
    greatest: Ints<S, V>,
}

#[inline(always)]
pub(super) fn prepare<S: Simd, V: Blocks<S>>(
    simd: S,
    [origin, direction]: [V; 2],
) -> Prepared<S, V> {
    let is_interval = V::repeat_mask(simd, [false, false, false, true]);
    let components = is_interval.select(V::splat(simd, 0.0), direction);
    let greatest = V::block_max(tagged_magnitude(components, V::repeat(simd, [0, 1, 2, 0])));
    let inverse = reciprocal(components, greatest);
    let slabs =
        [is_interval.select(origin, inverse), is_interval.select(direction, -origin * inverse)];
    Prepared { slabs, greatest }
}

/// Rays inside their instances.
pub(super) struct Entered<V> {
    pub slabs: [V; 2],
    halves: [V; 2],
    axes: V,
}

impl<V> Entered<V> {
    #[inline(always)]
    pub fn sheared<S: Simd>(&self, block: usize) -> Sheared
    where
        V: Blocks<S>,
    {
        Sheared {
            halves: [self.halves[0].block(block), self.halves[1].block(block)],
            axes: bytemuck::cast(self.axes.block(block)),
        }
    }
}

/// Directions stay unnormalised, so that `t` means the same in both spaces.
#[inline(always)]
pub(super) fn enter_instances<S: Simd, V: Blocks<S>>(
    simd: S,
    leaves: [&InstanceLeaf; MAX_BLOCKS],
    world: [V; 2],
) -> Entered<V> {
    let mut columns = [world[0]; 4];
    for (index, column) in columns.iter_mut().enumerate() {
        *column = V::load_blocks(simd, |block| leaves[block].column(index));
    }
    let [x, y, z, translation] = columns;
    let is_interval = V::repeat_mask(simd, [false, false, false, true]);
    let origin =
        is_interval.select(world[0], transform([x, y, z], &(world[0] - translation).spread()));
    let direction = is_interval.select(world[1], transform([x, y, z], &world[1].spread()));
    let Prepared { slabs, greatest } = prepare(simd, [origin, direction]);

    // The main axis swaps places with z.
    let (lanes, main) = (V::repeat(simd, [0, 1, 2, 3]), greatest & 3);
    let is_z = V::repeat_mask(simd, [false, false, true, false]);
    let axes = V::select_ints(
        is_z,
        main,
        V::select_ints(lanes.simd_eq(main), V::repeat(simd, [2; 4]), lanes),
    );
    let one = V::splat(simd, 1.0);
    let shear =
        is_z.select(one, direction.permute(axes)) * is_interval.select(one, slabs[0].permute(main));
    Entered {
        slabs,
        halves: [origin.permute(axes), shear],
        axes: V::from_ints(axes * AxisOffset::STEP),
    }
}

#[inline(always)]
pub(super) fn project_triangles<S: Simd, V: Blocks<S>>(
    simd: S,
    leaves: [&TriangleLeaf; MAX_BLOCKS],
    rays: [&Sheared; MAX_BLOCKS],
) -> Projected<V> {
    let [origin, shear] = V::load_block_pairs(simd, |block| &rays[block].halves);
    let mut corners = [[origin; 3]; 3];
    for (axis, corners) in corners.iter_mut().enumerate() {
        let sources =
            V::per_block(|block| View::coordinates(leaves[block], rays[block].axes[axis]));
        let [first, second] =
            V::load_block_pairs(simd, |block| sources[block].first_chunk().expect("three corners"));
        *corners = [first, second, V::load_blocks(simd, |block| &sources[block][2])];
    }
    let ([x, y, z, _], [shear_x, shear_y, shear_z, _]) = (origin.spread(), shear.spread());
    Projected::new(&ShearedRays { origin: [x, y, z], shear: [shear_x, shear_y, shear_z] }, corners)
}

/// Finishes the triangle test that gave `edges`. The distance is infinite in lanes without a hit.
#[inline(always)]
pub(super) fn cross_triangles<S: Simd, V: Blocks<S>>(
    edges: Edges<V>,
    leaves: [&TriangleLeaf; MAX_BLOCKS],
    rays: [&Sheared; MAX_BLOCKS],
) -> [V; 3] {
    let simd = edges.scaled_t.token();
    let [origin, shear] = V::load_block_pairs(simd, |block| &rays[block].halves);
    let interval = [origin.spread()[3], shear.spread()[3]];
    let crossings = edges.crossings(
        interval,
        #[inline(always)]
        || project_triangles(simd, leaves, rays),
    );
    let [u, v] = crossings.barycentrics;
    [crossings.hit.select(crossings.t, V::splat(simd, f32::INFINITY)), u, v]
}

/// Each block's nearest crossing, as the distance, the triangle's id and its barycentrics.
#[inline(always)]
pub(super) fn nearest<S: Simd, V: Blocks<S>>(
    [t, u, v]: [V; 3],
    leaves: [&TriangleLeaf; MAX_BLOCKS],
) -> V {
    let simd = t.token();
    let is_nearest = t.ints().simd_eq(V::block_min(t.ints()));
    let lane = V::block_min(V::select_ints(
        is_nearest,
        V::repeat(simd, [0, 1, 2, 3]),
        V::repeat(simd, [3; 4]),
    ));
    let ids = V::load_blocks(simd, |block| bytemuck::cast_ref(&leaves[block].ids));
    let (front, back) = (
        t.permute(lane).shuffle(ids.permute(lane), [0, 5, 2, 7]),
        u.permute(lane).shuffle(v.permute(lane), [0, 5, 2, 7]),
    );
    front.shuffle(back, [0, 1, 6, 7])
}
