//! A typed cell, and how people read it.

use std::fmt;

use bytesize::ByteSize;
use num_format::{Locale, ToFormattedString};

/// A value in a report. `Display` gives it as people read it; programs get it exact.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// Not known, or not applicable.
    #[default]
    None,
    /// Any text. It may come from the dump, so renderers escape it.
    Text(String),
    /// Several texts.
    List(Vec<String>),
    /// Several things, each with its text for people and its facts for programs.
    Records(Vec<(String, Vec<(&'static str, Value)>)>),
    /// A whole number that counts nothing, such as a pid.
    Integer(i64),
    /// Any other number.
    Real(f64),
    /// A number of things.
    Count(u64),
    /// A size.
    Bytes(u64),
    /// A change in a number of things.
    CountChange(i64),
    /// A change in size.
    BytesChange(i64),
    /// A part of a whole, from 0 to 1.
    Share(f64),
    /// A change as a part of what there was.
    ShareChange(f64),
    /// A duration, in milliseconds.
    Millis(f64),
    /// A longer time, in seconds.
    Seconds(f64),
    /// Bytes a second.
    Rate(f64),
    /// An object's address.
    Address(u64),
    /// Yes or no.
    Flag(bool),
}

impl Value {
    /// `part` as a share of `whole`.
    pub fn share(part: u64, whole: u64) -> Self {
        Self::Share(part as f64 / whole.max(1) as f64)
    }

    /// The value in its own unit, if it is an amount.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::None | Self::Text(_) | Self::List(_) | Self::Records(_) | Self::Address(_) | Self::Flag(_) => None,
            Self::Count(amount) | Self::Bytes(amount) => Some(amount as f64),
            Self::Integer(it) | Self::CountChange(it) | Self::BytesChange(it) => Some(it as f64),
            Self::Real(it)
            | Self::Share(it)
            | Self::ShareChange(it)
            | Self::Millis(it)
            | Self::Seconds(it)
            | Self::Rate(it) => Some(it),
        }
    }

    pub(crate) fn is_number(&self) -> bool {
        self.number().is_some()
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = |change| if change < 0 { '-' } else { '+' };
        match self {
            Self::None => Ok(()),
            Self::Text(text) => out.write_str(text),
            Self::List(texts) => out.write_str(&texts.join(", ")),
            Self::Records(records) => Self::List(records.iter().map(|(text, _)| text.clone()).collect()).fmt(out),
            Self::Integer(number) => write!(out, "{number}"),
            Self::Real(number) => write!(out, "{number:?}"),
            Self::Count(count) => out.write_str(&count.to_formatted_string(&Locale::en)),
            Self::Bytes(bytes) => write!(out, "{}", ByteSize(*bytes).display().iec()),
            Self::CountChange(0) | Self::BytesChange(0) => out.write_str("0"),
            Self::CountChange(change) => write!(out, "{}{}", sign(*change), Self::Count(change.unsigned_abs())),
            Self::BytesChange(change) => write!(out, "{}{}", sign(*change), Self::Bytes(change.unsigned_abs())),
            Self::ShareChange(change) => write!(out, "{:+.1}%", change * 100.0),
            Self::Millis(millis) => match *millis {
                0.0 => out.write_str("0 ms"),
                ..1.0 => write!(out, "{millis:.3} ms"),
                ..1000.0 => write!(out, "{millis:.1} ms"),
                _ => Self::Seconds(millis / 1000.0).fmt(out),
            },
            Self::Seconds(seconds) => match seconds.round() as u64 {
                ..120 => write!(out, "{seconds:.2} s"),
                whole @ ..3600 => write!(out, "{}m {}s", whole / 60, whole % 60),
                whole => write!(out, "{}h {}m {}s", whole / 3600, whole / 60 % 60, whole % 60),
            },
            // A slow leak is bytes a second, which says little.
            Self::Rate(rate) if *rate > 0.0 && *rate < 1024.0 => {
                write!(out, "{}/h", Self::Bytes((rate * 3600.0) as u64))
            }
            Self::Rate(rate) => write!(out, "{}/s", Self::Bytes(*rate as u64)),
            // Near the whole, what is missing matters.
            Self::Share(share) if (0.9995..1.0).contains(share) => write!(out, "{:.3}%", (share * 100.0).min(99.999)),
            Self::Share(share) => write!(out, "{:.1}%", share * 100.0),
            Self::Address(address) => write!(out, "{address:#x}"),
            Self::Flag(flag) => out.write_str(if *flag { "yes" } else { "no" }),
        }
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

/// `1 entry`, `2,000 entries`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", Value::Count(count), if count == 1 { one } else { many })
}

/// The note under a list that shows only its first rows.
pub fn more(shown: usize, all: u64, things: &str) -> Option<String> {
    (all > shown as u64)
        .then(|| format!("Showing {} of {} {things}; --top shows more.", Value::Count(shown as u64), Value::Count(all)))
}
