//! Parallel work whose results are used in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::error::Result;

/// Maps `items` on all threads and hands each result to `consume` in the items' order.
///
/// Unlike a parallel `collect`, this keeps only a few results at a time, draws `items` only as they are needed,
/// and consumes while later items are still being mapped. Whichever thread is free does the consuming.
pub(crate) fn in_order<I: Send, T: Send>(
    items: impl Iterator<Item = I> + Send,
    map: impl Fn(I) -> Result<T> + Sync,
    consume: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let threads = rayon::current_num_threads();
    let pipeline = Pipeline {
        items: Mutex::new(items.fuse().enumerate()),
        ready: Mutex::default(),
        consume: Mutex::new(consume),
        consumed: AtomicUsize::new(0),
        stopped: AtomicBool::new(false),
    };
    let failure = Mutex::new(Ok(()));
    rayon::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|_| {
                let stop_others = StopOnDrop(&pipeline.stopped);
                match pipeline.work(&map, 8 * threads) {
                    Ok(()) => std::mem::forget(stop_others),
                    Err(error) => *lock(&failure) = Err(error),
                }
            });
        }
    });
    failure.into_inner().unwrap_or_else(PoisonError::into_inner)
}

struct Pipeline<Items, T, Consume> {
    items: Mutex<Items>,
    ready: Mutex<BTreeMap<usize, T>>,
    consume: Mutex<Consume>,
    consumed: AtomicUsize,
    stopped: AtomicBool,
}

impl<I, Items: Iterator<Item = (usize, I)>, T, Consume: FnMut(T) -> Result<()>> Pipeline<Items, T, Consume> {
    fn work(&self, map: impl Fn(I) -> Result<T>, look_ahead: usize) -> Result<()> {
        loop {
            let Some((number, item)) = lock(&self.items).next() else { return self.drain(lock(&self.consume)) };
            while number > self.consumed.load(Ordering::Relaxed) + look_ahead && !self.stopped.load(Ordering::Relaxed) {
                thread::sleep(Duration::from_micros(100));
                self.drain(lock(&self.consume))?;
            }
            if self.stopped.load(Ordering::Relaxed) {
                return Ok(());
            }
            let result = map(item)?;
            lock(&self.ready).insert(number, result);
            if let Ok(consume) = self.consume.try_lock() {
                self.drain(consume)?;
            }
        }
    }

    fn drain(&self, mut consume: MutexGuard<'_, Consume>) -> Result<()> {
        loop {
            let Some(next) = lock(&self.ready).remove(&self.consumed.load(Ordering::Relaxed)) else { return Ok(()) };
            consume(next)?;
            self.consumed.fetch_add(1, Ordering::Relaxed);
        }
    }
}

/// A worker that fails or panics must not leave the others waiting for its result.
struct StopOnDrop<'a>(&'a AtomicBool);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
