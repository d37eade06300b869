//! One file for each subcommand, and the flags that they share.

mod bench;
mod build_args;
mod camera_args;
mod common;
mod compare;
mod completions;
mod frame_args;
mod info;
mod load_args;
mod long_args;
mod merge;
mod npy;
mod output_args;
mod overlay_args;
mod parse;
mod profile;
mod progress;
mod render;
mod render_args;
mod report;
mod sequence;
mod shoot;
mod summary;
mod terminal;
mod trace;
mod view_args;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::profile::Profile;

/// A CPU path tracer with batched 4-wide traversal and apex point map instance bounds.
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:
  apexray render builtin:gallery -o gallery.png
  apexray compare builtin:pile -o pile
  apexray bench model.glb"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Worker threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "Running", display_order = 900)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write a trace of the phases on each thread, for Perfetto or chrome://tracing
    #[arg(
        long,
        global = true,
        value_name = "FILE.json",
        help_heading = "Running",
        display_order = 900
    )]
    profile: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    Render(Box<render::RenderArgs>),
    Merge(merge::MergeArgs),
    Compare(Box<compare::CompareArgs>),
    Bench(Box<bench::BenchArgs>),
    Trace(trace::TraceArgs),
    Info(info::InfoArgs),
    Completions(completions::CompletionsArgs),
}

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(code) => code,
        // The reader of our output has all that it wants, as `head` does.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<ExitCode> {
    let profile = cli.profile.map(Profile::start).transpose()?;
    (rayon::ThreadPoolBuilder::new().num_threads(cli.threads.unwrap_or(0).into()))
        .thread_name(|index| format!("worker {index}"))
        .build_global()?;
    let code = match cli.command {
        Command::Render(args) => args.run(),
        Command::Merge(args) => args.run().map(|()| ExitCode::SUCCESS),
        Command::Compare(args) => args.run().map(|()| ExitCode::SUCCESS),
        Command::Bench(args) => args.run().map(|()| ExitCode::SUCCESS),
        Command::Trace(args) => args.run().map(|()| ExitCode::SUCCESS),
        Command::Info(args) => args.run().map(|()| ExitCode::SUCCESS),
        Command::Completions(args) => args.run(Cli::command()).map(|()| ExitCode::SUCCESS),
    }?;
    profile.map(Profile::finish).transpose()?;
    Ok(code)
}
