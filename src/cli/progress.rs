//! The progress bar.

use std::ops::ControlFlow;

use apexray::render::{Observer, Progress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 100_000;

/// Draws on standard error if that is a terminal, and clears itself when dropped.
pub struct Watcher {
    bar: ProgressBar,
}

impl Watcher {
    pub fn new() -> Self {
        let template = "{wide_bar} {percent:>3}%  {elapsed} done, {eta} left  {msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        Self {
            bar: ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear),
        }
    }
}

impl Observer for Watcher {
    fn progress(&self, Progress { fraction, rays }: Progress) -> ControlFlow<()> {
        if !self.bar.is_hidden() {
            let rate = rays as f64 / self.bar.elapsed().as_secs_f64() / 1e6;
            self.bar.set_message(format!("{rate:.1} million rays a second"));
            self.bar.set_position((fraction * STEPS as f64) as u64);
        }
        ControlFlow::Continue(())
    }
}
