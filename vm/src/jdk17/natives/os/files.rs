//! What `java.nio.file` asks of the system. Its natives are the system's calls almost as they are.

use std::io;
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStringExt;

use libc::{c_char, c_void};

use super::{Natives, c_bytes, message, status, zeroed};
use crate::throw::Result;
use crate::value::{Obj, ToJava};
use crate::vm::Vm;

/// A path that the library has put outside the heap.
type Path = *mut c_char;

/// The library's bits for `openat` and its kin, `futimes`, `futimens` and `lutimes`.
const CAPABILITIES: i32 = 0b11110;

/// The result, or the `UnixException` for its error.
fn unix<T>(vm: &Vm, result: io::Result<T>) -> Result<T> {
    result.map_err(|error| {
        vm.construct("sun/nio/fs/UnixException", "(I)V", &[&error.raw_os_error().unwrap_or(libc::EINVAL)])
            .map_or_else(|other| other, |it| vm.throw(it))
    })
}

fn path_of(path: Path) -> std::path::PathBuf {
    std::ffi::OsString::from_vec(c_bytes(path)).into()
}

fn bytes(vm: &Vm, path: io::Result<std::path::PathBuf>) -> Result<Vec<u8>> {
    unix(vm, path).map(|path| path.into_os_string().into_vec())
}

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "sun/nio/fs/UnixNativeDispatcher" => {
            calls(n);
            attributes(n);
            directories(n);
        }
        "sun/nio/fs/UnixCopyFile" => n.add("transfer", |vm: &Vm, to: RawFd, from: RawFd| {
            while unix(vm, sys!(sendfile(to, from, std::ptr::null_mut(), 1 << 30)))? > 0 {}
            Ok(())
        }),
        _ => {}
    }
}

fn calls(n: &mut Natives) {
    /// A native whose result is the call's, which is ignored where the method has none.
    macro_rules! call {
        ($name:literal, |$($argument:ident: $ty:ty),*| $function:ident($($passed:expr),*)) => {
            n.add($name, |vm: &Vm, $($argument: $ty),*| unix(vm, sys!($function($($passed),*))).map(|result| result as i32))
        };
    }
    n.constant("init", CAPABILITIES);
    call!("open0", |path: Path, flags: i32, mode: u32| open(path, flags | libc::O_CLOEXEC, mode));
    call!("openat0", |folder: RawFd, path: Path, flags: i32, mode: u32| openat(
        folder,
        path,
        flags | libc::O_CLOEXEC,
        mode
    ));
    call!("dup", |fd: RawFd| fcntl(fd, libc::F_DUPFD_CLOEXEC, 0));
    call!("close0", |fd: RawFd| close(fd));
    call!("read", |fd: RawFd, buffer: *mut c_void, count: u32| read(fd, buffer, count as usize));
    call!("write", |fd: RawFd, buffer: *mut c_void, count: u32| write(fd, buffer, count as usize));
    call!("link0", |from: Path, to: Path| link(from, to));
    call!("symlink0", |from: Path, to: Path| symlink(from, to));
    call!("rename0", |from: Path, to: Path| rename(from, to));
    call!("renameat0", |folder: RawFd, from: Path, other: RawFd, to: Path| renameat(folder, from, other, to));
    call!("unlink0", |path: Path| unlink(path));
    call!("unlinkat0", |folder: RawFd, path: Path, flags: i32| unlinkat(folder, path, flags));
    call!("mknod0", |path: Path, mode: u32, device: u64| mknod(path, mode, device));
    call!("mkdir0", |path: Path, mode: u32| mkdir(path, mode));
    call!("rmdir0", |path: Path| rmdir(path));
    call!("access0", |path: Path, mode: i32| access(path, mode));
    call!("chmod0", |path: Path, mode: u32| chmod(path, mode));
    call!("fchmod", |fd: RawFd, mode: u32| fchmod(fd, mode));
    call!("chown0", |path: Path, user: u32, group: u32| chown(path, user, group));
    call!("lchown0", |path: Path, user: u32, group: u32| lchown(path, user, group));
    call!("fchown", |fd: RawFd, user: u32, group: u32| fchown(fd, user, group));
    call!("utimes0", |path: Path, read: i64, changed: i64| utimensat(
        libc::AT_FDCWD,
        path,
        times([read, changed], 1_000_000).as_ptr(),
        0
    ));
    call!("lutimes0", |path: Path, read: i64, changed: i64| utimensat(
        libc::AT_FDCWD,
        path,
        times([read, changed], 1_000_000).as_ptr(),
        libc::AT_SYMLINK_NOFOLLOW
    ));
    call!("futimes", |fd: RawFd, read: i64, changed: i64| futimens(fd, times([read, changed], 1_000_000).as_ptr()));
    call!("futimens", |fd: RawFd, read: i64, changed: i64| futimens(
        fd,
        times([read, changed], 1_000_000_000).as_ptr()
    ));
    n.add("exists0", |_: &Vm, path: Path| Ok(sys!(access(path, libc::F_OK)).is_ok()));
    n.add("getcwd", |vm: &Vm| bytes(vm, std::env::current_dir()));
    n.add("readlink0", |vm: &Vm, path: Path| bytes(vm, path_of(path).read_link()));
    n.add("realpath0", |vm: &Vm, path: Path| bytes(vm, path_of(path).canonicalize()));
    n.add("strerror", |_: &Vm, number: i32| Ok(message(&io::Error::from_raw_os_error(number)).into_bytes()));
    n.add("getpwuid", |vm: &Vm, id: u32| {
        unix(vm, super::user(Some(id)).map(|it| it.0.into_bytes()).ok_or(io::Error::from_raw_os_error(libc::ENOENT)))
    });
    n.add("getgrgid", |vm: &Vm, id: u32| {
        // SAFETY: the entry is the C library's, and stays until its next such call. So it is in the next two.
        let group = unsafe { libc::getgrgid(id).as_ref() };
        unix(vm, group.map(|it| c_bytes(it.gr_name)).ok_or(io::Error::from_raw_os_error(libc::ENOENT)))
    });
    n.add("getpwnam0", |_: &Vm, name: Path| {
        // SAFETY: as above.
        Ok(unsafe { libc::getpwnam(name).as_ref() }.map_or(u32::MAX, |it| it.pw_uid))
    });
    n.add("getgrnam0", |_: &Vm, name: Path| {
        // SAFETY: as above.
        Ok(unsafe { libc::getgrnam(name).as_ref() }.map_or(u32::MAX, |it| it.gr_gid))
    });
}

