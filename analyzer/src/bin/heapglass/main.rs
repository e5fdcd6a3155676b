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

/// How a command that ran to its end went. The discriminant is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Done = 0,
    GateFailed = 1,
    /// The job could not be done, or only in part.
    Incomplete = 2,
}

fn main() -> ExitCode {
    let outcome = commands::run(args::Cli::parse().command).unwrap_or_else(|error| {
        output::complain("error", &format!("{error:#}"));
        Outcome::Incomplete
    });
    ExitCode::from(outcome as u8)
}
