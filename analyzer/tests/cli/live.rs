//! The commands on running JVMs, against JVMs that these tests start and against the JDK's own tools.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use heapglass::live::DumpFiles;
use serde_json::Value as Json;

use crate::support::{CLASSES, Run, assert_has, finish, heapglass, jdk, json, marked_line, rows, run, scratch, text};

/// A process that is killed with its handle.
struct Target(Child);

impl Target {
    /// `samples/Stuck.java`, once its threads are stuck. It allocates no more.
    fn stuck(flags: &[&str]) -> Self {
        let mut java = jdk("java");
        java.args(["-Xmx64m", "-Dpassword=hunter2"]).args(flags).arg("-cp").arg(&*CLASSES).args(["Stuck", "hunter2"]);
        Self::ready(&mut java)
    }

    fn ready(java: &mut Command) -> Self {
        let mut child = java.stdout(Stdio::piped()).spawn().expect("java starts");
        let ready = BufReader::new(child.stdout.as_mut().expect("a pipe"))
            .lines()
            .map_while(Result::ok)
            .any(|line| line == "ready");
        assert!(ready);
        Self(child)
    }

    fn pid(&self) -> String {
        self.0.id().to_string()
    }

    fn json(&self, verb: &str, args: &[&str]) -> Json {
        json(verb, self.pid().as_ref(), args)
    }

    #[track_caller]
    fn assert_refuses(&mut self, verb: &str, args: &[&str], why: &str) {
        let Run { code, err, .. } = run(verb, self.pid().as_ref(), args);
        assert_eq!(code, 2);
        assert_has(&err, &format!("process {}: ", self.pid()));
        assert_has(&err, why);
        // A fatal signal would have been delivered by now.
        std::thread::sleep(std::time::Duration::from_millis(100));
        assert!(self.0.try_wait().expect("a status").is_none(), "it died");
    }

    fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.pid())])
                .status()
                .expect("a shell")
                .success()
        );
    }

    fn listed(&self) -> Json {
        let run = finish(heapglass().args(["ps", "--format", "json"]));
        assert!(!run.out.contains("hunter2"));
        let list: Json = serde_json::from_str(&run.out).expect("JSON");
        rows(&list["jvms"]).iter().find(|jvm| jvm["pid"] == self.0.id()).expect("it is listed").clone()
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
        let _ = fs::remove_file(format!("/tmp/.java_pid{}", self.pid()));
    }
}

fn deadlocks(report: &Json) -> BTreeSet<BTreeSet<&str>> {
    rows(&report["deadlocks"])
        .iter()
        .map(|cycle| rows(&cycle["threads"]).iter().filter_map(Json::as_str).collect())
        .collect()
}

fn planted() -> BTreeSet<BTreeSet<&'static str>> {
    [["deposit", "withdraw"].into(), ["reader", "writer"].into()].into()
}

