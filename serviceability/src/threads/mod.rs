//! Thread dumps: what each thread runs, holds and waits for.

mod parse;
mod write;

pub use self::parse::parse;

/// All threads at one moment. `Display` gives the text of `jstack`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ThreadDump {
    /// The JVM's name and version.
    pub vm: String,
    /// Java's threads, and the JVM's own.
    pub threads: Vec<Thread>,
}

/// One thread.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    /// Several may have the same.
    pub name: String,
    /// Tells it from the others for as long as it lives.
    pub address: u64,
    /// What only a thread with a `java.lang.Thread` has.
    pub java: Option<JavaThread>,
    /// The system's number for it, as the JVM sees that.
    pub native_id: Option<u32>,
    /// The processor time that it has used. JDK 8 does not tell.
    pub cpu_seconds: Option<f64>,
    /// Its age. JDK 8 does not tell.
    pub elapsed_seconds: Option<f64>,
    /// Such as `WAITING (parking)`; empty for the JVM's own threads.
    pub state: String,
    /// The innermost first.
    pub frames: Vec<Frame>,
    /// The locks of `java.util.concurrent` that it holds, if the dump lists them.
    pub synchronizers: Option<Vec<Lock>>,
    /// The thread that holds the lock which this one needs, by its place in the dump.
    pub blocked_by: Option<usize>,
}

/// What a `java.lang.Thread` says of itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JavaThread {
    /// Its `getId()`.
    pub id: u64,
    /// Whether the JVM would end without waiting for it.
    pub is_daemon: bool,
    /// From 1 to 10.
    pub priority: u32,
}

/// A method that is running.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// Such as `java.lang.Thread.run(java.base@17/Thread.java:840)`.
    pub place: String,
    /// What it does with locks.
    pub locks: Vec<(Use, Lock)>,
}

/// An object that threads lock.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lock {
    /// Where it is at the time of the dump.
    pub address: u64,
    /// Its class.
    pub class: String,
}

/// What a frame does with a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// It has entered the monitor.
    Holds,
    /// It needs the monitor.
    Enters,
    /// It has given the monitor up in `Object.wait`.
    WaitsOn,
    /// It needs the monitor back after that.
    Reenters,
    /// It is parked for a lock or a condition of `java.util.concurrent`.
    Parks,
}

impl Use {
    const ALL: [Self; 5] = [Self::Holds, Self::Enters, Self::WaitsOn, Self::Reenters, Self::Parks];

    /// HotSpot's words for it.
    pub fn words(self) -> &'static str {
        match self {
            Self::Holds => "locked",
            Self::Enters => "waiting to lock",
            Self::WaitsOn => "waiting on",
            Self::Reenters => "waiting to re-lock in wait()",
            Self::Parks => "parking to wait for",
        }
    }
}

impl Thread {
    fn locks(&self) -> impl Iterator<Item = &(Use, Lock)> {
        self.frames.iter().flat_map(|frame| &frame.locks)
    }

    /// The lock that it cannot go on without.
    pub fn needed(&self) -> Option<(Use, &Lock)> {
        // JDK 8 says "waiting on" for a thread that has been notified, too.
        let is_needed = |it: Use| it != Use::Holds && (it != Use::WaitsOn || self.state.starts_with("BLOCKED"));
        self.locks().find(|(it, _)| is_needed(*it)).map(|(it, lock)| (*it, lock))
    }

    /// The locks that it holds. HotSpot lists a monitor as locked even while the thread waits on it.
    fn held(&self) -> impl Iterator<Item = &Lock> {
        let given_up = self.locks().find(|(it, _)| matches!(it, Use::WaitsOn | Use::Reenters)).map(|it| it.1.address);
        let monitors = self.locks().filter(move |(it, lock)| *it == Use::Holds && Some(lock.address) != given_up);
        monitors.map(|(_, lock)| lock).chain(self.synchronizers.iter().flatten())
    }
}

impl ThreadDump {
    /// Each cycle of threads that wait for each other, by their places. Each is blocked by the next.
    pub fn deadlocks(&self) -> Vec<Vec<usize>> {
        let (mut walk_of, mut cycles) = (vec![None; self.threads.len()], Vec::new());
        for start in 0..self.threads.len() {
            let (mut path, mut next) = (Vec::new(), Some(start));
            while let Some(thread) = next.filter(|&it| walk_of.get(it) == Some(&None)) {
                walk_of[thread] = Some(start);
                path.push(thread);
                next = self.threads[thread].blocked_by;
            }
            cycles.extend(path.iter().position(|&it| Some(it) == next).map(|first| path.split_off(first)));
        }
        cycles
    }
}
