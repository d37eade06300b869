//! glTF 2.0 and GLB.

mod accessor;
mod document;
mod draco;
mod hierarchy;
mod json;
mod material;
mod mesh;
mod meshopt;
mod placement;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use glam::Affine3;
use rayon::prelude::*;

use super::blob::Blob;
use super::error::{Cause, Locate, Result, unsupported};
use super::{Group, LoadOptions, Store};
use crate::scene::{Pose, ShadedMesh};
use document::{Document, element};
use hierarchy::Hierarchy;
use material::Materials;
use mesh::Surface;

/// The extensions that are implemented, or that cannot change a picture.
const EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

pub(super) fn read(
    path: &Path,
    file: &Blob,
    options: &LoadOptions,
    store: &mut Store,
) -> Result<Group> {
    let document = Document::parse(path, file)?;
    let json = &document.json;
    check_extensions(&document, store)?;
    let variants = json.extensions.variants.variants.iter().map(|variant| &variant.name);
    let variant = options.variant.as_ref().map(|v| choose("variant", v, variants)).transpose()?;
    let hierarchy = Hierarchy::new(&json.nodes)?;
    let world_from_nodes =
        hierarchy.world_transforms(|node| hierarchy::rest_transform(&json.nodes[node]));
    let roots = scene_roots(json, options.scene.as_deref(), &hierarchy)?;

    let mut placer = Placer {
        document: &document,
        world_from_nodes: &world_from_nodes,
        first_mesh: store.meshes.len(),
        group: Group::default(),
        cameras: Vec::new(),
        posed_meshes: Vec::new(),
        slots: HashMap::new(),
    };
    for node in hierarchy::descend(&json.nodes, &roots, |node| node.extensions.visibility.visible) {
        placer.place(node).at(|| format!("nodes[{node}]"))?;
    }
    let Placer { mut group, mut cameras, posed_meshes, .. } = placer;
    cameras.sort_by_key(|&(index, _)| index);
    group.cameras = cameras.into_iter().map(|(_, camera)| camera).collect();
    read_meshes(&document, &posed_meshes, variant, store)?;
    Ok(group)
}

fn check_extensions(document: &Document, store: &mut Store) -> Result<()> {
    let is_unknown = |name: &&String| !EXTENSIONS.contains(&name.as_str());
    if let Some(name) = document.json.extensions_required.iter().find(is_unknown) {
        return Err(unsupported!("it requires the extension {name}, which is not supported"));
    }
    for name in document.json.extensions_used.iter().filter(is_unknown) {
        store.warnings.add(document.path, format!("the optional extension {name} is ignored"));
    }
    Ok(())
}

/// The index of the item that `choice` names or numbers.
fn choose<'a>(what: &str, choice: &str, names: impl Iterator<Item = &'a String>) -> Result<usize> {
    let names: Vec<_> = names.collect();
    let by_index = || choice.parse().ok().filter(|&index| index < names.len());
    names.iter().position(|name| *name == choice).or_else(by_index).ok_or_else(|| {
        let list: Vec<_> =
            names.iter().enumerate().map(|(i, name)| format!("{i} `{name}`")).collect();
        let list = if list.is_empty() { "none".to_owned() } else { list.join(", ") };
        Cause::NoSuchChoice(format!("there is no {what} `{choice}`; the file has {list}")).into()
    })
}

fn scene_roots(
    json: &json::Root,
    choice: Option<&str>,
    hierarchy: &Hierarchy,
) -> Result<Vec<usize>> {
    let index = match choice {
        Some(choice) => choose("scene", choice, json.scenes.iter().map(|scene| &scene.name))?,
        None if json.scenes.is_empty() => return Ok(hierarchy.roots()),
        None => json.scene.unwrap_or(0),
    };
    let roots = &element(&json.scenes, index, "scenes")?.nodes;
    for &root in roots {
        element(&json.nodes, root, "nodes").at(|| format!("scenes[{index}]"))?;
    }
    Ok(roots.clone())
}

/// Gathers what the nodes place.
struct Placer<'a> {
    document: &'a Document<'a>,
    world_from_nodes: &'a [Affine3],
    /// The index that the first of `posed_meshes` will have in the store.
    first_mesh: usize,
    group: Group,
    cameras: Vec<(usize, crate::scene::Camera)>,
    /// Each mesh of the file, once for each pose that it is seen in.
    posed_meshes: Vec<(usize, Pose)>,
    /// Places in `posed_meshes`, by mesh, skin and the bits of the morph weights.
    slots: HashMap<(usize, Option<usize>, Vec<u32>), usize>,
}

