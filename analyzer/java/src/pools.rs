//! The pools and timers that threads belong to.

use heapglass_heap::ObjectId;

use crate::Java;

/// The methods that make threads or pools, each as the end of `Class.method`.
pub const STARTERS: &[&str] =
    &["Thread.start", ".startVirtualThread", "Builder.start", "OfVirtual.start", "OfPlatform.start"];
const EXECUTOR_MAKERS: &[&str] = &[
    "Executors.newFixedThreadPool",
    "Executors.newCachedThreadPool",
    "Executors.newSingleThreadExecutor",
    "Executors.newScheduledThreadPool",
    "Executors.newSingleThreadScheduledExecutor",
    "Executors.newWorkStealingPool",
    "ThreadPoolExecutor.<init>",
    "ForkJoinPool.<init>",
    "EventLoopGroup.<init>",
];

/// What gives a thread its work, and keeps it alive until it is told to stop.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pool {
    /// An executor.
    Executor(ObjectId),
    /// The `Timer` of this thread.
    Timer(ObjectId),
    /// A library's pool, which is known only by the start of its threads' names, as in `nioEventLoopGroup-7-`.
    Named(String),
}

impl Pool {
    /// The pool of a thread.
    pub fn of(java: &Java<'_>, thread: ObjectId) -> Option<Self> {
        if java.class_of(thread).name == "java.util.TimerThread" {
            return Some(Self::Timer(thread));
        }
        let fork_join = java.declared_field(thread, "java.util.concurrent.ForkJoinWorkerThread", "pool");
        // Tomcat has a copy of the JDK's executor, and wraps each worker.
        let task = java.thread_task(thread).map(|task| java.follow(task, "wrappedRunnable").unwrap_or(task));
        let worker = task.filter(|&task| java.class_of(task).name.ends_with("ThreadPoolExecutor$Worker"));
        let executor = fork_join.or_else(|| java.field(worker?, "this$0")).and_then(|pool| java.target(pool));
        if let Some(executor) = executor {
            return Some(Self::Executor(executor));
        }
        let name = java.thread_name(thread);
        let start = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let is_numbered_twice = start.len() < name.len() && start.contains(|each: char| each.is_ascii_digit());
        is_numbered_twice.then(|| Self::Named(start.to_owned()))
    }

    /// The most threads that it may have, if it says.
    pub fn most_threads(&self, java: &Java<'_>) -> Option<u64> {
        let Self::Executor(executor) = *self else { return None };
        // A scheduled executor never has more than its core, whatever its maximum.
        let is_scheduled =
            java.classes().extends(java.class_id(executor), "java.util.concurrent.ScheduledThreadPoolExecutor");
        let limit = java.integer(executor, if is_scheduled { "corePoolSize" } else { "maximumPoolSize" });
        u64::try_from(limit.or_else(|| java.integer(executor, "parallelism"))?).ok()
    }

    /// The methods that make such a pool, each as the end of `Class.method`.
    pub fn makers(&self) -> &'static [&'static str] {
        if matches!(self, Self::Timer(_)) { &["java.util.Timer.<init>"] } else { EXECUTOR_MAKERS }
    }
}