/// Two times, each in so many parts of a second.
fn times(times: [i64; 2], parts: i64) -> [libc::timespec; 2] {
    times.map(|time| libc::timespec {
        tv_sec: time.div_euclid(parts),
        tv_nsec: time.rem_euclid(parts) * (1_000_000_000 / parts),
    })
}

fn attributes(n: &mut Natives) {
    fn status_at(folder: RawFd, path: Path, flags: i32) -> io::Result<libc::stat> {
        let mut status = zeroed();
        sys!(fstatat(folder, path, &raw mut status, flags)).map(|_| status)
    }
    fn fill(vm: &Vm, attributes: Obj, status: io::Result<libc::stat>) -> Result<()> {
        let it = unix(vm, status)?;
        let times = [
            ("atime", it.st_atime, it.st_atime_nsec),
            ("mtime", it.st_mtime, it.st_mtime_nsec),
            ("ctime", it.st_ctime, it.st_ctime_nsec),
        ];
        for (name, seconds, nanos) in times {
            vm.fill(attributes, &[(&format!("st_{name}_sec"), &seconds), (&format!("st_{name}_nsec"), &nanos)])?;
        }
        let numbers: [(_, &dyn ToJava); 4] =
            [("st_mode", &it.st_mode), ("st_nlink", &it.st_nlink), ("st_uid", &it.st_uid), ("st_gid", &it.st_gid)];
        vm.fill(attributes, &numbers)?;
        vm.fill(
            attributes,
            &[("st_ino", &it.st_ino), ("st_dev", &it.st_dev), ("st_rdev", &it.st_rdev), ("st_size", &it.st_size)],
        )
        .map(drop)
    }
    n.add("stat0", |vm: &Vm, path: Path, attributes: Obj| fill(vm, attributes, status_at(libc::AT_FDCWD, path, 0)));
    n.add("lstat0", |vm: &Vm, path: Path, attributes: Obj| {
        fill(vm, attributes, status_at(libc::AT_FDCWD, path, libc::AT_SYMLINK_NOFOLLOW))
    });
    n.add("fstatat0", |vm: &Vm, folder: RawFd, path: Path, flags: i32, attributes: Obj| {
        fill(vm, attributes, status_at(folder, path, flags))
    });
    n.add("fstat", |vm: &Vm, fd: RawFd, attributes: Obj| fill(vm, attributes, status(fd)));
    n.add("stat1", |_: &Vm, path: Path| Ok(status_at(libc::AT_FDCWD, path, 0).map_or(0, |it| it.st_mode)));
    n.add("statvfs0", |vm: &Vm, path: Path, attributes: Obj| {
        let mut it: libc::statvfs = zeroed();
        unix(vm, sys!(statvfs(path, &raw mut it)))?;
        vm.fill(
            attributes,
            &[
                ("f_frsize", &it.f_frsize),
                ("f_blocks", &it.f_blocks),
                ("f_bfree", &it.f_bfree),
                ("f_bavail", &it.f_bavail),
            ],
        )
        .map(drop)
    });
}

fn directories(n: &mut Natives) {
    fn opened(vm: &Vm, folder: io::Result<i64>) -> Result<i64> {
        unix(vm, folder.and_then(|it| if it == 0 { Err(io::Error::last_os_error()) } else { Ok(it) }))
    }
    n.add("opendir0", |vm: &Vm, path: Path| opened(vm, sys!(opendir(path))));
    n.add("fdopendir", |vm: &Vm, fd: RawFd| opened(vm, sys!(fdopendir(fd))));
    n.add("closedir", |vm: &Vm, folder: *mut libc::DIR| unix(vm, sys!(closedir(folder))).map(drop));
    n.add("readdir", |_: &Vm, folder: *mut libc::DIR| {
        // SAFETY: the library has the folder open, and the entry stays until the next call on it.
        Ok(unsafe {
            Some(libc::readdir(folder))
                .filter(|it| !it.is_null())
                .map(|entry| c_bytes((&raw const (*entry).d_name).cast()))
        })
    });
}
