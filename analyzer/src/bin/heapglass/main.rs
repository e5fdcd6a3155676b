//! The `heapglass` command.

mod analyze;
mod args;
mod ask;
mod commands;
mod gc;
mod job;
mod live;
mod output;
mod progress;
mod rewrite;

use std::process::ExitCode;

use clap::Parser;
use heapglass::program::memory;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

/// How a command that ran to its end went. The discriminant is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Done = 0,
    GateFailed = 1,
    /// The job could not be done, or only in part.
    Incomplete = 2,
}

fn main() -> ExitCode {
    let command = args::Cli::parse().command;
    let outcome = memory::fit_threads().map_err(anyhow::Error::msg).and_then(|()| commands::run(command));
    let outcome = outcome.unwrap_or_else(|error| {
        output::complain("error", &format!("{error:#}"));
        Outcome::Incomplete
    });
    ExitCode::from(outcome as u8)
}
