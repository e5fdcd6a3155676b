//! Processes as `/proc` shows them.
//!
//! A process is known for a JVM by what it has mapped, not by files in `/tmp`: those outlive a JVM that was killed.

mod attach;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use heapglass_serviceability::FOLDER;
use heapglass_serviceability::counters::{FOLDER_PREFIX, MOST_BYTES};
use procfs::ProcError;
use procfs::process::{Stat, Status};
use rustix::fs::{Access, Mode, OFlags};

use super::{Connection, Folder, LAUNCHERS, Process};
use crate::{Error, Result};

const TMPFS_MAGIC: u64 = 0x0102_1994;
const MOST_TEXT_BYTES: u64 = 4 << 20;

/// What a process's mappings show it to be.
#[derive(Clone, Debug)]
enum Kind {
    /// With its counter file, from `/tmp` on.
    Counted(PathBuf),
    /// HotSpot, with no counter file yet.
    Uncounted,
    CountersDeleted,
    OpenJ9,
    /// Its mappings may not be read, and only its name tells.
    Forbidden,
}

#[derive(Debug)]
struct Linux {
    /// This holds the folder in `/proc` open, which never comes to stand for another process.
    process: procfs::process::Process,
    kind: Kind,
    /// Its pid in its own namespace.
    inner_pid: u32,
    user: u32,
    group: u32,
}

fn error(cause: ProcError) -> Error {
    match cause {
        ProcError::NotFound(_) | ProcError::Incomplete(_) => Error::Exited,
        ProcError::Io(cause, _) if cause.raw_os_error() == Some(libc::ESRCH) => Error::Exited,
        other => io::Error::other(other).into(),
    }
}

fn inner_id(status: &Status) -> u32 {
    status.nspid.as_ref().and_then(|ids| ids.last().copied()).unwrap_or(status.pid) as u32
}

fn from_ticks(ticks: u64) -> Duration {
    Duration::from_secs_f64(ticks as f64 / procfs::ticks_per_second() as f64)
}

pub fn jvms() -> Result<Vec<Box<dyn Process>>> {
    let processes = procfs::process::all_processes().map_err(error)?.flatten();
    Ok(processes.filter_map(|process| Linux::open(process).ok()).collect())
}

pub fn jvm(pid: u32) -> Result<Box<dyn Process>> {
    let pid = i32::try_from(pid).map_err(|_| Error::NoProcess)?;
    let process = procfs::process::Process::new(pid).map_err(|_| Error::NoProcess)?;
    Linux::open(process)
}

/// None if it is no JVM.
fn kind(process: &procfs::process::Process, inner_pid: u32) -> procfs::ProcResult<Option<Kind>> {
    let mut maps = Vec::new();
    process.open_relative("maps")?.read_to_end(&mut maps)?;
    let maps = String::from_utf8_lossy(&maps);
    let own = inner_pid.to_string();
    // Tools such as `jstat` map the files of others.
    let counted = |line: &str| {
        let (_, path) = line.rsplit_once(FOLDER_PREFIX)?;
        let (user, name) = path.split_once('/')?;
        match name.strip_prefix(&own)? {
            "" => Some(Kind::Counted(format!("{FOLDER_PREFIX}{user}/{name}").into())),
            " (deleted)" => Some(Kind::CountersDeleted),
            _ => None,
        }
    };
    // Any program may load `libjvm.so`. It loads `libjava.so` once it is told to run, which the launcher is about to do.
    let is_launcher = || process.stat().is_ok_and(|stat| LAUNCHERS.contains(&stat.comm.as_str()));
    let is_hotspot = || maps.contains("/libjvm.so") && (maps.contains("/libjava.so") || is_launcher());
    if maps.contains(FOLDER_PREFIX)
        && let Some(kind) = maps.lines().find_map(counted)
    {
        Ok(Some(kind))
    } else if maps.contains("/libj9vm") {
        Ok(Some(Kind::OpenJ9))
    } else if is_hotspot() || maps.contains("/heapglass-vm\n") {
        Ok(Some(Kind::Uncounted))
    } else {
        Ok(None)
    }
}

