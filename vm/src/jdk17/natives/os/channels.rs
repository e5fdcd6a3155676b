//! The channels and selectors of `java.nio`.

use std::io;
use std::os::fd::RawFd;
use std::time::Duration;

use libc::c_void;

use super::streams::close;
use super::{Fd, Natives, message, status, write_some, zeroed};
use crate::throw::{OUT_OF_MEMORY, Result, Throw, Throwable};
use crate::value::Obj;
use crate::vm::Vm;

/// The library's `IOStatus`.
const END: i64 = -1;
pub(super) const UNAVAILABLE: i64 = -2;
pub(super) const INTERRUPTED: i64 = -3;
const UNSUPPORTED_CASE: i64 = -6;

type Buffer = *mut c_void;

pub(super) fn set_blocking(fd: RawFd, blocks: bool) -> io::Result<bool> {
    let flags = sys!(fcntl(fd, libc::F_GETFL))? as i32;
    sys!(fcntl(fd, libc::F_SETFL, if blocks { flags & !libc::O_NONBLOCK } else { flags | libc::O_NONBLOCK }))
        .map(|_| flags & libc::O_NONBLOCK == 0)
}

impl Vm {
    /// Makes a call once a file is ready for it. Where the file blocks, the library tries again after `INTERRUPTED`.
    pub(super) fn when_ready(&self, fd: RawFd, events: i16, call: impl FnOnce() -> io::Result<i64>) -> io::Result<i64> {
        let blocks = || sys!(fcntl(fd, libc::F_GETFL)).is_ok_and(|flags| flags as i32 & libc::O_NONBLOCK == 0);
        let is_ready = self.await_file(fd, events, Some(Duration::ZERO)) != 0
            || !blocks()
            || self.await_file(fd, events, None) != 0;
        match is_ready.then(call) {
            Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock && !blocks() => Ok(UNAVAILABLE),
            Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => Ok(INTERRUPTED),
            result => result.unwrap_or(Ok(INTERRUPTED)),
        }
    }
}

fn read(result: io::Result<i64>) -> Result<i64> {
    result.map(|count| if count == 0 { END } else { count }).map_err(|error| match error.kind() {
        io::ErrorKind::ConnectionReset => Throwable("sun/net/ConnectionResetException").with("Connection reset"),
        _ => error.into(),
    })
}

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "sun/nio/ch/FileDispatcherImpl" | "sun/nio/ch/SocketDispatcher" | "sun/nio/ch/DatagramDispatcher" => {
            transfers(n);
            files(n);
        }
        "sun/nio/ch/FileChannelImpl" => mappings(n),
        "sun/nio/ch/IOUtil" => utilities(n),
        "sun/nio/ch/EPoll" => epoll(n),
        "sun/nio/ch/EventFD" => {
            n.add("eventfd0", |_: &Vm| Ok(sys!(eventfd(0, libc::EFD_CLOEXEC))?));
            n.add("set0", |_: &Vm, fd: RawFd| Ok(sys!(eventfd_write(fd, 1))?));
        }
        "sun/nio/ch/NativeThread" => {
            n.add("current", |vm: &Vm| Ok(u64::from(vm.thread().id)));
            n.add("signal", |vm: &Vm, thread: u64| Ok(vm.wake(thread as u32)));
        }
        "sun/nio/ch/FileKey" => n.add("init", |vm: &Vm, this: Obj, Fd(fd): Fd| {
            let status = status(fd)?;
            vm.fill(this, &[("st_dev", &status.st_dev), ("st_ino", &status.st_ino)]).map(drop)
        }),
        _ => {}
    }
}

