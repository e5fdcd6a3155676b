//! Times whole programs, start-up included, on our VM and on HotSpot's interpreter. It needs a JDK 17 on the path.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RUNS: usize = 3;

fn sources(folder: &str) -> Result<Vec<PathBuf>> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))?.flatten().map(|file| file.path());
    Ok(files.filter(|path| path.extension().is_some_and(|it| it == "java")).collect())
}

/// The median time in seconds, and the output.
fn time(command: &mut Command) -> Result<(f64, Vec<u8>)> {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let (started, output) = (Instant::now(), command.output()?);
        if !output.status.success() {
            return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        runs.push((started.elapsed().as_secs_f64(), output.stdout));
    }
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(runs.swap_remove(RUNS / 2))
}

fn compare(name: &str, arguments: impl Fn(&mut Command) -> &mut Command) -> Result<()> {
    let flags = ["-Xint", "-Xshare:off", "-XX:+UseSerialGC", "-Xmx512m"];
    let (ours, output) = time(arguments(Command::new(env!("CARGO_BIN_EXE_heapglass-vm")).args(flags)))?;
    let (tracked, _) =
        time(arguments(Command::new(env!("CARGO_BIN_EXE_heapglass-vm")).args(flags).arg("-XX:+TrackAllocationSites")))?;
    let (theirs, expected) = time(arguments(Command::new("java").args(flags)))?;
    if output != expected {
        return Err(format!("{name} gives other output than on HotSpot").into());
    }
    println!(
        "| {name} | {ours:.2} s | {theirs:.2} s | {:.2} | {:+.0}% |",
        ours / theirs,
        (tracked / ours - 1.0) * 100.0
    );
    Ok(())
}

fn main() -> Result<()> {
    let (classes, mut programs, samples) = (tempfile::tempdir()?, sources("benches/programs")?, sources("../samples")?);
    let javac = ["-m", "jdk.compiler/com.sun.tools.javac.Main", "-d"];
    println!("| Program | Heapglass | HotSpot's interpreter | Ratio | Tracking sites |\n|---|--:|--:|--:|--:|");
    compare("javac", |jvm| jvm.args(javac).arg(classes.path()).args(&programs).args(&samples))?;
    programs.sort();
    for name in programs.iter().filter_map(|path| path.file_stem()?.to_str()) {
        compare(name, |jvm| jvm.arg("-cp").arg(classes.path()).arg(name))?;
    }
    Ok(())
}