impl Linux {
    fn open(process: procfs::process::Process) -> Result<Box<dyn Process>> {
        let status = process.status().map_err(error)?;
        let inner_pid = inner_id(&status);
        let user = status.euid;
        let group = status.egid;
        let kind = match kind(&process, inner_pid) {
            _ if status.tgid != status.pid => return Err(Error::AThread(status.tgid as u32)),
            _ if status.state.starts_with('Z') => return Err(Error::Exited),
            Err(ProcError::PermissionDenied(_)) if LAUNCHERS.contains(&status.name.as_str()) => Kind::Forbidden,
            Err(ProcError::PermissionDenied(_)) => return Err(Error::Forbidden(user)),
            kind => kind.map_err(error)?.ok_or(Error::NotAJvm(status.name))?,
        };
        Ok(Box::new(Self { process, kind, inner_pid, user, group }))
    }

    fn stat(&self) -> Result<Stat> {
        let stat = self.process.stat().map_err(error)?;
        if matches!(stat.state, 'Z' | 'X') { Err(Error::Exited) } else { Ok(stat) }
    }

    /// The way from here to a path of the JVM's.
    fn outside(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        Path::new(&format!("/proc/{}/root", self.pid())).join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Whether SIGQUIT would go to the JVM, and not end the process or reach a handler of the program around it.
    fn awaits_quit(&self) -> Result<bool> {
        let status = self.process.status().map_err(error)?;
        let has_handler = (status.sigcgt & !status.sigign) >> (libc::SIGQUIT - 1) & 1 == 1;
        // HotSpot has this thread exactly if it takes the signal. Before JDK 9 it may name none of its threads, and
        // then only a counter file or the launcher shows that it runs.
        let is_sure =
            matches!(self.kind, Kind::Counted(_) | Kind::CountersDeleted) || LAUNCHERS.contains(&&*status.name);
        Ok(has_handler && (self.has_thread("Signal Dispatch") || (is_sure && !self.has_thread("VM Thread"))))
    }

    fn check_hotspot(&self) -> Result<()> {
        match self.kind {
            Kind::OpenJ9 => Err(Error::OpenJ9),
            Kind::Forbidden => Err(Error::Forbidden(self.user)),
            _ => Ok(()),
        }
    }
}

impl Process for Linux {
    fn pid(&self) -> u32 {
        self.process.pid as u32
    }

    fn command_line(&self) -> Vec<String> {
        self.process.cmdline().unwrap_or_default()
    }

    fn variable(&self, name: &str) -> Option<String> {
        let environment = self.process.environ().ok()?;
        environment.get(std::ffi::OsStr::new(name)).map(|value| value.to_string_lossy().into_owned())
    }

    fn text_file(&self, path: &Path) -> Result<String> {
        let outside = self.outside(self.process.cwd().map_err(error)?.join(path));
        attach::as_its_user(self, || {
            // Opening a pipe or a device may block, or take what was meant for another.
            if !outside.is_file() {
                return Err(io::Error::from(io::ErrorKind::NotFound).into());
            }
            let mut bytes = Vec::new();
            File::open(&outside)?.take(MOST_TEXT_BYTES).read_to_end(&mut bytes)?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        })
    }

    fn age(&self) -> Duration {
        let now = <procfs::Uptime as procfs::Current>::current().map_or_default(|it| it.uptime_duration());
        self.stat().map_or_default(|stat| now.saturating_sub(from_ticks(stat.starttime)))
    }

    fn is_in_container(&self) -> bool {
        self.inner_pid != self.pid() || same_file::is_same_file(self.outside("/"), "/").is_ok_and(|is_same| !is_same)
    }

