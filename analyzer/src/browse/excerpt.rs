//! The source around a line of code.

use std::path::Path;

use heapglass_code::{ClassPath, Line};

use crate::program::sources::Sources;

/// So many lines are shown before the one, and after it.
const AROUND: u32 = 3;

/// A line that fills or empties a holder.
#[derive(Clone, Debug)]
pub struct SourceLine {
    /// Which it is.
    pub line: Line,
    /// The lines around it, with their numbers. There are none without a source folder, and the error says why else.
    pub excerpt: Result<Vec<(u32, String)>, &'static str>,
}

/// Looks lines up in a folder of sources, if there is one.
pub(super) struct Reader<'a> {
    sources: Option<(&'a Path, Sources)>,
    classpath: Option<&'a mut ClassPath>,
}

impl<'a> Reader<'a> {
    pub fn new(folder: Option<&'a Path>, classpath: Option<&'a mut ClassPath>) -> Self {
        Self { sources: folder.map(|folder| (folder, Sources::below(folder))), classpath }
    }

    pub fn with_source(&mut self, lines: &[Line]) -> Vec<SourceLine> {
        lines.iter().map(|line| SourceLine { line: line.clone(), excerpt: self.excerpt(line) }).collect()
    }

    fn excerpt(&mut self, line: &Line) -> Result<Vec<(u32, String)>, &'static str> {
        let (Some((folder, sources)), Some(number)) = (&self.sources, line.number) else { return Ok(Vec::new()) };
        let path =
            sources.find(&line.file, self.classpath.as_deref_mut()).ok_or("The source folder lacks this file.")?;
        let bytes = std::fs::read(folder.join(path)).map_err(|_| "The source file cannot be read.")?;
        let text = String::from_utf8_lossy(&bytes);
        let near = (1..).zip(text.lines()).filter(|(other, _)| number.abs_diff(*other) <= AROUND);
        let near: Vec<(u32, String)> = near.map(|(other, text)| (other, text.replace('\t', "    "))).collect();
        if near.iter().any(|&(other, _)| other == number) {
            Ok(near)
        } else {
            Err("The source file is shorter, so it is another version.")
        }
    }
}
