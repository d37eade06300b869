//! What goes on beside a render: the progress bar, interruption, and saving the picture so far.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use apexray::render::{Film, Observer, Progress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal::warn;

/// The exit status after Ctrl-C or SIGTERM.
pub const INTERRUPTED: u8 = 130;
const STEPS: u64 = 100_000;

static STOP: AtomicBool = AtomicBool::new(false);

/// From now on, a first signal cancels the render, and a second ends the process at once.
pub fn catch_interrupts() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        if STOP.swap(true, Relaxed) {
            std::process::exit(INTERRUPTED.into());
        }
    })?)
}

pub fn is_interrupted() -> bool {
    STOP.load(Relaxed)
}

/// Draws on standard error if that is a terminal, and clears itself when dropped.
pub struct Watcher {
    bar: ProgressBar,
}

impl Watcher {
    pub fn new() -> Self {
        let template = "{wide_bar} {percent:>3}%  {elapsed} done, {eta} left  {msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar }
    }

    /// A checkpoint that saves the picture whenever `interval` has passed.
    pub fn saver(
        &self,
        interval: Duration,
        save: impl Fn(&Film) -> Result<()>,
    ) -> impl FnMut(&Film) {
        let mut last = Instant::now();
        move |film| {
            if last.elapsed() >= interval {
                // The disk may have room again by the end, so the render goes on.
                if let Err(error) = self.bar.suspend(|| save(film)) {
                    warn(error);
                }
                last = Instant::now();
            }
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
        if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
