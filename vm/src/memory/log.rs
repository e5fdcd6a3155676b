//! Logs of collections, in both of the formats of HotSpot's Serial collector, and of class loading.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use heapglass_gc::{Collection, Generation, Usage, Usages};

use crate::class::ClassRef;
use crate::vm::Vm;
use crate::{Fault, Options};

const LEVELS: [&str; 6] = ["trace", "debug", "info", "warning", "error", "off"];
/// In the order in which a line has them, with their short names.
const DECORATORS: [(&str, &str); 7] = [
    ("time", "t"),
    ("utctime", "utc"),
    ("uptime", "u"),
    ("uptimemillis", "um"),
    ("pid", "p"),
    ("level", "l"),
    ("tags", "tg"),
];
const TAGS: [&str; 10] = ["gc", "age", "heap", "init", "start", "metaspace", "exit", "class", "load", "unload"];

#[derive(Clone, Debug, Default)]
pub struct LogOptions {
    unified: Vec<Unified>,
    pub legacy: Legacy,
    /// `-verbose:class`
    pub classes: bool,
}

/// The flags of JDK 8's format.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Legacy {
    pub is_on: bool,
    pub has_details: bool,
    pub has_times: bool,
    pub has_ages: bool,
    file: Option<String>,
}

/// One `-Xlog`.
#[derive(Clone, Debug)]
struct Unified {
    /// Tags, whether a line may have more than those, and the least level. The last that matches decides.
    selections: Vec<(Vec<String>, bool, usize)>,
    output: String,
    decorators: Vec<&'static str>,
}

impl LogOptions {
    /// Reads `what[:output[:decorators]]`.
    pub fn add_unified(&mut self, text: &str) -> Result<(), &'static str> {
        let mut parts = text.split(':');
        let [what, output, decorators] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let selection = |text: &str| {
            let (tags, level) = text.split_once('=').unwrap_or((text, "info"));
            let (is_open, tags): (_, Vec<_>) =
                (tags.ends_with('*'), tags.trim_end_matches('*').split('+').map(str::to_lowercase).collect());
            let level = LEVELS.iter().position(|it| it.eq_ignore_ascii_case(level)).ok_or("that is no level")?;
            tags.iter()
                .all(|tag| TAGS.contains(&&**tag))
                .then_some((tags, is_open, level))
                .ok_or("this VM logs only gc and class, with their tags")
        };
        let wanted: Vec<_> = if decorators.is_empty() { "uptime,level,tags" } else { decorators }
            .split(',')
            .filter(|it| *it != "none")
            .collect();
        let is_wanted = |(name, short): &(&str, &str)| wanted.contains(name) || wanted.contains(short);
        if !wanted.iter().all(|it| DECORATORS.iter().any(|(name, short)| it == name || it == short)) {
            return Err("the decorators are time, utctime, uptime, uptimemillis, pid, level and tags");
        } else if parts.any(|options| !options.is_empty() && options != "filecount=0") {
            return Err("this VM does not rotate logs");
        }
        let (selections, output) = (
            what.split(',').map(selection).collect::<Result<_, _>>()?,
            output.trim_start_matches("file=").trim_matches('"').to_owned(),
        );
        self.unified.push(Unified {
            selections,
            output,
            decorators: DECORATORS.into_iter().filter(is_wanted).map(|it| it.0).collect(),
        });
        Ok(())
    }

    pub fn set_legacy_file(&mut self, file: &str) {
        self.legacy = Legacy { is_on: true, has_times: true, file: Some(file.to_owned()), ..self.legacy };
    }
}

pub(super) struct Log {
    started: Instant,
    unified: Vec<(Unified, Sink)>,
    legacy: Option<Sink>,
}

enum Sink {
    Out,
    Err,
    File(File),
}

impl Sink {
    /// An earlier log in the way is kept under a number, as HotSpot keeps it.
    fn open(name: &str) -> Result<Self, Fault> {
        let now = jiff::Timestamp::now().strftime("%Y-%m-%d_%H-%M-%S").to_string();
        let path = match name {
            "" | "stdout" => return Ok(Self::Out),
            "stderr" => return Ok(Self::Err),
            _ => PathBuf::from(name.replace("%p", &std::process::id().to_string()).replace("%t", &now)),
        };
        let aside = (0..u32::MAX).map(|number| path.with_added_extension(number.to_string())).find(|it| !it.exists());
        let moved = aside.filter(|_| path.is_file()).map_or(Ok(()), |aside| std::fs::rename(&path, aside));
        moved.and_then(|()| File::create(&path)).map(Self::File).map_err(|cause| Fault::File(path, cause))
    }

