//! Limits on the heap, and on what a class or a field retains.

use heapglass_java::Java;
use heapglass_java::select::{self, Selection, select};
use heapglass_report::Value::Bytes;
use heapglass_report::{Body, Finding, Findings, Label, Rule, Section, Status, Table, code};

const MAX_HEAP: Rule = Rule { id: "max-heap", description: "The strongly reachable heap is within its budget." };
const MAX_RETAINED: Rule =
    Rule { id: "max-retained", description: "A class or field retains no more than its budget." };

/// A limit on strongly reachable bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Budget {
    /// A class or `Class.field`; none for the whole heap.
    pub subject: Option<String>,
    /// The most that it may retain.
    pub limit_bytes: u64,
}

impl Budget {
    /// What the subject retains. A name that fits nothing is an error: a misspelt budget would always pass.
    pub fn measure(&self, java: &Java<'_>) -> Result<u64, select::Error> {
        let tree = java.tree();
        let mut nodes: Vec<_> = match self.subject.as_deref().map(|subject| select(java, subject)) {
            None => vec![tree.root()],
            Some(Err(select::Error::NoReference { value: "null", .. })) => Vec::new(),
            Some(selection) => match selection? {
                // A class is charged for its static fields as well as its instances.
                Selection::Classes(classes) => {
                    let statics = classes.iter().filter_map(|&class| java.classes()[class].object);
                    let instances = java.instances(|class| classes.contains(&class));
                    instances.into_iter().chain(statics).filter_map(|object| tree.node(object)).collect()
                }
                objects => objects.objects(java).into_iter().filter_map(|it| tree.node(it)).collect(),
            },
        };
        tree.keep_outermost(&mut nodes);
        Ok(nodes.into_iter().map(|node| tree.strong_bytes(node)).sum())
    }

    fn rule(&self) -> Rule {
        if self.subject.is_some() { MAX_RETAINED } else { MAX_HEAP }
    }

    /// The finding, if the subject retains more than it may.
    pub fn check(&self, java: &Java<'_>) -> Result<Option<Finding>, select::Error> {
        let bytes = self.measure(java)?;
        Ok((bytes > self.limit_bytes).then(|| self.finding(bytes)))
    }

    fn finding(&self, bytes: u64) -> Finding {
        let what =
            self.subject.as_deref().map_or("The heap holds".to_owned(), |subject| format!("{} retains", code(subject)));
        Finding {
            rule: self.rule().id,
            qualifier: "budget".to_owned(),
            status: Status::Failed,
            summary: format!(
                "{what} {}, which is {} over its budget of {}.",
                Bytes(bytes),
                Bytes(bytes - self.limit_bytes),
                Bytes(self.limit_bytes)
            ),
            subject: self.subject.clone().unwrap_or_else(|| "heap".to_owned()),
            source: None,
            facts: vec![
                Label::key("kind").is(self.rule().id),
                Label::key("subject").is(self.subject.clone()),
                Label::key("retained_bytes").is(Bytes(bytes)),
                Label::key("limit_bytes").is(Bytes(self.limit_bytes)),
            ],
            evidence: Vec::new(),
            path: Table::default(),
            fix: "Find what grew with `heapglass diff`, or raise the budget.".to_owned(),
        }
    }
}

/// The findings of these budgets, as a report's section.
pub fn section(budgets: &[Budget], list: Vec<Finding>) -> Section {
    let mut rules: Vec<Rule> = budgets.iter().map(Budget::rule).collect();
    rules.dedup();
    let note = list.is_empty().then(|| "All are kept.".to_owned());
    Section::new("budgets", "Budgets", Body::Findings(Findings { rules, list, brief: false })).with_note(note)
}
