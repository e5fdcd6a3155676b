//! `java`'s command line. A flag is honoured or refused, never ignored.

use heapglass_gc::{Config, MAX_HEAP_BYTES};

use crate::Fault;
use crate::memory::{DumpOptions, LogOptions};

/// The help text.
pub const USAGE: &str = "\
Usage: heapglass-vm [flags] MainClass [arguments]
       heapglass-vm [flags] -jar app.jar [arguments]
       heapglass-vm [flags] -m module[/MainClass] [arguments]

Runs a Java program on the class library of a JDK 17: the one in JAVA_HOME, or else the one on the path.

Program   -cp PATH, -p PATH, -Dname=value, -ea, -da, -esa, -verbose:class, -version, @file,
          --add-modules, --add-opens, --add-exports, --add-reads
Memory    -Xms, -Xmx, -Xmn, -Xss, -XX:NewRatio=, -XX:SurvivorRatio=, -XX:MaxTenuringThreshold=,
          -XX:PretenureSizeThreshold=, -XX:MaxMetaspaceSize=, -XX:MaxDirectMemorySize=,
          -XX:+UseSerialGC, -XX:+DisableExplicitGC
GC logs   -Xlog:gc, -Xlog:gc*:file=gc.log; or in JDK 8's format, -verbose:gc, -Xloggc:gc.log, -XX:+PrintGC,
          -XX:+PrintGCDetails, -XX:+PrintGCTimeStamps, -XX:+PrintTenuringDistribution
Dumps     -XX:+HeapDumpOnOutOfMemoryError, -XX:+HeapDumpAtExit, -XX:HeapDumpPath=, -XX:HeapDumpGzipLevel=
Sites     -XX:+TrackAllocationSites, -XX:AllocationSiteDepth=
Tools     -XX:-UsePerfData, -XX:+PerfDisableSharedMem, -XX:+DisableAttachMechanism
Checks    -XX:+VerifyHeap, -XX:CollectEvery=N
";

const LEAST_HEAP_BYTES: usize = 2 << 20;
const STACK_BYTES: std::ops::RangeInclusive<usize> = 64 << 10..=1 << 30;

/// What to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Main {
    Class(String),
    Jar(String),
    Module(String),
    Version,
}

/// What the VM offers to tools such as `jstat` and `jstack`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Serves {
    pub counters: bool,
    pub attach: bool,
}

/// All that the command line says.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) main: Main,
    pub(crate) arguments: Vec<String>,
    /// The flags as they were given.
    pub(crate) flags: Vec<String>,
    pub(crate) properties: Vec<(String, String)>,
    /// Each `-ea` or `-da` in order, with its class, its package and three dots, or nothing.
    pub(crate) assertions: Vec<(bool, String)>,
    pub(crate) system_assertions: bool,
    pub(crate) heap: Config,
    pub(crate) stack_bytes: usize,
    pub(crate) max_metaspace_bytes: Option<usize>,
    pub(crate) ignores_explicit_gc: bool,
    /// The frames that are kept of an allocation's stack.
    pub(crate) site_depth: usize,
    pub(crate) log: LogOptions,
    pub(crate) dump: DumpOptions,
    pub(crate) serves: Serves,
}

fn refuse(message: String) -> Fault {
    Fault::Usage(message + "\n`heapglass-vm --help` lists the flags.")
}

/// A number with an optional k, m, g or t.
fn size(text: &str) -> Option<usize> {
    let unit = text.chars().last().and_then(|last| "kmgt".find(last.to_ascii_lowercase()));
    let digits = if unit.is_some() { &text[..text.len() - 1] } else { text };
    digits.parse::<usize>().ok()?.checked_mul(1 << (10 * unit.map_or(0, |unit| unit + 1)))
}

/// `lib/*` stands for the jars in `lib`.
fn expand_class_path(path: &str) -> String {
    let expand = |entry: &str| {
        let Some(folder) = entry.strip_suffix('*').filter(|it| it.is_empty() || it.ends_with('/')) else {
            return vec![entry.to_owned()];
        };
        heapglass_classfile::jars_in(folder.as_ref()).iter().flatten().map(|jar| jar.display().to_string()).collect()
    };
    path.split(':').flat_map(expand).collect::<Vec<_>>().join(":")
}

