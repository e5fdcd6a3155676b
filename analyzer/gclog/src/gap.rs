//! The places where a log may lack a pause.

use std::collections::BTreeMap;

/// What is wrong at a [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// A record is cut at a file's start or end. That is ordinary in a log that is rotated or still being written.
    Cut,
    /// A record is cut short elsewhere, or is not understood.
    Unread,
    /// The JVM says that `-Xlog:async` dropped messages.
    Dropped,
    /// Collections are missing, going by the numbers of those around them.
    Skipped,
    /// Rotated files are missing, going by the numbers of those around them.
    MissingFile,
    /// A recording has lost events, or its settings leave the pauses out.
    Unrecorded,
    /// Records repeat or go back in time again and again, as when two JVMs write with nothing to tell them apart.
    Disorder,
}

/// A place where a log may lack a pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    /// What is wrong.
    pub loss: Loss,
    /// How many records, messages, collections or files it is about.
    pub count: u64,
    /// How many events came before it.
    pub(crate) event: usize,
    pub(crate) line: u32,
}

/// Follows a run's `GC(n)`. Collections overlap, so a number that was skipped may yet come.
#[derive(Debug, Default)]
pub(crate) struct Numbering {
    highest: Option<u32>,
    /// A log that is cut may start with a line of a concurrent cycle, and later collections may lie before the cut.
    may_jump: bool,
    /// By the first number that is missing.
    skipped: BTreeMap<u32, Gap>,
}

impl Numbering {
    pub fn highest(&self) -> Option<u32> {
        self.highest
    }

    /// Notes a number at this event and line.
    #[inline]
    pub fn note(&mut self, id: u32, event: usize, line: u32) {
        let Some(highest) = self.highest else {
            self.highest = Some(id);
            self.may_jump = id > 0;
            return;
        };
        if id < highest {
            self.fill(id);
        } else if id > highest {
            self.highest = Some(id);
            let count = u64::from(id - highest - 1);
            if !std::mem::take(&mut self.may_jump) && count > 0 {
                self.skipped.insert(highest + 1, Gap { loss: Loss::Skipped, count, event, line });
            }
        }
    }

    /// Notes that the highest number is that of a young pause, and so was the newest.
    pub fn settle(&mut self) {
        self.may_jump = false;
    }

    fn fill(&mut self, id: u32) {
        let Some((&first, &gap)) = self.skipped.range(..=id).next_back() else { return };
        let before = u64::from(id - first);
        if before >= gap.count {
            return;
        }
        self.skipped.remove(&first);
        for (first, count) in [(first, before), (id + 1, gap.count - before - 1)] {
            if count > 0 {
                self.skipped.insert(first, Gap { count, ..gap });
            }
        }
    }

    pub fn into_gaps(self) -> impl Iterator<Item = Gap> {
        self.skipped.into_values()
    }
}

/// Tells restarts from JVMs that take turns. After a restart the uptime goes back to about the same time as before.
/// With JVMs that take turns, both the time that is left and the time that is returned to keep rising.
#[derive(Debug, Default)]
pub(crate) struct Returns {
    highest_from: f64,
    highest_to: f64,
    rises: u32,
}

impl Returns {
    const TELLING_RISES: u32 = 5;

    /// Notes that the uptime went back, and says whether restarts no longer explain that.
    pub fn note(&mut self, from: f64, to: f64) -> bool {
        if from > self.highest_from && to > self.highest_to {
            self.rises += 1;
        }
        self.highest_from = self.highest_from.max(from);
        self.highest_to = self.highest_to.max(to);
        self.rises >= Self::TELLING_RISES
    }
}