/// A result of type int is the low half of one of type long.
fn transfers(n: &mut Natives) {
    n.add("read0", |vm: &Vm, Fd(fd): Fd, to: Buffer, count: u32| {
        read(vm.when_ready(fd, libc::POLLIN, || sys!(read(fd, to, count as usize))))
    });
    n.add("readv0", |vm: &Vm, Fd(fd): Fd, to: Buffer, count: i32| {
        read(vm.when_ready(fd, libc::POLLIN, || sys!(readv(fd, to.cast(), count))))
    });
    n.add("pread0", |_: &Vm, Fd(fd): Fd, to: Buffer, count: u32, at: i64| {
        read(sys!(pread(fd, to, count as usize, at)))
    });
    n.add("write0", |vm: &Vm, Fd(fd): Fd, from: Buffer, count: u32| {
        Ok(vm.when_ready(fd, libc::POLLOUT, || write_some(fd, from, count as usize))?)
    });
    n.add("pwrite0", |_: &Vm, Fd(fd): Fd, from: Buffer, count: u32, at: i64| {
        Ok(sys!(pwrite(fd, from, count as usize, at))?)
    });
    n.add("writev0", |vm: &Vm, Fd(fd): Fd, from: Buffer, count: u32| {
        let message = libc::msghdr { msg_iov: from.cast(), msg_iovlen: count as usize, ..zeroed() };
        let write = || match sys!(sendmsg(fd, &raw const message, libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL)) {
            Err(error) if error.raw_os_error() == Some(libc::ENOTSOCK) => sys!(writev(fd, from.cast(), count as i32)),
            sent => sent,
        };
        Ok(vm.when_ready(fd, libc::POLLOUT, write)?)
    });
    n.add("close0", |_: &Vm, Fd(fd): Fd| Ok(close(fd)?));
    n.add("closeIntFD", |_: &Vm, fd: RawFd| Ok(close(fd)?));
    n.add("dup0", |_: &Vm, Fd(from): Fd, Fd(to): Fd| Ok(sys!(dup2(from, to)).map(drop)?));
    // The number stays taken, by a socket that is at its end, until the threads that use it have noticed.
    n.add("preClose0", |_: &Vm, Fd(fd): Fd| {
        let (ended, _) = std::os::unix::net::UnixStream::pair()?;
        Ok(sys!(dup3(std::os::fd::AsRawFd::as_raw_fd(&ended), fd, libc::O_CLOEXEC)).map(drop)?)
    });
}

fn files(n: &mut Natives) {
    const NO_LOCK: i32 = -1;
    fn lock(fd: RawFd, kind: i32, start: i64, size: i64) -> io::Result<i64> {
        let lock = libc::flock {
            l_type: kind as i16,
            l_whence: libc::SEEK_SET as i16,
            l_start: start,
            l_len: size % i64::MAX,
            l_pid: 0,
        };
        sys!(fcntl(fd, libc::F_SETLK, &raw const lock))
    }
    n.add("force0", |_: &Vm, Fd(fd): Fd, with_metadata: bool| {
        Ok(if with_metadata { sys!(fsync(fd)) } else { sys!(fdatasync(fd)) }?)
    });
    n.add("seek0", |_: &Vm, Fd(fd): Fd, at: i64| {
        Ok(if at < 0 { sys!(lseek(fd, 0, libc::SEEK_CUR)) } else { sys!(lseek(fd, at, libc::SEEK_SET)) }?)
    });
    n.add("truncate0", |_: &Vm, Fd(fd): Fd, size: i64| Ok(sys!(ftruncate(fd, size))?));
    n.add("size0", |_: &Vm, Fd(fd): Fd| Ok(status(fd)?.st_size));
    n.add("release0", |_: &Vm, Fd(fd): Fd, start: i64, size: i64| Ok(lock(fd, libc::F_UNLCK, start, size).map(drop)?));
    n.add("lock0", |vm: &Vm, Fd(fd): Fd, waits: bool, start: i64, size: i64, is_shared: bool| {
        const TRY_AGAIN: i32 = 2;
        match lock(fd, if is_shared { libc::F_RDLCK } else { libc::F_WRLCK }, start, size) {
            Err(error) if !matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Err(error.into()),
            // A lock cannot be polled for.
            Err(_) if waits => {
                Ok((vm.block(crate::threads::Status::Runnable, Some(Duration::from_millis(10))), TRY_AGAIN).1)
            }
            locked => Ok(if locked.is_ok() { 0 } else { NO_LOCK }),
        }
    });
    n.constant("canTransferToFromOverlappedMap0", true);
}

