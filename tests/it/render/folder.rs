//! A temporary folder in which the program is run.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use apexray::output::read_film;
use apexray::render::{Film, Pass};
use assert_cmd::assert::{Assert, OutputAssertExt};
use tempfile::TempDir;

/// A floor with a fin that stands on it.
pub const SCENE: &str = "v -1 0 -1\nv -1 0 1\nv 1 0 1\nv 1 0 -1\nv 0 1 0\nf 1 2 3 4\nf 1 3 5\n";
pub const RENDER: &str = "render scene.obj --size 40x30";

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.path("scene.obj"), SCENE).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_apexray"));
        command.current_dir(self.0.path()).args(words.split(' '));
        command
    }

    pub fn render(&self, flags: &str) -> Assert {
        self.command(&format!("{RENDER} {flags}")).assert()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn film(&self, name: &str) -> Film {
        read_film(&self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn assert_same(&self, first: &str, second: &str) {
        let values = |film: Film| -> Vec<f32> {
            let passes = film.passes().iter().flat_map(|&pass| film.pass(pass).unwrap());
            film.rgba().as_flattened().iter().copied().chain(passes).collect()
        };
        let (first, second) = (self.film(first), self.film(second));
        assert_eq!(
            (first.passes(), first.sample_counts()),
            (second.passes(), second.sample_counts())
        );
        assert_eq!(first.names(Pass::MaterialId), second.names(Pass::MaterialId));
        for (a, b) in values(first).into_iter().zip(values(second)) {
            assert!(a == b || (a - b).abs() <= 1e-6 + 1e-4 * b.abs(), "{a} is not {b}");
        }
    }
}

#[track_caller]
pub fn assert_refused(run: Assert, code: i32, cause: &str) {
    let message = String::from_utf8_lossy(&run.get_output().stderr).into_owned();
    assert!(message.contains(cause), "{message}");
    run.code(code);
}
