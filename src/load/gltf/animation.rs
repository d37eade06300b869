//! A file's animations, as tracks and nodes of the store's rig.

use std::collections::{HashMap, HashSet};

use glam::Affine3;

use super::accessor::Accessor;
use super::document::{Document, element};
use super::hierarchy::{Hierarchy, rest_transform};
use super::json;
use crate::load::error::{Locate, Result, ensure, malformed};
use crate::load::limits;
use crate::scene::animation::{Channel, Interpolation, Motion, Node, Rig, Track, unit};

const PATHS: [&str; 4] = ["translation", "rotation", "scale", "weights"];
const WEIGHTS: usize = 3;

/// What moves among a file's nodes.
pub(super) struct Moving<'a> {
    world_from_nodes: &'a [Affine3],
    /// By node, its place in the rig: at first only for those that move.
    in_rig: HashMap<usize, u32>,
    moves: Vec<bool>,
    weights: HashMap<usize, Track>,
}

/// The indices of the animations that play together when none is chosen: the first, and each that
/// leaves alone what those before it move. So the takes of a character are alternatives, while the
/// clips that exporters write for each object all play.
pub(super) fn compatible(animations: &[json::Animation]) -> Vec<usize> {
    let mut taken = HashSet::new();
    let is_free = |&index: &usize| {
        let targets = animations[index].channels.iter().map(|channel| &channel.target);
        let targets = targets.filter_map(|target| Some((target.node?, &target.path)));
        let is_free = !targets.clone().any(|target| taken.contains(&target));
        taken.extend(targets.filter(|_| is_free));
        is_free
    };
    (0..animations.len()).filter(is_free).collect()
}

impl<'a> Moving<'a> {
    /// Adds to `rig` the animations that are `playing`, and every node that they move.
    pub fn new(
        document: &Document,
        playing: &[usize],
        hierarchy: &Hierarchy,
        world_from_nodes: &'a [Affine3],
        rig: &mut Rig,
    ) -> Result<Self> {
        let nodes = &document.json.nodes;
        let mut keys = Keys { document, rig, places: HashMap::new(), by_node: HashMap::new() };
        for &index in playing {
            let animation = &document.json.animations[index];
            for (number, channel) in animation.channels.iter().enumerate() {
                keys.add(animation, channel)
                    .at(|| format!("animations[{index}]: channels[{number}]"))?;
            }
        }
        let Keys { by_node, .. } = keys;

        let weights = by_node.iter().filter_map(|(&node, tracks)| Some((node, tracks[WEIGHTS]?)));
        let (in_rig, moves) = (HashMap::new(), vec![false; nodes.len()]);
        let mut moving = Self { world_from_nodes, in_rig, moves, weights: weights.collect() };
        for &node in &hierarchy.order {
            let parent = hierarchy.parents[node];
            let motion = match by_node.get(&node) {
                Some(tracks) if tracks[..WEIGHTS].iter().any(Option::is_some) => {
                    keyed(&nodes[node], tracks)
                }
                _ if parent.is_some_and(|parent| moving.moves[parent]) => {
                    Motion::Fixed(rest_transform(&nodes[node]))
                }
                _ => continue,
            };
            let parent = parent.map(|parent| moving.anchor(parent, rig));
            moving.moves[node] = true;
            moving.in_rig.insert(node, rig.add_node(Node { parent, motion }));
        }
        Ok(moving)
    }

    /// A node's place in the rig, if it moves.
    pub fn node(&self, node: usize) -> Option<u32> {
        self.moves[node].then(|| self.in_rig[&node])
    }

    /// Its place whether it moves or not, for a moving child or a skin to refer to.
    pub fn anchor(&mut self, node: usize, rig: &mut Rig) -> u32 {
        let motion = Motion::Fixed(self.world_from_nodes[node]);
        *self.in_rig.entry(node).or_insert_with(|| rig.add_node(Node { parent: None, motion }))
    }

    /// The keys of a node's morph weights.
    pub fn weights(&self, node: usize) -> Option<Track> {
        self.weights.get(&node).copied()
    }
}

