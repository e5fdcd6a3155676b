//! Running JVMs, with no JDK and no agent.
//!
//! [`Jvm::sample`] reads the counters that a JVM publishes, and the JVM does not notice. All that pauses it goes
//! through its attach socket, and says so.

mod command_line;
mod dump;
mod dump_files;
mod error;
mod recording;
pub mod reports;
mod requests;
mod sample;
mod stacks;
mod system;
mod timeline;

use std::time::{Duration, Instant, SystemTime};

use heapglass_serviceability::counters::{self, Counters};
use heapglass_serviceability::names;
pub use heapglass_serviceability::{histogram, threads};

use self::command_line::{first_of_command, flags_in_environment, flags_in_files, is_archive, split_command_line};
pub use self::dump::DumpOptions;
pub use self::dump_files::DumpFiles;
pub use self::error::Error;
pub use self::sample::{Collections, Sample, Space, Usage};
pub use self::stacks::Stacks;
use self::system::Process;
pub use self::timeline::{Recorder, Timeline};

/// The result of asking a JVM.
pub type Result<T> = std::result::Result<T, Error>;

/// A process that is known to be a JVM. It stays that process even if its pid is used again.
#[derive(Debug)]
pub struct Jvm {
    process: Box<dyn Process>,
    /// What does not change.
    pub about: About,
    /// Whether its counters were whole when `about` was read from them.
    has_started: bool,
    opened: Instant,
    uptime_when_opened: Duration,
}

/// What a JVM is. Without counters, only its command line tells.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct About {
    /// Its pid as this program sees it.
    pub pid: u32,
    /// Its main class, jar or module. The program's arguments may hold secrets, and are left out.
    pub main: String,
    /// Java's version.
    pub version: Option<String>,
    /// The VM's name.
    pub vm: Option<String>,
    /// As a GC log names collectors, or `epsilon`.
    pub collector: Option<&'static str>,
    /// Whether it has pids or files of its own.
    pub is_in_container: bool,
    /// The JVM's own flags, which may hold secrets too.
    flags: Vec<String>,
}

/// A JVM in a list.
#[derive(Clone, Debug)]
pub struct Listed {
    /// What it is.
    pub about: About,
    /// How long it has run.
    pub uptime: Duration,
    /// Its figures, or why there are none.
    pub sample: std::result::Result<Sample, String>,
}

/// All JVMs that this user can see, by pid.
pub fn list() -> Result<Vec<Listed>> {
    let listed = |jvm: Jvm| match jvm.sample() {
        Err(Error::Exited) => None,
        sample => {
            Some(Listed { uptime: jvm.uptime(), sample: sample.map_err(|why| why.to_string()), about: jvm.about })
        }
    };
    Ok(system::jvms()?.into_iter().map(Jvm::new).filter_map(listed).collect())
}

impl Jvm {
    /// Finds the JVM with this pid.
    pub fn open(pid: u32) -> Result<Self> {
        system::jvm(pid).map(Self::new)
    }

    /// As [`open`](Self::open), but waits for one that has only just been started to publish its counters.
    pub fn open_when_started(pid: u32) -> Result<Self> {
        /// A shell or a launcher becomes a JVM within this time.
        const LAUNCH: Duration = Duration::from_secs(1);
        /// A JVM makes its counter file within this time. Filling it takes as long as it takes to set the heap up.
        const COUNTER_FILE: Duration = Duration::from_secs(5);
        let began = Instant::now();
        loop {
            let jvm = Self::open(pid);
            let is_starting = match &jvm {
                Ok(jvm) if jvm.has_started => false,
                Ok(jvm) => match jvm.sample() {
                    Ok(_) | Err(Error::Counters(counters::Error::NotReady)) => jvm.process.check_running().is_ok(),
                    Err(Error::NoCounters) => jvm.uptime() < COUNTER_FILE,
                    Err(_) => false,
                },
                Err(Error::NotAJvm(_)) => began.elapsed() < LAUNCH,
                Err(_) => false,
            };
            if !is_starting {
                return jvm;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn new(process: Box<dyn Process>) -> Self {
        let bytes = process.counters().ok().flatten().unwrap_or_default();
        let counters = whole_counters(&bytes).ok();
        let text = |name: &str| counters.as_ref()?.text(name);
        let words = process.command_line();
        let (mut flags, main) = split_command_line(&words);
        flags.extend(flags_in_environment(|name| process.variable(name)));
        flags.extend(flags_in_files(&flags, |path| process.text_file(path.as_ref()).ok()));
        let about = About {
            pid: process.pid(),
            main: text(names::COMMAND)
                .map(|command| first_of_command(&command, &words))
                .filter(|it| !it.is_empty())
                .unwrap_or(main),
            version: text(&names::property("java.version")),
            vm: text(&names::property("java.vm.name")),
            collector: counters.as_ref().and_then(sample::collector),
            is_in_container: process.is_in_container(),
            // The counter has the flags from files and the environment too, but is cut at 1,024 bytes.
            flags: text(names::FLAGS).iter().flat_map(|all| all.split(' ')).map(String::from).chain(flags).collect(),
        };
        // A script may have run in this process for long before it became a JVM.
        let started = counters.as_ref().and_then(|it| it.number(names::START_MILLIS)).map(Duration::from_millis);
        let uptime = started.and_then(|started| SystemTime::UNIX_EPOCH.elapsed().ok()?.checked_sub(started));
        let uptime_when_opened = uptime.unwrap_or_else(|| process.age());
        Self { uptime_when_opened, opened: Instant::now(), has_started: counters.is_some(), about, process }
    }

    /// How long it has run.
    pub fn uptime(&self) -> Duration {
        self.uptime_when_opened + self.opened.elapsed()
    }

    /// Its figures now.
    pub fn sample(&self) -> Result<Sample> {
        let cpu_time = self.process.cpu_time()?;
        self.with_counters(|counters| Sample::read(counters, self.uptime(), cpu_time))
    }

    fn with_counters<T>(&self, read: impl FnOnce(&Counters<'_>) -> T) -> Result<T> {
        let Some(bytes) = self.process.counters()? else {
            let flag =
                ["-XX:-UsePerfData", "-XX:+PerfDisableSharedMem"].into_iter().find(|flag| self.about.has_flag(flag));
            return Err(flag.map_or(Error::NoCounters, Error::CountersOff));
        };
        Ok(read(&whole_counters(&bytes)?))
    }
}

/// HotSpot opens its counter file to readers early, and puts in the time of its start when it has finished starting.
fn whole_counters(bytes: &[u8]) -> std::result::Result<Counters<'_>, counters::Error> {
    let counters = Counters::parse(bytes)?;
    if counters.number(names::START_MILLIS).is_some_and(|millis| millis > 0) {
        Ok(counters)
    } else {
        Err(counters::Error::NotReady)
    }
}

impl About {
    fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|it| it == flag)
    }

    /// Its main class and its pid.
    pub fn title(&self) -> String {
        format!("{} (pid {})", self.main, self.pid)
    }

    /// The main class without its package, or the jar without its folder.
    pub fn short_name(&self) -> &str {
        let name = self.main.rsplit('/').next().unwrap_or_default();
        if is_archive(name) { name } else { heapglass_java::names::simple(name) }
    }
}
