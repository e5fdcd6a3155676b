//! What a dump tells of the JVM that wrote it.

use heapglass_heap::Version;

use super::Java;

/// Where the JDK keeps its version: since 9, and before.
const VERSION_FIELDS: [(&str, &str); 4] = [
    ("java.lang.VersionProps", "VERSION_NUMBER"),
    ("java.lang.VersionProps", "VERSION_SHORT"),
    ("java.lang.VersionProps", "java_version"),
    ("sun.misc.Version", "java_version"),
];

/// The version of Java, such as `17.0.15`, or of Android.
pub fn version(java: &Java<'_>) -> Option<String> {
    let text = |class, field| java.text(java.target(java.static_field(class, field)?)?, 40);
    if java.header().version == Version::Android {
        return Some(
            format!("Android {}", text("android.os.Build$VERSION", "RELEASE").unwrap_or_default()).trim().to_owned(),
        );
    }
    VERSION_FIELDS.iter().find_map(|(class, field)| text(class, field)).or_else(|| {
        let mut properties = java.entries(java.target(java.static_field("java.lang.System", "props")?)?)?;
        let entry =
            properties.find(|entry| entry.key.and_then(|key| java.text(key, 40)).as_deref() == Some("java.version"));
        java.text(entry?.value??, 40)
    })
}
