//! The text of `jmap -histo`.

use std::fmt::{self, Display};

/// The instances of one class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// As `Class.getName` gives it.
    pub class: String,
    /// The module and its version, if the class is in one with a name.
    pub module: Option<String>,
    /// How many there are.
    pub objects: u64,
    /// Their own bytes.
    pub bytes: u64,
}

/// Rows, those with the most bytes first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Histogram(pub Vec<Row>);

impl Histogram {
    /// Takes the rows from a JVM's reply, and passes over all else.
    pub fn parse(text: &str) -> Self {
        let row = |line: &str| {
            let (rank, rest) = line.split_once(':')?;
            rank.trim().parse::<u32>().ok()?;
            let (objects, rest) = rest.trim().split_once(' ')?;
            let (bytes, name) = rest.trim().split_once(' ')?;
            let name = name.trim();
            let parts = name.strip_suffix(')').and_then(|name| name.rsplit_once(" ("));
            let (class, module) = parts.map_or((name, None), |(class, module)| (class, Some(module.to_owned())));
            Some(Row { class: class.to_owned(), module, objects: objects.parse().ok()?, bytes: bytes.parse().ok()? })
        };
        Self(text.lines().filter_map(row).collect())
    }
}

impl Display for Histogram {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, " num     #instances         #bytes  class name (module)\n{}", "-".repeat(55))?;
        for (Row { class, module, objects, bytes }, rank) in self.0.iter().zip(1..) {
            let module = module.as_ref().map_or_default(|module| format!(" ({module})"));
            writeln!(out, "{rank:4}: {objects:13} {bytes:14}  {class}{module}")?;
        }
        let total = |of: fn(&Row) -> u64| self.0.iter().map(of).fold(0, u64::saturating_add);
        writeln!(out, "Total {:13} {:14}", total(|row| row.objects), total(|row| row.bytes))
    }
}
