//! The attach socket. Other Java threads run on while a tool is slow to ask or to read.

use std::fs::{self, Permissions};
use std::io::{self, BufReader, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant};

use heapglass_serviceability::FOLDER;
use heapglass_serviceability::attach::{self, Reply, Request};
use rustix::process::{getegid, geteuid};
use tempfile::TempPath;

use crate::vm::Vm;

/// A tool has this long to send its request, and again to take the reply.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct Socket {
    listener: UnixListener,
    _file: TempPath,
}

impl Socket {
    /// The socket gets its name only once it is private.
    pub fn bind() -> io::Result<Self> {
        let path = Path::new(FOLDER).join(attach::socket_name(std::process::id()));
        let unfinished = TempPath::try_from_path(path.with_added_extension("tmp"))?;
        let _ = fs::remove_file(&unfinished);
        let listener = UnixListener::bind(&unfinished)?;
        listener.set_nonblocking(true)?;
        fs::set_permissions(&unfinished, Permissions::from_mode(0o600))?;
        std::os::unix::fs::chown(&unfinished, None, Some(getegid().as_raw()))?;
        fs::rename(&unfinished, &path)?;
        Ok(Self { listener, _file: TempPath::try_from_path(path)? })
    }

    pub fn descriptor(&self) -> RawFd {
        self.listener.as_raw_fd()
    }
}

struct Connection<'a> {
    vm: &'a Vm,
    stream: &'a UnixStream,
    deadline: Instant,
}

impl Connection<'_> {
    fn when_ready(&self, events: i16, mut call: impl FnMut(&UnixStream) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            match (call(self.stream), self.deadline.checked_duration_since(Instant::now())) {
                (Err(error), Some(left)) if error.kind() == io::ErrorKind::WouldBlock => {
                    self.vm.block_on_file(self.stream.as_raw_fd(), events, Some(left));
                }
                (result, _) => return result,
            }
        }
    }
}

impl Read for Connection<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when_ready(libc::POLLIN, |mut stream| stream.read(buffer))
    }
}

impl Write for Connection<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when_ready(libc::POLLOUT, |mut stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Vm {
    /// Answers the next tool that has connected, if any has. What goes wrong is that tool's to report.
    pub(in crate::jdk17) fn serve_tool(&self) {
        let accepted = self.services.socket.borrow().as_ref().map(|socket| socket.listener.accept());
        if let Some(Ok((stream, _))) = accepted {
            let _ = self.converse(&stream);
        }
    }

    fn converse(&self, stream: &UnixStream) -> io::Result<()> {
        let peer = rustix::net::sockopt::socket_peercred(stream)?;
        if !peer.uid.is_root() && (peer.uid, peer.gid) != (geteuid(), getegid()) {
            return Ok(());
        }
        stream.set_nonblocking(true)?;
        let connection = || Connection { vm: self, stream, deadline: Instant::now() + PATIENCE };
        let reply = match Request::read(BufReader::new(connection()))? {
            Some(request) => self.scope(|| self.answer(&request)),
            None => Reply { status: attach::BAD_VERSION, text: String::new() },
        };
        self.publish_counters();
        connection().write_all(&reply.to_bytes())
    }
}
