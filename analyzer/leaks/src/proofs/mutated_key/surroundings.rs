//! What a hash may depend on besides its key.
//!
//! A key whose hash differs in the sealed VM has changed only if the hash is the same whatever these are.

use heapglass_java::{Java, jvm};
use heapglass_vm::sealed::Surroundings;

/// From this version on, `Double.toString` and `Float.toString` give other digits for some values.
const NEW_DIGITS_VERSION: u32 = 19;

/// The Java version of the sealed VM's class library. Most versions follow another release of Unicode.
const OWN_VERSION: u32 = 17;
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
    surroundings.properties.extend(jvm::application_properties(java));
    [(Order::Reversed, 0x5555_5555), (Order::Rotated, 0xc000_0000)].map(|(order, salt)| Variation {
        surroundings: Surroundings { salt: Some(salt), ..surroundings.clone() },
        order,
    })
}

/// Properties for the locale, line separator and charset, where the dumped JVM's may differ from the sealed VM's.
fn differing_defaults(java: &Java<'_>) -> Vec<(String, String)> {
    let defaults = jvm::Defaults::of(java);
    let mut properties = vec![
        // Of all languages, Turkish changes most about the case of letters.
        ("user.language", defaults.language.unwrap_or_else(|| "tr".to_owned())),
        ("user.country", defaults.country.unwrap_or_default()),
        ("line.separator", defaults.line_separator.unwrap_or_else(|| "\r\n".to_owned())),
    ];
    if !defaults.is_utf8 {
        properties.push(("file.encoding", "ISO-8859-1".to_owned()));
    }
    properties.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
