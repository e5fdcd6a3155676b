//! The natives that are calls of the operating system: files, sockets, processes and signals.
//!
//! Descriptors and addresses come from the library, which has checked them. A call that would block waits in the
//! scheduler first, so that other threads go on.
#![expect(unsafe_code)]

/// Calls a function of the C library again for as long as a signal interrupts it. A result of -1 is its error.
macro_rules! sys {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: each pointer is to a buffer or a string that outlives the call, of ours or of the library's.
        $crate::jdk17::natives::os::checked(|| unsafe { libc::$function($($argument),*) } as isize as i64)
    };
}

mod channels;
mod file_system;
mod files;
mod net;
mod processes;
mod signals;
mod streams;

use std::ffi::CStr;
use std::io;
use std::os::fd::RawFd;
use std::time::Duration;

use heapglass_classfile::Type;

pub(super) use self::signals::Signals;
use super::Natives;
use crate::throw::{IO, Result, Throw};
use crate::value::{FromJava, Obj};
use crate::vm::Vm;

pub(super) fn of(class: &str, n: &mut Natives) {
    [streams::of, file_system::of, files::of, channels::of, net::of, processes::of, signals::of]
        .into_iter()
        .for_each(|offer| offer(class, n));
}

fn checked(mut call: impl FnMut() -> i64) -> io::Result<i64> {
    loop {
        match (call(), io::Error::last_os_error()) {
            (-1, error) if error.kind() == io::ErrorKind::Interrupted => {}
            (-1, error) => return Err(error),
            (result, _) => return Ok(result),
        }
    }
}

/// An error as C's `strerror` words it.
pub(super) fn message(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}

impl From<io::Error> for Throw {
    fn from(error: io::Error) -> Self {
        IO.with(message(&error))
    }
}

/// The number in a `FileDescriptor`.
#[derive(Clone, Copy)]
struct Fd(RawFd);

impl FromJava for Fd {
    fn from_slot(vm: &Vm, slot: u64) -> Result<Self> {
        vm.get(Obj::from_slot(vm, slot)?, "fd").map(Self)
    }
}

/// An address outside the heap.
impl<T> FromJava for *mut T {
    const TYPE: Type = Type::Long;

    fn from_slot(_: &Vm, slot: u64) -> Result<Self> {
        Ok(std::ptr::with_exposed_provenance_mut(slot as usize))
    }
}

/// A structure for the C library to fill in.
fn zeroed<T>() -> T {
    // SAFETY: this is only used for C's structures of numbers and pointers.
    unsafe { std::mem::zeroed() }
}

/// The bytes of a string of the C library's.
fn c_bytes(string: *const libc::c_char) -> Vec<u8> {
    // SAFETY: the pointer is one that the C library has just given, to a string that ends in zero.
    unsafe { CStr::from_ptr(string) }.to_bytes().to_vec()
}

pub fn page_size() -> i32 {
    sys!(sysconf(libc::_SC_PAGESIZE)).unwrap_or(4096) as i32
}

/// The name and the home of a user, or of this one.
pub fn user(id: Option<u32>) -> Option<(String, String)> {
    // SAFETY: the entry is the C library's, and stays until its next such call, which is on this thread too.
    let entry = unsafe { libc::getpwuid(id.unwrap_or_else(|| libc::getuid())).as_ref() }?;
    Some([entry.pw_name, entry.pw_dir].map(|text| String::from_utf8_lossy(&c_bytes(text)).into_owned()).into())
}

/// Waits for files, and gives how many are ready. A signal is an error.
pub fn poll(files: &mut [libc::pollfd], timeout: Option<Duration>) -> io::Result<usize> {
    let timeout = timeout.map(|it| libc::timespec { tv_sec: it.as_secs() as _, tv_nsec: it.subsec_nanos().into() });
    // SAFETY: the pointers are to the slice and to the timeout, or null.
    let ready = unsafe {
        libc::ppoll(
            files.as_mut_ptr(),
            files.len() as _,
            timeout.as_ref().map_or(std::ptr::null(), std::ptr::from_ref),
            std::ptr::null(),
        )
    };
    usize::try_from(ready).map_err(|_| io::Error::last_os_error())
}

impl Vm {
    /// Gives the events that a file is ready for. If there are none, it waits first: for those, for the time, or until
    /// this thread is woken.
    fn await_file(&self, fd: RawFd, events: i16, timeout: Option<Duration>) -> i16 {
        let ready = || {
            let mut file = [libc::pollfd { fd, events, revents: 0 }];
            poll(&mut file, Some(Duration::ZERO)).map_or(0, |_| file[0].revents)
        };
        match ready() {
            0 if timeout != Some(Duration::ZERO) => {
                self.follow_real_time();
                self.block_on_file(fd, events, timeout);
                ready()
            }
            events => events,
        }
    }
}

/// Writes as much as a file takes without making the whole VM wait.
fn write_some(fd: RawFd, bytes: *const libc::c_void, count: usize) -> io::Result<i64> {
    match sys!(send(fd, bytes, count, libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL)) {
        Err(error) if error.raw_os_error() == Some(libc::ENOTSOCK) => {
            let is_pipe = status(fd)?.st_mode & libc::S_IFMT == libc::S_IFIFO;
            sys!(write(fd, bytes, if is_pipe { count.min(libc::PIPE_BUF) } else { count }))
        }
        result => result,
    }
}

fn status(fd: RawFd) -> io::Result<libc::stat> {
    let mut status = zeroed();
    sys!(fstat(fd, &raw mut status)).map(|_| status)
}