#[test]
fn figures_equal_jstats_under_each_collector() {
    let columns = [
        ("EU", "eden_used_bytes"),
        ("EC", "eden_capacity_bytes"),
        ("S0U", "survivor0_used_bytes"),
        ("S1U", "survivor1_used_bytes"),
        ("S1C", "survivor1_capacity_bytes"),
        ("OU", "old_used_bytes"),
        ("OC", "old_capacity_bytes"),
        ("MU", "metaspace_used_bytes"),
        ("CCSU", "class_space_used_bytes"),
        ("YGC", "young_gcs"),
        ("FGC", "full_gcs"),
        ("CGC", "concurrent_gcs"),
        ("GCT", "gc_ms"),
    ];
    for (flag, collector) in [("Serial", "serial"), ("Parallel", "parallel"), ("G1", "g1"), ("Z", "zgc")] {
        let target = Target::stuck(&[&format!("-XX:+Use{flag}GC")]);
        let listed = target.listed();
        assert_eq!((&listed["main"], &listed["collector"]), (&"Stuck".into(), &collector.into()));
        assert!(listed["heap_max_bytes"].as_u64().unwrap().abs_diff(64 << 20) < 1 << 20, "{listed}");
        let heap = target.json("heap", &["--histogram", "--all"]);
        assert!(!heap.to_string().contains("hunter2"));
        assert_eq!(rows(&heap["classes"]).iter().find(|row| row["class"] == "Stuck$Account").unwrap()["objects"], 2);

        // ZGC may start a cycle at any time, so ours is taken on both sides of jstat's.
        let (ours, jstat) = std::iter::repeat_with(|| {
            let sample = || {
                let mut sample = target.json("stat", &[])["samples"][0].clone();
                sample["uptime_seconds"].take();
                sample
            };
            let (before, jstat) = (sample(), finish(jdk("jstat").env("LC_ALL", "C").args(["-gc", &target.pid()])).out);
            (before == sample()).then_some((before, jstat))
        })
        .take(10)
        .flatten()
        .next()
        .unwrap();
        let (titles, figures) = jstat.split_once('\n').unwrap();
        for (title, figure) in titles.split_whitespace().zip(figures.split_whitespace()) {
            let Some((_, key)) = columns.iter().find(|column| column.0 == title) else { continue };
            let key = if collector == "zgc" { key.replace("old", "heap") } else { (*key).to_owned() };
            let (unit, step) = if key.ends_with("bytes") {
                (1024.0, 0.051)
            } else if key.ends_with("ms") {
                (1000.0, 0.00051)
            } else {
                (1.0, 0.0)
            };
            match (ours[&key].as_f64(), figure.parse::<f64>()) {
                (Some(ours), Ok(theirs)) => {
                    assert!((ours / unit - theirs).abs() <= step, "{collector} {title}: {ours}, {theirs}");
                }
                (ours, theirs) => assert!(ours.is_none() && theirs.is_err(), "{collector} {title}"),
            }
        }
    }
}

#[test]
fn stack_names_the_deadlocks_and_the_spinner_live_and_from_a_file() {
    let target = Target::stuck(&[]);
    let live = target.json("stack", &[]);
    assert_eq!(deadlocks(&live), planted());
    assert_eq!(live["hot_threads"][0]["thread"], "spinner");
    assert!(live["hot_threads"][0]["frame"].as_str().unwrap().starts_with("Stuck.spin(Stuck.java:"));
    assert!(
        rows(&live["stacks"])
            .iter()
            .any(|group| rows(&group["threads"]).len() == 3 && group["threads"][0] == "pool-1-thread-1")
    );

    let jstack = || finish(jdk("jstack").args(["-l", &target.pid()])).out;
    let (first, second) = (jstack(), jstack());
    let read = |name: &str, bytes: &[u8]| {
        fs::write(scratch(name), bytes).unwrap();
        json("stack", &scratch(name), &[])
    };
    let clean = read("threads.txt", second.as_bytes());
    assert_eq!(deadlocks(&clean), planted());
    assert_eq!(read("two.txt", (first + &second).as_bytes())["hot_threads"][0]["thread"], "spinner");
    // Without the JVM's own report, the locks in the stacks tell.
    assert_eq!(deadlocks(&read("cut.txt", second.split("Found one").next().unwrap().as_bytes())), planted());
    let logged: String = second.lines().flat_map(|line| ["2027-01-02T10:00:00Z shop | ", line, "\r\n\r\n"]).collect();
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(second.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("logged.txt", logged.replace('\t', "    ").as_bytes()), clean);
    assert_eq!(read("utf16.txt", &utf16), clean);
    assert_eq!(read("pasted.txt", second.replace(' ', "\u{a0}").replace('\n', "\r").as_bytes()), clean);
    assert_has(
        &run("stack", &crate::support::in_package("Cargo.toml"), &[]).err,
        "Cargo.toml: no line in it starts a thread",
    );
}

