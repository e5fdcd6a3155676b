//! The streams and files of `java.io`.

use std::ffi::CString;
use std::io::{self, IsTerminal};
use std::os::fd::RawFd;

use super::{Fd, Natives, message, status, write_some};
use crate::throw::{IO, Result, Throwable};
use crate::value::{NULL, Obj};
use crate::vm::Vm;

/// The most that one read takes.
const CHUNK_BYTES: i32 = 1 << 20;

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "java/io/FileInputStream" => {
            n.add("open0", |vm: &Vm, this: Obj, path: String| open(vm, this, &path, libc::O_RDONLY));
            n.add("skip0", |vm: &Vm, this: Obj, count: i64| {
                Ok(-seek(vm, this, 0, libc::SEEK_CUR)? + seek(vm, this, count, libc::SEEK_CUR)?)
            });
            n.add("available0", available);
            transfers(n);
        }
        "java/io/FileOutputStream" => {
            n.add("open0", |vm: &Vm, this: Obj, path: String, appends: bool| {
                open(
                    vm,
                    this,
                    &path,
                    libc::O_WRONLY | libc::O_CREAT | if appends { libc::O_APPEND } else { libc::O_TRUNC },
                )
            });
            transfers(n);
        }
        "java/io/RandomAccessFile" => {
            n.add("open0", |vm: &Vm, this: Obj, path: String, mode: i32| {
                let flags = [(2, libc::O_RDWR | libc::O_CREAT), (4, libc::O_SYNC), (8, libc::O_DSYNC)];
                open(
                    vm,
                    this,
                    &path,
                    flags
                        .into_iter()
                        .filter(|(bit, _)| mode & bit != 0)
                        .fold(libc::O_RDONLY, |all, (_, flag)| all | flag),
                )
            });
            n.add("seek0", |vm: &Vm, this: Obj, position: i64| seek(vm, this, position, libc::SEEK_SET).map(drop));
            n.add("setLength", |vm: &Vm, this: Obj, length: i64| {
                let (fd, position) = (descriptor(vm, this)?, seek(vm, this, 0, libc::SEEK_CUR)?);
                sys!(ftruncate(fd, length))?;
                seek(vm, this, position.min(length), libc::SEEK_SET).map(drop)
            });
            transfers(n);
        }
        "java/io/FileDescriptor" => {
            n.constant("getHandle", -1i64);
            n.add("getAppend", |_: &Vm, fd: RawFd| {
                Ok(sys!(fcntl(fd, libc::F_GETFL)).is_ok_and(|flags| flags as i32 & libc::O_APPEND != 0))
            });
            n.add("sync", |_: &Vm, Fd(fd): Fd| {
                sys!(fsync(fd)).map(drop).map_err(|_| Throwable("java/io/SyncFailedException").with("sync failed"))
            });
            n.add("close0", |vm: &Vm, this: Obj| {
                let fd = vm.get(this, "fd")?;
                vm.set(this, "fd", &-1).and_then(|()| Ok(close(fd)?))
            });
        }
        "java/io/FileCleanable" => n.add("cleanupClose0", |_: &Vm, fd: RawFd| Ok(close(fd)?)),
        "java/io/Console" => {
            n.add("istty", |_: &Vm| Ok(io::stdin().is_terminal() && io::stdout().is_terminal()));
            n.constant("encoding", NULL);
            n.add("echo", |_: &Vm, is_on: bool| {
                let mut terminal: libc::termios = super::zeroed();
                sys!(tcgetattr(0, &raw mut terminal))?;
                let was_on = terminal.c_lflag & libc::ECHO != 0;
                terminal.c_lflag = terminal.c_lflag & !libc::ECHO | if is_on { libc::ECHO } else { 0 };
                Ok(sys!(tcsetattr(0, libc::TCSANOW, &raw const terminal)).map(|_| was_on)?)
            });
        }
        _ => {}
    }
}

/// The standard streams' numbers stay taken, or the next file would get what is meant for them.
pub(super) fn close(fd: RawFd) -> io::Result<()> {
    match fd {
        ..0 => Ok(()),
        0..=2 => {
            let null = std::fs::File::options().read(true).write(true).open("/dev/null")?;
            sys!(dup2(std::os::fd::AsRawFd::as_raw_fd(&null), fd)).map(drop)
        }
        _ => sys!(close(fd)).map(drop),
    }
}

