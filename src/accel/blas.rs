//! The tree over one mesh's triangles.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec3A, Vec4};
use rayon::prelude::*;

use super::BuildOptions;
use super::fit::Fit;
use crate::bvh::{
    Arena, Clip, Defect, Draft, Leaf, Link, LinkKind, NO_PRIMITIVE, Placer, Reference, References,
    Region, SORTING_NETWORK, Tree, Treelet, WIDTH, Wear,
};
use crate::geometry::Mesh;
use crate::geometry::triangle::Clippable;
use crate::math::Aabb;

/// A mesh's tree, and the ways into it that the TLAS may use.
#[derive(Debug)]
pub(super) struct Blas {
    pub tree: Tree,
    /// The whole mesh first; then, if its instances are opened, subtrees that together cover it.
    pub parts: Vec<Part>,
    /// That of the tree as it was built, from its first refit on.
    pub fresh: Option<Wear>,
}

#[derive(Debug)]
pub(super) struct Part {
    pub root: Link,
    pub fit: Fit,
}

/// Up to four triangles, laid out so that one vector holds the same coordinate of each.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub(super) struct TriangleLeaf {
    /// By axis, corner and triangle; NaN where there is none.
    pub coordinates: [[[f32; WIDTH]; 3]; 3],
    /// Ascending, so that the first of equally near triangles is the lowest.
    pub ids: [u32; WIDTH],
}

impl TriangleLeaf {
    #[inline]
    fn new(mesh: &Mesh, triangles: &[u32]) -> Self {
        let mut ids: [u32; WIDTH] =
            std::array::from_fn(|slot| *triangles.get(slot).unwrap_or(&NO_PRIMITIVE));
        for (a, b) in SORTING_NETWORK {
            (ids[a], ids[b]) = (ids[a].min(ids[b]), ids[a].max(ids[b]));
        }
        Self::with_bounds(mesh, ids).0
    }

    #[inline(always)]
    fn with_bounds(mesh: &Mesh, ids: [u32; WIDTH]) -> (Self, Aabb) {
        let (mut by_corner, mut bounds) = ([[Vec4::ZERO; WIDTH]; 3], Aabb::EMPTY);
        for (slot, &id) in ids.iter().enumerate() {
            let id = std::hint::select_unpredictable(id == NO_PRIMITIVE, ids[0], id);
            for (by_slot, position) in by_corner.iter_mut().zip(mesh.corners(id as usize)) {
                by_slot[slot] = position.extend(0.0);
                bounds = bounds.including(Vec3A::from_vec4(by_slot[slot]));
            }
        }
        // As a float, the id that stands for no triangle is a NaN.
        let vacant = Vec4::from_array(bytemuck::cast(ids)).is_nan_mask();
        let mut coordinates = [[[0.0; WIDTH]; 3]; 3];
        for (corner, [a, b, c, d]) in by_corner.into_iter().enumerate() {
            let by_axis = Mat4::from_cols(a, b, c, d).transpose();
            for (axis, coordinates) in coordinates.iter_mut().enumerate() {
                coordinates[corner] = Vec4::select(vacant, Vec4::NAN, by_axis.col(axis)).to_array();
            }
        }
        (Self { coordinates, ids }, bounds)
    }

    fn corners(&self) -> impl Iterator<Item = Vec3> {
        let corner =
            |slot, corner: usize| Vec3::from(self.coordinates.map(|axis| axis[corner][slot]));
        (0..self.primitives().len())
            .flat_map(move |slot: usize| [0, 1, 2].map(|index| corner(slot, index)))
    }
}

impl Leaf for TriangleLeaf {
    const KIND: LinkKind = LinkKind::Triangles;
    const NODE_KIND: LinkKind = LinkKind::BlasNode;

    #[inline]
    fn primitives(&self) -> &[u32] {
        &self.ids[..self.ids.iter().filter(|&&id| id != NO_PRIMITIVE).count()]
    }
}

impl Clip for Mesh {
    type Shape = Clippable;

    #[inline(always)]
    fn shape(&self, triangle: u32) -> Clippable {
        Clippable::new(self.corners(triangle as usize).map(Vec3A::from))
    }

    #[inline(always)]
    fn clip(shape: &Clippable, axis: usize, position: f32) -> [Aabb; 2] {
        shape.clip(axis, position)
    }
}

pub(super) fn draft(mesh: &Mesh, options: &BuildOptions) -> Draft<Treelet> {
    let count = mesh.triangles().len();
    let mut references = References::with_room(count, options.tree.room_for(count));
    references.par_iter_mut().enumerate().with_min_len(8192).for_each(|(triangle, reference)| {
        *reference = Reference::new(triangle as u32, Aabb::of_points(mesh.corners(triangle)));
    });
    Draft::build(references, Some(mesh), &options.tree, options.simd, |treelet| treelet)
}

pub(super) fn place(draft: Draft<Treelet>, mesh: &Mesh, region: Region) -> Tree {
    let placer = Placer::new(region);
    let fill = |leaves: &mut [TriangleLeaf], ids: &[u32]| {
        let leaf_size = ids.len() / leaves.len();
        for (leaf, triangles) in leaves.iter_mut().zip(ids.chunks_exact(leaf_size)) {
            *leaf = TriangleLeaf::new(mesh, triangles);
        }
    };
    let draft = draft.map(|treelet| placer.place(&treelet, fill));
    placer.finish(draft)
}

/// A triangle that a spatial split has cut counts whole again.
pub(super) fn refit(tree: &mut Tree, region: Region, mesh: &Mesh) -> Wear {
    tree.refit(region, |leaves: &mut [TriangleLeaf], boxes| {
        for (leaf, bounds) in leaves.iter_mut().zip(boxes) {
            (*leaf, *bounds) = TriangleLeaf::with_bounds(mesh, leaf.ids);
        }
    })
}

pub(super) fn validate(tree: &Tree, arena: &Arena, mesh: &Mesh) -> Result<(), Defect> {
    tree.validate::<TriangleLeaf, _>(arena, |triangle| {
        let [a, b, c] = mesh.corners(triangle as usize).map(|corner| corner.as_dvec3());
        [a, b, c, a.midpoint(b), b.midpoint(c), c.midpoint(a), (a + b + c) / 3.0]
            .map(|point| point.as_vec3())
    })
}

/// The corners of every triangle below `root`.
pub(super) fn points_below(arena: &Arena, root: Link) -> Vec<Vec3> {
    let mut points = Vec::new();
    arena.walk(root, Aabb::EMPTY, |link, _, _| {
        if link.is_leaf() {
            points.extend(arena.get::<TriangleLeaf>(link).corners());
        }
    });
    points
}
