//! Logs as platforms store them: wrapped, reversed, and several JVMs in one stream.

use heapglass_gclog::{Figures, Log, Logs, Loss};
use serde_json::json;

use crate::{SAMPLES, parse, result, sample, totals};

/// The time at which a platform might have received a line.
fn time(number: usize) -> String {
    format!("2027-01-02T07:{:02}:{:02}.{:03}Z", number / 6000, number / 100 % 60, number % 100)
}

fn quoted(line: &str) -> String {
    json!(line).to_string()
}

fn csv_cell(line: &str) -> String {
    if line.contains([',', '"']) { format!("\"{}\"", line.replace('"', "\"\"")) } else { line.to_owned() }
}

/// Each takes a pod's name, a line's number and the line.
const WRAPPINGS: [fn(&str, usize, &str) -> String; 17] = [
    |pod, _, line| format!("{pod}  | {line}"),
    |pod, number, line| format!("[pod/{pod}/app] {} {line}", time(number)),
    |pod, _, line| format!("\x1b[32m{pod}\x1b[0m \x1b[35mapp\x1b[0m {line}"),
    |pod, number, line| format!("{pod}\tRun the tests\t{} {line}", time(number)),
    |pod, number, line| format!("Jan {:2} 07:20:{:02} {pod} java[812]: {line}", 9 + number / 200, number / 50 % 60),
    |pod, number, line| format!("{} app[{pod}]: {line}", time(number)),
    |pod, number, line| json!({"log": format!("{line}\n"), "attrs": {"tag": pod}, "time": time(number)}).to_string(),
    |pod, number, line| {
        let log = json!({"offset": number * 90, "level": if line.contains("Pause") { "info" } else { "debug" }});
        json!({"_id": format!("x{number}y"), "log": log, "message": line, "pod": {"name": pod}}).to_string()
    },
    |pod, number, line| {
        let docker = json!({"log": line.replace('\t', " "), "time": time(number)}).to_string().replace('>', "\\u003e");
        json!({"labels": {"pod": pod}, "line": docker}).to_string()
    },
    |pod, number, line| {
        format!("{{\"stream\": \"{pod}\", \"text\": {}}}", quoted(&format!("{} stdout F {line}", time(number))))
    },
    |pod, number, line| format!("ts={} pod={pod} msg={} seq={number}", time(number), quoted(line)),
    |pod, number, line| format!("{},{},{pod}", time(number), csv_cell(line)),
    |pod, number, line| format!("\"{}\",\"{}\",{pod}", line.replace('"', "\"\""), time(number)),
    |pod, _, line| json!({"raw": line, "tags": ["prod", pod]}).to_string(),
    |pod, _, line| {
        let short: String = line.chars().take(60).collect();
        format!("{{\"host\": \"{pod}\", \"short\": {}, \"full\": {}}}", quoted(&short), quoted(line))
    },
    |pod, number, line| format!("{pod}:{number}:{line}"),
    |pod, _, line| {
        format!("{{\"pod\": {{\"text\": \"{pod}\"}}, \"body\": {{\"text\": {}}}}}", quoted(&format!("{line:8}")))
    },
];

fn wrapped(pod: &str, text: &str, wrap: fn(&str, usize, &str) -> String) -> Vec<String> {
    text.lines().enumerate().map(|(number, line)| wrap(pod, number, line)).collect()
}

/// The lines of each in turn, for as long as any has some.
fn interleaved(logs: &[Vec<String>]) -> String {
    let longest = logs.iter().map(Vec::len).max().unwrap_or(0);
    let lines = (0..longest).flat_map(|number| logs.iter().filter_map(move |log| log.get(number).cloned()));
    lines.collect::<Vec<_>>().join("\n")
}

fn jvms(text: &str) -> Vec<Log> {
    Logs::parse("stream", text.as_bytes()).expect("a log").jvms
}