fn mappings(n: &mut Natives) {
    n.add("initIDs", |_: &Vm| Ok(i64::from(super::page_size())));
    n.constant("maxDirectTransferSize0", i32::MAX);
    // The library then copies by itself.
    n.constant("transferTo0", UNSUPPORTED_CASE);
    n.add("unmap0", |_: &Vm, address: Buffer, size: usize| Ok(sys!(munmap(address, size))?));
    n.add("map0", |vm: &Vm, this: Obj, mode: i32, start: i64, size: usize| {
        let (Fd(fd), sharing) = (vm.get(this, "fd")?, if mode == 2 { libc::MAP_PRIVATE } else { libc::MAP_SHARED });
        let access = libc::PROT_READ | if mode == 0 { 0 } else { libc::PROT_WRITE };
        let failure = |error: io::Error| {
            if error.kind() == io::ErrorKind::OutOfMemory {
                OUT_OF_MEMORY.with("Map failed")
            } else {
                Throw::from(error)
            }
        };
        sys!(mmap(std::ptr::null_mut(), size, access, sharing, fd, start)).map_err(failure)
    });
}

fn utilities(n: &mut Natives) {
    fn drain(fd: RawFd, most: usize) -> Result<i64> {
        let mut bytes = [0u8; 128];
        match sys!(read(fd, bytes.as_mut_ptr().cast(), most.min(bytes.len()))) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(0),
            count => count.map_err(|error| crate::throw::IO.with(message(&error))),
        }
    }
    n.add("fdVal", |_: &Vm, Fd(fd): Fd| Ok(fd));
    n.add("setfdVal", |vm: &Vm, descriptor: Obj, fd: RawFd| vm.set(descriptor, "fd", &fd));
    n.add("configureBlocking", |_: &Vm, Fd(fd): Fd, blocks: bool| Ok(set_blocking(fd, blocks).map(drop)?));
    n.add("iovMax", |_: &Vm| Ok(sys!(sysconf(libc::_SC_IOV_MAX))?));
    n.add("fdLimit", |_: &Vm| Ok(sys!(sysconf(libc::_SC_OPEN_MAX))?.min(i32::MAX.into())));
    n.add("write1", |_: &Vm, fd: RawFd, byte: u32| Ok(sys!(write(fd, [byte as u8].as_ptr().cast(), 1))?));
    n.add("drain1", |_: &Vm, fd: RawFd| drain(fd, 1));
    n.add("drain", |_: &Vm, fd: RawFd| {
        let had_any = drain(fd, usize::MAX)? > 0;
        while had_any && drain(fd, usize::MAX)? > 0 {}
        Ok(had_any)
    });
    n.add("makePipe", |_: &Vm, blocks: bool| {
        let mut ends = [0; 2];
        sys!(pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC | if blocks { 0 } else { libc::O_NONBLOCK }))?;
        Ok(i64::from(ends[0]) << 32 | i64::from(ends[1]))
    });
}

fn epoll(n: &mut Natives) {
    n.constant("eventSize", size_of::<libc::epoll_event>() as i32);
    n.constant("eventsOffset", std::mem::offset_of!(libc::epoll_event, events) as i32);
    n.constant("dataOffset", std::mem::offset_of!(libc::epoll_event, u64) as i32);
    n.add("create", |_: &Vm| Ok(sys!(epoll_create1(libc::EPOLL_CLOEXEC))?));
    n.add("ctl", |_: &Vm, epoll: RawFd, operation: i32, fd: RawFd, events: u32| {
        let mut event = libc::epoll_event { events, u64: fd as u64 };
        Ok(sys!(epoll_ctl(epoll, operation, fd, &raw mut event))
            .err()
            .and_then(|error| error.raw_os_error())
            .unwrap_or(0))
    });
    n.add("wait", |vm: &Vm, epoll: RawFd, events: Buffer, most: i32, millis: i32| {
        vm.await_file(epoll, libc::POLLIN, u64::try_from(millis).ok().map(Duration::from_millis));
        Ok(sys!(epoll_wait(epoll, events.cast(), most, 0))?)
    });
}
