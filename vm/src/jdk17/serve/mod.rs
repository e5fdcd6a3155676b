//! What lets tools watch this VM as they would HotSpot: its counter file and its attach socket.

mod commands;
mod counters;
mod socket;
mod thread_dump;

use std::cell::RefCell;
use std::io::{self, Write};
use std::os::fd::RawFd;
use std::path::Path;

use heapglass_serviceability::{FOLDER, attach};

use crate::vm::Vm;

/// The files that tools find this VM by. A VM that cannot make them runs all the same, as HotSpot does.
#[derive(Default)]
pub struct Services {
    counters: RefCell<Option<counters::CounterFile>>,
    socket: RefCell<Option<socket::Socket>>,
}

impl Services {
    pub fn stop(&self) {
        self.counters.take();
        self.socket.take();
    }
}

impl Vm {
    /// SIGQUIT must be handled by now, since tools send it to whatever has counters.
    pub(super) fn start_services(&self) {
        self.listen();
        if self.options.serves.counters {
            self.services.counters.replace(counters::CounterFile::create(self).ok());
        }
    }

    fn listen(&self) {
        if self.options.serves.attach {
            self.services.socket.take();
            self.services.socket.replace(socket::Socket::bind().ok());
        }
    }

    /// What to wait for, to learn that a tool has connected.
    pub(super) fn attach_socket(&self) -> Option<RawFd> {
        self.services.socket.borrow().as_ref().map(socket::Socket::descriptor)
    }

    /// A tool that finds no socket leaves a file and sends SIGQUIT. Without the file, the signal asks for the stacks.
    pub(super) fn on_quit_signal(&self) {
        let name = attach::trigger_name(std::process::id());
        if self.options.serves.attach && [".", FOLDER].iter().any(|folder| Path::new(folder).join(&name).exists()) {
            self.listen();
        } else {
            let _ = write!(io::stdout(), "{}", self.thread_dump(false));
        }
    }
}