fn names(jvms: &[Log]) -> Vec<&str> {
    jvms.iter().filter_map(|jvm| jvm.name.as_deref()).collect()
}

#[test]
fn any_wrapping_in_either_order_reads_as_the_plain_log() {
    for (name, _) in SAMPLES {
        let text = sample(name);
        let clean = result(&parse(&text));
        let is_clean = |lines: &[String]| matches!(&jvms(&lines.join("\n"))[..], [only] if result(only) == clean);
        for (nth, wrap) in WRAPPINGS.into_iter().enumerate() {
            let mut lines = wrapped("shop-1", &text, wrap);
            assert!(is_clean(&lines), "{name}, wrapping {nth}");
            lines.reverse();
            assert!(is_clean(&lines), "{name}, wrapping {nth}, newest first");
        }
    }
}

#[test]
fn a_json_document_reads_as_its_entries() {
    for (name, _) in SAMPLES {
        let text = sample(name);
        let numbered = || text.lines().enumerate();
        let entry = |(number, line)| json!({"id": format!("a{number}"), "pod": "shop-1", "textPayload": line});
        let newest_first: Vec<_> = numbered().map(entry).collect::<Vec<_>>().into_iter().rev().collect();
        let values: Vec<_> = numbered().map(|(number, line)| json!([number.to_string(), line])).collect();
        let loki = json!({"data": {"result": [{"stream": {"pod": "shop-1"}, "values": values}]}});
        for document in [format!("{:#}", json!(newest_first)), loki.to_string()] {
            assert!(result(&parse(document)) == result(&parse(&text)), "{name}");
        }
    }
}

#[test]
fn each_jvm_of_a_stream_is_read_as_if_alone() {
    let other_service = "listening on port 5432 [ok]\n".repeat(300);
    for (nth, wrap) in WRAPPINGS.into_iter().enumerate() {
        // Two of them are replicas, whose records are the same.
        let samples = ["jdk8-cms-leak", "g1-leak", "zgc-healthy", "g1-leak"].map(sample);
        let mut logs: Vec<_> =
            (1..).zip(&samples).map(|(pod, text)| wrapped(&format!("shop-{pod}"), text, wrap)).collect();
        logs.push(wrapped("db-1", &other_service, wrap));
        let mut found = jvms(&interleaved(&logs));
        found.sort_by_key(|jvm| jvm.name.clone());
        assert_eq!(found.len(), 4, "wrapping {nth}: {:?}", names(&found));
        for ((pod, text), jvm) in (1..).zip(&samples).zip(&found) {
            assert!(jvm.name.as_ref().unwrap().contains(&format!("shop-{pod}")), "wrapping {nth}: {:?}", jvm.name);
            assert!(result(jvm) == result(&parse(text)), "wrapping {nth}, pod {pod}");
        }
    }
}

/// A JVM's start and ten collections, with these decorators for its main thread, and for the others.
fn decorated(start: f64, first_id: u32, main: &str, others: [&str; 2]) -> Vec<String> {
    let mut lines = Vec::from_iter((first_id == 0).then(|| format!("[0.005s]{main}[info][gc] Using G1")));
    for (step, id) in (first_id..first_id + 10).enumerate() {
        let time = start + step as f64;
        lines.push(format!("[{time:.3}s]{}[info][gc] GC({id}) Pause Young (Normal) 9M->1M(64M) 10.000ms", others[0]));
        lines.push(format!("[{time:.3}s]{}[info][gc] GC({id}) Concurrent Mark Cycle 5.000ms", others[1]));
    }
    lines
}

