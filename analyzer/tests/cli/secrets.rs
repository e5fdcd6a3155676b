//! No secret gets out, and no file is lost.

use std::fs;

use heapglass::heap::{Heap, Options, Silent};
use heapglass::java::Java;
use heapglass::java::thread_names::plain_part;
use heapglass_hprof::{DumpBuilder, Type};

use crate::support::{CLASSES, assert_has, built, has, hotspot, in_package, json, rows, run, sample, scratch, text};

#[test]
fn no_flipped_bit_lets_a_value_into_a_redacted_dump() {
    let mut dump = DumpBuilder::new();
    let class = dump.class("Vault", &[("next", Type::Object), ("pin", Type::Long), ("count", Type::Int)]);
    dump.set_static(class, "MASTER", heapglass_hprof::Value::Long(i64::from_be_bytes(*b"CANARY-0")));
    let before = dump.array(&[0; 7]);
    // Read as records, these bytes are roots and an object, with the letters as their addresses.
    let password =
        dump.primitive_array(Type::Byte, b"\x05CANARY-1\x05CANARY-2!CANARY-3....CANARY-4\0\0\0\0\x07CANARY-5");
    let pin = heapglass_hprof::Value::Long(i64::from_be_bytes(*b"CANARY-6"));
    let vault = dump.instance(class, &[("next", password.into()), ("pin", pin)]);
    let mut all = vec![before, vault];
    all.extend((0..6).map(|_| dump.string("CANARY-7")));
    let all = dump.array(&all);
    dump.root(all);
    let bytes = dump.to_bytes();
    let file = scratch("flipped.hprof");
    let mut redacted_dumps = 0;
    for bit in 31 * 8..bytes.len() * 8 {
        let mut flipped = bytes.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        fs::write(&file, flipped).unwrap();
        let Ok(heap) = Heap::open(&file, &Options { memory_budget: Some(1 << 30), ..Options::default() }, &Silent)
        else {
            continue;
        };
        let mut redacted = Vec::new();
        heapglass::sharing::redact::write(&Java::new(&heap), &mut redacted, &Silent).unwrap();
        assert!(!has(&redacted, b"ANARY"), "bit {} of byte {}", bit % 8, bit / 8);
        redacted_dumps += 1;
    }
    assert!(redacted_dumps > bytes.len() * 7);
}

#[test]
fn a_literal_that_has_a_names_id_is_not_written() {
    let mut dump = DumpBuilder::new();
    dump.class("Vault", &[("pin", Type::Long)]);
    let mut bytes = dump.to_bytes();
    let name = bytes.windows(3).position(|text| text == b"pin").unwrap();
    let id = &bytes[name - 8..name];
    // A symbol's record: its tag, a time, its length, an id and a text.
    let literal = [&[1, 0, 0, 0, 0, 0, 0, 0, 14], id, b"CANARY"].concat();
    bytes.splice(31..31, literal);
    fs::write(scratch("two-symbols.hprof"), bytes).unwrap();
    let redacted = scratch("two-symbols-safe.hprof");
    run("redact", &scratch("two-symbols.hprof"), &["-o", redacted.to_str().unwrap()]);
    assert!(!has(&fs::read(redacted).unwrap(), b"CANARY"));
}

#[test]
fn a_list_of_shared_boxes_cannot_be_read_back() {
    let dump = hotspot(&["Faults", "secrets"]);
    text("redact", &dump, &["-o", scratch("boxes.hprof").to_str().unwrap()]);
    let query = "SELECT count(*), count(DISTINCT value) FROM entries(static('Faults', 'kept'))";
    let counts = |file: &std::path::Path| json("query", file, &[query])["rows"][0].to_string();
    // Seven letters as three kinds of box, and both booleans; and then one box of each class.
    assert_eq!([counts(&dump), counts(&scratch("boxes.hprof"))], ["[28,23]", "[28,4]"]);
}

