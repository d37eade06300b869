//! The three steps of a ray: through a node, into an instance, and against a leaf's triangles.
//!
//! Each works on a vector of blocks, with one ray and its own node or leaf in each block, and has
//! no branch that depends on them. Distances are compared as integers, which orders positive
//! floats correctly and runs on more of the CPU's ports.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use super::view::View;
use crate::accel::blas::TriangleLeaf;
use crate::accel::tlas::InstanceLeaf;
use crate::bvh::Node;
use crate::geometry::triangle::{self, Crossings, ShearedRays};
use crate::simd::blocks::{Blocks, Ints, MAX_BLOCKS, per_block};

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
    /// The object-space axis behind each of the sheared frame's.
    pub axes: [u32; 4],
}

/// The lane patterns that the node step blends by.
#[derive(Clone, Copy)]
pub(super) struct SortMasks<M>([M; 3]);

impl<M: Copy> SortMasks<M> {
    #[inline(always)]
    pub fn new<S: Simd, V: Blocks<S, Mask = M>>(simd: S) -> Self {
        let masks = Self([
            V::repeat_mask(simd, [true, false, true, false]),
            V::repeat_mask(simd, [true, true, false, false]),
            V::repeat_mask(simd, [false, true, false, false]),
        ]);
        // For AVX-512, LLVM turns a blend by a known mask into a slower shuffle.
        if V::COUNT == 4 { std::hint::black_box(masks) } else { masks }
    }
}

/// The children that each block's ray hits, in the low lanes, with the one to visit first last.
pub(super) struct Children<V> {
    pub links: V,
    /// For a closest hit, integers just below the entry distances.
    pub keys: V,
    /// Four bits for each block; only their number matters.
    pub hit_bits: u64,
}

/// `slabs` holds the reciprocal direction, and minus the origin times that.
#[inline(always)]
pub(super) fn visit_nodes<S: Simd, V: Blocks<S>, const ANY: bool>(
    simd: S,
    nodes: [&Node; MAX_BLOCKS],
    slabs: [V; 2],
    masks: SortMasks<V::Mask>,
) -> Children<V> {
    let (inverse, offset) = (slabs[0].spread(), slabs[1].spread());
    let (mut entry, mut exit) = ([inverse[3].ints(); 3], [offset[3].ints(); 3]);
    for axis in 0..3 {
        let [low, high] = V::load_block_pairs(
            simd,
            #[inline(always)]
            |block| &nodes[block].planes[axis],
        );
        let low = low.mul_add(inverse[axis], offset[axis]).ints();
        let high = high.mul_add(inverse[axis], offset[axis]).ints();
        (entry[axis], exit[axis]) = (low.min(high), low.max(high));
    }
    let entry = entry[0].max(entry[1]).max(entry[2].max(inverse[3].ints()));
    let exit = exit[0].min(exit[1]).min(exit[2].min(offset[3].ints()));

    // A key carries its child's index in the two low bits, so sorting the keys sorts the links.
    let early_entry = (entry & !3) + V::repeat(simd, [-SLACK, 1 - SLACK, 2 - SLACK, 3 - SLACK]);
    let hit = early_entry.simd_lt(exit);
    // A shadow ray takes the child that it leaves last, which is the likeliest to stop it.
    let keys =
        if ANY { (!exit & (i32::MAX - 3)) | V::repeat(simd, [0, 1, 2, 3]) } else { early_entry };
    let mut keys = V::select_ints(hit, keys, V::repeat(simd, [0; 4]));
    for (partners, takes_greater) in
        [[1, 0, 3, 2], [2, 3, 0, 1], [0, 2, 1, 3]].into_iter().zip(masks.0)
    {
        let partners = V::from_ints(keys).swizzle(partners).ints();
        keys = V::select_ints(takes_greater, keys.max(partners), keys.min(partners));
    }
    let links = V::load_blocks(
        simd,
        #[inline(always)]
        |block| bytemuck::cast_ref(&nodes[block].links),
    );
    Children { links: links.permute(keys), keys: V::from_ints(keys), hit_bits: hit.to_bitmask() }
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

/// Rays in the form that [`visit_nodes`] takes.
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
    let mut greatest = tagged_magnitude(components, V::repeat(simd, [0, 1, 2, 0]));
    greatest = greatest.max(V::from_ints(greatest).swizzle([1, 0, 3, 2]).ints());
    greatest = greatest.max(V::from_ints(greatest).swizzle([2, 3, 0, 1]).ints());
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
        *column = V::load_blocks(
            simd,
            #[inline(always)]
            |block| leaves[block].column(index),
        );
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
    Entered { slabs, halves: [origin.permute(axes), shear], axes: V::from_ints(axes) }
}

#[inline(always)]
pub(super) fn test_triangles<S: Simd, V: Blocks<S>>(
    simd: S,
    leaves: [&TriangleLeaf; MAX_BLOCKS],
    rays: [&Sheared; MAX_BLOCKS],
) -> Crossings<S, V> {
    let [origin, shear] = V::load_block_pairs(
        simd,
        #[inline(always)]
        |block| &rays[block].halves,
    );
    let mut corners = [[origin; 3]; 3];
    for (axis, corners) in corners.iter_mut().enumerate() {
        let sources = per_block::<S, V, _>(
            #[inline(always)]
            |block| View::coordinates(leaves[block], rays[block].axes[axis]),
        );
        let [first, second] = V::load_block_pairs(
            simd,
            #[inline(always)]
            |block| sources[block].first_chunk().expect("three corners"),
        );
        *corners = [
            first,
            second,
            V::load_blocks(
                simd,
                #[inline(always)]
                |block| &sources[block][2],
            ),
        ];
    }
    let ([x, y, z, t_min], [shear_x, shear_y, shear_z, t_max]) = (origin.spread(), shear.spread());
    triangle::intersect(
        &ShearedRays { origin: [x, y, z], shear: [shear_x, shear_y, shear_z], t_min, t_max },
        &corners,
    )
}
