//! The `heapglass` command.

mod analyze;
mod args;
mod ask;
mod cli;
mod explore;
mod gc;
mod job;
mod live;
mod output;
mod progress;
mod rewrite;
mod search;
mod timings;
mod watch;

use std::process::ExitCode;

use clap::Parser;
use heapglass::program::memory;

use crate::job::Outcome;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> ExitCode {
    let command = cli::Cli::parse().command;
    let outcome = memory::fit_threads().map_err(anyhow::Error::msg).and_then(|()| command.run());
    let outcome = outcome.unwrap_or_else(|error| {
        output::complain("error", &format!("{error:#}"));
        Outcome::Incomplete
    });
    ExitCode::from(outcome as u8)
}
