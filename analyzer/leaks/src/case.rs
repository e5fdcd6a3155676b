//! One holder, and all that speaks for and against its being a leak.

use heapglass_code::Line as CodeLine;
use heapglass_heap::{ClassId, ObjectId};
use heapglass_java::{Hold, Origin};
use heapglass_memory::account::Holding;
use heapglass_memory::accumulation::AccumulationPoint;
use heapglass_memory::series::Line;

use crate::{Basis, Kind, Sentence, Verdict};

/// How much a clue weighs. Each outweighs those before it, and they speak for a leak and against one by turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Force {
    /// It decides nothing.
    Remark,
    /// For: it is big.
    Big,
    /// Against: it looks bounded, or grew only a little.
    Presumed,
    /// For: the thread that ran out of memory holds it.
    Thrown,
    /// For: what it holds is over, or was never ended.
    State,
    /// Against: it has a bound, or is filled only once.
    Designed,
    /// For: it grew.
    Growth,
    /// Against: its bound is reached and holds, or is near.
    Enforced,
    /// Against: it did not grow, or has stopped.
    Stopped,
    /// Against: a proof has its memory already.
    Explained,
}

/// One piece of evidence.
#[derive(Clone, Debug)]
pub(crate) struct Clue {
    pub force: Force,
    /// What it makes of the holder, if it is against a leak.
    pub verdict: Option<Verdict>,
    pub text: Sentence,
}

/// What has gone wrong, where that is more particular than a collection that grows.
#[derive(Clone, Debug)]
pub(crate) struct Cause {
    /// None for the kind of the holder's place.
    pub kind: Option<Kind>,
    /// What follows the holder's name in the summary. None for the usual words on a collection.
    pub predicate: Option<Sentence>,
    /// The class and the number of what is held, if those are not the collection's entries.
    pub held: Option<(String, u64)>,
    /// One of the things held, for the path to end at.
    pub example: Option<ObjectId>,
    pub fix: &'static str,
    /// The methods whose callers feed it, and those that would free it, each as the end of `Class.method`.
    pub feeders: &'static [&'static str],
    pub drainers: &'static [&'static str],
    pub is_confirmed: bool,
}

impl Cause {
    pub fn mended_by(fix: &'static str) -> Self {
        Self {
            kind: None,
            predicate: None,
            held: None,
            example: None,
            fix,
            feeders: &[],
            drainers: &[],
            is_confirmed: false,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Case<'a> {
    pub line: &'a Line,
    /// The holding that the line is named by.
    pub holding: &'a Holding,
    /// All that the last dump has of the line.
    pub parts: Vec<&'a Holding>,
    /// Some of its entries.
    pub sample: Vec<ObjectId>,
    /// The field that the report names it by. That is looked for once the holder is known to be reported.
    pub named: Hold,
    /// The field of the collections within its entries, if those are long, or are what grew.
    pub inner: Option<Hold>,
    pub clues: Vec<Clue>,
    pub cause: Option<Cause>,
    pub code: Vec<CodeLine>,
    /// Whether the code adds to it and never removes.
    pub only_grows: bool,
    /// Whether the code adds to collections within its entries.
    pub is_added_to_within: bool,
    /// Whether the lines that allocate are from a recording, and not only those that could.
    pub is_sampled: bool,
    /// The other holders that are the same cause.
    pub joined: Vec<Case<'a>>,
}

impl<'a> Case<'a> {
    pub fn container(&self) -> Option<&'a AccumulationPoint> {
        self.holding.container()
    }

    /// The class of its entries.
    pub fn member_class(&self) -> Option<ClassId> {
        self.container()?.member_class()
    }

    pub fn remark(&mut self, text: impl Into<Sentence>) {
        self.speaks_for(Force::Remark, text);
    }

    pub fn speaks_for(&mut self, force: Force, text: impl Into<Sentence>) {
        self.clues.push(Clue { force, verdict: None, text: text.into() });
    }

    pub fn speaks_against(&mut self, force: Force, verdict: Verdict, text: impl Into<Sentence>) {
        self.clues.push(Clue { force, verdict: Some(verdict), text: text.into() });
    }

    /// Gives it a cause, unless an earlier kind of evidence has.
    pub fn blame(&mut self, cause: Cause) {
        self.cause.get_or_insert(cause);
    }

    pub fn has(&self, force: Force) -> bool {
        self.clues.iter().any(|clue| clue.force == force)
    }

    /// The first of the strongest clues.
    pub fn deciding(&self) -> Option<&Clue> {
        self.clues.iter().rev().max_by_key(|clue| clue.force)
    }

    /// What the finding rests on. None if it is none.
    pub fn basis(&self) -> Option<Basis> {
        match self.deciding()?.force {
            Force::Big | Force::Thrown if self.only_grows => Some(Basis::Code),
            Force::Big | Force::Thrown => Some(Basis::Size),
            Force::State => Some(Basis::State),
            Force::Growth => Some(Basis::Growth),
            _ => None,
        }
    }

    /// The kind for where it is held. What is behind a class loader lives as long as a static field.
    pub fn kind_of_place(&self) -> Kind {
        match self.holding.hold.holder.origin {
            _ if !self.holding.thread_local_values.is_empty() => Kind::ThreadLocal,
            Origin::Static | Origin::Loader => Kind::StaticCollection,
            Origin::Thread | Origin::Native | Origin::Lost => Kind::Accumulation,
        }
    }

    pub fn kind(&self) -> Kind {
        match (self.cause.as_ref().and_then(|cause| cause.kind), self.kind_of_place()) {
            (None, Kind::Accumulation) if self.has(Force::State) => Kind::StaleEntries,
            (Some(kind), _) | (None, kind) => kind,
        }
    }
}
