//! A log gives the same result however it was saved, carried, split or mixed.

use std::fs;

use fastrand::Rng;
use heapglass_gclog::{Error, Log, Logs};

use crate::{SAMPLES, parse, problems, result, sample, totals};

fn each_line(text: &str, change: impl FnMut(&str) -> String) -> String {
    text.lines().map(change).collect::<Vec<_>>().join("\n")
}

#[test]
fn endings_marks_commas_and_prefixes_change_nothing() {
    const PREFIXES: [&str; 9] = [
        "2027-01-02T07:20:29.380123456Z ",
        "2027-01-02T07:20:29.380123456+01:00 stdout F ",
        "[pod/shop-7d9/app] 2027-01-02T07:20:29.380123456Z ",
        "shop-1  | ",
        "\x1b[36mshop_1  |\x1b[0m 2027-01-02T07:20:29.380123456Z ",
        "Jan  2 07:20:29 web-1 java[812]: ",
        "2027-01-02T07:20:29+0000 web-1 java[812]: ",
        "INFO   | jvm 1    | 2027/01/02 07:20:29 | ",
        "\t",
    ];
    for (name, _) in SAMPLES {
        let (text, clean) = (sample(name), result(&parse(sample(name))));
        let is_decimal_point =
            |at: usize| text.as_bytes()[at - 1].is_ascii_digit() && text.as_bytes()[at + 1].is_ascii_digit();
        let commas =
            text.char_indices().map(|(at, c)| if c == '.' && is_decimal_point(at) { ',' } else { c }).collect();
        let mut variants = vec![
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', "\n\n"),
            format!("\u{feff}{text}"),
            commas,
            text.replacen('\n', "\nThe application printed a \0.\n", 1),
        ];
        variants.extend(PREFIXES.map(|prefix| each_line(&text, |line| format!("{prefix}{line}"))));
        for (nth, variant) in variants.iter().enumerate() {
            assert!(result(&parse(variant)) == clean, "{name}, variant {nth}");
        }
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(result(&parse(utf16)) == clean, "{name} in UTF-16");
    }
}

#[test]
fn application_output_changes_nothing() {
    const CHAT: [&str; 7] = [
        "[main] INFO batch stored in 847.250ms",
        "[worker][info] Pause consumer for 518.000ms",
        "{\"msg\":\"cache 40M->12M(64M)\"}",
        "\tat shop.Client.call(Client.java:107) [app.jar]",
        "Using cache [unclosed",
        "<order id=\"7\">",
        "12:30:01.250 done]",
    ];
    for (name, _) in SAMPLES {
        let mut rng = Rng::with_seed(3);
        let mixed = each_line(&sample(name), |line| format!("{line}\n{}", CHAT[rng.usize(..CHAT.len())]));
        assert!(result(&parse(mixed)) == result(&parse(sample(name))), "{name}");
    }
}

#[test]
fn appended_runs_add_up_and_follow_each_other() {
    for (name, (count, total, longest, full)) in SAMPLES {
        let log = parse(sample(name).repeat(2));
        let (found, [first, second]) = (totals(&log), log.runs()) else {
            panic!("{name} has {} runs", log.runs().len())
        };
        assert!(
            (found.0, found.2, found.3) == (2 * count, longest, 2 * full) && found.1.abs_diff(2 * total) <= 1,
            "{name}"
        );
        assert!(first.span.unwrap().1 <= second.span.unwrap().0, "{name}");
    }
}

#[test]
fn rotated_files_are_put_in_order_of_time() {
    for (name, _) in SAMPLES {
        let (folder, text) = (tempfile::tempdir().unwrap(), sample(name));
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        for (part, file) in
            lines.chunks(lines.len().div_ceil(4)).zip(["gc.log.1", "gc.log.2", "gc.log.0", "gc.log"]).rev()
        {
            fs::write(folder.path().join(file), part.concat()).unwrap();
        }
        fs::write(folder.path().join("notes.txt"), "Restarted on Monday.").unwrap();
        let logs = Logs::read(&[folder.path().into(), folder.path().join("gc.log")], &|_, _| true).unwrap();
        let log = &logs.jvms[0];
        assert!(result(log) == result(&parse(&text)), "{name}");
        assert_eq!((logs.skipped_files.len(), log.place(log.events().last().unwrap()).file), (1, Some("gc.log")));
    }
}

#[test]
fn any_cut_or_corruption_gives_a_log_or_a_refusal() {
    for seed in 0..600 {
        let (mut rng, (name, (count, ..))) = (Rng::with_seed(seed), SAMPLES[seed as usize % SAMPLES.len()]);
        let mut bytes = sample(name).into_bytes();
        bytes.truncate(rng.usize(100..bytes.len()));
        for _ in 0..(seed % 3) * 100 {
            let at = rng.usize(..bytes.len());
            bytes[at] = *rng.choice(b"[]()0999.,:->T K\n\xff").unwrap();
        }
        if let Ok(log) = Log::parse("gc.log", &bytes[rng.usize(..100)..]) {
            // A nested pair may come apart.
            assert!(totals(&log).0 <= count + 10 && problems(&log).len() < 13, "seed {seed}");
        }
    }
}

#[test]
fn other_files_are_refused_but_a_quiet_log_is_not() {
    assert!(matches!(Log::parse("x", &b""[..]), Err(Error::Empty(_))));
    for other in
        [&b"[main] Pause consumer for 5ms\n<html>\nUsing defaults\n"[..], b"JAVA PROFILE 1.0.2\0\0\0\0\x08\nUsing G1\n"]
    {
        assert!(matches!(Log::parse("x", other), Err(Error::NotALog(_))));
    }
    for quiet in ["[0.010s][info][gc] Using G1", "CommandLine flags: -XX:+UseParallelGC"] {
        assert_eq!((totals(&parse(quiet)), problems(&parse(quiet))), ((0, 0, 0, 0), vec![]));
    }
}

#[test]
fn a_calendar_that_is_set_back_loses_no_pause_from_a_range() {
    let line = |time| {
        format!("[2026-10-25T{time}.000+0000][info][gc] GC(1) Pause Young (Allocation Failure) 20M->5M(64M) 3.000ms\n")
    };
    let log = parse(["02:59:00", "02:59:10", "02:59:20", "02:00:00", "02:00:10", "02:00:20"].map(line).concat());
    assert!(log.events().is_sorted_by_key(heapglass_gclog::Event::end));
    assert_eq!([(0.0, 15.0), (15.0, 50.0)].map(|(from, to)| log.between(from, to).pauses().count()), [2, 4]);
}
