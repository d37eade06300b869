//! The integration tests, in one binary to save linking.

mod accel;
mod cli;
mod compare;
mod load;
mod render;
mod shade;
