//! Times the window, and prints the tables of `docs/performance.md`.
//!
//! `cargo build --release && xvfb-run cargo bench -p heapglass-gui`, on Linux. The first table runs the real program
//! beside `heapglass analyze`. The second drives the app without a screen, and counts the processor time of each
//! frame: all but drawing the triangles.

mod frames;
#[path = "../../../analyzer/benches/open/hotspot.rs"]
mod hotspot;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

const ROUNDS: usize = 5;
/// The window counts as done when it has used no processor time for this long.
const QUIET: Duration = Duration::from_millis(500);
const IDLE: Duration = Duration::from_secs(3);

fn main() -> Result<()> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench");
    fs::create_dir_all(&folder)?;
    let dump = hotspot::dump(&folder, "service", "30")?;
    io::copy(&mut File::open(&dump)?, &mut io::sink())?;

    let (mut best, mut idle_ticks) = ([f64::MAX; 3], 0);
    for _ in 0..ROUNDS {
        let (command, (first, complete, ticks)) = (command_line(&dump)?, window(&dump)?);
        best = [best[0].min(command), best[1].min(first), best[2].min(complete)];
        idle_ticks += ticks;
    }
    let [command, first, complete] = best;
    println!(
        "| `heapglass analyze` | The overview | With its treemap and inspector | Idle for {} s |\n|---|---|---|---|",
        IDLE.as_secs() * ROUNDS as u64
    );
    println!(
        "| {command:.2} s | {first:.2} s, {:.2} times | {complete:.2} s, {:.2} times | {} ms of processor time |\n",
        first / command,
        complete / command,
        idle_ticks * 10
    );
    frames::run(&folder, &dump)
}

/// A program of the workspace, with no index and no settings.
fn fresh(program: &str, home: &Path) -> Command {
    let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_heapglass-gui")).with_file_name(program));
    command.env("HEAPGLASS_CACHE_DIR", home.join("cache")).env("XDG_CONFIG_HOME", home).stdout(Stdio::null());
    command
}

fn command_line(dump: &Path) -> Result<f64> {
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let started = Instant::now();
    let status = fresh("heapglass", home.path()).arg("analyze").arg(dump).status();
    ensure!(status.context("run `cargo build --release` first")?.success(), "heapglass failed");
    Ok(started.elapsed().as_secs_f64())
}

/// The seconds to the overview's first frame and to the last work of all, and the ticks of 10 ms used while idle.
fn window(dump: &Path) -> Result<(f64, f64, u64)> {
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (started, mut child) = (Instant::now(), fresh("heapglass-gui", home.path()).arg(dump).spawn()?);
    // The frame that first shows a file also puts it among the recent ones.
    while !home.path().join("heapglass").exists() {
        ensure!(child.try_wait()?.is_none(), "the window did not open");
        sleep(Duration::from_millis(5));
    }
    let ticks = || -> Result<u64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
        Ok(stat.split(' ').skip(13).take(2).map(str::parse::<u64>).sum::<Result<_, _>>()?)
    };
    let (first, mut last_work, mut used) = (started.elapsed(), Instant::now(), ticks()?);
    while last_work.elapsed() < QUIET {
        sleep(Duration::from_millis(10));
        let now = ticks()?;
        if std::mem::replace(&mut used, now) != now {
            last_work = Instant::now();
        }
    }
    sleep(IDLE);
    let idle = ticks()? - used;
    child.kill()?;
    child.wait()?;
    Ok((first.as_secs_f64(), (last_work - started).as_secs_f64(), idle))
}
