//! A glTF mesh and its primitives as one [`ShadedMesh`].

use std::collections::HashMap;

use bytemuck::Pod;
use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::accessor::{Accessor, Scalar};
use super::document::Document;
use super::draco::Draco;
use super::json;
use super::selection::Selection;
use crate::geometry::{Mesh, MeshError};
use crate::load::error::{Locate, Result, ensure, malformed};
use crate::load::limits::Budget;
use crate::load::mesh::join;
use crate::scene::animation::{Deformer, Influence, MorphTarget};
use crate::scene::{MeshPart, ShadedMesh};

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

/// A primitive that is made of triangles, with its index and its material in the store.
pub(super) struct Surface<'a> {
    pub index: usize,
    pub json: &'a json::Primitive,
    pub material: u32,
}

pub(super) fn is_surface(primitive: &json::Primitive) -> bool {
    primitive.mode >= TRIANGLES
}

/// Reads the surfaces of one mesh at rest. If it is to be posed, with this many `joints`, it also
/// gets a deformer.
pub(super) fn read(
    document: &Document,
    surfaces: &[Surface],
    joints: Option<usize>,
    budget: &Budget,
) -> Result<(ShadedMesh, Option<Deformer>)> {
    // Primitives often differ only in their indices and material; those share their vertices.
    let mut sharing: Vec<Vec<&Surface>> = Vec::new();
    let mut slots = HashMap::new();
    for surface in surfaces {
        let json::Primitive { attributes, targets, extensions, .. } = surface.json;
        let slot = *slots.entry((attributes, targets, &extensions.draco)).or_insert(sharing.len());
        sharing.resize_with(sharing.len().max(slot + 1), Vec::new);
        sharing[slot].push(surface);
    }
    let pieces: Vec<_> =
        sharing.par_iter().map(|s| read_sharing(document, s, joints, budget)).collect();
    let (mut meshes, mut deformer, mut first) = (Vec::new(), Deformer::default(), 0);
    for piece in pieces {
        let (mesh, own) = piece?;
        budget.take_vertices(
            first * own.morph_targets.len().saturating_sub(deformer.morph_targets.len()),
        )?;
        deformer.append(first, own);
        first += mesh.mesh.positions().len();
        meshes.push(mesh);
    }
    Ok((join(meshes)?, joints.map(|_| deformer)))
}

fn read_sharing(
    document: &Document,
    surfaces: &[&Surface],
    joints: Option<usize>,
    budget: &Budget,
) -> Result<(ShadedMesh, Deformer)> {
    let place = |surface: &Surface| format!("primitives[{}]", surface.index);
    let mut vertices = Vertices::open(document, surfaces[0].json).at(|| place(surfaces[0]))?;
    let (mut triangles, mut parts) = (Vec::new(), Vec::new());
    for surface in surfaces {
        let more = vertices.triangles(surface.json, budget).at(|| place(surface))?;
        if !more.is_empty() {
            parts.push(MeshPart {
                first_triangle: triangles.len() as u32,
                material: surface.material,
            });
        }
        if triangles.is_empty() { triangles = more } else { triangles.extend(more) }
    }
    if triangles.is_empty() {
        return Ok(Default::default());
    }

    // Many meshes may each use a few vertices of one huge array.
    vertices.used = Selection::renumber(triangles.as_flattened_mut());
    budget.take_vertices(vertices.used.len())?;
    let read = || {
        let mesh = ShadedMesh { parts, ..vertices.shaded_mesh(triangles)? };
        let Some(joints) = joints else { return Ok((mesh, Deformer::default())) };
        budget.take_vertices(vertices.used.len() * vertices.primitive.targets.len())?;
        let deformer = vertices.deformer()?;
        if let Some(joint) = deformer.last_joint().filter(|_| joints > 0) {
            ensure!(
                (joint as usize) < joints,
                "it uses joint {joint}, but the skin has {joints} joints"
            );
        }
        Ok((mesh, deformer))
    };
    read().at(|| place(surfaces[0]))
}

/// The vertex attributes of a primitive.
struct Vertices<'a> {
    document: &'a Document<'a>,
    primitive: &'a json::Primitive,
    draco: Option<Draco<'a>>,
    count: usize,
    used: Selection,
}

impl<'a> Vertices<'a> {
    fn open(document: &'a Document, primitive: &'a json::Primitive) -> Result<Self> {
        let draco = primitive.extensions.draco.as_ref().map(|json| Draco::decode(document, json));
        let mut vertices = Self {
            document,
            primitive,
            draco: draco.transpose()?,
            count: 0,
            used: Selection::default(),
        };
        if let Some(positions) = vertices.accessor("POSITION")? {
            vertices.count = positions.backed()?.count;
        }
        Ok(vertices)
    }

    fn accessor(&self, semantic: &str) -> Result<Option<Accessor>> {
        let Some(&index) = self.primitive.attributes.get(semantic) else { return Ok(None) };
        let open =
            || match self.draco.as_ref().map(|draco| draco.attribute(semantic)).transpose()? {
                Some(Some(unpacked)) => Accessor::over(self.document, index, unpacked),
                _ => Accessor::open(self.document, index),
            };
        open().map(Some).at(|| semantic)
    }

