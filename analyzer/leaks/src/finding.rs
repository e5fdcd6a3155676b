//! A leak.

use heapglass_code::Line;
use heapglass_heap::ObjectId;
use heapglass_java::{Holder, names};
use heapglass_report::Rule;

use crate::Sentence;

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
    StaleEntries,
    Threads,
    NativeMemory,
    UnexplainedGrowth,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 12] = [
        Self::StaticCollection,
        Self::MutatedKey,
        Self::ResurrectedFinalizer,
        Self::FinalizerBacklog,
        Self::UnclosedResource,
        Self::ThreadLocal,
        Self::Classloader,
        Self::Accumulation,
        Self::StaleEntries,
        Self::Threads,
        Self::NativeMemory,
        Self::UnexplainedGrowth,
    ];

    /// Its name, and what it is.
    pub fn rule(self) -> Rule {
        let (id, description) = match self {
            Self::StaticCollection => (
                "static-collection",
                "A collection that a static field keeps grows, is big, or is full of what is over.",
            ),
            Self::MutatedKey => ("mutated-key", "A key was changed after it was put in a hash table."),
            Self::ResurrectedFinalizer => {
                ("resurrected-finalizer", "An object is alive again after its finalizer ran.")
            }
            Self::FinalizerBacklog => ("finalizer-backlog", "Dead objects wait for a finalizer that is stuck or slow."),
            Self::UnclosedResource => ("unclosed-resource", "Files, folders or sockets are opened and never closed."),
            Self::ThreadLocal => ("thread-local", "Threads keep big values in a ThreadLocal."),
            Self::Classloader => ("classloader", "Class loaders or classes that are done with stay alive."),
            Self::Accumulation => ("accumulation", "What a thread keeps grows, or is much of the heap."),
            Self::StaleEntries => ("stale-entries", "A collection that a thread keeps is full of what is over."),
            Self::Threads => ("threads", "Threads, pools or timers are started and never end."),
            Self::NativeMemory => ("native-memory", "Memory outside the heap is taken and never given back."),
            Self::UnexplainedGrowth => ("unexplained-growth", "The heap grew, and no one holder did."),
        };
        Rule { id, description }
    }

    /// The kind of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.rule().id.eq_ignore_ascii_case(name.trim()))
    }

    /// Whether the class is part of what a finding is. A collection's biggest class may differ from run to run.
    pub fn is_about_class(self) -> bool {
        matches!(self, Self::MutatedKey | Self::ResurrectedFinalizer | Self::UnclosedResource | Self::Classloader)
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

/// The strongest evidence that a finding has, in rising order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// It is merely big.
    Size,
    /// It is big, and the code only adds to it.
    Code,
    /// What it holds is over, or was never closed or ended.
    State,
    /// It grew.
    Growth,
    /// No sound program could look so.
    Proof,
}

impl Basis {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Size => "size",
            Self::Code => "code",
            Self::State => "state",
            Self::Growth => "growth",
            Self::Proof => "proof",
        }
    }
}

/// How a holder changed from the first dump to the last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Growth {
    /// What it had in each dump, on the heap and outside it.
    pub sizes: Vec<u64>,
    /// On the heap.
    pub bytes: i64,
    /// Outside it.
    pub native_bytes: i64,
    /// Both, each second, if the dumps' times are known.
    pub rate: Option<f64>,
}

/// One cause of lost memory. Its sentences hold no text from the heap but the names of classes and threads.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Which mistake it is.
    pub kind: Kind,
    /// Whether the evidence proves it.
    pub confidence: Confidence,
    /// What it rests on.
    pub basis: Basis,
    /// What is wrong, in a sentence or two.
    pub summary: Sentence,
    /// Who holds the memory: the nearest field of the user's own, if there is one.
    pub holder: Holder,
    /// The kinds and holders under which the same may have been accepted: the nearest field of each part, whoever's it is.
    pub aliases: Vec<(Kind, String)>,
    /// The class of what is held.
    pub class: String,
    /// How many are held.
    pub count: u64,
    /// What they retain.
    pub retained_bytes: u64,
    /// What they keep outside the heap, mapped files included.
    pub native_bytes: u64,
    /// With a baseline, how that changed.
    pub growth: Option<Growth>,
    /// The collection, or one of the objects: where the path ends. None if the finding is about no one place.
    pub object: Option<ObjectId>,
    /// Why it is believed.
    pub evidence: Vec<Sentence>,
    /// The lines that add, remove and allocate, the likeliest first.
    pub code: Vec<Line>,
    /// What mends it.
    pub fix: &'static str,
}

impl Finding {
    /// A suspect with no figures and no evidence yet.
    pub(crate) fn new(
        kind: Kind,
        basis: Basis,
        summary: Sentence,
        holder: Holder,
        object: impl Into<Option<ObjectId>>,
        fix: &'static str,
    ) -> Self {
        Self {
            kind,
            confidence: Confidence::Suspect,
            basis,
            summary,
            holder,
            aliases: Vec::new(),
            class: String::new(),
            count: 0,
            retained_bytes: 0,
            native_bytes: 0,
            growth: None,
            object: object.into(),
            evidence: Vec::new(),
            code: Vec::new(),
            fix,
        }
    }

    /// The holder as it is called in every run: a thread's name loses its numbers.
    pub fn lasting_holder(&self) -> String {
        names::without_numbers(&self.holder.name)
    }

    /// Whether it is more than where the memory is. What a thread keeps may be work in progress, unless it grew.
    pub fn is_mistake(&self) -> bool {
        self.kind != Kind::Accumulation || self.basis > Basis::Code
    }
}
