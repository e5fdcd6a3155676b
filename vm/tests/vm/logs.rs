//! GC logs, as the analyser reads them.

use std::fs;

use heapglass::gclog::{Collector, Figures, Kind, Log, Space};

use crate::support::{assert_has, folder, launch, vm};

#[test]
fn each_format_has_the_vms_own_counts() {
    let formats = [
        "-Xlog:gc:file=gc.log",
        "-Xlog:gc*:file=gc.log",
        "-Xloggc:gc.log",
        "-Xloggc:gc.log -XX:+PrintGCDetails -XX:+PrintGCTimeStamps -XX:+PrintTenuringDistribution",
    ];
    for (index, flags) in formats.into_iter().enumerate() {
        let folder = folder(&format!("log-{index}"));
        let run = launch(vm(), &folder, &format!("-Xmx32m {flags} GcWorkload explicit 1 150 0")).succeeded();
        let counted = |bean| {
            let line = run.err.lines().find_map(|line| line.strip_prefix(&format!("mxbean\t{bean}\t"))).unwrap();
            line.split('\t').next().unwrap().parse::<u64>().unwrap()
        };
        let log = Log::parse("gc.log", &fs::read(folder.join("gc.log")).unwrap()[..]).unwrap();
        let figures = Figures::of(&log.all());
        assert_eq!(log.unread(), 0, "{flags}");
        assert_eq!(
            [Kind::Young, Kind::Full].map(|kind| figures.total_of(kind).0),
            ["Copy", "MarkSweepCompact"].map(counted)
        );
        assert!(counted("Copy") > 5 && counted("MarkSweepCompact") > 0);
        if index % 2 == 1 {
            assert_eq!(log.runs()[0].collector, Some(Collector::Serial));
            assert!(log.events().iter().all(|event| log.space(event, Space::Old).is_some()), "{flags}");
        }
    }
}

#[test]
fn explicit_collections_can_be_turned_off() {
    let folder = folder("explicit");
    let log = |flag| {
        launch(vm(), &folder, &format!("-Xmx32m -verbose:gc {flag} GcWorkload explicit 1 150 0")).succeeded().out
    };
    assert_has(&log(""), "System.gc()");
    assert!(!log("-XX:+DisableExplicitGC").contains("System.gc()"));
}

#[test]
fn every_run_has_the_same_collections() {
    let folder = folder("same-collections");
    let [first, second] = [(); 2].map(|()| {
        let out = launch(vm(), &folder, "-Xmx16m -Xlog:gc GcWorkload explicit 1 60 1").succeeded().out;
        let log = Log::parse("gc.log", out.as_bytes()).unwrap();
        log.events()
            .iter()
            .map(|event| (event.kind, event.heap().map(|it| (it.before(), it.after()))))
            .collect::<Vec<_>>()
    });
    assert_eq!(first, second);
}
