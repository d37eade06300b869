//! The nodes that move, and the meshes that they bend.

use glam::{Affine3, Quat, Vec3};
use rayon::prelude::*;

use super::{Deformer, Pose, Track};
use crate::scene::ShadedMesh;

/// Everything that has keys, from all the files of a scene.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rig {
    /// The times and values of every track.
    pub numbers: Vec<f32>,
    /// Each after its parent.
    pub nodes: Vec<Node>,
    /// In the order of their meshes.
    pub deformations: Vec<Deformation>,
    /// The time of the last key.
    pub duration: f32,
    /// The track with the most keys.
    pub densest: Option<Track>,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub parent: Option<u32>,
    /// Relative to the parent.
    pub motion: Motion,
}

#[derive(Clone, Debug)]
pub(crate) enum Motion {
    Fixed(Affine3),
    Keyed { translation: Channel<Vec3>, rotation: Channel<Quat>, scale: Channel<Vec3> },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Channel<T> {
    Fixed(T),
    Keyed(Track),
}

/// A mesh whose skin or morph weights move.
#[derive(Clone, Debug)]
pub(crate) struct Deformation {
    /// The scene's mesh that it rewrites.
    pub mesh: u32,
    /// Only its positions, normals and tangents.
    pub rest: ShadedMesh,
    pub deformer: Deformer,
    /// The pose that the file gives it when nothing plays.
    pub default_pose: Pose,
    /// For each joint of its skin: the node, and the inverse bind matrix.
    pub joints: Vec<(u32, Affine3)>,
    pub weights: Option<Track>,
}

impl<T: Copy> Channel<T> {
    #[inline]
    fn value(&self, sample: impl FnOnce(&Track) -> T) -> T {
        match self {
            Self::Fixed(value) => *value,
            Self::Keyed(track) => sample(track),
        }
    }
}

impl Rig {
    pub fn add_node(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    /// Where each node is, in the frame of its file.
    pub fn place_nodes(&self, time: f32, transforms: &mut Vec<Affine3>) {
        let numbers = &self.numbers[..];
        let local = |node: &Node| match &node.motion {
            Motion::Fixed(transform) => *transform,
            Motion::Keyed { translation, rotation, scale } => {
                Affine3::from_scale_rotation_translation(
                    scale.value(|track| track.vector(numbers, time)),
                    rotation.value(|track| track.rotation(numbers, time)),
                    translation.value(|track| track.vector(numbers, time)),
                )
            }
        };
        self.nodes.par_iter().with_min_len(1024).map(local).collect_into_vec(transforms);
        for (index, node) in self.nodes.iter().enumerate() {
            if let Some(parent) = node.parent {
                transforms[index] = transforms[parent as usize] * transforms[index];
            }
        }
    }

    /// `transforms` are those of the nodes at that time.
    pub fn pose(&self, deformation: &Deformation, time: f32, transforms: &[Affine3]) -> Pose {
        let mut morph_weights = deformation.default_pose.morph_weights.clone();
        if let Some(track) = &deformation.weights {
            track.weights(&self.numbers, time, &mut morph_weights);
        }
        let joints =
            deformation.joints.iter().map(|&(node, unbind)| transforms[node as usize] * unbind);
        Pose { morph_weights, joints: joints.collect(), ..deformation.default_pose }
    }
}
