//! What a class's name tells.

/// The packages of the platform, and of other languages' standard libraries.
const PLATFORM: [&str; 10] =
    ["kotlin.", "scala.", "java.", "javax.", "jdk.", "sun.", "com.sun.", "android.", "dalvik.", "libcore."];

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

/// Frameworks, servers and drivers that applications are built on.
const LIBRARIES: [&str; 36] = [
    "akka.",
    "ch.qos.",
    "clojure.",
    "com.amazonaws.",
    "com.fasterxml.",
    "com.google.",
    "com.hazelcast.",
    "com.ibm.",
    "com.microsoft.",
    "com.mongodb.",
    "com.mysql.",
    "com.zaxxer.",
    "groovy.",
    "io.grpc.",
    "io.lettuce.",
    "io.micrometer.",
    "io.micronaut.",
    "io.netty.",
    "io.quarkus.",
    "io.undertow.",
    "io.vertx.",
    "jakarta.",
    "kafka.",
    "net.bytebuddy.",
    "okhttp3.",
    "oracle.",
    "org.apache.",
    "org.codehaus.",
    "org.eclipse.",
    "org.glassfish.",
    "org.h2.",
    "org.hibernate.",
    "org.jboss.",
    "org.postgresql.",
    "org.springframework.",
    "reactor.",
];

/// Packages under which many organisations have theirs.
const SHARED_PREFIXES: [&str; 6] = ["com.github.", "io.github.", "net.sf.", "uk.co.", "au.com.", "br.com."];

/// What follows one of these in a name differs from run to run.
const GENERATED: [&str; 9] = [
    "$$Lambda",
    "$Proxy",
    "GeneratedMethodAccessor",
    "$$EnhancerByCGLIB",
    "$$EnhancerBySpringCGLIB",
    "$$FastClassBySpringCGLIB",
    "$HibernateProxy",
    "$MockitoMock",
    "$ByteBuddy",
];

/// The name without its package.
pub fn simple(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, simple)| simple)
}

/// The package, which is empty for the default one and for arrays of primitives.
pub fn package(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(package, _)| package)
}

/// Whether the class is the JDK's, Android's, Kotlin's or Scala's own.
pub fn is_platform(name: &str) -> bool {
    PLATFORM.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the class belongs to a well-known library of collections.
pub fn is_collection_library(name: &str) -> bool {
    COLLECTION_LIBRARIES.iter().any(|package| name.contains(package))
}

/// Whether the class belongs to a well-known framework, server or driver.
pub fn is_known_library(name: &str) -> bool {
    LIBRARIES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether the class is in this package or below it. The default package has none below it.
pub fn is_within(name: &str, outer: &str) -> bool {
    package(name).strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The start of the class's package that says whose it is: `com.shop` for `com.shop.billing.Invoice`.
pub fn organisation(name: &str) -> &str {
    let parts = if SHARED_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) { 3 } else { 2 };
    let package = package(name);
    package.match_indices('.').nth(parts - 1).map_or(package, |(end, _)| &package[..end])
}

/// Whether libraries outside the JDK use this prefix of the platform's too.
pub fn may_be_library(name: &str) -> bool {
    let is_jdk_tool = ["com.sun.tools.", "com.sun.source."].iter().any(|prefix| name.starts_with(prefix));
    (name.starts_with("javax.") || name.starts_with("com.sun.")) && !is_jdk_tool
}

/// A class's name without what the JVM or a proxy generator makes up anew in each run.
pub fn stable(name: &str) -> String {
    let element = name.trim_end_matches("[]");
    let kept = GENERATED.iter().find_map(|marker| {
        let end = element.find(marker)? + marker.len();
        // `Outer$ProxyFactory` is an ordinary nested class.
        (!element[end..].starts_with(char::is_alphabetic)).then_some(end)
    });
    let kept = kept.or_else(|| element.find("+0x")).unwrap_or(element.len());
    format!("{}{}", &element[..kept], &name[element.len()..])
}

/// A holder's name with each number in a thread's name as `*`: they depend on timing.
pub fn without_numbers(holder: &str) -> String {
    if holder.starts_with("thread ") { starred(holder) } else { holder.to_owned() }
}

/// A name with each number as `*`.
pub fn starred(name: &str) -> String {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| if run[0].is_ascii_digit() { "*".into() } else { String::from_utf8_lossy(run) }).collect()
}
