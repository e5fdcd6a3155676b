//! A sizeable holder that is no finding, and why not.

use heapglass_code::Line;
use heapglass_heap::ObjectId;
use heapglass_memory::account::Amount;

use crate::Growth;

/// Why a holder is no finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It did not grow, or stopped.
    Stable,
    /// Something keeps it from growing without end.
    Bounded,
    /// It is filled once, when its class or its owner is made.
    Fixed,
    /// The collector frees it when memory is short.
    Soft,
    /// It is a part of a finding.
    Explained,
    /// Nothing tells.
    Unknown,
}

impl Verdict {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stable => "stable",
            Self::Bounded => "bounded",
            Self::Fixed => "fixed",
            Self::Soft => "soft",
            Self::Explained => "explained",
            Self::Unknown => "unknown",
        }
    }
}

/// A holder that is no finding.
#[derive(Clone, Debug)]
pub struct Cleared {
    /// The nearest field of the user's own, if there is one.
    pub holder: String,
    /// The class that it holds most of.
    pub class: String,
    /// How much it holds.
    pub amount: Amount,
    /// With a baseline, how that changed.
    pub growth: Option<Growth>,
    /// Why it is no finding, in a word.
    pub verdict: Verdict,
    /// And in sentences, whose names stand between backticks.
    pub reason: String,
    /// Its biggest collection or object.
    pub object: Option<ObjectId>,
    /// The lines that add to it and remove from it.
    pub code: Vec<Line>,
}