    /// A log that cannot be written must not stop the program.
    fn write(&self, text: &str) {
        let _ = match self {
            Self::Out => std::io::stdout().write_all(text.as_bytes()),
            Self::Err => std::io::stderr().write_all(text.as_bytes()),
            Self::File(file) => (&*file).write_all(text.as_bytes()),
        };
    }
}

impl Log {
    pub fn open(options: &Options, started: Instant) -> Result<Self, Fault> {
        let (mut wanted, mut unified) = (options.log.clone(), Vec::<(Unified, Sink)>::new());
        if wanted.classes {
            wanted.add_unified("class+load,class+unload").map_err(|why| Fault::Usage(why.to_owned()))?;
        }
        for log in wanted.unified {
            match unified.iter_mut().find(|(other, _)| other.output == log.output) {
                Some((same, _)) => same.selections.extend(log.selections),
                None => unified.push(Sink::open(&log.output).map(|sink| (log, sink))?),
            }
        }
        let Legacy { is_on, has_details, has_ages, file, .. } = wanted.legacy;
        let legacy = (is_on || has_details || has_ages).then(|| Sink::open(&file.unwrap_or_default())).transpose()?;
        let log = Self { started, unified, legacy };
        log.line("info", "gc", || "Using Serial".to_owned());
        log.line("info", "gc,init", || format!("Heap Initial Capacity: {}M", options.heap.initial_bytes >> 20));
        log.line("info", "gc,init", || format!("Heap Max Capacity: {}M", options.heap.max_bytes >> 20));
        Ok(log)
    }

    fn line(&self, level: &str, tags: &str, text: impl Fn() -> String) {
        self.line_at(self.started.elapsed().as_secs_f64(), level, tags, text);
    }

    fn line_at(&self, uptime: f64, level: &str, tags: &str, text: impl Fn() -> String) {
        let matches = |(wanted, is_open, _): &&(Vec<String>, bool, usize)| {
            wanted.iter().all(|it| tags.split(',').any(|tag| tag == it))
                && (*is_open || wanted.len() == tags.split(',').count())
        };
        let is_selected =
            |log: &Unified| log.selections.iter().rfind(matches).is_some_and(|it| LEVELS[it.2..].contains(&level));
        for (log, sink) in self.unified.iter().filter(|(log, _)| is_selected(log)) {
            let decorate = |decorator: &&str| match *decorator {
                "time" | "utctime" => format!("[{}]", jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.3f+0000")),
                "uptime" => format!("[{uptime:.3}s]"),
                "uptimemillis" => format!("[{:.0}ms]", uptime * 1000.0),
                "pid" => format!("[{}]", std::process::id()),
                "level" => format!("[{level}]"),
                _ => format!("[{tags}]"),
            };
            let head: String = log.decorators.iter().map(decorate).collect();
            sink.write(&format!("{head}{}{}\n", if head.is_empty() { "" } else { " " }, text()));
        }
    }
}

/// `6639K(7424K)->768K(7424K)`
fn change(before: Usage, after: Usage) -> String {
    format!("{}K({}K)->{}K({}K)", before.used >> 10, before.capacity >> 10, after.used >> 10, after.capacity >> 10)
}

/// `6639K->768K(7424K)`
fn legacy_change(before: Usage, after: Usage) -> String {
    format!("{}K->{}K({}K)", before.used >> 10, after.used >> 10, after.capacity >> 10)
}

fn age_lines(collection: &Collection) -> impl Iterator<Item = String> {
    let ages = collection.bytes_by_age.into_iter().zip(1..).filter(|(bytes, _)| *bytes > 0);
    ages.scan(0, |total, (bytes, age): (usize, u8)| {
        *total += bytes;
        Some(format!("- age {age:3}: {bytes:10} bytes, {total:10} total"))
    })
}

impl Vm {
    pub fn metaspace_usage(&self, used: usize) -> Usage {
        Usage {
            start: 0,
            used,
            capacity: used.next_multiple_of(64 << 10),
            max_capacity: self.options.max_metaspace_bytes.unwrap_or(0),
        }
    }

    pub fn log_class(&self, class: ClassRef, source: Option<&str>) {
        self.memory.log.line("info", "class,load", || {
            format!("{} source: {}", class.java_name(), source.unwrap_or("__JVM_DefineClass__"))
        });
    }

    pub fn log_unloading(&self, class: ClassRef) {
        self.memory.log.line("info", "class,unload", || format!("unloading class {}", class.java_name()));
    }