#[test]
fn a_dump_is_whole_private_and_never_replaces_a_file() {
    let (mut target, folder, via) = (Target::stuck(&[]), scratch("live dumps"), scratch("via"));
    [&folder, &via].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
    for (name, more) in
        [("plain.hprof", &[][..]), ("packed.hprof.gz", &[]), ("fetched.hprof", &["--via", via.to_str().unwrap()])]
    {
        let file = folder.join(name);
        let report = target.json("dump", &[&["-o", file.to_str().unwrap()], more].concat());
        assert_eq!(report["bytes"], file.metadata().unwrap().len());
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(fs::read(&file).unwrap().starts_with(b"\x1f\x8b"), name == "packed.hprof.gz");
        assert_has(&text("histogram", &file, &["--all"]), "Stuck$Account");
    }
    assert_eq!([&folder, &via].map(|it| fs::read_dir(it).unwrap().count()), [3, 0]);
    target.assert_refuses("dump", &["-o", folder.join("plain.hprof").to_str().unwrap()], "it exists");
    // The JVM may not make files there, though the permissions say so.
    let lost = folder.join("lost.hprof");
    target.assert_refuses("dump", &["-o", lost.to_str().unwrap(), "--via", "/proc/sys", "--force"], "it ");
    assert!(!lost.exists());
}

#[test]
fn what_is_not_ready_for_a_signal_is_left_alone() {
    Target(Command::new("sleep").arg("600").spawn().unwrap()).assert_refuses("stack", &[], "it is `sleep`, not a JVM");
    let mut deaf = Target::stuck(&["-Xrs"]);
    assert_eq!(deadlocks(&deaf.json("stack", &["--sample", "0"])), planted());
    fs::remove_file(format!("/tmp/.java_pid{}", deaf.pid())).unwrap();
    deaf.assert_refuses("stack", &[], "it was left alone");
    Target::stuck(&["-XX:+DisableAttachMechanism"]).assert_refuses("stack", &[], "it lets no tool attach");

    let mut stopped = Target::stuck(&[]);
    stopped.signal("STOP");
    std::thread::sleep(std::time::Duration::from_millis(200));
    stopped.assert_refuses("stack", &[], "it is stopped");
    assert_has(&run("heap", Path::new("999999999"), &[]).err, "there is no such process");
}

#[test]
fn a_jvm_without_counters_is_listed_with_the_reason_and_still_answers() {
    let mut target = Target::stuck(&["-XX:-UsePerfData"]);
    let listed = target.listed();
    assert_eq!(
        (&listed["main"], &listed["problem"]),
        (&"Stuck".into(), &"it hides its counters, with -XX:-UsePerfData".into())
    );
    target.assert_refuses("stat", &[], "it hides its counters");
    assert_eq!(deadlocks(&target.json("stack", &["--sample", "0"])), planted());
}