#[test]
fn a_host_or_a_pid_tells_jvms_apart_and_a_threads_id_does_not() {
    let same = |start, first_id, who: &str| decorated(start, first_id, who, [who; 2]);
    let count = |logs: &[Vec<String>]| jvms(&interleaved(logs)).iter().map(|jvm| totals(jvm).0).collect::<Vec<_>>();
    assert_eq!(
        names(&jvms(&interleaved(&[same(1.0, 0, "[web-1]"), same(1.0, 0, "[7e1f00aa]")]))),
        ["web-1", "7e1f00aa"]
    );
    assert_eq!(names(&jvms(&interleaved(&[same(1.0, 0, "[41]"), same(1.0, 0, "[42]")]))), ["pid 41", "pid 42"]);
    assert_eq!(count(&[same(900.0, 500, "[41]"), same(70.0, 30, "[42]")]), [10, 10], "without their headers");
    assert_eq!(count(&[decorated(1.0, 0, "[41][41]", ["[41][43]", "[41][44]"]), same(1.0, 0, "[42][45]")]), [10, 10]);
    assert_eq!(count(&[decorated(1.0, 0, "[41]", ["[43]", "[44]"])]), [10], "threads");

    let restarted = parse([same(1.0, 0, "[41]"), same(1.0, 0, "[42]")].concat().join("\n"));
    let without_pids = parse([same(1.0, 0, ""), same(1.0, 0, "")].concat().join("\n"));
    assert_eq!((restarted.runs().len(), result(&restarted)), (2, result(&without_pids)));
}

#[test]
fn jvms_that_cannot_be_told_apart_get_no_throughput() {
    let legacy =
        |start: u32| (start..start + 20).map(|time| format!("{time}.000: [GC 9K->1K(99K), 0.01 secs]")).collect();
    let plain = |start, first_id| decorated(start, first_id, "", [""; 2]);
    for logs in [[plain(1.0, 0), plain(1.0, 0)], [plain(900.0, 500), plain(70.0, 30)], [legacy(900), legacy(70)]] {
        let log = parse(interleaved(&logs));
        assert!(log.gaps().iter().any(|gap| gap.loss == Loss::Disorder));
        assert_eq!(Figures::of(&log.all()).throughput, None);
    }
    let restarts = parse(vec![legacy(1); 30].concat().join("\n"));
    assert_eq!((restarts.runs().len(), restarts.gaps()), (30, &[][..]));
}

#[test]
fn output_that_does_not_end_its_line_is_no_prefix() {
    for name in ["zgc-healthy", "jdk8-g1-humongous"] {
        let text = sample(name);
        let progress = |(number, line): (usize, &str)| match number % 3 {
            1 if line.starts_with(['[', '0', '1', '2']) => format!("Importing batch {number}... {line}\n"),
            _ => format!("{line}\n"),
        };
        assert!(
            result(&parse(text.lines().enumerate().map(progress).collect::<String>())) == result(&parse(&text)),
            "{name}"
        );
    }
}

#[test]
fn a_wrapped_log_that_is_cut_anywhere_is_still_one_jvms() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        let (name, (pauses, ..)) = SAMPLES[seed % SAMPLES.len()];
        let text = wrapped("shop-1", &sample(name), WRAPPINGS[seed % WRAPPINGS.len()]).join("\n");
        let found = jvms(&text[rng.usize(..text.len() / 50)..text.len() - rng.usize(..text.len() / 50)]);
        let [log] = &found[..] else { panic!("seed {seed}: {:?}", names(&found)) };
        assert!(totals(log).0 > pauses * 3 / 4 && log.gaps().iter().all(|gap| gap.loss == Loss::Cut), "seed {seed}");
    }
}

#[test]
fn a_bare_number_names_a_jvm_if_the_logs_then_hang_together() {
    let logs = [("1", "jdk8-g1-humongous"), ("0", "jdk8-cms-leak")];
    let stream = logs.map(|(task, name)| wrapped(task, &sample(name), |task, _, line| format!("{task}: {line}")));
    let found = jvms(&interleaved(&stream));
    assert_eq!(names(&found), ["1", "0"]);
    assert_eq!(found.iter().map(totals).collect::<Vec<_>>(), logs.map(|(_, name)| totals(&parse(sample(name)))));
}

