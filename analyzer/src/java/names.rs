//! What a class's name tells.

/// The packages of the platform.
const PLATFORM: [&str; 8] = ["java.", "javax.", "jdk.", "sun.", "com.sun.", "android.", "dalvik.", "libcore."];

/// The packages of collection libraries. They are matched anywhere in a name, since builds often relocate them.
const COLLECTION_LIBRARIES: [&str; 16] = [
    "clojure.lang.",
    "com.carrotsearch.hppc.",
    "benmanes.caffeine.cache.",
    "google.common.cache.",
    "google.common.collect.",
    "gnu.trove.",
    "io.netty.util.collection.",
    "io.vavr.collection.",
    "it.unimi.dsi.fastutil.",
    "kotlin.collections.",
    "kotlinx.collections.",
    "org.agrona.collections.",
    "apache.commons.collections",
    "org.eclipse.collections.",
    "org.jctools.",
    "scala.collection.",
];

/// The name without its package.
pub fn simple(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, simple)| simple)
}

/// The package, which is empty for the default one and for arrays of primitives.
pub fn package(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(package, _)| package)
}

/// Whether the class is the JDK's or Android's own.
pub fn is_platform(name: &str) -> bool {
    PLATFORM.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the class belongs to a well-known library of collections.
pub fn is_collection_library(name: &str) -> bool {
    COLLECTION_LIBRARIES.iter().any(|package| name.contains(package))
}

/// Whether a field of this class is one that users would look for in their own code.
pub fn is_application(name: &str) -> bool {
    !is_platform(name) && !is_collection_library(name)
}
