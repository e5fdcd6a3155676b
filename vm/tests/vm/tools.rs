//! The JDK's own tools, and the analyser's, on a running VM.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use heapglass::heap::{Heap, Options, Silent};
use heapglass::live::{DumpOptions, Jvm, Space, Stacks};

use crate::support::{CLASSES, assert_has, finish, folder, jdk, vm};

struct Stuck(Child, std::io::Lines<BufReader<ChildStdout>>);

impl Stuck {
    fn start() -> Self {
        let mut child = vm()
            .args(["-Xmx64m", "-cp"])
            .arg(&*CLASSES)
            .args(["Stuck", "still"])
            .stdout(Stdio::piped())
            .spawn()
            .expect("it starts");
        let mut lines = BufReader::new(child.stdout.take().expect("a pipe")).lines();
        assert_eq!(lines.next().and_then(Result::ok).as_deref(), Some("ready"));
        Self(child, lines)
    }

    /// `PID` in the words stands for it.
    fn ask(&self, tool: &str, words: &str) -> String {
        finish(jdk(tool).env("LC_ALL", "C").args(words.replace("PID", &self.0.id().to_string()).split(' ')))
            .succeeded()
            .out
    }

    fn signal(&self, name: &str) {
        finish(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.0.id())])).succeeded();
    }
}

impl Drop for Stuck {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn cycles(stacks: &Stacks) -> Vec<Vec<&str>> {
    stacks
        .deadlocks
        .iter()
        .map(|cycle| cycle.iter().map(|&it| stacks.dump.threads[it].name.as_str()).collect())
        .collect()
}

#[test]
fn the_jdks_tools_work_on_it() {
    let (stuck, folder) = (Stuck::start(), folder("tools"));
    assert_has(&stuck.ask("jps", "-lm"), &format!("{} Stuck still", stuck.0.id()));
    let stacks = stuck.ask("jstack", "-l PID");
    for wanted in [
        "Found 2 deadlocks.",
        "which is held by \"withdraw\"",
        "- waiting to lock <0x",
        "- locked <0x",
        "\tat Stuck.spin(Stuck.java:",
    ] {
        assert_has(&stacks, wanted);
    }
    // The stacks alone must tell of both kinds of lock.
    let read = Stacks::read(stacks.split("Found one").next().unwrap().as_bytes()).unwrap();
    assert_eq!(cycles(&read), [["deposit", "withdraw"], ["reader", "writer"]]);

    let histogram = stuck.ask("jmap", "-histo:live PID");
    let accounts = histogram.lines().find(|line| line.ends_with("Stuck$Account")).unwrap();
    assert_eq!(accounts.split_whitespace().skip(1).take(2).collect::<Vec<_>>(), ["2", "32"]);
    stuck.ask("jcmd", "PID GC.run");
    let jstat = stuck.ask("jstat", "-gccause PID");
    let (titles, figures) = jstat.split_once('\n').unwrap();
    assert_eq!(titles.split_whitespace().zip(figures.split_whitespace()).find(|it| it.0 == "FGC").unwrap().1, "2");
    assert_has(figures, "Diagnostic Command");

    let [first, second] = ["a.hprof", "b.hprof.gz"].map(|name| folder.join(name));
    assert_has(&stuck.ask("jmap", &format!("-dump:live,file={} PID", first.display())), "Heap dump file created");
    assert_has(&stuck.ask("jcmd", &format!("PID GC.heap_dump -gz=1 {}", second.display())), "Heap dump file created");
    [first, second]
        .iter()
        .for_each(|dump| assert!(Heap::open(dump, &Options::default(), &Silent).unwrap().is_complete()));
    assert_has(&stuck.ask("jcmd", "PID VM.system_properties"), "java.vm.name=Heapglass VM");
    assert_has(&stuck.ask("jcmd", "PID GC.heap_info"), "eden space");
}

#[test]
fn the_analyser_watches_it_and_signals_are_answered() {
    let mut stuck = Stuck::start();
    let (jvm, socket) = (Jvm::open(stuck.0.id()).unwrap(), format!("/tmp/.java_pid{}", stuck.0.id()));
    assert_eq!((jvm.about.main.as_str(), jvm.about.collector), ("Stuck", Some("serial")));
    assert_eq!(Path::new(&socket).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    // A tool that connects and says nothing stops no Java thread.
    let silent = std::os::unix::net::UnixStream::connect(&socket).unwrap();
    let before = jvm.sample().unwrap();
    std::thread::sleep(Duration::from_millis(500));
    assert!(jvm.sample().unwrap().cpu_seconds > before.cpu_seconds);
    drop(silent);

    std::fs::remove_file(&socket).unwrap();
    let stacks = jvm.stacks(Duration::from_millis(200), &Silent).unwrap();
    assert_eq!(cycles(&stacks), [["deposit", "withdraw"], ["reader", "writer"]]);
    assert_eq!(stacks.dump.threads[stacks.hot[0].0].name, "spinner");
    jvm.dump(&folder("watched").join("app.hprof"), &DumpOptions::default(), &Silent).unwrap();
    let after = jvm.sample().unwrap();
    assert_eq!((after.collections[1].unwrap().count, after.space(Space::Eden).unwrap().used), (1, 0));

    stuck.signal("QUIT");
    assert!(stuck.1.by_ref().map_while(Result::ok).any(|line| line == "Found 2 deadlocks."));
    stuck.signal("TERM");
    assert_eq!(stuck.0.wait().unwrap().code(), Some(143));
    assert!(!Path::new(&socket).exists());
    assert!(matches!(jvm.sample(), Err(heapglass::live::Error::Exited)));
}
