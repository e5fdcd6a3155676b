//! A sentence whose names know what they stand for.

use std::fmt;

use heapglass_heap::{ClassId, ObjectId};
use heapglass_java::{Java, Subject, names};
use heapglass_report::{code, pieces};

/// A part of a sentence.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Its words.
    pub text: String,
    /// Whether it is a name from the program, or an address.
    pub is_name: bool,
    /// What it names, if that is in the heap.
    pub subject: Option<Subject>,
}

/// Words and names. It is made from, and shown as, text in which names stand between backticks.
#[derive(Clone, Debug, Default)]
pub struct Sentence(pub Vec<Piece>);

impl Sentence {
    /// All its words, without backticks.
    pub fn text(&self) -> String {
        self.0.iter().map(|piece| piece.text.as_str()).collect()
    }

    pub(crate) fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    pub(crate) fn name(mut self, name: &str, subject: Subject) -> Self {
        self.0.push(Piece { text: name.to_owned(), is_name: true, subject: Some(subject) });
        self
    }

    pub(crate) fn class(self, java: &Java<'_>, class: ClassId) -> Self {
        self.name(&names::stable(&java.classes()[class].name), Subject::Class(class))
    }

    pub(crate) fn address(self, java: &Java<'_>, object: ObjectId) -> Self {
        self.name(&format!("{:#x}", java.address(object)), Subject::of(java, object))
    }
}

impl From<&str> for Sentence {
    fn from(text: &str) -> Self {
        Self(pieces(text).map(|(text, is_name)| Piece { text: text.to_owned(), is_name, subject: None }).collect())
    }
}

impl From<String> for Sentence {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|piece| out.write_str(&if piece.is_name { code(&piece.text) } else { piece.text.clone() }))
    }
}
