//! Gathers what a file's nodes place.

use std::collections::HashMap;

use glam::Affine3;

use super::animation::Moving;
use super::document::{Document, element};
use super::{json, placement};
use crate::load::Group;
use crate::load::error::{Locate, Result};
use crate::scene::Camera;
use crate::scene::animation::{Binding, Motion, Node, Pose, Rig, Track};

/// One of the file's meshes, in one of the ways that it is seen.
pub(super) struct PosedMesh {
    pub mesh: usize,
    pub pose: Pose,
    /// If its pose changes: the rig's nodes and bind matrices of its joints, and its weights' keys.
    pub motion: Option<(Joints, Option<Track>)>,
}

type Joints = Vec<(u32, Affine3)>;

/// What tells poses apart: the mesh, the skin, and the bits of the weights or the node that keys them.
type Slot = (usize, Option<usize>, Vec<u32>, Option<usize>);

pub(super) struct Placer<'a> {
    pub document: &'a Document<'a>,
    pub world_from_nodes: &'a [Affine3],
    pub moving: Moving<'a>,
    pub rig: &'a mut Rig,
    /// The index that the first posed mesh will have in the store.
    pub first_mesh: usize,
    pub placed: Placed,
}

#[derive(Default)]
pub(super) struct Placed {
    group: Group,
    /// Each with its index in the file, and its node in the rig.
    cameras: Vec<(usize, Camera, Option<u32>)>,
    meshes: Vec<PosedMesh>,
    slots: HashMap<Slot, usize>,
}

impl Placer<'_> {
    pub fn place(&mut self, index: usize) -> Result<()> {
        let json = &self.document.json;
        let (node, world_from_node) = (&json.nodes[index], self.world_from_nodes[index]);
        let (in_rig, Placed { group, cameras, .. }) = (self.moving.node(index), &mut self.placed);
        if let Some(index) = node.camera {
            let camera = placement::camera(
                element(&json.cameras, index, "cameras")?,
                &node.name,
                world_from_node,
            );
            cameras.push((index, camera.at(|| format!("cameras[{index}]"))?, in_rig));
        }
        if let Some(index) = node.extensions.punctual.light {
            let light = element(&json.extensions.punctual.lights, index, "lights")?;
            let light = placement::light(light).at(|| format!("lights[{index}]"))?;
            group
                .bindings
                .lights
                .extend(in_rig.map(|node| (Binding::new(group.lights.len(), node), light)));
            group.lights.push(light.transformed(world_from_node));
        }
        node.mesh.map_or(Ok(()), |mesh| self.place_mesh(index, mesh))
    }

    /// The group, and the meshes that it needs in the store.
    pub fn finish(self) -> (Group, Vec<PosedMesh>) {
        let Placed { mut group, mut cameras, meshes, .. } = self.placed;
        cameras.sort_by_key(|&(index, ..)| index);
        for (target, (_, camera, in_rig)) in cameras.into_iter().enumerate() {
            group.bindings.cameras.extend(in_rig.map(|node| Binding::new(target, node)));
            group.cameras.push(camera);
        }
        (group, meshes)
    }

    fn place_mesh(&mut self, index: usize, mesh_index: usize) -> Result<()> {
        let json = &self.document.json;
        let (node, mesh) = (&json.nodes[index], element(&json.meshes, mesh_index, "meshes")?);
        let is_skinned = |p: &json::Primitive| p.attributes.contains_key("JOINTS_0");
        let skin = node.skin.filter(|_| mesh.primitives.iter().any(is_skinned));
        let stored = self.posed_mesh(index, mesh_index, skin)?;
        // Joints place a skinned mesh in the world; its own node does not.
        let (world_from_node, in_rig) = match skin {
            Some(_) => (Affine3::IDENTITY, None),
            None => (self.world_from_nodes[index], self.moving.node(index)),
        };
        let copies = placement::copies(self.document, &node.extensions.instancing)
            .at(|| "EXT_mesh_gpu_instancing")?;

        let mirror = self.placed.meshes[stored as usize - self.first_mesh].pose.mirror();
        let group = &mut self.placed.group;
        let (first, mut bindings) = (group.instances.len(), Vec::new());
        let mut bind = |parent: u32, node_from_copy: Affine3| {
            let copy = Node { parent: Some(parent), motion: Motion::Fixed(node_from_copy) };
            let node =
                if node_from_copy == Affine3::IDENTITY { parent } else { self.rig.add_node(copy) };
            bindings.push(Binding::new(first + bindings.len(), node));
        };
        let transforms = copies.map(|node_from_copy| {
            in_rig.into_iter().for_each(|node| bind(node, node_from_copy));
            world_from_node * node_from_copy * mirror
        });
        group.begin_run(if node.name.is_empty() { &mesh.name } else { &node.name }, None);
        group.place_mesh(stored, transforms)?;
        group.bindings.instances.extend(bindings);
        Ok(())
    }

    /// The index in the store of a node's mesh, as that node poses it.
    fn posed_mesh(&mut self, node: usize, mesh: usize, skin: Option<usize>) -> Result<u32> {
        let json = &self.document.json;
        let weights = json.nodes[node].weights.as_ref().unwrap_or(&json.meshes[mesh].weights);
        let track = self.moving.weights(node);
        let slot =
            (mesh, skin, weights.iter().map(|it| it.to_bits()).collect(), track.map(|_| node));
        let Placed { meshes, slots, .. } = &mut self.placed;
        let slot = *slots.entry(slot).or_insert(meshes.len());
        if slot == meshes.len() {
            let joints = |index| {
                let skin = element(&json.skins, index, "skins")?;
                placement::joints(self.document, skin).at(|| format!("skins[{index}]"))
            };
            let joints = skin.map(joints).transpose()?.unwrap_or_default();
            let placed = joints.iter().map(|&(node, unbind)| self.world_from_nodes[node] * unbind);
            let mut pose = Pose::new(weights.clone(), placed.collect());
            pose.morph_weights.resize(json.meshes[mesh].target_count(), 0.0);
            let moves =
                track.is_some() || joints.iter().any(|&(node, _)| self.moving.node(node).is_some());
            let anchor = |(node, unbind)| (self.moving.anchor(node, self.rig), unbind);
            let motion = moves.then(|| (joints.into_iter().map(anchor).collect(), track));
            meshes.push(PosedMesh { mesh, pose, motion });
        }
        Ok((self.first_mesh + slot) as u32)
    }
}
