//! Times `heapglass analyze` from start to exit, and prints the tables of `docs/performance.md`.
//!
//! `cargo bench -p heapglass [-- WORD...]` runs the cases whose names hold one of the words. Dumps are made on first
//! use, by the JDK in `JAVA_HOME` or on the path. `hprof-analyzer` is timed beside it if it is installed.

mod hotspot;
mod synthetic;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// The shapes of `HeapShapes.java`, and their millions of objects.
const REAL: [(&str, &str); 5] = [("service", "3"), ("service", "30"), ("chain", "20"), ("blobs", "1"), ("graph", "20")];
const SYNTHETIC_OBJECTS: [u64; 2] = [6_000_000, 12_000_000];

struct Measure {
    seconds: f64,
    mebibytes: u64,
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench");
    fs::create_dir_all(&folder)?;

    println!(
        "| Dump | File | First open | Cached `tree` | hprof-analyzer | Times as fast |\n|---|---|---|---|---|---|"
    );
    for (shape, millions) in REAL.into_iter().filter(|(shape, _)| is_wanted(shape)) {
        let dump = hotspot::dump(&folder, shape, millions)?;
        let (ours, cached) = (first_open(&folder, &dump)?, measure(&mut heapglass("tree", &folder, &dump))?);
        let peer =
            measure(Command::new("hprof-analyzer").arg(&dump).arg(folder.join("peer.json")).stderr(Stdio::null())).ok();
        let peer = peer.map_or(" | ".to_owned(), |peer| format!("{peer} | {:.0}", peer.seconds / ours.seconds));
        println!(
            "| `{shape} {millions}` | {} MB | {ours} | {:.2} s | {peer} |",
            dump.metadata()?.len() / 1_000_000,
            cached.seconds
        );
    }

    println!("\n| Shape | {} objects | {} objects |\n|---|---|---|", SYNTHETIC_OBJECTS[0], SYNTHETIC_OBJECTS[1]);
    for (name, edges, nodes_per_class) in synthetic::SHAPES.into_iter().filter(|shape| is_wanted(shape.0)) {
        let dump = folder.join("synthetic.hprof");
        let [small, large] = SYNTHETIC_OBJECTS.map(|count| {
            synthetic::write(&dump, edges, count, nodes_per_class)?;
            first_open(&folder, &dump)
        });
        println!("| `{name}` | {} | {} |", small?, large?);
    }
    Ok(())
}

fn heapglass(verb: &str, folder: &Path, dump: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_heapglass"));
    command.arg(verb).arg(dump).env("HEAPGLASS_CACHE_DIR", folder.join("cache"));
    command
}

/// The best of three, with the dump in the page cache and no index.
fn first_open(folder: &Path, dump: &Path) -> Result<Measure> {
    io::copy(&mut File::open(dump)?, &mut io::sink())?;
    let run = |_| {
        let _ = fs::remove_dir_all(folder.join("cache"));
        measure(&mut heapglass("analyze", folder, dump))
    };
    let runs = (0..3).map(run).collect::<Result<Vec<_>>>()?;
    runs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).context("no run")
}

fn measure(command: &mut Command) -> Result<Measure> {
    let started = Instant::now();
    let end = command.stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(end.status.success(), "{command:?} failed");
    Ok(Measure { seconds: started.elapsed().as_secs_f64(), mebibytes: end.rusage.maxrss >> 20 })
}

impl std::fmt::Display for Measure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:.2} s, {} MiB", self.seconds, self.mebibytes)
    }
}