impl Placer<'_> {
    fn place(&mut self, index: usize) -> Result<()> {
        let json = &self.document.json;
        let (node, world_from_node) = (&json.nodes[index], self.world_from_nodes[index]);
        if let Some(index) = node.camera {
            let camera = placement::camera(
                element(&json.cameras, index, "cameras")?,
                &node.name,
                world_from_node,
            );
            self.cameras.push((index, camera.at(|| format!("cameras[{index}]"))?));
        }
        if let Some(index) = node.extensions.punctual.light {
            let light = element(&json.extensions.punctual.lights, index, "lights")?;
            self.group
                .lights
                .push(placement::light(light, world_from_node).at(|| format!("lights[{index}]"))?);
        }
        let Some(mesh_index) = node.mesh else { return Ok(()) };
        let mesh = element(&json.meshes, mesh_index, "meshes")?;
        let is_skinned = |p: &json::Primitive| p.attributes.contains_key("JOINTS_0");
        let skin = node.skin.filter(|_| mesh.primitives.iter().any(is_skinned));
        let stored =
            self.posed_mesh(mesh_index, skin, node.weights.as_ref().unwrap_or(&mesh.weights))?;
        // Joints place a skinned mesh in the world; its own node does not.
        let world_from_node = if skin.is_some() { Affine3::IDENTITY } else { world_from_node };
        let copies = placement::copies(self.document, &node.extensions.instancing)
            .at(|| "EXT_mesh_gpu_instancing")?;
        self.group.begin_run(if node.name.is_empty() { &mesh.name } else { &node.name }, None);
        self.group.place_mesh(stored, copies.map(|node_from_copy| world_from_node * node_from_copy))
    }

    fn posed_mesh(&mut self, mesh: usize, skin: Option<usize>, weights: &[f32]) -> Result<u32> {
        let key = (mesh, skin, weights.iter().map(|weight| weight.to_bits()).collect());
        let slot = *self.slots.entry(key).or_insert(self.posed_meshes.len());
        if slot == self.posed_meshes.len() {
            let joints = |index| {
                let skin = element(&self.document.json.skins, index, "skins")?;
                placement::joint_transforms(self.document, skin, self.world_from_nodes)
                    .at(|| format!("skins[{index}]"))
            };
            let joints = skin.map(joints).transpose()?.unwrap_or_default();
            self.posed_meshes.push((mesh, Pose { morph_weights: weights.to_vec(), joints }));
        }
        Ok((self.first_mesh + slot) as u32)
    }
}

fn read_meshes(
    document: &Document,
    posed_meshes: &[(usize, Pose)],
    variant: Option<usize>,
    store: &mut Store,
) -> Result<()> {
    let _span = tracing::info_span!("read meshes").entered();
    let mut materials = Materials::new(document, store);
    let mut surfaces: BTreeMap<_, _> =
        posed_meshes.iter().map(|(mesh, _)| (*mesh, Vec::new())).collect();
    let mut has_points_or_lines = false;
    for (&mesh, surfaces) in &mut surfaces {
        for (index, json) in document.json.meshes[mesh].primitives.iter().enumerate() {
            if !mesh::is_surface(json) {
                has_points_or_lines = true;
                continue;
            }
            let mut mappings = json.extensions.variants.mappings.iter();
            let mapping =
                variant.and_then(|v| mappings.find(|mapping| mapping.variants.contains(&v)));
            let material = materials.get(mapping.map_or(json.material, |mapping| mapping.material));
            let material = material.at(|| format!("meshes[{mesh}]: primitives[{index}]"))?;
            surfaces.push(Surface { index, json, material });
        }
    }
    if has_points_or_lines {
        store.warnings.add(document.path, super::NO_AREA);
    }
    let read = |(index, pose): &(usize, Pose)| {
        let mesh = mesh::read(document, &surfaces[index], pose, &store.budget)
            .at(|| format!("meshes[{index}]"))?;
        Ok(ShadedMesh { name: document.json.meshes[*index].name.clone(), ..mesh })
    };
    // Collected in order first, so that the error reported does not depend on the threads.
    let meshes: Vec<Result<_>> = posed_meshes.par_iter().map(read).collect();
    meshes.into_iter().try_for_each(|mesh| mesh.map(|mesh| _ = store.add_mesh(mesh)))
}