impl Options {
    /// Reads the words after the program's name.
    pub fn parse(words: &[String]) -> Result<Self, Fault> {
        // No size depends on the machine, so that a run is the same on any.
        let heap = Config { initial_bytes: 0, ..Config::sized(4 << 30) };
        let class_path = expand_class_path(&std::env::var("CLASSPATH").unwrap_or_default());
        let mut options = Self {
            main: Main::Version,
            arguments: Vec::new(),
            flags: Vec::new(),
            properties: vec![("java.class.path".to_owned(), class_path)],
            assertions: Vec::new(),
            system_assertions: false,
            heap,
            stack_bytes: 1 << 20,
            max_metaspace_bytes: None,
            ignores_explicit_gc: false,
            site_depth: 8,
            log: LogOptions::default(),
            dump: DumpOptions::default(),
            serves: Serves { counters: true, attach: true },
        };
        let mut rest: Vec<String> = words.iter().rev().cloned().collect();
        options.main = loop {
            let word = rest.pop().ok_or_else(|| refuse("Name a main class, a jar or a module.".to_owned()))?;
            if let Some(main) = options.read(&word, &mut rest)? {
                break main;
            }
        };
        options.arguments = rest.into_iter().rev().collect();
        options.check_heap().map(|()| options)
    }

    /// Takes one word, and any value from `rest`, which is in reverse. Gives what to run, once that is named.
    fn read(&mut self, word: &str, rest: &mut Vec<String>) -> Result<Option<Main>, Fault> {
        let (name, attached) =
            word.split_once('=').filter(|_| word.starts_with("--")).map_or((word, None), |(name, it)| (name, Some(it)));
        let mut value = || {
            attached.map(String::from).or_else(|| rest.pop()).ok_or_else(|| refuse(format!("{name} needs a value.")))
        };
        match name {
            "-version" | "--version" => return Ok(Some(Main::Version)),
            "-jar" => return value().map(|jar| Some(Main::Jar(jar))),
            "-m" | "--module" => return value().map(|module| Some(Main::Module(module))),
            "-cp" | "-classpath" | "--class-path" => {
                self.properties.push(("java.class.path".to_owned(), expand_class_path(&value()?)));
            }
            "-p" | "--module-path" => self.properties.push(("jdk.module.path".to_owned(), value()?)),
            "--add-modules" | "--add-opens" | "--add-exports" | "--add-reads" => {
                let key = format!("jdk.module.{}.", name.replace('-', "").replace("modules", "mods"));
                let number = self.properties.iter().filter(|(other, _)| other.starts_with(&key)).count();
                self.properties.push((format!("{key}{number}"), value()?));
            }
            _ if word.starts_with('@') => {
                let text = std::fs::read_to_string(&word[1..]).map_err(|cause| Fault::File(word[1..].into(), cause))?;
                let words = shlex::split(text.trim_start_matches('\u{feff}').replace('\r', "").as_str())
                    .filter(|words| words.iter().all(|it| !it.starts_with('@')));
                rest.extend(
                    words
                        .ok_or_else(|| refuse(format!("{word} has an open quote, or names another file.")))?
                        .into_iter()
                        .rev(),
                );
            }
            _ if word.starts_with('-') => {
                self.flag(word).map_err(|why| refuse(format!("{word}: {why}.")))?;
                self.flags.push(word.to_owned());
            }
            _ => return Ok(Some(Main::Class(word.to_owned()))),
        }
        Ok(None)
    }

