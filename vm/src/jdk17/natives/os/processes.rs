//! This process, and those that it starts.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{BorrowedFd, IntoRawFd, RawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use super::{Natives, message};
use crate::throw::{IO, Result};
use crate::value::{Array, Obj, Value};
use crate::vm::Vm;

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "java/lang/ProcessEnvironment" => {
            n.add("environ", |_: &Vm| {
                Ok(Array(
                    "[[B",
                    std::env::vars_os().flat_map(|pair| <[_; 2]>::from(pair).map(OsStringExt::into_vec)).collect(),
                ))
            });
        }
        "java/lang/ProcessImpl" => n.add("forkAndExec", start),
        "java/lang/ProcessHandleImpl" => {
            n.add("getCurrentPid0", |_: &Vm| Ok(u64::from(std::process::id())));
            // A start time of 0 is one that is not known.
            n.add("isAlive0", |_: &Vm, process: i64| {
                Ok(if std::fs::exists(format!("/proc/{process}"))? { 0i64 } else { -1 })
            });
            n.add("destroy0", |_: &Vm, process: i64, _started: i64, by_force: bool| {
                Ok(process > 0
                    && sys!(kill(process as i32, if by_force { libc::SIGKILL } else { libc::SIGTERM })).is_ok())
            });
            n.add("waitForProcessExit0", wait);
        }
        "jdk/internal/misc/VM" => {
            n.add("getuid", |_: &Vm| Ok(sys!(getuid())?));
            n.add("geteuid", |_: &Vm| Ok(sys!(geteuid())?));
            n.add("getgid", |_: &Vm| Ok(sys!(getgid())?));
            n.add("getegid", |_: &Vm| Ok(sys!(getegid())?));
        }
        _ => {}
    }
}

/// The strings of a block, each of which ends in zero.
fn strings(block: &[u8]) -> impl Iterator<Item = &[u8]> {
    block.split_inclusive(|&byte| byte == 0).map(|string| &string[..string.len() - 1])
}

/// Each of `streams` is a descriptor for the child or -1 for a pipe, and becomes this side of that pipe or -1.
#[expect(clippy::too_many_arguments, clippy::needless_pass_by_value, reason = "the library's signature")]
fn start(
    vm: &Vm,
    (): (),
    _mechanism: i32,
    (): (),
    program: Vec<u8>,
    arguments: Vec<u8>,
    _count: i32,
    environment: Option<Vec<u8>>,
    _variables: i32,
    folder: Option<Vec<u8>>,
    streams: Obj,
    merges_errors: bool,
) -> Result<u32> {
    let name = |bytes| OsStr::from_bytes(strings(bytes).next().unwrap_or_default());
    let mut command = Command::new(name(&program));
    command.args(strings(&arguments).map(OsStr::from_bytes));
    folder.iter().for_each(|folder| _ = command.current_dir(name(folder)));
    if let Some(environment) = &environment {
        let pairs = strings(environment).filter_map(|it| Some(it.split_at(it.iter().position(|&byte| byte == b'=')?)));
        command.env_clear().envs(pairs.map(|(key, value)| (OsStr::from_bytes(key), OsStr::from_bytes(&value[1..]))));
    }
    let (mut ours, mut theirs) = (Vec::new(), Vec::<std::os::fd::OwnedFd>::new());
    for stream in 0..3 {
        let (own, other) = match vm.element(streams, stream, heapglass_classfile::Type::Int) as RawFd {
            -1 => io::pipe().map(|(reader, writer)| {
                if stream == 0 { (Some(writer.into()), reader.into()) } else { (Some(reader.into()), writer.into()) }
            })?,
            // SAFETY: the library holds the descriptor open for the length of this call.
            fd => (None::<std::os::fd::OwnedFd>, unsafe { BorrowedFd::borrow_raw(fd) }.try_clone_to_owned()?),
        };
        ours.push(own);
        theirs.push(if stream == 2 && merges_errors { theirs[1].try_clone()? } else { other });
    }
    let mut theirs = theirs.into_iter().map(Stdio::from);
    for set in [Command::stdin::<Stdio>, Command::stdout, Command::stderr] {
        theirs.next().into_iter().for_each(|stream| _ = set(&mut command, stream));
    }
    let child = command
        .spawn()
        .map_err(|error| IO.with(format!("error={}, {}", error.raw_os_error().unwrap_or(0), message(&error))))?;
    ours.into_iter()
        .enumerate()
        .for_each(|(stream, own)| vm.set_element(streams, stream, Value::Int(own.map_or(-1, IntoRawFd::into_raw_fd))));
    vm.follow_real_time();
    let id = child.id();
    vm.natives.children.borrow_mut().push(child);
    Ok(id)
}

fn wait(vm: &Vm, process: i64, reaps: bool) -> Result<i32> {
    const NOT_A_CHILD: i32 = -2;
    let place = || vm.natives.children.borrow().iter().position(|child| i64::from(child.id()) == process);
    if let Some(Ok(watch)) = place().map(|_| sys!(syscall(libc::SYS_pidfd_open, process, 0))) {
        while vm.await_file(watch as RawFd, libc::POLLIN, None) == 0 {}
        sys!(close(watch as RawFd))?;
    }
    let (Some(place), mut children) = (place(), vm.natives.children.borrow_mut()) else { return Ok(NOT_A_CHILD) };
    let status = if reaps { children.remove(place).wait() } else { children[place].wait() }?;
    Ok(status.code().or(status.signal().map(|signal| 0x80 + signal)).unwrap_or_default())
}