fn keyed(node: &json::Node, [translation, rotation, scale, _]: &[Option<Track>; 4]) -> Motion {
    fn channel<T>(track: &Option<Track>, rest: T) -> Channel<T> {
        track.map_or(Channel::Fixed(rest), Channel::Keyed)
    }
    // The specification forbids a matrix here, but exporters write one.
    let rest = match &node.matrix {
        Some(matrix) => matrix.to_scale_rotation_translation(),
        None => (node.scale, node.rotation, node.translation),
    };
    Motion::Keyed {
        translation: channel(translation, rest.2),
        rotation: channel(rotation, unit(rest.1.into())),
        scale: channel(scale, rest.0),
    }
}

/// Reads channels, and each accessor once however many of them share it.
struct Keys<'a> {
    document: &'a Document<'a>,
    rig: &'a mut Rig,
    /// By accessor and whether it holds times: where its numbers start in the rig, and how many it has.
    places: HashMap<(usize, bool), (u32, usize)>,
    /// A track for each of [`PATHS`].
    by_node: HashMap<usize, [Option<Track>; 4]>,
}

impl Keys<'_> {
    fn add(&mut self, animation: &json::Animation, channel: &json::Channel) -> Result<()> {
        let json = &self.document.json;
        // Any other target belongs to an extension.
        let path = PATHS.iter().position(|&path| path == channel.target.path);
        let (Some(node), Some(path)) = (channel.target.node, path) else { return Ok(()) };
        let mesh = element(&json.nodes, node, "nodes")?.mesh.and_then(|mesh| json.meshes.get(mesh));
        let width = [3, 4, 3, mesh.map_or(0, json::Mesh::target_count)][path];
        let sampler = element(&animation.samplers, channel.sampler, "samplers")?;
        let (interpolation, values_per_key) = match sampler.interpolation.as_str() {
            "STEP" => (Interpolation::Step, 1),
            "LINEAR" => (Interpolation::Linear, 1),
            "CUBICSPLINE" => (Interpolation::Cubic, 3),
            other => return Err(malformed!("`{other}` is not a kind of interpolation")),
        };
        let (times, keys) = self.numbers(sampler.input, true).at(|| "input")?;
        if keys == 0 || width == 0 {
            return Ok(());
        }
        let (values, found) = self.numbers(sampler.output, false).at(|| "output")?;
        let needed = keys.saturating_mul(values_per_key * width);
        ensure!(
            found == needed,
            "its output has {found} numbers, but its {keys} keys need {needed}"
        );
        let track = Track { times, keys: keys as u32, values, interpolation };
        self.rig.duration = self.rig.duration.max(track.end(&self.rig.numbers));
        self.rig.densest = self.rig.densest.filter(|it| it.keys >= track.keys).or(Some(track));
        self.by_node.entry(node).or_default()[path] = Some(track);
        Ok(())
    }

    fn numbers(&mut self, index: usize, are_times: bool) -> Result<(u32, usize)> {
        if let Some(&place) = self.places.get(&(index, are_times)) {
            return Ok(place);
        }
        let (accessor, start) =
            (Accessor::open(self.document, index)?.backed()?, self.rig.numbers.len());
        limits::KEY_NUMBERS.check((start + accessor.count * accessor.width) as u64)?;
        let numbers: Vec<f32> = match accessor.width {
            3 if !are_times => accessor.read_all::<f32, [f32; 3]>()?.into_flattened(),
            4 if !are_times => accessor.read_all::<f32, [f32; 4]>()?.into_flattened(),
            _ => accessor.read_all::<f32, _>()?,
        };
        ensure!(numbers.iter().all(|it| it.is_finite()), "accessors[{index}] is not finite");
        ensure!(!are_times || numbers.is_sorted(), "the times in accessors[{index}] go backwards");
        self.rig.numbers.extend(&numbers);
        Ok(*self.places.entry((index, are_times)).or_insert((start as u32, numbers.len())))
    }
}
