//! What is asked through the attach socket. Each of these pauses the JVM.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use heapglass_heap::Progress;
use heapglass_serviceability::attach::{self, ALL_OBJECTS, LIVE_OBJECTS, Reply, Request};
use heapglass_serviceability::histogram::Histogram;
use heapglass_serviceability::threads::{self, ThreadDump};
use heapglass_serviceability::{counters, names};

use super::{Error, Jvm, Result, Stacks};

/// For what takes a JVM no time, unless it is in a long pause.
const BRIEF: Duration = Duration::from_secs(30);
/// For what walks the heap.
pub(super) const LONG: Duration = Duration::from_mins(10);

pub(super) fn objects(keeps_garbage: bool) -> &'static str {
    if keeps_garbage { ALL_OBJECTS } else { LIVE_OBJECTS }
}

impl Jvm {
    /// The threads now. With an `interval`, they are taken twice, to see which use the processor.
    pub fn stacks(&self, interval: Duration, progress: &dyn Progress) -> Result<Stacks> {
        if interval.is_zero() {
            return Ok(Stacks::new(self.thread_dump(progress)?, None));
        }
        let before = self.thread_dump(progress)?;
        let started = Instant::now();
        progress.begin("Watching the threads", 0);
        std::thread::sleep(interval);
        Ok(Stacks::new(self.thread_dump(progress)?, Some((&before, started.elapsed().as_secs_f64()))))
    }

    /// No `-l`, for which the JVM would search its whole heap. It reports deadlocks of any lock without that.
    fn thread_dump(&self, progress: &dyn Progress) -> Result<ThreadDump> {
        let text = self.ask(&Request::new(attach::THREAD_DUMP, &[]), BRIEF, progress, &mut || false)?;
        let mut dump = threads::parse(&text).pop().ok_or(Error::HungUp)?;
        if dump.threads.iter().all(|thread| thread.cpu_seconds.is_none()) {
            let times = self.process.thread_cpu_times();
            for thread in &mut dump.threads {
                thread.cpu_seconds = thread.native_id.and_then(|id| times.get(&id)).map(Duration::as_secs_f64);
            }
        }
        Ok(dump)
    }

    /// Objects by class. Unless it `keeps_garbage`, the JVM collects first.
    pub fn histogram(&self, keeps_garbage: bool, progress: &dyn Progress) -> Result<Histogram> {
        progress.begin("Counting objects", 0);
        let text =
            self.ask(&Request::new(attach::INSPECT_HEAP, &[objects(keeps_garbage)]), LONG, progress, &mut || false)?;
        let Histogram(rows) = Histogram::parse(&text);
        if rows.is_empty() { Err(Error::Refused(text)) } else { Ok(Histogram(rows)) }
    }

    /// Has the JVM collect everything.
    pub fn collect(&self, progress: &dyn Progress) -> Result<()> {
        let text = self.ask(&Request::new(attach::COMMAND, &["GC.run"]), LONG, progress, &mut || false)?;
        // JDK 8 says so if explicit collections are switched off.
        if text.trim().is_empty() { Ok(()) } else { Err(Error::Refused(text.trim().to_owned())) }
    }

    /// Waits for as long as the JVM runs and, at least once within `patience`, sends something or `has_advanced`.
    pub(super) fn ask(
        &self,
        request: &Request,
        patience: Duration,
        progress: &dyn Progress,
        has_advanced: &mut dyn FnMut() -> bool,
    ) -> Result<String> {
        let bytes = request.to_bytes().ok_or_else(|| Error::BadPath(request.arguments[0].clone().into()))?;
        let mut connection = self.process.attach(&|| self.may_signal())?;
        let mut reply = Vec::new();
        let mut last_sign = Instant::now();
        let mut outcome = connection.write_all(&bytes).and_then(|()| connection.read_to_end(&mut reply));
        while outcome.is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock) {
            self.process.check_running()?;
            if progress.is_cancelled() {
                return Err(Error::Cancelled);
            } else if last_sign.elapsed() > patience {
                return Err(Error::Timeout(patience.as_secs()));
            }
            let known = reply.len();
            outcome = connection.read_to_end(&mut reply);
            if has_advanced() || reply.len() > known {
                last_sign = Instant::now();
            }
        }
        // A reply has no end mark, so it would look whole even if the JVM exited in the middle of it.
        self.process.check_running()?;
        match Reply::parse(&reply).ok_or(Error::HungUp)? {
            Reply { status: 0, text } => Ok(text),
            Reply { text, .. } => Err(Error::Refused(text.trim().to_owned())),
        }
    }

    /// With `-Xrs`, a handler for SIGQUIT is not the JVM's, and may be one that exits.
    fn may_signal(&self) -> Result<()> {
        let is_on = |flag| self.about.has_flag(flag);
        match self.with_counters(|counters| counters.text(names::CAPABILITIES)) {
            _ if is_on("-Xrs") || is_on("-XX:+ReduceSignalUsage") => Err(Error::NotListening),
            Ok(Some(capabilities)) if capabilities.starts_with('0') => Err(Error::AttachOff),
            Err(Error::Counters(counters::Error::NotReady)) => Err(Error::NotListening),
            Err(_) if is_on("-XX:+DisableAttachMechanism") => Err(Error::AttachOff),
            _ => Ok(()),
        }
    }
}
