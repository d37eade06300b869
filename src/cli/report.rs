//! The JSON that `--report` writes.

use std::io::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use apexray::output::OutputFile;
use serde::Serialize;
use serde_json::{Value, json};

/// Collects a command's timings and results.
pub struct Report {
    file: Option<OutputFile>,
    json: Value,
}

impl Report {
    /// Checks the path at once. With none, the report is kept but never written.
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let json = json!({ "version": env!("CARGO_PKG_VERSION"), "threads": rayon::current_num_threads(), "seconds": {} });
        Ok(Self { file: path.map(OutputFile::new).transpose()?, json })
    }

    /// Does `work`, and adds its wall time to `seconds.<phase>`.
    pub fn time<T>(&mut self, phase: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.set_seconds(phase, self.seconds(phase) + start.elapsed().as_secs_f64());
        result
    }

    pub fn set_seconds(&mut self, phase: &str, seconds: f64) {
        self.json["seconds"][phase] = seconds.into();
    }

    /// What [`time`](Self::time) recorded.
    pub fn seconds(&self, phase: &str) -> f64 {
        self.json["seconds"][phase].as_f64().unwrap_or(0.0)
    }

    pub fn set(&mut self, key: &str, value: impl Serialize) {
        self.json[key] = json!(value);
    }

    pub fn json(&self) -> &Value {
        &self.json
    }

    pub fn write(&self) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        Ok(file.write(|writer| writeln!(writer, "{:#}", self.json))?)
    }
}
