//! Work on other threads, so that the window never waits.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use heapglass::dump::histogram;
use heapglass::heap::{ClassCount, Progress};
use heapglass::rows::Listing;

/// A result, or words for why there is none.
pub type Outcome<T> = Result<T, String>;

/// Starts work, and knows what is running.
#[derive(Clone, Debug)]
pub struct Jobs {
    context: egui::Context,
    running: Arc<Mutex<Vec<Weak<Running>>>>,
}

/// Lives for as long as a job's thread works.
#[derive(Debug)]
struct Running(Arc<Watch>);

/// How far a job is.
#[derive(Debug)]
pub struct Watch {
    phase: Mutex<(&'static str, u64)>,
    done: AtomicU64,
    cancelled: AtomicBool,
    warnings: Mutex<Vec<String>>,
    histogram: Mutex<Option<Listing>>,
    pub started: Instant,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Jobs {
    /// The phase of a job that is not shown, because it waits for the user or matters to nobody.
    pub const UNSEEN: &str = "";
    /// How often progress is drawn. Without a graphics card, each frame takes time from the work.
    pub const TICK: Duration = Duration::from_millis(250);

    pub fn new(context: &egui::Context) -> Self {
        Self { context: context.clone(), running: Arc::default() }
    }

    /// Each job has a thread of its own, so a quick one never queues behind a slow one.
    pub fn start<T: Send + 'static>(
        &self,
        phase: &'static str,
        work: impl FnOnce(&dyn Progress) -> anyhow::Result<T> + Send + 'static,
    ) -> Task<T> {
        let watch = Arc::new(Watch {
            phase: Mutex::new((phase, 0)),
            done: AtomicU64::new(0),
            cancelled: AtomicBool::new(false),
            warnings: Mutex::default(),
            histogram: Mutex::default(),
            started: Instant::now(),
        });
        let running = Arc::new(Running(Arc::clone(&watch)));
        let context = self.context.clone();
        locked(&self.running).push(Arc::downgrade(&running));
        let (sender, receiver) = mpsc::channel();
        // If the thread cannot start, the sender is dropped, and the task fails as it would after a panic.
        let _ = thread::Builder::new().spawn(move || {
            let _ = sender.send(work(&*running.0).map_err(|error| error.to_string()));
            context.request_repaint();
            drop(running);
        });
        Task { watch, receiver }
    }

    /// Frees something big without holding the window up.
    pub fn discard(&self, value: impl Send + 'static) {
        self.start(Self::UNSEEN, |_| {
            drop(value);
            Ok(())
        });
    }

    /// The jobs that have not ended, the oldest first.
    pub fn running(&self) -> Vec<Arc<Watch>> {
        let mut running = locked(&self.running);
        running.retain(|job| job.strong_count() > 0);
        running.iter().filter_map(|job| Some(Arc::clone(&job.upgrade()?.0))).collect()
    }
}

impl Watch {
    /// The phase, and the part of it that is done if that is known.
    pub fn state(&self) -> (&'static str, Option<f32>) {
        let (phase, total) = *locked(&self.phase);
        (phase, (total > 0).then(|| (self.done.load(Relaxed) as f32 / total as f32).min(1.0)))
    }

    /// The histogram of a dump that is being opened, once.
    pub fn take_histogram(&self) -> Option<Listing> {
        locked(&self.histogram).take()
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.warnings))
    }
}

impl Progress for Watch {
    fn begin(&self, phase: &'static str, total: u64) {
        *locked(&self.phase) = (phase, total);
        self.done.store(0, Relaxed);
    }

    fn reach(&self, done: u64) {
        self.done.store(done, Relaxed);
    }

    fn warn(&self, message: &str) {
        locked(&self.warnings).push(message.to_owned());
    }

    fn wants_preview(&self) -> bool {
        // A dump that was read in a moment will be open in another.
        self.started.elapsed() >= Jobs::TICK
    }

    fn preview(&self, classes: Vec<ClassCount>) {
        let listing = histogram::preview(classes);
        *locked(&self.histogram) = Some(listing);
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}

/// A job's result to come. Dropping it cancels the job.
#[derive(Debug)]
pub struct Task<T> {
    pub watch: Arc<Watch>,
    receiver: Receiver<Outcome<T>>,
}

impl<T> Task<T> {
    /// The result, once.
    pub fn poll(&self) -> Option<Outcome<T>> {
        match self.receiver.try_recv() {
            Ok(outcome) => Some(outcome),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err("Heapglass has a fault: the work stopped midway.".to_owned())),
        }
    }

    /// The result of the task in `slot`, which is then empty.
    pub fn finished(slot: &mut Option<Self>) -> Option<Outcome<T>> {
        slot.as_ref()?.poll().inspect(|_| *slot = None)
    }

    fn cancel(&self) {
        self.watch.cancelled.store(true, Relaxed);
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

/// A value that is worked out from a key. The old value stays until the new one is there.
///
/// One job runs at a time, so holding a key down or dragging a chart starts no flood of them.
#[derive(Debug)]
pub struct Derived<K, T> {
    latest: Option<(K, Outcome<T>)>,
    running: Option<(K, Task<T>)>,
}

impl<K, T> Default for Derived<K, T> {
    fn default() -> Self {
        Self { latest: None, running: None }
    }
}

impl<K: Clone + PartialEq, T> Derived<K, T> {
    /// With a value that is there already.
    pub fn of(key: K, value: T) -> Self {
        Self { latest: Some((key, Ok(value))), running: None }
    }

    /// How far the job is, if one runs.
    pub fn watch(&self) -> Option<&Watch> {
        self.running.as_ref().map(|(_, task)| &*task.watch)
    }

    /// Starts on `key` if need be, and says whether a value has just come.
    pub fn follow(&mut self, key: &K, start: impl FnOnce() -> Task<T>) -> bool {
        let outcome = self.running.as_ref().and_then(|(_, task)| task.poll());
        let ended = outcome.and_then(|outcome| Some((self.running.take()?, outcome)));
        let usable = ended.filter(|((_, task), outcome)| outcome.is_ok() || !task.watch.is_cancelled());
        let has_come = usable.map(|((key, _), outcome)| self.latest = Some((key, outcome))).is_some();
        match &self.running {
            Some((other, task)) if other != key => task.cancel(),
            None if !self.is_for(key) => self.running = Some((key.clone(), start())),
            _ => {}
        }
        has_come
    }

    /// Whether the latest value belongs to this key.
    pub fn is_for(&self, key: &K) -> bool {
        self.latest.as_ref().is_some_and(|(latest, _)| latest == key)
    }

    /// The latest outcome, whatever its key.
    pub fn outcome(&mut self) -> Option<&mut Outcome<T>> {
        self.latest.as_mut().map(|(_, outcome)| outcome)
    }

    /// The latest value, unless its job failed.
    pub fn value(&self) -> Option<&T> {
        self.latest.as_ref()?.1.as_ref().ok()
    }

    /// Why the latest job failed, if it did.
    pub fn failure(&self) -> Option<&str> {
        self.latest.as_ref()?.1.as_ref().err().map(String::as_str)
    }

    /// Whether the job that runs has done so for long enough to be noticed.
    pub fn is_slow(&self) -> bool {
        self.running.as_ref().is_some_and(|(_, task)| task.watch.started.elapsed() >= Jobs::TICK / 2)
    }
}
