//! A line of source, and what it does to a holder.

use std::fmt;

/// What a line does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It puts something in.
    Adds,
    /// It takes something out, or replaces all.
    Removes,
    /// It makes what is held.
    Allocates,
}

impl Role {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Adds => "adds",
            Self::Removes => "removes",
            Self::Allocates => "allocates",
        }
    }
}

/// A line of source. It is shown as in a stack trace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    /// What it does.
    pub role: Role,
    /// `Class.method`.
    pub method: String,
    /// The source file, below the folders of its package: `com/shop/Shop.java`.
    pub file: String,
    /// None if the class was compiled without line numbers.
    pub number: Option<u32>,
}

impl Line {
    /// A line of a class. Without the name of its source file, that is taken to be the outermost class's.
    pub fn new(role: Role, class: &str, method: &str, source_file: Option<&str>, number: Option<u32>) -> Self {
        let path = class.replace('.', "/");
        let (folder, simple) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let presumed = format!("{}.java", simple.split('$').next().unwrap_or(simple));
        Self {
            role,
            method: format!("{class}.{method}"),
            file: format!("{folder}{}", source_file.unwrap_or(&presumed)),
            number,
        }
    }

    /// `Shop.java:88`.
    pub fn place(&self) -> String {
        let name = self.file.rsplit('/').next().unwrap_or_default();
        self.number.map_or_else(|| name.to_owned(), |number| format!("{name}:{number}"))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}({})", self.method, self.place())
    }
}
