//! A leak.

use heapglass_heap::ObjectId;
use heapglass_java::{Holder, names};
use heapglass_report::Rule;

/// The mistakes that the search knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "`rule` describes each")]
pub enum Kind {
    StaticCollection,
    MutatedKey,
    ResurrectedFinalizer,
    FinalizerBacklog,
    UnclosedResource,
    ThreadLocal,
    Classloader,
    Accumulation,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 8] = [
        Self::StaticCollection,
        Self::MutatedKey,
        Self::ResurrectedFinalizer,
        Self::FinalizerBacklog,
        Self::UnclosedResource,
        Self::ThreadLocal,
        Self::Classloader,
        Self::Accumulation,
    ];

    /// Those whose evidence is in values, which a redacted dump has lost.
    pub const NEEDING_VALUES: [Self; 2] = [Self::MutatedKey, Self::UnclosedResource];

    /// Its name, and what it is.
    pub fn rule(self) -> Rule {
        let (id, description) = match self {
            Self::StaticCollection => ("static-collection", "A collection that a static field keeps has grown big."),
            Self::MutatedKey => ("mutated-key", "A key was changed after it was put in a hash table."),
            Self::ResurrectedFinalizer => {
                ("resurrected-finalizer", "An object is alive again after its finalizer ran.")
            }
            Self::FinalizerBacklog => ("finalizer-backlog", "Dead objects wait for a finalizer that is stuck or slow."),
            Self::UnclosedResource => ("unclosed-resource", "One file or peer is open many times over."),
            Self::ThreadLocal => ("thread-local", "Threads keep big values in a ThreadLocal."),
            Self::Classloader => ("classloader", "Closed class loaders are still alive."),
            Self::Accumulation => ("accumulation", "Much of the heap is in one place, which may be work in progress."),
        };
        Rule { id, description }
    }

    /// The kind of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.rule().id.eq_ignore_ascii_case(name.trim()))
    }

    /// Whether the class is part of what a finding is. A collection's biggest class may differ from run to run.
    pub fn is_about_class(self) -> bool {
        !matches!(self, Self::StaticCollection | Self::ThreadLocal | Self::Accumulation | Self::FinalizerBacklog)
    }
}

/// How far the evidence goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// A sound program could look the same.
    Suspect,
    /// The dump proves it.
    Confirmed,
}

impl Confidence {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        if self == Self::Confirmed { "confirmed" } else { "suspect" }
    }
}

/// One cause of lost memory. Its sentences hold no text from the heap but the names of classes and threads.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Which mistake it is.
    pub kind: Kind,
    /// Whether the evidence proves it.
    pub confidence: Confidence,
    /// What is wrong, in one sentence.
    pub summary: String,
    /// Who holds the memory.
    pub holder: Holder,
    /// The class of what is held.
    pub class: String,
    /// How many are held.
    pub count: u64,
    /// What they retain.
    pub retained_bytes: u64,
    /// The collection, or one of the objects: where the path ends.
    pub object: ObjectId,
    /// The object whose address the evidence gives, if it gives one.
    pub example: Option<ObjectId>,
    /// Why it is believed.
    pub evidence: Vec<String>,
    /// What usually mends it.
    pub fix: &'static str,
}

impl Finding {
    /// The holder as it is called in every run: a thread's name loses its numbers.
    pub fn lasting_holder(&self) -> String {
        names::without_numbers(&self.holder.name)
    }
}
