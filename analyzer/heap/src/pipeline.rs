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
    in_order_then(items, map, consume, drop)
}

/// As [`in_order`], but `consume` does only what needs the order. It leaves the rest for any thread to `finish`.
pub(crate) fn in_order_then<I: Send, T: Send, Rest: Send>(
    items: impl Iterator<Item = I> + Send,
    map: impl Fn(I) -> Result<T> + Sync,
    consume: impl FnMut(T) -> Result<Rest> + Send,
    finish: impl Fn(Rest) + Sync,
) -> Result<()> {
    let threads = rayon::current_num_threads();
    let pipeline = Pipeline {
        items: Mutex::new(items.fuse().enumerate()),
        ready: Mutex::default(),
        consume: Mutex::new(consume),
        unfinished: Mutex::default(),
        consumed: AtomicUsize::new(0),
        stopped: AtomicBool::new(false),
    };
    let failure = Mutex::new(Ok(()));
    rayon::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|_| {
                let stop_others = StopOnDrop(&pipeline.stopped);
                match pipeline.work(&map, &finish, 8 * threads) {
                    Ok(()) => std::mem::forget(stop_others),
                    Err(error) => *lock(&failure) = Err(error),
                }
            });
        }
    });
    failure.into_inner().unwrap_or_else(PoisonError::into_inner)
}

struct Pipeline<Items, T, Consume, Rest> {
    items: Mutex<Items>,
    ready: Mutex<BTreeMap<usize, T>>,
    consume: Mutex<Consume>,
    unfinished: Mutex<Vec<Rest>>,
    consumed: AtomicUsize,
    stopped: AtomicBool,
}

impl<I, Items, T, Consume, Rest> Pipeline<Items, T, Consume, Rest>
where
    Items: Iterator<Item = (usize, I)>,
    Consume: FnMut(T) -> Result<Rest>,
{
    fn work(&self, map: impl Fn(I) -> Result<T>, finish: impl Fn(Rest), look_ahead: usize) -> Result<()> {
        let finish_all = || std::iter::from_fn(|| lock(&self.unfinished).pop()).for_each(&finish);
        loop {
            finish_all();
            let Some((number, item)) = lock(&self.items).next() else {
                self.drain(lock(&self.consume))?;
                finish_all();
                return Ok(());
            };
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
            let rest = consume(next)?;
            lock(&self.unfinished).push(rest);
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