    fn is_own(&self) -> bool {
        self.user == rustix::process::geteuid().as_raw()
    }

    fn check_running(&self) -> Result<()> {
        if matches!(self.stat()?.state, 'T' | 't') { Err(Error::Stopped) } else { Ok(()) }
    }

    fn cpu_time(&self) -> Result<Duration> {
        self.stat().map(|stat| from_ticks(stat.utime + stat.stime))
    }

    fn thread_cpu_times(&self) -> HashMap<u32, Duration> {
        let time = |task: procfs::process::Task| {
            let id = inner_id(&task.status().ok()?);
            let stat = task.stat().ok()?;
            Some((id, from_ticks(stat.utime + stat.stime)))
        };
        self.process.tasks().into_iter().flatten().flatten().filter_map(time).collect()
    }

    fn has_thread(&self, start: &str) -> bool {
        let mut tasks = self.process.tasks().into_iter().flatten().flatten();
        tasks.any(|task| task.stat().is_ok_and(|stat| stat.comm.starts_with(start)))
    }

    fn resident_bytes(&self) -> Result<u64> {
        Ok(self.stat()?.rss * procfs::page_size())
    }

    fn counters(&self) -> Result<Option<Vec<u8>>> {
        self.check_hotspot()?;
        let name = match &self.kind {
            Kind::Counted(name) => Some(name.clone()),
            Kind::CountersDeleted => return Err(Error::CountersDeleted),
            // The JVM may have made its counter file since it was opened.
            _ => match kind(&self.process, self.inner_pid).map_err(error)? {
                Some(Kind::Counted(name)) => Some(name),
                _ => None,
            },
        };
        let Some(path) = name.map(|name| self.outside(FOLDER).join(name)) else { return self.stat().map(|_| None) };
        let mut bytes = Vec::with_capacity(64 << 10);
        match self.open_own_file(&path).and_then(|file| file.take(MOST_BYTES as u64).read_to_end(&mut bytes)) {
            Ok(_) => self.stat().map(|_| Some(bytes)),
            Err(cause) => {
                // A JVM deletes the file just before it exits.
                std::thread::sleep(Duration::from_millis(500));
                self.stat()?;
                Err(if cause.kind() == io::ErrorKind::NotFound {
                    Error::CountersDeleted
                } else {
                    Error::File(path, cause)
                })
            }
        }
    }

    fn attach(&self, may_signal: &(dyn Fn() -> Result<()> + Sync)) -> Result<Box<dyn Connection>> {
        self.check_hotspot()?;
        self.check_running()?;
        Ok(Box::new(attach::as_its_user(self, || attach::attach(self, may_signal))?))
    }

    fn working_folder(&self) -> Option<PathBuf> {
        self.process.cwd().ok()
    }

    fn writable_folder(&self, path: &Path) -> Option<Folder> {
        let outside = self.outside(path);
        let access = || Ok(rustix::fs::access(&outside, Access::WRITE_OK | Access::EXEC_OK).map_err(io::Error::from)?);
        attach::as_its_user(self, access).ok()?;
        if !outside.is_dir() {
            return None;
        }
        Some(Folder { is_in_memory: rustix::fs::statfs(&outside).ok()?.f_type as u64 == TMPFS_MAGIC, outside })
    }

    fn create_private_file(&self, path: &Path) -> Result<()> {
        let flags = OFlags::WRONLY | OFlags::CLOEXEC | OFlags::CREATE | OFlags::EXCL;
        attach::as_its_user(self, || {
            Ok(rustix::fs::open(path, flags, Mode::RUSR | Mode::WUSR).map(drop).map_err(io::Error::from)?)
        })
    }

    fn open_own_file(&self, path: &Path) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
        let metadata = file.metadata()?;
        let is_own = metadata.is_file() && metadata.uid() == self.user;
        if is_own { Ok(file) } else { Err(io::Error::other("this is no plain file of the JVM's user")) }
    }
}
