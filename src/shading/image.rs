/// A decoded image, in the compact form that its file had. Row 0 is the top, at `v = 0`.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// Texels in a row; at least 1.
    pub width: u32,
    /// Rows; at least 1.
    pub height: u32,
    /// 1 is grey, 2 grey and alpha, 3 RGB, 4 RGBA. Alpha is straight.
    pub channels: u8,
    /// `width * height * channels` values, interleaved.
    pub texels: Texels,
}

/// The values of an [`Image`]. Integers are sRGB or linear as the material's slot says.
#[derive(Clone, Debug, PartialEq)]
pub enum Texels {
    /// 255 is 1.
    U8(Vec<u8>),
    /// 65,535 is 1.
    U16(Vec<u16>),
    /// Always linear and finite.
    F32(Vec<f32>),
}
