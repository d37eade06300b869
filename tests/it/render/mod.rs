//! The renderer, against closed forms and against itself.

mod command;
mod film;
mod radiance;
mod robustness;
mod stage;
