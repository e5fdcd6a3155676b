//! Times every command and every list of the window on some dumps, for `docs/performance.md`.
//!
//! `cargo bench -p heapglass --bench everything -- DUMP...`. Give the dumps' full paths.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use heapglass::browse::investigation::Investigation;
use heapglass::browse::{self, Comparison, Input};
use heapglass::dump::inspect::Profile;
use heapglass::heap::{CacheOptions, Options, Silent};
use heapglass::java::Subject;
use heapglass::memory::histogram::Grouping;
use heapglass::memory::object_set::ObjectSet;
use heapglass::rows::{Query, Sort};
use wait4::Wait4;

const COMMANDS: [&[&str]; 14] = [
    &["analyze"],
    &["histogram"],
    &["tree"],
    &["inspect"],
    &["paths"],
    &["paths", "java.lang.String"],
    &["threads"],
    &["diff", "DUMP"],
    &["waste"],
    &["query", "SELECT count(*) FROM \"java.util.HashMap\" WHERE size = 0"],
    &["query", "SELECT count(*) FROM String WHERE text(this) LIKE '%77%'"],
    &["query", "SELECT * FROM java.lang.String s WHERE toString(s) LIKE \".*no such.*\""],
    &["redact", "-o", "OUT"],
    &["export", "-o", "OUT"],
];

fn main() -> Result<()> {
    for dump in std::env::args_os().skip(1).map(PathBuf::from).filter(|path| path.is_file()) {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        std::io::copy(&mut std::fs::File::open(&dump)?, &mut std::io::sink())?;
        println!("\n{}\n\n| Command | No index | Cached |\n|---|---|---|", dump.display());
        for words in COMMANDS {
            let _ = std::fs::remove_dir_all(scratch.path().join("cache"));
            let [cold, cached] = [(); 2].map(|()| command(words, &dump, scratch.path()));
            println!("| `{}` | {} | {} |", words.join(" "), cold?, cached?);
        }
        lists(&dump, scratch.path())?;
    }
    Ok(())
}

fn command(words: &[&str], dump: &Path, scratch: &Path) -> Result<String> {
    let (out, mut command) = (tempfile::tempdir_in(scratch)?, Command::new(env!("CARGO_BIN_EXE_heapglass")));
    let spelled = words[1..].iter().map(|&word| match word {
        "DUMP" => dump.to_owned(),
        "OUT" => out.path().join("out"),
        other => other.into(),
    });
    command.arg(words[0]).arg(dump).args(spelled).env("HEAPGLASS_CACHE_DIR", scratch.join("cache"));
    let started = Instant::now();
    let end = command.stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(end.status.success(), "{command:?} failed");
    Ok(format!("{:.2} s, {} MiB", started.elapsed().as_secs_f64(), end.rusage.maxrss >> 20))
}

/// What the window works out for each view, with the index cached. Drawing is in its own benchmark.
fn lists(dump: &Path, scratch: &Path) -> Result<()> {
    let cache = Some(CacheOptions { folder: scratch.join("cache"), limit_bytes: u64::MAX });
    let opening = Options { cache, ..Options::default() };
    println!("\n| View | Time |\n|---|---|");
    let Input::Dump(dump) = timed("Opening", || Input::open(dump, &opening, &Silent))? else { bail!("it is no dump") };
    timed("Overview", || dump.verdict(&Investigation::default(), &[], &Silent))?;
    let java = dump.java(None)?;
    let (root, string) = (java.tree().root(), java.classes().named("java.lang.String").next().context("no strings")?);
    let biggest = heapglass::memory::accumulation::biggest(&java).context("no objects")?;
    let queries = [
        Query::Dominated(root),
        Query::ByClass(ObjectSet::of(root)),
        Query::Histogram(Grouping::Class),
        Query::Instances(string),
        Query::MergedPaths(string),
        Query::Threads,
        Query::Roots,
        Query::Loaders,
        Query::contents(&java, biggest),
        Query::Referrers(biggest),
        Query::Paths(biggest),
        Query::Waste,
    ];
    for query in queries {
        timed(format!("{query:?}").split('(').next().unwrap_or_default(), || query.ask(&java, 0, &Silent))?;
    }
    timed("Inspector", || Profile::of(&java, Subject::Object(biggest)));
    timed("Search", || browse::search(&java, "hashmap", 20));
    let by_size = Query::Instances(string).arranged("a", Some(Sort { column: 2, descending: true }));
    let by_size = by_size.map_err(anyhow::Error::msg)?;
    timed("Instances, filtered and sorted", || by_size.ask(&java, 0, &Silent))?;
    timed("Compare", || Comparison::of(&dump, &dump, &Silent))?;
    Ok(())
}

fn timed<T>(name: &str, work: impl FnOnce() -> T) -> T {
    let (started, result) = (Instant::now(), work());
    println!("| {name} | {:.3} s |", started.elapsed().as_secs_f64());
    result
}