    pub(super) fn log_collection(&self, collection: &Collection) {
        let (log, Collection { generation, cause, before, after, duration, tenuring_threshold, .. }) =
            (&self.memory.log, collection);
        let (id, start) = (
            self.memory.totals.borrow().iter().map(|it| it.0).sum::<u64>(),
            log.started.elapsed().saturating_sub(*duration).as_secs_f64(),
        );
        let name = format!("GC({id}) Pause {generation:?} ({})", cause.name());
        let [meta_before, meta_after] =
            [&self.memory.metaspace_before, &self.memory.metaspace].map(|it| self.metaspace_usage(it.get()));
        let oldest = self.options.heap.max_tenuring_threshold;
        let desired =
            format!("Desired survivor size {} bytes, new threshold {tenuring_threshold}", after.from.capacity / 2);

        log.line_at(start, "info", "gc,start", || name.clone());
        if *generation == Generation::Young {
            log.line("debug", "gc,age", || format!("GC({id}) {desired} (max threshold {oldest})"));
            log.line("trace", "gc,age", || {
                format!("GC({id}) Age table with threshold {tenuring_threshold} (max threshold {oldest})")
            });
            age_lines(collection).for_each(|line| log.line("trace", "gc,age", || format!("GC({id}) {line}")));
        }
        let [young, eden, from] = [Usages::young, |it: &Usages| it.eden, |it: &Usages| it.from]
            .map(|space| move || change(space(before), space(after)));
        log.line("info", "gc,heap", || format!("GC({id}) DefNew: {} Eden: {} From: {}", young(), eden(), from()));
        log.line("info", "gc,heap", || format!("GC({id}) Tenured: {}", change(before.old, after.old)));
        log.line("info", "gc,metaspace", || format!("GC({id}) Metaspace: {}", change(meta_before, meta_after)));
        let sizes =
            || format!("{}M->{}M({}M)", before.heap().used >> 20, after.heap().used >> 20, after.heap().capacity >> 20);
        log.line("info", "gc", || format!("{name} {} {:.3}ms", sizes(), duration.as_secs_f64() * 1000.0));

        let (Some(sink), legacy) = (&log.legacy, &self.options.log.legacy) else { return };
        let (time, took) = (
            if legacy.has_times { format!("{start:.3}: ") } else { String::new() },
            format!(", {:.7} secs]", duration.as_secs_f64()),
        );
        let ages =
            age_lines(collection).fold(format!("\n{desired} (max {oldest})\n"), |text, line| text + &line + "\n");
        let (is_full, heap) = (*generation == Generation::Full, legacy_change(before.heap(), after.heap()));
        let ages = if legacy.has_ages && !is_full { &ages } else { "" };
        let body = match (legacy.has_details, is_full) {
            (false, _) => format!("{ages} {heap}"),
            (true, false) => {
                format!("{time}[DefNew{ages}: {}{took} {heap}", legacy_change(before.young(), after.young()))
            }
            (true, true) => format!(
                "{time}[Tenured: {}{took} {heap}, [Metaspace: {}]",
                legacy_change(before.old, after.old),
                legacy_change(meta_before, meta_after)
            ),
        };
        sink.write(&format!("{time}[{}GC ({}) {body}{took}\n", if is_full { "Full " } else { "" }, cause.name()));
    }

    /// The heap's spaces, in HotSpot's words.
    pub fn heap_info(&self) -> String {
        let (usages, mut text) = (self.heap.usages(), String::new());
        let rows = [
            (" def new generation  ", usages.young()),
            ("  eden space", usages.eden),
            ("  from space", usages.from),
            ("  to   space", usages.to),
            (" tenured generation  ", usages.old),
        ];
        for (name, Usage { used, capacity, .. }) in rows {
            let _ = if name.ends_with("space") {
                writeln!(text, "{name} {}K, {:3}% used", capacity >> 10, used * 100 / capacity)
            } else {
                writeln!(text, "{name} total {}K, used {}K", capacity >> 10, used >> 10)
            };
        }
        let metaspace = self.metaspace_usage(self.memory.metaspace.get());
        let _ =
            writeln!(text, " Metaspace       used {}K, committed {}K", metaspace.used >> 10, metaspace.capacity >> 10);
        text
    }

    /// Detailed logs end with the spaces.
    pub fn log_exit(&self) {
        let text = format!("Heap\n{}", self.heap_info());
        text.lines().for_each(|line| self.memory.log.line("info", "gc,heap,exit", || line.to_owned()));
        self.memory
            .log
            .legacy
            .iter()
            .filter(|_| self.options.log.legacy.has_details)
            .for_each(|sink| sink.write(&text));
    }
}
