//! Each dialect's traps.

use heapglass_gclog::{Collector, Dialect, Flags, Kind, Log, Space};

use crate::{SAMPLES, parse, sample, totals};

const MIB: f64 = 1024.0 * 1024.0;

/// Each event as `kind name cause`.
fn events(log: &Log) -> Vec<String> {
    let line = |it: &heapglass_gclog::Event| {
        format!("{} {} {}", it.kind.name(), log.text(it.name), log.text(it.cause)).trim().to_owned()
    };
    log.events().iter().map(line).collect()
}

/// A space around the first event, in MiB.
fn space(log: &Log, space: Space) -> Option<(f64, f64)> {
    log.space(&log.events()[0], space).map(|it| (it.before() / MIB, it.after() / MIB))
}

#[test]
fn the_samples_have_their_known_totals() {
    for (name, expected) in SAMPLES {
        let log = parse(sample(name));
        assert_eq!((totals(&log), log.unread(), log.runs().len()), (expected, 0, 1), "{name}");
    }
}

#[test]
fn other_threads_words_are_lifted_out_of_a_pause() {
    let log = parse(
        "10.000: [GC 10.000: [ParNew (promotion failed): 2048K->2048K(2048K), 0.1000000 secs]10.100: [CMSgiving up
10.200: [CMS-concurrent-mark: 0.500/0.700 secs] [Times: user=1.00 sys=0.00, real=0.70 secs]
[main] INFO cache 9M->8M(7M) in 3.0 secs] [unclosed
 (concurrent mode failure): 8192K->3072K(8192K), 1.9000000 secs] 10240K->3072K(10240K), [CMS Perm : 1024K->1024K(4096K)], 2.0000000 secs]",
    );
    assert_eq!(
        (events(&log), totals(&log)),
        (vec!["concurrent Concurrent mark".into(), "full Full".into()], (1, 2_000_000, 2_000_000, 1))
    );
    let pause = log.events()[1];
    assert!(pause.flags.contains(Flags::EVACUATION_FAILURE | Flags::CONCURRENT_FAILURE));
    assert_eq!(
        (pause.start(), pause.heap().map(|it| it.after() / MIB), log.runs()[0].collector),
        (Some(10.0), Some(3.0), Some(Collector::Cms))
    );
}

#[test]
fn tables_and_output_within_a_pause_change_nothing() {
    let log = parse(
        "1.000: [GC (Allocation Failure) Before GC:\n------------\ncache 9M->8M(7M)
1.000: [ParNew: 2048K->0K(2048K), 0.01 secs] 4096K->2048K(10240K)After GC:\ncache 9M->8M(7M)\n, 0.01 secs]",
    );
    let pause = log.events()[0];
    assert_eq!((pause.flags, pause.heap().map(|it| it.after() / MIB)), (Flags::empty(), Some(2.0)));
}

#[test]
fn a_collection_inside_another_counts_once() {
    let legacy = "1.000: [GC (CMS Final Remark) [YG occupancy: 9 K (99 K)]1.000: [GC (CMS Final Remark) 1.000: [ParNew: 9K->1K(99K), 0.0100 secs] \
                  19K->11K(199K), 0.0110 secs] [Times: user=0.01 sys=0.00, real=0.01 secs]\n\
                  1.011: [Rescan (parallel) , 0.0050 secs][1 CMS-remark: 10K(100K)] 11K(199K), 0.0200 secs]";
    assert_eq!(
        (totals(&parse(legacy)), events(&parse(legacy))),
        ((1, 20_000, 20_000, 0), vec!["cycle-pause Remark".into()])
    );

    let unified = "[2.050s] GC(5) Pause Full (Allocation Failure) 9M->5M(9M) 50.000ms\n[2.050s] GC(4) Pause Young (Allocation Failure) 9M->5M(9M) 51.000ms";
    assert_eq!(totals(&parse(unified)), (1, 51_000, 51_000, 1));
    let timeless = "GC(3) Pause Young (CMS Final Remark) 9M->5M(9M) 1.000ms\nGC(2) Pause Remark 9M->5M(9M) 3.000ms";
    assert_eq!(totals(&parse(timeless)), (1, 3000, 3000, 0));
    // G1's remark has its cycle's id, which is lower too, but follows the young pause.
    let g1 = "[2.001s] GC(5) Pause Young (Normal) (G1 Evacuation Pause) 9M->5M(9M) 1.000ms\n[2.010s] GC(4) Pause Remark 5M->5M(9M) 9.000ms";
    assert_eq!(totals(&parse(g1)).0, 2);
}

