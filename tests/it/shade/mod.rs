//! Materials, textures, skies and picture files, against closed forms and other readers.

mod bsdf;
mod command;
mod output;
mod probe;
mod sampling;
mod sky;
mod textures;