#[test]
fn only_the_plain_part_of_a_threads_name_is_shown() {
    let unchanged = [
        "main",
        "Reference Handler",
        "C2 CompilerThread0",
        "GC Thread#0",
        "ForkJoinPool.commonPool-worker-3",
        "http-nio-127.0.0.1-8080-exec-7",
        "qtp1234567890-45",
        "Log4j2-TF-1-AsyncLogger",
        "Größe-1",
    ];
    for name in unchanged {
        assert_eq!(plain_part(name), name);
    }
    let cut = [
        ("http-exec-7 GET /reset?token=hunter2", "http-exec-7"),
        ("dw-23 - POST hunter2", "dw-23"),
        ("worker token=hunter2", "worker token"),
        ("upload AKIAIOSFODNN7EXAMPLE", "upload"),
        ("call xKqPzLmWvRtYbNcDfGhJ", "call"),
        ("check 492817", "check"),
        ("auth hunter2", "auth"),
        ("pool-1-thread-2:hunter2", "pool-1-thread-2"),
        ("mail to ann.lee@example.com", "mail to"),
        ("mailer-3-ann@example.com", "mailer-3"),
        ("session-8f3a9c0d-1b2e-4c5d", "session"),
        ("card-4111111111111111", "card"),
        ("key Zx81Qp4Lm7Tt", "key"),
        ("/reset?token=hunter2", ""),
    ];
    for (name, plain) in cut {
        assert_eq!(plain_part(name), plain);
    }
}

#[test]
fn reports_name_a_thread_without_its_request() {
    let dump = hotspot(&["Faults", "secrets"]);
    let gate = ["--fail-on", "accumulation", "--min-size", "1k", "--min-share", "1", "--min-entries", "200"];
    for format in ["text", "json", "html", "sarif", "junit"] {
        let report = run("analyze", &dump, &[&gate[..], &["--format", format]].concat());
        assert_has(&report.out, "thread http-exec-");
        assert!(report.code == 1 && !report.out.contains("CANARY"), "{format}");
    }
    for verb in ["threads", "tree"] {
        let report = text(verb, &dump, &["--top", "50"]);
        assert!(report.contains("http-exec-7") && !report.contains("CANARY"), "{verb}");
    }
    assert_has(&text("query", &dump, &["SELECT name FROM threads"]), "token=CANARY");

    fs::write(scratch("request.txt"), "\"exec-7 GET /?token=CANARY\" #9 prio=5 tid=0x1 nid=0x2 runnable\n").unwrap();
    let stacks = text("stack", &scratch("request.txt"), &[]);
    assert!(stacks.contains("exec-7") && !stacks.contains("CANARY"), "{stacks}");

    // An accept file may have the whole name.
    let entry = "kind = \"accumulation\"\nholder = \"thread http-exec-* GET /reset?token=CANARY\"\nreason = \"Known\"";
    fs::write(scratch("whole-name.toml"), format!("version = 1\n[[accepted]]\n{entry}")).unwrap();
    let report =
        json("analyze", &dump, &[&gate[..], &["--accept", scratch("whole-name.toml").to_str().unwrap()]].concat());
    assert_eq!([&report["accepted"], &report["unmatched"]].map(|list| rows(list).len()), [1, 0]);
}

#[test]
fn a_report_replaces_a_report_and_nothing_else() {
    let log = in_package("../samples/gc/g1-leak.log.gz");
    let victims = [
        (fs::read(built("victim", &DumpBuilder::new())).unwrap(), "a heap dump"),
        (fs::read(sample()).unwrap(), "an archive"),
        (b"PK\x03\x04 a jar".to_vec(), "an archive"),
        (fs::read(CLASSES.join("Faults.class")).unwrap(), "no text file"),
        (b"[0.5s] GC(0) Pause Young (Normal) 9M->1M(64M) 1.000ms\n".to_vec(), "a GC log"),
    ];
    let file = scratch("victim.out");
    for (content, what) in victims {
        fs::write(&file, &content).unwrap();
        for (verb, input) in [("histogram", sample()), ("gc", log.clone())] {
            let refusal = run(verb, &input, &["-o", file.to_str().unwrap()]);
            assert_has(&refusal.err, &format!("victim.out: this is {what}, and is not overwritten"));
            assert!(refusal.code == 2 && fs::read(&file).unwrap() == content);
        }
    }
    fs::remove_file(&file).unwrap();
    for format in ["text", "json", "html", "csv", "markdown", "text"] {
        text("gc", &log, &["--format", format, "-o", file.to_str().unwrap()]);
    }
}
