//! Getting a JVM to listen, without killing it: SIGQUIT ends a process that is not ready for it.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use heapglass_serviceability::{FOLDER, attach};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, sockopt};
use rustix::process::{Gid, Pid, PidfdFlags, Signal, Uid};

use super::Linux;
use crate::system::Process;
use crate::{Error, Result};

/// How long the JDK's own tools wait for the socket.
const PATIENCE: Duration = Duration::from_secs(10);
/// A JVM that is still starting may drop the signal.
const SIGNAL_PERIOD: Duration = Duration::from_secs(2);
/// A process this young may not have installed its signal handler yet, so it gets more time.
const START_UP: Duration = Duration::from_secs(2);
const READ_TIMEOUT: Duration = Duration::from_millis(100);

/// Root works as the JVM's user, since JDK 8 accepts no other. On Linux, a single thread can change its user.
pub fn as_its_user<T: Send>(jvm: &Linux, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if jvm.is_own() {
        return work();
    }
    let user = Uid::from_raw(jvm.user);
    let group = Gid::from_raw(jvm.group);
    let become_user = move || {
        rustix::thread::set_thread_groups(&[])?;
        rustix::thread::set_thread_res_gid(group, group, group)?;
        rustix::thread::set_thread_res_uid(user, user, user)
    };
    let as_user = || become_user().map_err(|_| Error::Forbidden(jvm.user)).and_then(|()| work());
    thread::scope(|scope| scope.spawn(as_user).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn attach(jvm: &Linux, may_signal: &dyn Fn() -> Result<()>) -> Result<UnixStream> {
    let folder = jvm.outside(FOLDER);
    let socket = folder.join(attach::socket_name(jvm.inner_pid));
    let started = Instant::now();
    let mut trigger = None;
    let mut signalled = None::<Instant>;
    loop {
        if let Some(stream) = connect(jvm, &socket)? {
            return Ok(stream);
        } else if started.elapsed() > PATIENCE {
            return Err(Error::Timeout(PATIENCE.as_secs()));
        }
        jvm.check_running()?;
        if signalled.is_none_or(|time| time.elapsed() > SIGNAL_PERIOD) {
            match check_ready(jvm, may_signal) {
                Ok(()) => {
                    trigger = trigger.or(make_trigger(&folder, jvm.inner_pid)?);
                    signal(jvm)?;
                    signalled = Some(Instant::now());
                }
                Err(Error::NotListening) if jvm.age() < START_UP => {}
                Err(cause) => return Err(cause),
            }
        }
        thread::sleep((started.elapsed() / 4).clamp(Duration::from_micros(250), Duration::from_millis(50)));
    }
}

fn check_ready(jvm: &Linux, may_signal: &dyn Fn() -> Result<()>) -> Result<()> {
    may_signal()?;
    if jvm.awaits_quit()? { Ok(()) } else { Err(Error::NotListening) }
}

/// The file is deleted when its handle is dropped. None if another tool has already made one.
fn make_trigger(folder: &Path, pid: u32) -> Result<Option<tempfile::NamedTempFile>> {
    match tempfile::Builder::new().prefix(&attach::trigger_name(pid)).rand_bytes(0).tempfile_in(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(None),
        made => Ok(Some(made?)),
    }
}

fn signal(jvm: &Linux) -> Result<()> {
    let pid = Pid::from_raw(jvm.pid() as i32).ok_or(Error::NoProcess)?;
    let handle = rustix::process::pidfd_open(pid, PidfdFlags::empty());
    // If the JVM still runs, the handle cannot belong to a later process with the same pid.
    jvm.check_running()?;
    // Linux has had such handles since 5.3.
    let sent = match handle {
        Ok(handle) => rustix::process::pidfd_send_signal(handle, Signal::QUIT),
        Err(_) => rustix::process::kill_process(pid, Signal::QUIT),
    };
    Ok(sent.map_err(io::Error::from)?)
}

/// None if nobody listens. A JVM that was killed leaves its socket behind.
fn connect(jvm: &Linux, path: &Path) -> Result<Option<UnixStream>> {
    let connected = || {
        let socket = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        // Connecting waits while the JVM's backlog is full.
        sockopt::set_socket_timeout(&socket, sockopt::Timeout::Send, Some(PATIENCE))?;
        sockopt::set_socket_timeout(&socket, sockopt::Timeout::Recv, Some(READ_TIMEOUT))?;
        rustix::net::connect(&socket, &SocketAddrUnix::new(path)?)?;
        Ok((sockopt::socket_peercred(&socket)?.pid, socket))
    };
    match connected() {
        Ok((peer, socket)) if peer.as_raw_pid() as u32 == jvm.pid() => Ok(Some(socket.into())),
        Ok(_) => Err(Error::ForeignSocket),
        Err(Errno::NOENT | Errno::CONNREFUSED) => Ok(None),
        Err(Errno::AGAIN) => Err(Error::Timeout(PATIENCE.as_secs())),
        Err(cause) => Err(Error::File(path.to_owned(), cause.into())),
    }
}
