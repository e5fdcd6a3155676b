//! What a hash may depend on besides its key.
//!
//! A key whose hash differs in the sealed VM has changed only if the hash is the same whatever these are.

use heapglass_java::{Java, jvm};
use heapglass_vm::sealed::Surroundings;

/// From this version on, `Double.toString` and `Float.toString` give other digits for some values.
const NEW_DIGITS_VERSION: u32 = 19;

/// The Java version of the sealed VM's class library. Most versions follow another release of Unicode.
const OWN_VERSION: u32 = 17;
/// The system properties that belong to a JVM and its machine.
const JDK_PROPERTIES: [&str; 9] = ["java.", "jdk.", "sun.", "os.", "user.", "file.", "path.", "line.", "native."];
const LONGEST_PROPERTY: usize = 1000;

/// One way to run the keys again.
#[derive(Clone, Debug)]
pub(super) struct Variation {
    pub surroundings: Surroundings,
    pub order: Order,
}

/// How to fill a collection whose order cannot be made again as it was in the dumped JVM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Order {
    #[default]
    AsDumped,
    /// Backwards, and into a table that starts small.
    Reversed,
    /// From the second entry on, and into a big table.
    Rotated,
}

impl Order {
    pub fn arrange<T>(self, entries: &mut [T]) {
        match self {
            Self::AsDumped => {}
            Self::Reversed => entries.reverse(),
            Self::Rotated => entries.rotate_left(entries.len().min(1)),
        }
    }

    pub fn capacity(self, entries: usize) -> Option<i32> {
        match self {
            Self::AsDumped => None,
            Self::Reversed => Some(1),
            Self::Rotated => Some((entries as i32).saturating_mul(4).max(1024)),
        }
    }
}

/// Runs that differ from the plain one in all that may have been different in the dumped JVM.
pub(super) fn variations(java: &Java<'_>) -> [Variation; 2] {
    let mut surroundings = Surroundings { properties: differing_defaults(java), ..Surroundings::default() };
    let major = jvm::version(java).and_then(|version| version.split(['.', '-', '+']).next()?.parse::<u32>().ok());
    surroundings.lacks_float_digits = major.is_none_or(|major| major >= NEW_DIGITS_VERSION);
    surroundings.lacks_unicode_tables = major != Some(OWN_VERSION);
    surroundings.interns_strings = true;
    surroundings.properties.extend(application_properties(java));
    [(Order::Reversed, 0x5555_5555), (Order::Rotated, 0xc000_0000)].map(|(order, salt)| Variation {
        surroundings: Surroundings { salt: Some(salt), ..surroundings.clone() },
        order,
    })
}

/// Properties for the locale, line separator and charset, where the dumped JVM's may differ from the sealed VM's.
fn differing_defaults(java: &Java<'_>) -> Vec<(String, String)> {
    let held = |class, field| java.target(java.static_field(class, field)?);
    let charset = held("java.nio.charset.Charset", "defaultCharset").map(|it| java.class_of(it).name.as_str());
    let separator = held("java.lang.System", "lineSeparator").and_then(|text| java.text(text, 2));
    let locale = held("java.util.Locale", "defaultLocale").and_then(|locale| java.follow(locale, "baseLocale"));
    let of_locale = |field| java.text(java.follow(locale?, field)?, 8);
    let mut properties = vec![
        // Of all languages, Turkish changes most about the case of letters.
        ("user.language", of_locale("language").unwrap_or_else(|| "tr".to_owned())),
        ("user.country", of_locale("region").unwrap_or_default()),
        ("line.separator", separator.unwrap_or_else(|| "\r\n".to_owned())),
    ];
    if charset != Some("sun.nio.cs.UTF_8") {
        properties.push(("file.encoding", "ISO-8859-1".to_owned()));
    }
    properties.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// The system properties that the application was given, or has set.
fn application_properties(java: &Java<'_>) -> Vec<(String, String)> {
    let table = java.static_field("java.lang.System", "props").and_then(|table| java.target(table));
    let entries = table.and_then(|table| java.entries(table)).into_iter().flatten();
    let text = |object| java.text(object, LONGEST_PROPERTY);
    let properties = entries.filter_map(|entry| Some((text(entry.key?)?, text(entry.value??)?)));
    properties.filter(|(key, _)| !JDK_PROPERTIES.iter().any(|start| key.starts_with(start))).collect()
}
