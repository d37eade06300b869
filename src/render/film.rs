//! The picture as it accumulates.

use strum::{Display, EnumString, VariantArray, VariantNames};

/// An extra picture that describes what the camera sees.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    VariantArray,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Pass {
    /// The colour of the first surface, averaged over the pixel.
    Albedo,
    /// Its shading normal in world space, averaged over the pixel.
    Normal,
    /// The planar distance along the camera's axis at the pixel's centre; infinite for a miss.
    Depth,
    /// The point in world space at the pixel's centre.
    Position,
    /// The first texture coordinates at the pixel's centre.
    Uv,
    /// The index of the instance at the pixel's centre; -1 for a miss.
    InstanceId,
    /// The index of the material at the pixel's centre; -1 for a miss.
    MaterialId,
    /// The variance of the pixel's mean, as if its samples were independent.
    Variance,
    /// How many samples the pixel has.
    SampleCount,
}

impl Pass {
    /// The number of values in each pixel.
    pub fn channel_count(self) -> usize {
        match self {
            Self::Albedo | Self::Normal | Self::Position | Self::Variance => 3,
            Self::Uv => 2,
            Self::Depth | Self::InstanceId | Self::MaterialId | Self::SampleCount => 1,
        }
    }
}

/// The mean of each pixel's samples. Rows run from the top, and cover the crop window only.
#[derive(Clone, Debug, PartialEq)]
pub struct Film {
    size: [u32; 2],
    rgba: Vec<[f32; 4]>,
}

impl Film {
    /// A finished picture with no passes.
    pub fn from_rgba(size: [u32; 2], rgba: &[[f32; 4]]) -> Self {
        assert_eq!(rgba.len(), size[0] as usize * size[1] as usize);
        Self { size, rgba: rgba.to_vec() }
    }

    /// The width and height of the crop window.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The width and height of the whole frame.
    pub fn frame_size(&self) -> [u32; 2] {
        self.size
    }

    /// The crop window's top left corner in the frame.
    pub fn origin(&self) -> [u32; 2] {
        [0, 0]
    }

    /// Linear radiance, premultiplied by alpha.
    pub fn rgba(&self) -> &[[f32; 4]] {
        &self.rgba
    }

    /// The passes that were asked for.
    pub fn passes(&self) -> &[Pass] {
        &[]
    }

    /// The interleaved values of a pass, if the film has it.
    pub fn pass(&self, _pass: Pass) -> Option<Vec<f32>> {
        None
    }

    /// For an id pass, the first id of each range that shares a name.
    pub fn names(&self, _pass: Pass) -> &[(u32, String)] {
        &[]
    }

    /// Text to store beside the pixels.
    pub fn attributes(&self) -> Vec<(String, String)> {
        Vec::new()
    }
}
