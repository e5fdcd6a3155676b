//! What a check has found, in the form that both people and CI systems take.

use crate::{Fact, Row, Table};

/// A check that was run, whether or not it found anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    /// Its name, such as `static-collection`.
    pub id: &'static str,
    /// What it looks for.
    pub description: &'static str,
}

/// What a finding means for a gate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// It fails the gate.
    Failed,
    /// It is only reported.
    Noted,
    /// It is known, for this reason.
    Accepted(String),
}

/// One thing that is wrong. In its sentences, names stand between backticks: see [`code`].
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The [`Rule::id`] of the check that found it.
    pub rule: &'static str,
    /// A few words beside the rule, such as how sure the finding is.
    pub qualifier: String,
    /// What it means for a gate.
    pub status: Status,
    /// What is wrong, in one sentence.
    pub summary: String,
    /// What it is about. The same from run to run.
    pub subject: String,
    /// The likely source file, and the line in it if that is known.
    pub source: Option<(String, Option<u32>)>,
    /// Its figures.
    pub facts: Vec<Fact>,
    /// Why it is believed.
    pub evidence: Vec<String>,
    /// The path that leads to it.
    pub path: Table,
    /// What usually mends it.
    pub fix: String,
}

/// The findings of some checks.
#[derive(Clone, Debug, PartialEq)]
pub struct Findings {
    /// The checks.
    pub rules: Vec<Rule>,
    /// What they found.
    pub list: Vec<Finding>,
    /// Whether a terminal or a comment should show only the summaries.
    pub brief: bool,
}

impl Findings {
    /// The findings as people read them: a path leaves out the start that it shares with one above.
    pub(crate) fn for_people(&self) -> Vec<Finding> {
        let paths: Vec<&[Row]> = self.list.iter().map(|finding| finding.path.rows.as_slice()).collect();
        let mut list = self.list.clone();
        for (index, finding) in list.iter_mut().enumerate() {
            if let Some((earlier, steps)) = shared_start(&paths[..index], paths[index]) {
                let remark = format!("… as for {} above", self.list[earlier].subject);
                finding.path.rows.splice(..steps, [Row::remark(finding.path.columns.len(), remark)]);
            }
        }
        list
    }
}

/// The earlier path that starts most like this one, and how many steps need not be shown again. The step at which
/// they part is shown, and leaving out a single one saves nothing.
pub fn shared_start<Step: PartialEq>(earlier: &[&[Step]], path: &[Step]) -> Option<(usize, usize)> {
    let shared = |other: &&[Step]| other.iter().zip(path).take_while(|(theirs, ours)| theirs == ours).count();
    let (index, steps) = earlier.iter().map(shared).enumerate().rev().max_by_key(|&(_, steps)| steps)?;
    (steps > 2).then(|| (index, steps - 1))
}

/// Marks a name within a sentence, so that formats can set it as code.
pub fn code(name: &str) -> String {
    format!("`{}`", name.replace('`', "'"))
}

/// The pieces of a sentence, each with whether it is a name.
pub fn pieces(sentence: &str) -> impl Iterator<Item = (&str, bool)> {
    sentence.split('`').zip([false, true].into_iter().cycle()).filter(|(piece, _)| !piece.is_empty())
}

impl Finding {
    /// The rule and its qualifier, and what they mean for the gate.
    pub(crate) fn heading(&self) -> String {
        let status = match self.status {
            Status::Failed => ", fails the gate",
            Status::Noted => "",
            Status::Accepted(_) => ", accepted",
        };
        format!("{} ({}{status})", self.rule, self.qualifier)
    }

    pub(crate) fn reason(&self) -> Option<&str> {
        if let Status::Accepted(reason) = &self.status { Some(reason) } else { None }
    }
}