fn descriptor(vm: &Vm, stream: Obj) -> Result<RawFd> {
    Some(vm.get::<Fd>(stream, "fd")?.0).filter(|&fd| fd >= 0).ok_or_else(|| IO.with("Stream Closed"))
}

fn open(vm: &Vm, stream: Obj, path: &str, flags: i32) -> Result<()> {
    let attempt = || {
        let name = CString::new(path)?;
        let fd = sys!(open(name.as_ptr(), flags | libc::O_CLOEXEC, 0o666))? as RawFd;
        if status(fd)?.st_mode & libc::S_IFMT == libc::S_IFDIR {
            close(fd).and(Err(io::Error::from_raw_os_error(libc::EISDIR)))
        } else {
            Ok(fd)
        }
    };
    let fd = attempt()
        .map_err(|cause| Throwable("java/io/FileNotFoundException").with(format!("{path} ({})", message(&cause))))?;
    vm.fill(vm.get(stream, "fd")?, &[("fd", &fd), ("append", &(flags & libc::O_APPEND != 0))]).map(drop)
}

fn seek(vm: &Vm, stream: Obj, offset: i64, from: i32) -> Result<i64> {
    let fd = descriptor(vm, stream)?;
    Ok(sys!(lseek(fd, offset, from))?)
}

fn available(vm: &Vm, stream: Obj) -> Result<i32> {
    let (fd, mut count) = (descriptor(vm, stream)?, 0i32);
    if status(fd)?.st_mode & libc::S_IFMT == libc::S_IFREG {
        return Ok((status(fd)?.st_size - seek(vm, stream, 0, libc::SEEK_CUR)?).clamp(0, i32::MAX.into()) as i32);
    }
    Ok(sys!(ioctl(fd, libc::FIONREAD, &raw mut count)).map_or(0, |_| count))
}

/// Nothing at the end of the file.
fn read(vm: &Vm, stream: Obj, count: i32) -> Result<Vec<u8>> {
    while vm.await_file(descriptor(vm, stream)?, libc::POLLIN, None) == 0 {}
    let (fd, mut bytes) = (descriptor(vm, stream)?, vec![0; count.min(CHUNK_BYTES) as usize]);
    let count = sys!(read(fd, bytes.as_mut_ptr().cast(), bytes.len()))?;
    bytes.truncate(count as usize);
    Ok(bytes)
}

fn write(vm: &Vm, stream: Obj, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        let fd = descriptor(vm, stream)?;
        // How fast the standard streams are read must not change the order of threads.
        let written = if fd <= 2 {
            sys!(write(fd, bytes.as_ptr().cast(), bytes.len()))?
        } else if vm.await_file(fd, libc::POLLOUT, None) == 0 {
            0
        } else {
            write_some(fd, bytes.as_ptr().cast(), bytes.len())?
        };
        bytes = &bytes[written as usize..];
    }
    Ok(())
}

fn transfers(n: &mut Natives) {
    n.add("read0", |vm: &Vm, this: Obj| Ok(read(vm, this, 1)?.first().map_or(-1, |&byte| i32::from(byte))));
    n.add("readBytes readBytes0", |vm: &Vm, this: Obj, array: Obj, start: i32, count: i32| {
        if vm.bytes(array, start, count)?.is_empty() {
            return Ok(0);
        }
        let bytes = read(vm, this, count)?;
        vm.write_bytes(array, start, &bytes).map(|()| if bytes.is_empty() { -1 } else { bytes.len() as i32 })
    });
    n.add("write write0", |vm: &Vm, this: Obj, byte: i32| write(vm, this, &[byte as u8]));
    n.add("writeBytes writeBytes0", |vm: &Vm, this: Obj, array: Obj, start: i32, count: i32| {
        write(vm, this, &vm.read_bytes(array, start, count)?)
    });
    n.add("position0 getFilePointer", |vm: &Vm, this: Obj| seek(vm, this, 0, libc::SEEK_CUR));
    n.add("length0 length", |vm: &Vm, this: Obj| Ok(status(descriptor(vm, this)?)?.st_size));
    n.add("isRegularFile0", |vm: &Vm, this: Obj| {
        Ok(status(descriptor(vm, this)?)?.st_mode & libc::S_IFMT == libc::S_IFREG)
    });
}