#[test]
fn what_a_console_or_a_page_did_to_the_text_is_undone() {
    let changes: [fn(usize, &str) -> String; 3] = [
        |_, line| line.replace(' ', "\u{a0}"),
        |number, line| if number % 5 == 0 { format!("\x1b[33m{line}\x1b[0m") } else { line.to_owned() },
        |_, line| line.as_bytes().chunks(80).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\r\n"),
    ];
    for (name, totals_by_count) in SAMPLES {
        for (nth, change) in changes.into_iter().enumerate() {
            let lines: Vec<String> = sample(name).lines().enumerate().map(|(at, line)| change(at, line)).collect();
            assert_eq!(totals(&parse(lines.join("\n"))), totals_by_count, "{name}, change {nth}");
        }
    }
}

#[test]
fn what_follows_each_line_is_no_part_of_it() {
    let text = sample("g1-leak");
    for suffix in [" (app.Logger)", "#015", "   |"] {
        assert!(result(&parse(text.replace('\n', &format!("{suffix}\n")))) == result(&parse(&text)), "{suffix}");
    }
}

#[test]
fn a_name_that_is_no_jvms_splits_no_log() {
    let wrappings: [fn(&str, usize, &str) -> String; 2] = [
        |pod, number, line| format!("{} {pod} [exec-{}] INFO {line}", time(number), number / 7 % 3),
        |pod, number, line| {
            json!({"indexer": format!("i{}", number % 2), "raw": line, "tags": ["prod", pod]}).to_string()
        },
    ];
    for (name, _) in SAMPLES {
        let text = sample(name);
        for wrap in wrappings {
            assert!(result(&parse(wrapped("shop-1", &text, wrap).join("\n"))) == result(&parse(&text)), "{name}");
        }
    }
}

#[test]
fn a_name_that_changes_late_is_the_same_jvm_only_if_its_log_goes_on() {
    let records: [fn(u32) -> String; 2] = [
        |id| format!("[{id}.500s] GC({id}) Pause Young (Normal) 9M->1M(64M) 1.000ms"),
        |second| format!("{second}.000: [GC 9K->1K(99K), 0.01 secs]"),
    ];
    for record in records {
        let file = |name: &str, ids: std::ops::Range<u32>| -> String {
            ids.map(|id| json!({"file": name, "message": record(id)}).to_string() + "\n").collect()
        };
        let pauses = |later| {
            jvms(&(file("a.log", 0..9000) + &file("b.log", later))).iter().map(|it| totals(it).0).collect::<Vec<_>>()
        };
        assert_eq!(pauses(9000..9100), [9100]);
        assert_eq!(pauses(0..100), [9000, 100]);
        assert_eq!(pauses(20_000..20_100), [9000, 100]);
    }
}

#[test]
fn lines_that_a_container_runtime_split_are_joined() {
    for (name, _) in SAMPLES {
        let mut rng = fastrand::Rng::with_seed(1);
        let text = sample(name);
        let mut stream = Vec::new();
        for (number, line) in text.lines().enumerate() {
            let (start, end) = line.split_at(rng.usize(..=line.len()));
            if rng.u8(..4) == 0 {
                stream.push(format!("{} stdout P {start}", time(number)));
                stream.push(format!("{} stdout F {end}", time(number)));
            } else {
                stream.push(format!("{} stdout F {line}", time(number)));
            }
        }
        assert!(result(&parse(stream.join("\n"))) == result(&parse(&text)), "{name}");
    }
}

#[test]
fn a_plain_log_may_go_on_as_json() {
    for (name, by_count) in SAMPLES {
        let text = sample(name);
        let (plain, rest) = text.split_at(text[..text.len() / 2].rfind('\n').unwrap() + 1);
        let log = parse(
            plain.to_owned() + &wrapped("shop-1", rest, |_, _, line| json!({"log": line}).to_string()).join("\n"),
        );
        assert_eq!((totals(&log), log.gaps()), (by_count, &[][..]), "{name}");
    }
}
