//! The file of known findings, which people edit and commit.
//!
//! Users keep these files, so every format version must go on being read.

use heapglass_java::{Java, names};
use serde::{Deserialize, Deserializer};
use toml_edit::{DocumentMut, Item, Table, value};

use crate::{Finding, Kind};

const VERSION: i64 = 1;
const NEW_FILE: &str =
    "# Findings that are known, and do not fail `heapglass analyze --leaks --accept`.\nversion = 1\n";

/// What is wrong with the file. The caller knows its name and adds it.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("line {line}: {cause}")]
    Syntax { line: usize, cause: String },
    #[error("its format version is {0}, and this Heapglass reads {VERSION}")]
    Version(i64),
}

/// One known finding.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// Its kind.
    #[serde(deserialize_with = "kind")]
    pub kind: Kind,
    /// Its holder.
    pub holder: String,
    /// Its class; without one, any.
    pub class: Option<String>,
    /// Why it is acceptable.
    #[serde(deserialize_with = "reason")]
    pub reason: String,
}

fn kind<'de, D: Deserializer<'de>>(input: D) -> Result<Kind, D::Error> {
    let name = String::deserialize(input)?;
    let known = Kind::ALL.map(|kind| kind.rule().id).join(", ");
    Kind::named(&name)
        .ok_or_else(|| serde::de::Error::custom(format!("`{name}` is no kind of leak; the kinds are {known}")))
}

fn reason<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let text = String::deserialize(input)?.split_whitespace().collect::<Vec<_>>().join(" ");
    if text.is_empty() { Err(serde::de::Error::custom("the reason is empty")) } else { Ok(text) }
}

#[derive(Deserialize)]
struct Versioned {
    version: i64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Content {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    accepted: Vec<Entry>,
}

/// The file: its entries, and its text with all comments.
#[derive(Clone, Debug)]
pub struct Accepted {
    entries: Vec<Entry>,
    document: DocumentMut,
}

impl Default for Accepted {
    fn default() -> Self {
        Self::parse(NEW_FILE).expect("the new file is valid")
    }
}

impl Accepted {
    /// Reads the file's text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let syntax = |span: Option<std::ops::Range<usize>>, cause: &str| {
            let before = text.get(..span.map_or(0, |span| span.start)).unwrap_or_default();
            Error::Syntax { line: before.matches('\n').count() + 1, cause: cause.trim().to_owned() }
        };
        let document = text.parse::<DocumentMut>().map_err(|error| syntax(error.span(), error.message()))?;
        let located = |error: toml_edit::de::Error| syntax(error.span(), error.message());
        let Versioned { version } = toml_edit::de::from_str(text).map_err(located)?;
        if version != VERSION {
            return Err(Error::Version(version));
        }
        let content: Content = toml_edit::de::from_str(text).map_err(located)?;
        Ok(Self { entries: content.accepted, document })
    }

    /// Shortens each entry that gives a thread's whole name to the plain part, which is how findings name the holder.
    pub fn recognise_threads(&mut self, java: &Java<'_>) {
        let holder = |name: String| names::without_numbers(&format!("thread {name}"));
        for thread in java.threads() {
            let whole = holder(java.whole_thread_name(thread.object));
            for entry in self.entries.iter_mut().filter(|entry| names::without_numbers(entry.holder.trim()) == whole) {
                entry.holder = holder(java.thread_name(thread.object));
            }
        }
    }

    /// Why a finding is accepted, if it is.
    pub fn reason_for(&self, finding: &Finding) -> Option<&str> {
        self.entries.iter().find(|entry| entry.matches(finding)).map(|entry| entry.reason.as_str())
    }

    /// The entries that match none of these findings.
    pub fn unmatched<'a>(&'a self, findings: &'a [Finding]) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(|entry| !findings.iter().any(|finding| entry.matches(finding)))
    }

    /// Accepts a finding, unless it is accepted already.
    pub fn add(&mut self, finding: &Finding, reason: &str) {
        if self.reason_for(finding).is_some() {
            return;
        }
        let class = finding.kind.is_about_class().then(|| finding.class.clone());
        let entry = Entry { kind: finding.kind, holder: finding.lasting_holder(), class, reason: reason.to_owned() };
        let fields = [
            ("kind", Some(entry.kind.rule().id)),
            ("holder", Some(&*entry.holder)),
            ("class", entry.class.as_deref()),
            ("reason", Some(reason)),
        ];
        let table: Table = fields.into_iter().filter_map(|(key, text)| Some((key, value(text?)))).collect();
        match self.document.entry("accepted").or_insert_with(toml_edit::array) {
            Item::ArrayOfTables(tables) => tables.push(table),
            inline => inline.as_array_mut().expect("it was read as a list").push(table.into_inline_table()),
        }
        self.entries.push(entry);
    }

    /// The file's text, with what was added.
    pub fn text(&self) -> String {
        self.document.to_string()
    }
}

impl Entry {
    fn matches(&self, finding: &Finding) -> bool {
        let holder = names::without_numbers(self.holder.trim());
        let is_named = (self.kind == finding.kind && holder == finding.lasting_holder())
            || finding.aliases.iter().any(|(kind, name)| *kind == self.kind && *name == holder);
        is_named && self.class.as_ref().is_none_or(|class| names::stable(class.trim()) == finding.class)
    }
}
