//! Signals that Java code handles, such as the one of Ctrl-C that runs the shutdown hooks.
//!
//! The handler writes the signal's number to a pipe, which a Java thread waits for as for any file. That thread
//! serves the attach socket too.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicI32, Ordering};

use super::Natives;
use crate::jdk17::threads::THREAD;
use crate::throw::Result;
use crate::value::Obj;
use crate::vm::Vm;

const NAMES: [(&str, i32); 12] = [
    ("HUP", libc::SIGHUP),
    ("INT", libc::SIGINT),
    ("QUIT", libc::SIGQUIT),
    ("ALRM", libc::SIGALRM),
    ("TERM", libc::SIGTERM),
    ("USR1", libc::SIGUSR1),
    ("USR2", libc::SIGUSR2),
    ("PIPE", libc::SIGPIPE),
    ("CHLD", libc::SIGCHLD),
    ("CONT", libc::SIGCONT),
    ("TSTP", libc::SIGTSTP),
    ("WINCH", libc::SIGWINCH),
];
/// The library's number for a handler of its own; 0 and 1 are the system's default and ignoring.
const IN_JAVA: usize = 2;

static PIPE: AtomicI32 = AtomicI32::new(-1);

#[derive(Default)]
pub struct Signals(Option<(PipeReader, PipeWriter)>);

impl Signals {
    fn reader(&mut self) -> io::Result<&PipeReader> {
        let (reader, writer) = match self.0.take() {
            Some(pipe) => self.0.insert(pipe),
            None => self.0.insert(io::pipe()?),
        };
        PIPE.store(writer.as_raw_fd(), Ordering::Relaxed);
        Ok(reader)
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        PIPE.store(-1, Ordering::Relaxed);
    }
}

extern "C" fn on_signal(number: libc::c_int) {
    // SAFETY: `write` may be called in a handler, and the byte outlives the call.
    unsafe { libc::write(PIPE.load(Ordering::Relaxed), [number as u8].as_ptr().cast(), 1) };
}

pub(super) fn of(class: &str, n: &mut Natives) {
    if class != "jdk/internal/misc/Signal" {
        return;
    }
    n.add("findSignal0", |_: &Vm, name: String| Ok(NAMES.into_iter().find(|it| it.0 == name).map_or(-1, |it| it.1)));
    n.add("raise0", |_: &Vm, number: i32| Ok(sys!(raise(number)).map(drop)?));
    n.add("handle0", |vm: &Vm, number: i32, handler: usize| {
        if number == libc::SIGQUIT {
            // The library's word for a signal that the VM uses itself.
            return Ok(usize::MAX);
        }
        vm.natives.signals.borrow_mut().reader()?;
        let ours = on_signal as *const () as usize;
        let old = sys!(signal(number, if handler == IN_JAVA { ours } else { handler }))? as usize;
        // What `nohup` or a shell has the process ignore stays ignored.
        if old == libc::SIG_IGN && matches!(number, libc::SIGHUP | libc::SIGINT | libc::SIGTERM) {
            sys!(signal(number, old))?;
        }
        Ok(if old == ours { IN_JAVA } else { old })
    });
}

impl Vm {
    pub(in crate::jdk17) fn start_signal_dispatcher(&self, group: Obj) -> Result<()> {
        let thread =
            self.construct(THREAD, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", &[&group, &"Signal Dispatcher"])?;
        self.set(thread, "daemon", &true)?;
        self.call_virtual::<()>(group, "add", "(Ljava/lang/Thread;)V", &[&thread])?;
        let mut pipe = self.natives.signals.borrow_mut().reader()?.try_clone()?;
        sys!(signal(libc::SIGQUIT, on_signal as *const () as usize))?;
        self.start_services();
        self.start_java_thread(thread, move |vm| {
            let mut number = [0];
            loop {
                vm.block_on_files(vm.attach_socket().into_iter().chain([pipe.as_raw_fd()]), libc::POLLIN, None);
                if vm.await_file(pipe.as_raw_fd(), libc::POLLIN, Some(std::time::Duration::ZERO)) == 0 {
                    vm.serve_tool();
                    continue;
                }
                pipe.read_exact(&mut number)?;
                match i32::from(number[0]) {
                    libc::SIGQUIT => vm.on_quit_signal(),
                    number => vm.call_jdk("jdk/internal/misc/Signal", "dispatch", "(I)V", &[&number])?,
                }
            }
        })
    }
}
