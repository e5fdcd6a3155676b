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

/// The system properties that belong to a JVM and its machine.
const JDK_PROPERTIES: [&str; 9] = ["java.", "jdk.", "sun.", "os.", "user.", "file.", "path.", "line.", "native."];
const LONGEST_PROPERTY: usize = 1000;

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

/// The defaults for text, as far as the JVM had come to need them.
#[derive(Clone, Debug)]
pub struct Defaults {
    /// Of the locale.
    pub language: Option<String>,
    /// Of the locale.
    pub country: Option<String>,
    /// What ends a line.
    pub line_separator: Option<String>,
    /// Whether the charset is known to be UTF-8.
    pub is_utf8: bool,
}

impl Defaults {
    /// Reads them from static fields.
    pub fn of(java: &Java<'_>) -> Self {
        let held = |class, field| java.target(java.static_field(class, field)?);
        let locale = held("java.util.Locale", "defaultLocale").and_then(|locale| java.follow(locale, "baseLocale"));
        let of_locale = |field| java.text(java.follow(locale?, field)?, 8);
        let charset = held("java.nio.charset.Charset", "defaultCharset");
        Self {
            language: of_locale("language"),
            country: of_locale("region"),
            line_separator: held("java.lang.System", "lineSeparator").and_then(|text| java.text(text, 2)),
            is_utf8: charset.is_some_and(|charset| java.class_of(charset).name == "sun.nio.cs.UTF_8"),
        }
    }
}

/// The system properties that the application was given, or has set.
pub fn application_properties(java: &Java<'_>) -> Vec<(String, String)> {
    let table = java.static_field("java.lang.System", "props").and_then(|table| java.target(table));
    let entries = table.and_then(|table| java.entries(table)).into_iter().flatten();
    let text = |object| java.text(object, LONGEST_PROPERTY);
    let properties = entries.filter_map(|entry| Some((text(entry.key?)?, text(entry.value??)?)));
    properties.filter(|(key, _)| !JDK_PROPERTIES.iter().any(|start| key.starts_with(start))).collect()
}
