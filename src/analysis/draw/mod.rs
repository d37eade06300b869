//! Heat maps, boxes and lettering, in 8-bit sRGB.

mod boxes;
mod canvas;
mod heat;
mod legend;
mod panel;
mod wire;

pub(super) use boxes::BoxView;
pub(super) use canvas::{Align, Canvas, Color, Pen, Rect, ink};
pub use heat::Palette;
pub(super) use heat::{HeatMap, Scale};
pub(super) use legend::Legend;
pub(super) use panel::{Panel, font_size};
