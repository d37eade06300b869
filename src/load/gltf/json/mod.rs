//! The parts of glTF's JSON that are used. Unknown properties are ignored, as the format asks.

mod material;

use std::collections::BTreeMap;

use glam::{Mat4, Quat, Vec3};
use serde::Deserialize;

pub use material::*;

/// Declares JSON objects in which every property is optional. A property's name is its field's
/// in camel case, or else stands in brackets; its default, if not the type's, follows `=`.
macro_rules! objects {
    ($($name:ident { $($field:ident $([$key:literal])?: $type:ty $(= $default:expr)?),* $(,)? })*) => {$(
        #[derive(Debug, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub struct $name {
            $($(#[serde(rename = $key)])? pub $field: $type),*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: objects!(@default $($default)?)),* }
            }
        }
    )*};
    (@default) => { Default::default() };
    (@default $value:expr) => { $value };
}
use objects;

/// Accessors by semantic, such as `POSITION`.
pub type Attributes = BTreeMap<String, usize>;

objects! {
    Root {
        asset: Asset,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        scene: Option<usize>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        cameras: Vec<Camera>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
        extensions: RootExtensions,
    }
    RootExtensions {
        punctual["KHR_lights_punctual"]: Lights,
        variants["KHR_materials_variants"]: Variants,
    }
    Asset { version: String, min_version: Option<String> }
    Lights { lights: Vec<Light> }
    Variants { variants: Vec<Variant> }
    Variant { name: String }
    Scene { name: String, nodes: Vec<usize> }

    Node {
        name: String,
        children: Vec<usize>,
        matrix: Option<Box<Mat4>>,
        translation: Vec3,
        rotation: Quat,
        scale: Vec3 = Vec3::ONE,
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        weights: Option<Vec<f32>>,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        punctual["KHR_lights_punctual"]: NodeLight,
        instancing["EXT_mesh_gpu_instancing"]: Instancing,
        visibility["KHR_node_visibility"]: Visibility,
    }
    NodeLight { light: Option<usize> }
    Instancing { attributes: Attributes }
    Visibility { visible: bool = true }
    Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize> }

    Animation { name: String, channels: Vec<Channel>, samplers: Vec<KeySampler> }
    Channel { sampler: usize, target: Target }
    Target { node: Option<usize>, path: String }
    KeySampler { input: usize, output: usize, interpolation: String = "LINEAR".into() }

    Camera { name: String, perspective: Option<Perspective>, orthographic: Option<Orthographic> }
    Perspective { yfov: f32, aspect_ratio: Option<f32> }
    Orthographic { xmag: f32, ymag: f32 }
    Light { kind["type"]: String, color: Vec3 = Vec3::ONE, intensity: f32 = 1.0, spot: Spot }
    Spot { inner_cone_angle: f32, outer_cone_angle: f32 = std::f32::consts::FRAC_PI_4 }

    Mesh { name: String, primitives: Vec<Primitive>, weights: Vec<f32> }
    Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: u32 = 4,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions {
        draco["KHR_draco_mesh_compression"]: Option<Draco>,
        variants["KHR_materials_variants"]: Mappings,
    }
    Mappings { mappings: Vec<Mapping> }
    Mapping { material: Option<usize>, variants: Vec<usize> }

    Buffer { uri: Option<String>, byte_length: usize }
    ViewExtensions {
        ext_meshopt["EXT_meshopt_compression"]: Option<Meshopt>,
        khr_meshopt["KHR_meshopt_compression"]: Option<Meshopt>,
    }
}

impl Mesh {
    /// How many morph weights it takes.
    pub fn target_count(&self) -> usize {
        self.primitives.first().map_or(0, |primitive| primitive.targets.len())
    }
}

/// A range of a buffer.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferView {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: Option<usize>,
    #[serde(default)]
    pub extensions: ViewExtensions,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meshopt {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: usize,
    pub count: usize,
    pub mode: String,
    pub filter: Option<String>,
}

#[derive(Debug, Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "camelCase")]
pub struct Draco {
    pub buffer_view: usize,
    /// Draco's own identifiers, not accessors.
    pub attributes: Attributes,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<usize>,
    #[serde(default)]
    pub byte_offset: usize,
    pub component_type: u32,
    #[serde(default)]
    pub normalized: bool,
    pub count: usize,
    #[serde(rename = "type")]
    pub kind: String,
    pub sparse: Option<Sparse>,
}

#[derive(Debug, Deserialize)]
pub struct Sparse {
    pub count: usize,
    pub indices: SparseArray,
    pub values: SparseArray,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseArray {
    pub buffer_view: usize,
    #[serde(default)]
    pub byte_offset: usize,
    /// Only for indices.
    #[serde(default)]
    pub component_type: u32,
}
