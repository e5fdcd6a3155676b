//! Logs through the public interface: real ones, ones written here to show one trap, and both as people save them.

mod diagnoses;
mod dialects;
mod figures;
mod gaps;
mod saved;
mod streams;

use std::io::Read;

use heapglass_gclog::{Figures, Kind, Log, diagnose};

/// Each sample's pauses, their total and longest in microseconds, and its full collections, by a separate count of its
/// lines that was checked against the JVM's counters.
const SAMPLES: [(&str, Totals); 6] = [
    ("g1-leak", (44, 1_805_948, 234_548, 10)),
    ("zgc-healthy", (20, 540, 54, 0)),
    ("shenandoah-leak", (159, 5_412_551, 521_982, 5)),
    ("jdk11-serial-leak", (71, 3_193_702, 139_271, 54)),
    ("jdk8-cms-leak", (89, 5_448_265, 233_923, 47)),
    ("jdk8-g1-humongous", (27, 149_122, 16_889, 0)),
];

type Totals = (u64, u64, u64, u64);

fn sample(name: &str) -> String {
    let (path, mut text) = (format!("{}/../../samples/gc/{name}.log.gz", env!("CARGO_MANIFEST_DIR")), String::new());
    let file = std::fs::File::open(path).expect("a sample");
    flate2::read::GzDecoder::new(file).read_to_string(&mut text).expect("gzipped text");
    text
}

fn parse(text: impl AsRef<[u8]>) -> Log {
    Log::parse("gc.log", text.as_ref()).expect("a log")
}

fn totals(log: &Log) -> Totals {
    let (figures, micros) = (Figures::of(&log.all()), |millis: f64| (millis * 1000.0).round() as u64);
    (
        figures.pauses.count,
        micros(figures.pauses.total_ms),
        micros(figures.pauses.max_ms),
        figures.total_of(Kind::Full).0,
    )
}

fn problems(log: &Log) -> Vec<&'static str> {
    diagnose(&log.all(), &Figures::of(&log.all())).iter().map(|it| it.problem.rule().id).collect()
}

/// All that a report would say, but for the numbers of lines.
fn result(log: &Log) -> String {
    let (view, times) = (
        log.all(),
        log.events().iter().map(|it| (it.end(), it.heap().map(heapglass_gclog::Occupancy::after))).collect::<Vec<_>>(),
    );
    format!("{:?}", (Figures::of(&view), view.collector(), problems(log), log.unread(), log.runs().len(), times))
}
