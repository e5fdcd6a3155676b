//! Each writer against its reader, and the search for deadlocks against brute force. The analyser's and the VM's
//! tests hold both against the JDK.

use std::collections::BTreeSet;

use heapglass_serviceability::attach::{Reply, Request};
use heapglass_serviceability::counters::{Counters, Error, Unit, Writer};
use heapglass_serviceability::histogram::{Histogram, Row};
use heapglass_serviceability::threads::{self, Frame, JavaThread, Lock, Thread, ThreadDump, Use};

fn counter_file(cause: &str, used: u64) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.changing_text("sun.gc.cause", cause);
    writer.text("sun.rt.javaCommand", &"é".repeat(2000));
    writer.number("sun.gc.used", Unit::Bytes, used);
    writer.finish().0
}

#[test]
fn counters_keep_their_places_and_values() {
    let (first, second) = (counter_file("No GC", 1), counter_file("Allocation Failure", 1 << 40));
    assert_eq!(first.len(), second.len());
    let counters = Counters::parse(&second).unwrap();
    assert_eq!(counters.number("sun.gc.used"), Some(1 << 40));
    assert_eq!(counters.text("sun.gc.cause").as_deref(), Some("Allocation Failure"));
    assert_eq!(counters.text("sun.rt.javaCommand"), Some("é".repeat(512)));
    assert_eq!((counters.number("sun.gc.cause"), counters.text("missing")), (None, None));
}

#[test]
fn a_cut_counter_file_is_refused() {
    let file = counter_file("", 0);
    for length in 0..file.len() {
        assert!(matches!(Counters::parse(&file[..length]), Err(Error::NotReady | Error::Damaged(_))), "{length}");
    }
    assert_eq!(Counters::parse(&[7; 64]).unwrap_err(), Error::Foreign);
}

#[test]
fn requests_replies_and_histograms_come_back() {
    let request = Request::new("dumpheap", &["/a b/ü.hprof", "-live"]);
    let bytes = request.to_bytes().unwrap();
    assert_eq!(bytes, "1\0dumpheap\0/a b/ü.hprof\0-live\0\0".as_bytes());
    assert_eq!(Request::read(&bytes[..]).unwrap(), Some(request));
    assert!(Request::read(&bytes[..bytes.len() - 1]).is_err());
    assert_eq!(Request::read(&b"2\x0010\0"[..]).unwrap(), None);
    assert_eq!(Request::new("jcmd", &[&"x".repeat(1025)]).to_bytes(), None);

    let reply = Reply { status: -1, text: "no\nsuch".to_owned() };
    assert_eq!(Reply::parse(&reply.to_bytes()), Some(reply));
    let row = |class: &str, module: Option<&str>| Row {
        class: class.into(),
        module: module.map(Into::into),
        objects: 3,
        bytes: 1 << 50,
    };
    let histogram = Histogram(vec![row("[B", Some("java.base@17")), row("a test$1", None)]);
    assert_eq!(Histogram::parse(&histogram.to_string()), histogram);
}

/// Thread `n` holds lock `n`, as a monitor or unseen, and may need another's.
fn tangle(random: &mut fastrand::Rng) -> ThreadDump {
    let (count, use_of) = (random.usize(1..12), if random.bool() { Use::Enters } else { Use::Parks });
    let lock = |number: usize| Lock { address: 0x1000 + number as u64, class: "demo.Lock".to_owned() };
    let thread = |number| {
        let blocked_by = Some(random.usize(..count + 2)).filter(|&other| other < count && other != number);
        let held = (use_of == Use::Enters).then(|| (Use::Holds, lock(number)));
        let locks = blocked_by.map(|other| (use_of, lock(other))).into_iter().chain(held).collect();
        Thread {
            name: format!("say \"{number}\" at - once"),
            address: number as u64,
            java: Some(JavaThread { id: number as u64, is_daemon: random.bool(), priority: 5 }),
            cpu_seconds: Some(1.5),
            state: "BLOCKED (on object monitor)".to_owned(),
            frames: vec![Frame { place: "demo.Test.it works(Test.kt:3)".to_owned(), locks }],
            blocked_by,
            ..Thread::default()
        }
    };
    ThreadDump { vm: "Some VM (17)".to_owned(), threads: (0..count).map(thread).collect() }
}

#[test]
fn deadlocks_are_the_threads_that_wait_for_themselves() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..500 {
        let dump = tangle(&mut random);
        let chain =
            |start: usize| std::iter::successors(dump.threads[start].blocked_by, |&it| dump.threads[it].blocked_by);
        let expected: BTreeSet<_> =
            (0..dump.threads.len()).filter(|&start| chain(start).take(12).any(|it| it == start)).collect();
        assert_eq!(dump.deadlocks().concat().into_iter().collect::<BTreeSet<_>>(), expected);

        let saved: String = dump.to_string().lines().flat_map(|line| ["12:00 INFO - ", line, "\r\n\r\n"]).collect();
        let [read] = &threads::parse(&saved)[..] else { panic!("not one dump") };
        let sets = |dump: &ThreadDump| dump.deadlocks().into_iter().map(BTreeSet::from_iter).collect::<BTreeSet<_>>();
        assert_eq!(sets(read), sets(&dump));
        let unlinked = |it: &Thread| Thread { blocked_by: None, ..it.clone() };
        assert!(read.threads.iter().map(unlinked).eq(dump.threads.iter().map(unlinked)));
    }
}