#[test]
fn spaces_are_read_or_worked_out() {
    let parallel =
        parse("[GC (Allocation Failure) [PSYoungGen: 8192K->1024K(9216K)] 10240K->5120K(20480K), 0.01 secs]");
    assert_eq!(
        [Space::Eden, Space::Survivors, Space::Old].map(|it| space(&parallel, it)),
        [Some((8.0, 0.0)), Some((0.0, 1.0)), Some((2.0, 4.0))]
    );

    let g1 = parse(
        "[GC pause (young), 0.01 secs]\n   [Parallel Time: 9.0 ms, GC Workers: 2]\n   [Eden: 8,0M(8,0M)->0,0B(7,0M) Survivors: 1024,0K->2048,0K Heap: 1,0G(2,0G)->1020,0M(2,0G)]",
    );
    assert_eq!([Space::Eden, Space::Old].map(|it| space(&g1, it)), [Some((8.0, 0.0)), Some((1015.0, 1018.0))]);

    // With the header gone, the regions' size follows from the heap's.
    let rotated = parse(
        "GC(9) Eden regions: 10->0(9)\nGC(9) Old regions: 5->6\nGC(9) Pause Young (Normal) (G1 Evacuation Pause) 58M->22M(256M) 1.0ms",
    );
    assert_eq!(space(&rotated, Space::Old), Some((20.0, 24.0)));
}

#[test]
fn decorators_are_told_by_shape() {
    let end = |decorators| {
        let log = parse(format!("{decorators} GC(1) Pause Young (System.gc()) 9M->5M(9M) 500.000ms"));
        (log.events()[0].end(), log.runs()[0].epoch, log.text(log.events()[0].cause).to_owned())
    };
    let is = |end, epoch| (end, epoch, "System.gc()".to_owned());
    assert_eq!(end("[2,500s][info][gc]"), is(Some(2.5), None));
    assert_eq!(end("[1700000002500ms][2500ms][web-1][4711][4712]"), is(Some(2.5), Some(1.7e9)));
    assert_eq!(end("[2023-11-14T23:13:20.500+0100]"), is(Some(0.5), Some(1.7e9)));
    assert_eq!(end("[99000000000ns][2500000000ns]"), is(Some(2.5), None));
    assert_eq!(end("[4711][info]"), is(None, None));
}

#[test]
fn shenandoahs_backport_has_pauses_and_tables_that_are_none() {
    let log = parse(
        "Trigger: Explicit GC request (System.gc())\n1.000: [Pause Init Mark, start]\n1.002: [Pause Init Mark, 2.000 ms]\n\
                     1.100: [Concurrent cleanup 9M->3M(16M), 0.100 ms]\nPause Init Mark (G)   8027 us\n2.000: [Pause Full 15M->3M(16M), 80.000 ms]",
    );
    assert_eq!(events(&log), ["cycle-pause Init Mark System.gc()", "concurrent Concurrent cleanup", "full Full"]);
}

#[test]
fn openj9_gives_free_bytes_and_need_not_end() {
    let collection = |kind, before, after| {
        let memory = |free: u64| format!("<mem-info id=\"1\" free=\"{}\" total=\"16777216\">\n</mem-info>", free << 20);
        format!(
            "<gc-start type=\"{kind}\">\n{}\n</gc-start>\n<gc-end type=\"{kind}\" durationms=\"1.0\">\n{}\n</gc-end>\n",
            memory(before),
            memory(after)
        )
    };
    let start = "<exclusive-start timestamp=\"2027-01-02T07:00:00.000\">\n";
    let end = "<exclusive-end timestamp=\"2027-01-02T07:00:00.030\" durationms=\"30.000\" />\n";
    let log = parse([start, &collection("scavenge", 2, 4), &collection("global", 4, 12), end, start].concat());
    let heap = log.events()[0].heap().unwrap();
    assert_eq!(
        (totals(&log), heap.before() / MIB, heap.after() / MIB, log.unread()),
        ((1, 30_000, 30_000, 1), 14.0, 4.0, 1)
    );
}

#[test]
fn what_is_cut_is_counted_and_placed() {
    let log = parse(
        "9K->1K(99K), 0.0100 secs] 19K->11K(199K), 0.0110 secs]\n[GC 9K->1K(99K), 0.0100 secs]\n[GC 9K->1K(99\n[GC 9K->1K(99K), 0.01 secs]\n[GC 9K->1K(99K), 0.01",
    );
    assert_eq!(
        (totals(&log).0, log.gaps().iter().map(|gap| log.place_of_gap(gap).line).collect::<Vec<_>>()),
        (2, vec![1, 3, 5])
    );
    let log = parse("[1.0s] GC(0) Pause Young (Normal)\n[1.0s] GC(0) Pause Young (Normal) 9M->1M(9M) 1.25");
    assert_eq!((log.events().len(), log.unread()), (0, 1));
}

#[test]
fn stalls_and_safepoints_are_no_pauses() {
    let log = parse(
        "[1.0s] Allocation Stall (worker (2)) 17.000ms\n[2.0s] Safepoint \"ThreadDump\", Time since last: 1 ns, Reaching safepoint: 2 ns, At safepoint: 3 ns, Total: 5000000 ns",
    );
    assert_eq!(
        log.events().iter().map(|it| (it.kind, it.millis)).collect::<Vec<_>>(),
        [(Kind::Stall, 17.0), (Kind::Safepoint, 5.0)]
    );
    assert_eq!(totals(&log).0, 0);
}

