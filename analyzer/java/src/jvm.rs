//! What a dump tells of the JVM that wrote it.

use heapglass_heap::{ObjectId, Version};

use super::Java;

/// Where the JDK keeps its version: since 9, and before.
const VERSION_FIELDS: [(&str, &str); 4] = [
    ("java.lang.VersionProps", "VERSION_NUMBER"),
    ("java.lang.VersionProps", "VERSION_SHORT"),
    ("java.lang.VersionProps", "java_version"),
    ("sun.misc.Version", "java_version"),
];

/// No version's text is longer.
pub const LONGEST_VERSION: usize = 40;

/// The version of Java, such as `17.0.15`, or of Android.
pub fn version(java: &Java<'_>) -> Option<String> {
    let text = version_string(java).and_then(|string| java.text(string, LONGEST_VERSION));
    if java.header().version == Version::Android {
        Some(format!("Android {}", text.unwrap_or_default()).trim().to_owned())
    } else {
        text
    }
}

/// The string that has it.
pub fn version_string(java: &Java<'_>) -> Option<ObjectId> {
    let held = |class, field| java.target(java.static_field(class, field)?);
    if java.header().version == Version::Android {
        return held("android.os.Build$VERSION", "RELEASE");
    }
    VERSION_FIELDS.iter().find_map(|(class, field)| held(class, field)).or_else(|| {
        let mut properties = java.entries(held("java.lang.System", "props")?)?;
        properties
            .find(|entry| entry.key.and_then(|key| java.text(key, LONGEST_VERSION)).as_deref() == Some("java.version"))?
            .value?
    })
}
