//! The renderer, against closed forms and against itself.

mod film;
mod radiance;
mod robustness;
mod stage;