#[test]
fn any_output_may_follow_a_pause_that_has_no_cause() {
    let end = "\n1.000: [ParNew: 9K->1K(99K), 0.0100 secs] 19K->11K(199K), 0.0200 secs] [Times: user=0.02 sys=0.00, real=0.02 secs]";
    let starts = [
        "[GC Before GC:",
        "[GCBefore GC:",
        "[GC TLAB: gc thread: 0x7f [id: 12] desired_size: 1KB",
        "[GCTLAB totals: thrds: 1",
    ];
    for start in starts {
        for stamp in ["", "1.000: "] {
            let log = parse(format!("[GCP] ready\n[GC monitor] on\n{stamp}{start}{end}"));
            assert_eq!((totals(&log), log.unread()), ((1, 20_000, 20_000, 0), 0), "{stamp}{start}");
        }
    }
}

#[test]
fn a_native_image_is_read_in_each_of_its_forms() {
    let summaries = [
        "[Incremental GC (CollectOnAllocation) 20480K->15360K, 0.0020000 secs]",
        "[Full GC (java.lang.System.gc()) 40960K->8192K, 0.0300000 secs]",
    ];
    let verbose = |with_summary: bool| {
        let collection = |(index, kind, cause, nanos): (usize, &str, &str, u64)| {
            let start = (index as u64 + 7) * 1_000_000_000;
            let summary = if with_summary { summaries[index] } else { "" };
            format!(
                "[[{start} GC: before  epoch: 1  cause: {cause}]\n{summary}\n [{} GC: after   epoch: 1  cause: {cause}  \
                 policy: by space and time: 50%  type: {kind}\n  collection time: {nanos} nanoSeconds]]\n",
                start + nanos + 999
            )
        };
        let collections = [
            (0, "incremental", "CollectOnAllocation", 2_000_000),
            (1, "complete", "java.lang.System.gc()", 30_000_000),
        ];
        format!(
            "[Heap policy parameters: \n      MaximumHeapSize: 104857600\n  LargeArrayThreshold: 1]\n{}",
            collections.map(collection).concat()
        )
    };
    let unified = |pause: &str, header: &str| {
        format!(
            "{header}[0.512s] GC(0) {pause}Incremental GC (Collect on allocation) 20.00M->15.00M 2.000ms\n\
             [9.301s] GC(1) {pause}Full GC (java.lang.System.gc()) 40.00M->8.00M 30.000ms"
        )
    };
    let header = "[0.511s] GC(0) Using Serial GC\n[0.511s] GC(0)   Maximum heap size: 100M\n\
                  [0.511s] GC(0) Collect on allocation\n[0.512s] GC(0)   Old: 14.00M->15.00M\n";
    let stamped = summaries.iter().zip([500, 9000]).map(|(line, millis)| format!("[{millis} msec: {}\n", &line[1..]));
    let forms = [
        summaries.join("\n"),
        stamped.collect(),
        verbose(true),
        verbose(false),
        unified("", ""),
        unified("Pause ", ""),
        unified("Pause ", header),
    ];
    for form in forms {
        let log = parse(&form);
        assert_eq!((totals(&log), log.gaps().len(), log.runs().len()), ((2, 32_000, 30_000, 1), 0, 1), "{form}");
        assert_eq!((log.dialect, &*events(&log)[1]), (Dialect::NativeImage, "full Full System.gc()"), "{form}");
        assert_eq!(log.runs()[0].max_heap_bytes, form.contains("Maximum").then_some(100.0 * MIB), "{form}");
    }
    assert_eq!(space(&parse(unified("Pause ", header)), Space::Old), Some((14.0, 15.0)));
}

#[test]
fn an_old_j9_pause_is_its_outer_time() {
    let log = parse(
        r#"<verbosegc version="200811_07">
<af type="nursery" id="7" timestamp="Mar 25 22:40:24 2010" intervalms="812.204">
  <time exclusiveaccessms="0.044" />
  <nursery freebytes="0" totalbytes="4194304" percent="0" />
  <tenured freebytes="6291456" totalbytes="8388608" percent="75" />
  <gc type="scavenger" id="7" totalid="9" intervalms="812.410">
    <tenured objectcount="120" bytes="9600" />
    <nursery freebytes="4194304" totalbytes="4194304" percent="100" />
    <tenured freebytes="5242880" totalbytes="8388608" percent="62" />
    <time totalms="5.000" />
  </gc>
  <nursery freebytes="4000000" totalbytes="4194304" percent="95" />
  <time totalms="6.000" />
</af>
<con event="kickoff" timestamp="Mar 25 22:40:25 2010">
</con>
<sys id="1" timestamp="Mar 25 22:40:34 2010" intervalms="0.000">
  <gc type="global" id="1" totalid="10" intervalms="0.000">
  </gc>
  <time totalms="620.000" />
</sys>"#,
    );
    assert_eq!((totals(&log), log.gaps().len()), ((2, 626_000, 620_000, 1), 0));
    assert_eq!(events(&log), ["young scavenger Allocation Failure", "full global System.gc()"]);
    assert_eq!(log.events()[0].heap().map(|heap| (heap.before() / MIB, heap.after() / MIB)), Some((6.0, 3.0)));
    assert_eq!(log.events()[1].start().map(f64::round), Some(10.0));
}
