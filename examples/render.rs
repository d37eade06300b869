//! Renders to `cornell.png` with progress, and cancels the render a quarter of the way through.

use std::ops::ControlFlow;

use apexray::load::{LoadOptions, load_scene};
use apexray::output::{OutputFile, Png, PngOptions};
use apexray::render::{Observer, Progress, RenderSettings, World, render_with};

struct Impatient;

impl Observer for Impatient {
    fn progress(&self, Progress { fraction, .. }: Progress) -> ControlFlow<()> {
        eprint!("\r{:3.0}%", 100.0 * fraction);
        if fraction < 0.25 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = OutputFile::new("cornell.png")?;
    let scene = load_scene("builtin:cornell".as_ref(), &LoadOptions::default())?.scene;
    let world = World::build(scene, &Default::default())?;
    let settings = RenderSettings { size: [256, 256], samples: 0..128, ..Default::default() };

    // A cancelled render still gives an evenly sampled picture.
    let rendering = render_with(&world, &world.default_camera(1.0), &settings, &Impatient)?;
    Png::new(&rendering.film, &PngOptions::default()).write(&file)?;
    println!("\r{} at {} samples a pixel", rendering.outcome, rendering.film.sample_counts()[0]);
    Ok(())
}