#[test]
fn stat_writes_rows_as_they_come_and_ends_with_the_jvm() {
    let target = Target::stuck(&[]);
    let mut stat = heapglass()
        .args(["stat", &target.pid(), "--every", "20ms", "--format", "csv"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(stat.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first: Vec<_> = lines.by_ref().take(4).collect();
    target.signal("TERM");
    assert!(first[0].starts_with("uptime_seconds,heap_used_bytes,"));
    let widths: BTreeSet<_> = first.into_iter().chain(lines).map(|line| line.split(',').count()).collect();
    assert_eq!(widths.len(), 1);
    assert!(stat.wait().unwrap().success());
}

#[test]
fn a_program_that_has_only_loaded_the_jvms_library_is_not_signalled() {
    let properties = finish(jdk("java").args(["-XshowSettings:properties", "-version"])).err;
    let home = properties.lines().find_map(|line| line.trim().strip_prefix("java.home = ")).unwrap();
    let libraries = [format!("{home}/lib/server/libjvm.so"), format!("{home}/lib/libjava.so")];
    for (loaded, why) in [(&libraries[..1], "not a JVM"), (&libraries[..], "it was left alone")] {
        let mut shell = Command::new("sh");
        shell.args(["-c", "trap 'exit 3' QUIT; echo; read line"]).env("LD_PRELOAD", loaded.join(":"));
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        Target(child).assert_refuses("stack", &[], why);
    }
}

#[test]
fn flags_in_the_environment_are_seen() {
    let mut java = jdk("java");
    java.env("JAVA_TOOL_OPTIONS", "-XX:-UsePerfData '-XX:+DisableAttachMechanism'")
        .arg("-cp")
        .arg(&*CLASSES)
        .arg("Stuck");
    let mut target = Target::ready(&mut java);
    target.assert_refuses("stat", &[], "it hides its counters");
    target.assert_refuses("stack", &[], "it lets no tool attach");
}

#[test]
fn flags_in_files_are_seen() {
    let [arguments, settings] = ["arguments.txt", "settings.txt"].map(|name| scratch(name).display().to_string());
    fs::write(&arguments, format!("# From the start script\n-XX:-UsePerfData \"-XX:Flags={settings}\"\n")).unwrap();
    fs::write(&settings, "+DisableAttachMechanism\n").unwrap();
    Target::stuck(&[&format!("@{arguments}")]).assert_refuses("stack", &[], "it lets no tool attach");
}

#[test]
fn a_jar_of_any_name_is_shown_without_its_arguments() {
    let jar = scratch("my app");
    let mut pack = jdk("jar");
    assert!(
        pack.args(["-c", "-e", "Stuck", "-f"]).arg(&jar).arg("-C").arg(&*CLASSES).arg(".").status().unwrap().success()
    );
    let target = Target::ready(jdk("java").arg("-jar").arg(&jar).args(["hunter2", "plugin.jar"]));
    assert_eq!(target.listed()["main"], jar.to_str().unwrap());
    assert_eq!(target.json("heap", &[])["configuration"]["main"], jar.to_str().unwrap());
}

#[test]
fn stat_waits_for_a_jvm_that_is_starting() {
    for _ in 0..5 {
        let mut java = jdk("java");
        java.args(["-Xms256m", "-XX:+AlwaysPreTouch", "-cp"]).arg(&*CLASSES).arg("Stuck");
        let target = Target(java.stdout(Stdio::null()).spawn().unwrap());
        let report = target.json("stat", &["--every", "10ms", "--count", "2"]);
        let uptimes: Vec<f64> =
            rows(&report["samples"]).iter().map(|it| it["uptime_seconds"].as_f64().unwrap()).collect();
        assert!(uptimes.len() == 2 && uptimes[1] < 3600.0, "{uptimes:?}");
    }
}

#[test]
fn a_dumps_parts_are_counted_and_need_room() {
    let folder = scratch("parts");
    fs::create_dir(&folder).unwrap();
    for (name, bytes) in [("x.part", 10), ("x.part.p0", 200), ("x.part.p1", 300), ("x.part.pdf", 7), ("y.part.p0", 7)] {
        fs::write(folder.join(name), vec![0; bytes]).unwrap();
    }
    let files = DumpFiles(&folder.join("x.part"));
    assert_eq!(files.bytes(), (10, 500));
    files.remove_parts();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
    let room =
        [Some("1.8.0_472"), Some("21.0.10"), Some("25"), None].map(|version| DumpFiles::room_needed(version, 100));
    assert_eq!(room, [100, 100, 200, 200]);
}

#[test]
fn watching_ends_with_the_verdict_and_its_lines_and_leaves_no_dump() {
    let flags = ["-Xmx256m", "-XX:StartFlightRecording=settings=profile", "-cp"];
    let target = Target::ready(jdk("java").args(flags).arg(&*CLASSES).arg("Recorded"));
    let folder = scratch("watched");
    fs::create_dir(&folder).unwrap();
    let mut watch = heapglass();
    watch.args(["watch", &target.pid(), "--every", "1s", "--count", "2", "--leaks", "--format", "json", "--cp"]);
    let watched = finish(watch.arg(&*CLASSES).current_dir(&folder));
    assert_has(&watched.err, "each pauses the JVM");
    let report: Json = serde_json::from_str(&watched.out).expect(&watched.err);
    let finding = &report["leaks"][0];
    assert_eq!((watched.code, &finding["holder"], &finding["basis"]), (1, &"Recorded.kept".into(), &"growth".into()));
    for role in ["adds", "allocates"] {
        let line = rows(&finding["code"]).iter().find(|line| line["role"] == role).expect(role);
        assert_eq!(line["line"], marked_line("Recorded", role));
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);

    assert_eq!(finish(heapglass().args(["dump", &target.pid(), "-o"]).arg(folder.join("app.hprof"))).code, 0);
    assert_eq!(fs::metadata(folder.join("app.jfr")).unwrap().permissions().mode() & 0o077, 0);
}
