//! Writes a thread dump as HotSpot 17 does.

use std::fmt::{self, Display, Formatter};

use super::parse::{DEADLOCK, DEADLOCK_STACKS, END, HELD_BY, START, STATE, SYNCHRONIZERS};
use super::{JavaThread, Lock, Thread, ThreadDump, Use};

impl Display for ThreadDump {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{START}{}:\n", self.vm)?;
        self.threads.iter().try_for_each(|thread| write!(out, "{thread}"))?;
        writeln!(out, "{END}s: 0, weak refs: 0\n")?;
        let deadlocks = self.deadlocks();
        for cycle in &deadlocks {
            let threads = || cycle.iter().map(|&place| &self.threads[place]);
            writeln!(out, "\n{DEADLOCK}\n{}", "=".repeat(DEADLOCK.len() - 1))?;
            for (thread, holder) in threads().zip(threads().cycle().skip(1)) {
                writeln!(out, "\"{}\":", thread.name)?;
                match thread.needed() {
                    Some((Use::Parks, Lock { address, class })) => {
                        writeln!(out, "  waiting for ownable synchronizer {address:#018x}, (a {class}),")?;
                    }
                    Some((_, Lock { address, class })) => {
                        writeln!(
                            out,
                            "  waiting to lock monitor {address:#018x} (object {address:#018x}, a {class}),"
                        )?;
                    }
                    None => {}
                }
                writeln!(out, "  {HELD_BY}\"{}\"\n", holder.name)?;
            }
            writeln!(out, "{DEADLOCK_STACKS}\n{}", "=".repeat(DEADLOCK_STACKS.len() - 1))?;
            threads()
                .try_for_each(|thread| writeln!(out, "\"{}\":", thread.name).and_then(|()| frames(thread, out)))?;
        }
        match deadlocks.len() {
            0 => Ok(()),
            1 => writeln!(out, "\nFound 1 deadlock.\n"),
            count => writeln!(out, "\nFound {count} deadlocks.\n"),
        }
    }
}

impl Display for Thread {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "\"{}\" ", self.name)?;
        if let Some(JavaThread { id, is_daemon, priority }) = self.java {
            write!(out, "#{id} {}prio={priority} ", if is_daemon { "daemon " } else { "" })?;
        }
        write!(out, "os_prio=0 ")?;
        self.cpu_seconds.iter().try_for_each(|seconds| write!(out, "cpu={:.2}ms ", seconds * 1000.0))?;
        self.elapsed_seconds.iter().try_for_each(|seconds| write!(out, "elapsed={seconds:.2}s "))?;
        write!(out, "tid={:#018x} ", self.address)?;
        self.native_id.iter().try_for_each(|id| write!(out, "nid={id:#x} "))?;
        let activity = match self.state.split_once(' ') {
            None => "runnable",
            Some(("BLOCKED", _)) => "waiting for monitor entry",
            Some((_, "(on object monitor)")) => "in Object.wait()",
            Some(_) => "waiting on condition",
        };
        writeln!(out, "{activity}  [{:#018x}]", 0)?;
        if !self.state.is_empty() {
            writeln!(out, "   {STATE}{}", self.state)?;
        }
        frames(self, out)?;
        if let Some(locks) = &self.synchronizers {
            writeln!(out, "\n   {SYNCHRONIZERS}{}", if locks.is_empty() { "\n\t- None" } else { "" })?;
            locks.iter().try_for_each(|lock| writeln!(out, "\t- {lock}"))?;
        }
        writeln!(out)
    }
}

impl Display for Lock {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "<{:#018x}> (a {})", self.address, self.class)
    }
}

fn frames(thread: &Thread, out: &mut Formatter<'_>) -> fmt::Result {
    for frame in &thread.frames {
        writeln!(out, "\tat {}", frame.place)?;
        for (used, lock) in &frame.locks {
            writeln!(out, "\t- {} {}{lock}", used.words(), if *used == Use::Parks { " " } else { "" })?;
        }
    }
    Ok(())
}
