//! The names of the counters that Heapglass both reads and writes.

/// The main class or jar, and the program's arguments.
pub const COMMAND: &str = "sun.rt.javaCommand";
/// The JVM's own flags.
pub const FLAGS: &str = "java.rt.vmArgs";
/// 64 digits, of which the first is 1 if tools may attach.
pub const CAPABILITIES: &str = "sun.rt.jvmCapabilities";
/// When the JVM started, in milliseconds since 1970.
pub const START_MILLIS: &str = "sun.rt.createVmBeginTime";
/// The ticks in a second.
pub const FREQUENCY: &str = "sun.os.hrt.frequency";
/// The ticks since the start. JDK 25 has no thread that samples, and so not this counter.
pub const TICKS: &str = "sun.os.hrt.ticks";
/// The cause of the last collection.
pub const LAST_CAUSE: &str = "sun.gc.lastCause";
/// Its value until there has been one.
pub const NO_CAUSE: &str = "No GC";
/// The threads that are alive.
pub const LIVE_THREADS: &str = "java.threads.live";
/// Those of them that are daemons.
pub const DAEMON_THREADS: &str = "java.threads.daemon";
/// The classes ever loaded: those from files, and those from a shared archive.
pub const LOADED_CLASSES: [&str; 2] = ["java.cls.loadedClasses", "java.cls.sharedLoadedClasses"];
/// The classes ever unloaded, likewise.
pub const UNLOADED_CLASSES: [&str; 2] = ["java.cls.unloadedClasses", "java.cls.sharedUnloadedClasses"];
/// The prefix of the figures of Metaspace.
pub const METASPACE: &str = "sun.gc.metaspace";
/// The prefix of the figures of its part for classes.
pub const CLASS_SPACE: &str = "sun.gc.compressedclassspace";
/// The age at which the next young collection promotes an object.
pub const TENURING_THRESHOLD: &str = "sun.gc.policy.tenuringThreshold";
/// The most that this can be.
pub const MAX_TENURING_THRESHOLD: &str = "sun.gc.policy.maxTenuringThreshold";
/// The collector's policy, such as `GarbageFirst`.
pub const POLICY: &str = "sun.gc.policy.name";

/// One of the few system properties that are published.
pub fn property(key: &str) -> String {
    format!("java.property.{key}")
}

/// The prefix of a generation's figures: 0 is the young one, 1 the old.
pub fn generation(number: usize) -> String {
    format!("sun.gc.generation.{number}")
}

/// The prefix of a space's figures. The young generation has eden and two survivor spaces, or one space, or none.
pub fn space(generation: usize, number: usize) -> String {
    format!("{}.space.{number}", self::generation(generation))
}

/// The used, committed and reserved bytes under a prefix.
pub fn sizes(prefix: &str) -> [String; 3] {
    ["used", "capacity", "maxCapacity"].map(|figure| format!("{prefix}.{figure}"))
}

/// The name, the count and the ticks of a kind of collection: 0 is young, 1 full, 2 the pauses of concurrent cycles.
pub fn collector(number: usize) -> [String; 3] {
    ["name", "invocations", "time"].map(|figure| format!("sun.gc.collector.{number}.{figure}"))
}

/// The bytes that have survived so many young collections.
pub fn age(age: usize) -> String {
    format!("{}.agetable.bytes.{age:02}", generation(0))
}
