//! Overlays, the comparison of bounds, and benchmarks.

mod bench;
mod browser;
mod command;
mod measures;
mod overlay;

use std::path::PathBuf;

use apexray::load::{LoadOptions, load_scene};
use apexray::scene::Scene;
use assert_cmd::Command;
use assert_cmd::assert::Assert;
use serde_json::Value;
use tempfile::TempDir;

/// Tumbled balls over a floor, whose naive boxes are about twice too large.
const BALLS: &str = r#"
version = 1

[[camera]]
position = [0, 4, 12]

[[object]]
shape = "plane"
scale = 30
translate = [0, -3, 0]

[[object]]
name = "balls"
shape = "sphere"
segments = 16
scatter = { count = 120, box = [[-4, -2, -3], [4, 2, 3]], tilt = [0, 180], spin = [0, 360] }
"#;

/// A folder with a `scene.toml`, in which the program is run.
struct Studio(TempDir);

impl Studio {
    fn new(scene: &str) -> Self {
        let studio = Self(TempDir::new().unwrap());
        std::fs::write(studio.path("scene.toml"), scene).unwrap();
        studio
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn scene(&self) -> Scene {
        load_scene(&self.path("scene.toml"), &LoadOptions::default()).unwrap().scene
    }

    fn attempt(&self, arguments: &str) -> Assert {
        let mut command = Command::new(env!("CARGO_BIN_EXE_apexray"));
        command.current_dir(&self.0).args(arguments.split_whitespace()).assert()
    }

    /// Gives the standard output of a run that must succeed.
    fn run(&self, arguments: &str) -> String {
        String::from_utf8(self.attempt(arguments).success().get_output().stdout.clone()).unwrap()
    }

    /// Gives the standard error of a run that must end with `code`.
    fn fail(&self, arguments: &str, code: i32) -> String {
        String::from_utf8(self.attempt(arguments).code(code).get_output().stderr.clone()).unwrap()
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    fn image(&self, name: &str) -> image::RgbImage {
        image::open(self.path(name)).unwrap().to_rgb8()
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}
