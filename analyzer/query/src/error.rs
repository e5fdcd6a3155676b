//! Why a query has no answer, and where in it the cause is.

use std::fmt;

use heapglass_report::printable;

use super::Language;

/// Why a query has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What the text was read as.
    pub language: Language,
    /// The cause.
    pub message: String,
    /// The byte of the text at which it is.
    pub offset: Option<usize>,
    /// The line and the column of that, from 1.
    place: Option<(usize, usize)>,
    pub(super) is_syntax: bool,
}

impl Error {
    pub(super) fn new(language: Language, message: impl fmt::Display, offset: impl Into<Option<usize>>) -> Self {
        Self { language, message: message.to_string(), offset: offset.into(), place: None, is_syntax: false }
    }

    pub(super) fn of_syntax(self, is_syntax: bool) -> Self {
        Self { is_syntax, ..self }
    }

    /// For an error in translated SQL, where an offset would not point into the text that the user wrote.
    pub(super) fn without_place(self) -> Self {
        Self { language: Language::Oql, offset: None, ..self }
    }

    /// Picks the error of the language that was probably meant: the one that parsed, or else the one that got further.
    pub(super) fn or_likelier(self, other: Self) -> Self {
        if (!other.is_syntax, other.offset) > (!self.is_syntax, self.offset) { other } else { self }
    }

    pub(super) fn placed_in(self, text: &str) -> Self {
        let place = self.offset.map(|offset| {
            let before = &text[..text.floor_char_boundary(offset)];
            let line = before.split('\n').count();
            let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
            (line, column)
        });
        Self { place, ..self }
    }

    /// The line of the text that has the cause, and one below it that points there.
    pub fn pointer(&self, text: &str) -> Option<[String; 2]> {
        const AROUND: usize = 60;
        let (line, column) = self.place?;
        let line = text.split('\n').nth(line - 1)?.trim_end().replace('\t', " ");
        let skipped = (column - 1).saturating_sub(AROUND);
        let part = |count| printable(&line.chars().skip(skipped).take(count).collect::<String>()).into_owned();
        Some([part(2 * AROUND), " ".repeat(part(column - 1 - skipped).chars().count()) + "^"])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Some((line, column)) => {
                write!(out, "{}, line {line}, column {column}: {}", self.language.name(), self.message)
            }
            None => write!(out, "{}: {}", self.language.name(), self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error {
            rusqlite::Error::SqlInputError { msg, offset, .. } => {
                let is_syntax =
                    ["syntax error", "unrecognized token", "incomplete input"].iter().any(|it| msg.contains(it));
                Self::new(Language::Sql, msg, usize::try_from(offset).ok()).of_syntax(is_syntax)
            }
            rusqlite::Error::MultipleStatement => Self::new(Language::Sql, "give one statement at a time", None),
            other => match other.sqlite_error_code() {
                Some(rusqlite::ErrorCode::OperationInterrupted) => Self::new(Language::Sql, "cancelled", None),
                Some(rusqlite::ErrorCode::OutOfMemory) => {
                    Self::new(Language::Sql, "it needs over half of the free memory", None)
                }
                _ => Self::new(Language::Sql, other, None),
            },
        }
    }
}