    /// The used elements of an attribute; empty if the primitive lacks it.
    fn attribute<S: Scalar, T: Pod + Send>(&self, semantic: &str) -> Result<Vec<T>> {
        let Some(accessor) = self.accessor(semantic)? else { return Ok(Vec::new()) };
        accessor.read::<S, T>(&self.used).at(|| semantic)
    }

    fn triangles(&self, primitive: &json::Primitive, budget: &Budget) -> Result<Vec<[u32; 3]>> {
        if self.count == 0 {
            return Ok(Vec::new());
        }
        let triangles = match &self.draco {
            Some(draco) => {
                let triangles = draco.triangles();
                budget.take_triangles(triangles.len())?;
                triangles
            }
            None => self.assemble(primitive, budget)?,
        };
        let (corners, vertex_count) = (triangles.as_flattened(), self.count);
        match corners.iter().position(|&vertex| vertex as usize >= vertex_count) {
            Some(at) => Err(MeshError::IndexOutOfRange {
                triangle: at / 3,
                vertex: corners[at],
                vertex_count,
            }
            .into()),
            None => Ok(triangles),
        }
    }

    /// The triangles of a list, a strip or a fan.
    fn assemble(&self, primitive: &json::Primitive, budget: &Budget) -> Result<Vec<[u32; 3]>> {
        let open = |index| Accessor::open(self.document, index)?.backed();
        let accessor = primitive.indices.map(open).transpose().at(|| "indices")?;
        let corners = accessor.as_ref().map_or(self.count, |accessor| accessor.count);
        let count =
            if primitive.mode == TRIANGLES { corners / 3 } else { corners.saturating_sub(2) };
        budget.take_triangles(count)?;
        let mut indices: Vec<u32> = match accessor {
            Some(accessor) => accessor.read_all::<u32, _>().at(|| "indices")?,
            None => (0..corners as u32).collect(),
        };
        Ok(match primitive.mode {
            TRIANGLES => {
                indices.truncate(3 * count);
                indices.shrink_to_fit();
                bytemuck::cast_vec(indices)
            }
            STRIP => {
                (0..count).map(|i| [i, i + 1 + i % 2, i + 2 - i % 2].map(|i| indices[i])).collect()
            }
            FAN => (0..count).map(|i| [i + 1, i + 2, 0].map(|i| indices[i])).collect(),
            mode => return Err(malformed!("{mode} is not a primitive mode")),
        })
    }

    fn shaded_mesh(&self, triangles: Vec<[u32; 3]>) -> Result<ShadedMesh> {
        let normals: Vec<Vec3> = self.attribute::<f32, _>("NORMAL")?;
        let uv_set = |semantic: &String| semantic.strip_prefix("TEXCOORD_")?.parse::<u8>().ok();
        let last_uv_set = self.primitive.attributes.keys().filter_map(uv_set).max();
        Ok(ShadedMesh {
            mesh: Mesh::new(self.attribute::<f32, _>("POSITION")?, triangles)?,
            // The specification has tangents ignored where normals are missing.
            tangents: if normals.is_empty() {
                Vec::new()
            } else {
                self.attribute::<f32, _>("TANGENT")?
            },
            normals,
            uv_sets: (last_uv_set.into_iter().flat_map(|last| 0..=last))
                .map(|set| self.attribute::<f32, _>(&format!("TEXCOORD_{set}")))
                .collect::<Result<_>>()?,
            colors: match self.accessor("COLOR_0")? {
                Some(rgb) if rgb.width == 3 => (self.attribute::<f32, Vec3>("COLOR_0")?.iter())
                    .map(|rgb| rgb.extend(1.0).into())
                    .collect(),
                _ => self.attribute::<f32, _>("COLOR_0")?,
            },
            ..ShadedMesh::default()
        })
    }

    fn deformer(&self) -> Result<Deformer> {
        let mut deformer = Deformer::default();
        for (index, target) in self.primitive.targets.iter().enumerate() {
            let offsets = |semantic: &str| match target.get(semantic) {
                Some(&accessor) => Accessor::open(self.document, accessor)
                    .and_then(|accessor| accessor.read::<f32, Vec3>(&self.used))
                    .at(|| format!("targets[{index}]: {semantic}")),
                None => Ok(Vec::new()),
            };
            deformer.morph_targets.push(MorphTarget {
                positions: offsets("POSITION")?,
                normals: offsets("NORMAL")?,
                tangents: offsets("TANGENT")?,
            });
        }
        for set in 0.. {
            let joints: Vec<[u32; 4]> = self.attribute::<u32, _>(&format!("JOINTS_{set}"))?;
            if joints.is_empty() {
                break;
            }
            let weights: Vec<[f32; 4]> = self.attribute::<f32, _>(&format!("WEIGHTS_{set}"))?;
            ensure!(!weights.is_empty(), "JOINTS_{set} has no WEIGHTS_{set}");
            let pairs = joints.into_iter().zip(weights);
            let influences =
                pairs.map(|(joints, weights)| Influence { joints, weights: Vec4::from(weights) });
            deformer.influence_sets.push(influences.collect());
        }
        Ok(deformer)
    }
}