    fn flag(&mut self, flag: &str) -> Result<(), &'static str> {
        const UNKNOWN: &str = "this VM does not support that flag";
        let bytes = |text| size(text).ok_or("that is no size, such as 512m");
        let (name, value) = flag.split_once(':').unwrap_or((flag, ""));
        match (name, flag.split_at_checked(4).unwrap_or_default()) {
            _ if flag.starts_with("-D") => {
                let (key, value) = flag[2..].split_once('=').unwrap_or((&flag[2..], ""));
                self.properties.push((key.to_owned(), value.to_owned()));
            }
            ("-ea" | "-enableassertions", _) => self.assertions.push((true, value.to_owned())),
            ("-da" | "-disableassertions", _) => self.assertions.push((false, value.to_owned())),
            ("-esa" | "-enablesystemassertions", _) => self.system_assertions = true,
            ("-dsa" | "-disablesystemassertions", _) => self.system_assertions = false,
            ("-verbose", _) if value == "gc" => self.log.legacy.is_on = true,
            ("-verbose", _) if matches!(value, "class" | "") => self.log.classes = true,
            ("-Xlog", _) => self.log.add_unified(value)?,
            ("-Xloggc", _) => self.log.set_legacy_file(value),
            ("-XX", _) => self.setting(value).ok_or(UNKNOWN)??,
            (_, ("-Xms", size)) => self.heap.initial_bytes = bytes(size)?,
            (_, ("-Xmx", size)) => self.heap.max_bytes = bytes(size)?,
            (_, ("-Xmn", size)) => self.heap.young_bytes = Some(bytes(size)?),
            (_, ("-Xss", size)) => {
                self.stack_bytes =
                    Some(bytes(size)?).filter(|it| STACK_BYTES.contains(it)).ok_or("a stack is from 64k to 1g")?;
            }
            // These ask for what is always so.
            _ if matches!(flag, "-Xint" | "-Xshare:off" | "-Xshare:auto") => {}
            _ => return Err(UNKNOWN),
        }
        Ok(())
    }

    /// What follows `-XX:`. None if it is not known.
    fn setting(&mut self, setting: &str) -> Option<Result<(), &'static str>> {
        let Some((name, value)) = setting.split_once('=') else {
            let (sign, name) = setting.split_at_checked(1).filter(|(sign, _)| matches!(*sign, "+" | "-"))?;
            let is_negative = matches!(name, "PerfDisableSharedMem" | "DisableAttachMechanism");
            *match name {
                "UsePerfData" | "PerfDisableSharedMem" => &mut self.serves.counters,
                "DisableAttachMechanism" => &mut self.serves.attach,
                "UseSerialGC" => return (sign == "+").then_some(Ok(())),
                "DisableExplicitGC" => &mut self.ignores_explicit_gc,
                "VerifyHeap" => &mut self.heap.poisons,
                "TrackAllocationSites" => &mut self.heap.has_tags,
                "PrintGC" => &mut self.log.legacy.is_on,
                "PrintGCDetails" => &mut self.log.legacy.has_details,
                "PrintGCTimeStamps" => &mut self.log.legacy.has_times,
                "PrintTenuringDistribution" => &mut self.log.legacy.has_ages,
                "HeapDumpOnOutOfMemoryError" => &mut self.dump.on_out_of_memory,
                "HeapDumpAtExit" => &mut self.dump.at_exit,
                _ => return None,
            } = (sign == "+") != is_negative;
            return Some(Ok(()));
        };
        let within = |range: std::ops::RangeInclusive<usize>| {
            size(value).filter(|it| range.contains(it)).ok_or("that value is out of range")
        };
        Some(match name {
            "NewRatio" => within(1..=1 << 20).map(|it| self.heap.new_ratio = it),
            "SurvivorRatio" => within(1..=1 << 20).map(|it| self.heap.survivor_ratio = it),
            "MaxTenuringThreshold" => within(0..=15).map(|it| self.heap.max_tenuring_threshold = it as u32),
            "PretenureSizeThreshold" => {
                within(0..=usize::MAX).map(|it| self.heap.pretenure_bytes = if it == 0 { usize::MAX } else { it })
            }
            "CollectEvery" => within(1..=1 << 40).map(|it| self.heap.collect_every = Some(it as u64)),
            "MaxMetaspaceSize" => within(1..=usize::MAX).map(|it| self.max_metaspace_bytes = Some(it)),
            "MaxDirectMemorySize" => within(0..=1 << 62)
                .map(|it| self.properties.push(("sun.nio.MaxDirectMemorySize".to_owned(), it.to_string()))),
            "AllocationSiteDepth" => within(1..=1024).map(|it| self.site_depth = it),
            "HeapDumpGzipLevel" => within(0..=9).map(|it| self.dump.gzip_level = it as u32),
            "HeapDumpPath" => {
                let _: () = self.dump.path = Some(value.into());
                Ok(())
            }
            _ => return None,
        })
    }

    fn check_heap(&mut self) -> Result<(), Fault> {
        const USUAL_INITIAL_BYTES: usize = 128 << 20;
        let (heap, has_max) = (&mut self.heap, self.flags.iter().any(|flag| flag.starts_with("-Xmx")));
        if !has_max {
            heap.max_bytes = heap.max_bytes.max(heap.initial_bytes);
        }
        if heap.initial_bytes == 0 {
            heap.initial_bytes = USUAL_INITIAL_BYTES.max(heap.young_bytes.unwrap_or(0) * 2).min(heap.max_bytes);
        }
        let complaint = if !(LEAST_HEAP_BYTES..=MAX_HEAP_BYTES).contains(&heap.max_bytes) {
            format!("The heap must be from {}m to {}m.", LEAST_HEAP_BYTES >> 20, MAX_HEAP_BYTES >> 20)
        } else if heap.initial_bytes > heap.max_bytes {
            "Initial heap size set to a larger value than the maximum heap size.".to_owned()
        } else if heap.young_bytes.is_some_and(|young| young >= heap.max_bytes) {
            "-Xmn must be less than -Xmx.".to_owned()
        } else {
            return Ok(());
        };
        Err(refuse(complaint))
    }
}
