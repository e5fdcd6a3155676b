//! What the order of a unified log's lines tells: whose line one is, and whether a pause has lost its end.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{decorators, id};
use crate::gap::{Gap, Loss};
use crate::recorder::Recorder;

/// Collections overlap, so a line's id may be this far ahead of the highest so far.
const IDS_AHEAD: u32 = 2;
/// The first words that a JVM logs.
const STARTS: [&str; 3] = ["Using ", "Initializing The Z", "Heap region size"];

/// Whether a line could be the next of the JVM that has been recorded so far.
pub(crate) fn may_follow(line: &[u8], recorder: &Recorder) -> bool {
    let (decorators, message) = decorators::split(line);
    let is_start = STARTS.iter().any(|start| message.starts_with(start.as_bytes()));
    let is_in_sequence = id(message).zip(recorder.highest_id()).is_none_or(|((text, id), highest)| {
        id <= highest.saturating_add(IDS_AHEAD) && (id >= highest || !text.starts_with(b"Pause Young"))
    });
    !is_start && is_in_sequence && !recorder.has_gone_back(decorators::stamp(decorators))
}

/// A line's time, or else its id.
pub(crate) fn position(line: &[u8]) -> Option<f64> {
    let (decorators, message) = decorators::split(line);
    let stamp = decorators::stamp(decorators);
    stamp.uptime.or(stamp.date).or(id(message).map(|(_, id)| id.into()))
}

/// What a pause's first and last lines have in common. The pauses of one cycle share an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Title {
    id: u32,
    name_hash: u64,
}

impl Title {
    #[inline]
    pub fn new(id: u32, name: &[u8]) -> Self {
        Self { id, name_hash: FxBuildHasher.hash_one(name) }
    }
}

/// The pauses that `gc*` has announced, and whose ends have not come.
#[derive(Debug, Default)]
pub(super) struct Announcements(Vec<(Title, Gap)>);

impl Announcements {
    /// One pause may have one other inside it.
    const NESTED: usize = 2;

    #[inline]
    pub fn begin(&mut self, title: Title, recorder: &Recorder) {
        self.0
            .push((title, Gap { loss: Loss::Unread, count: 1, event: recorder.log.events.len(), line: recorder.line }));
    }

    #[inline]
    pub fn end(&mut self, title: Title) {
        let open = self.0.len().saturating_sub(Self::NESTED);
        if let Some(index) = self.0[open..].iter().rposition(|(announced, _)| *announced == title) {
            self.0.remove(open + index);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A pause may be under way where its run ends. Any other has lost its last line.
    pub fn finish(self, recorder: &mut Recorder) {
        let run_ends: Vec<usize> = recorder.log.runs.iter().map(|run| run.events.end).collect();
        let run_end = |event| run_ends.get(run_ends.partition_point(|&end| end < event)).copied();
        let log = &mut recorder.log;
        for of_run in self.0.chunk_by(|(_, a), (_, b)| run_end(a.event) == run_end(b.event)) {
            let end = run_end(of_run[0].1.event).unwrap_or(log.events.len());
            let last_pause = log.events[..end].iter().rposition(|event| event.kind.is_pause());
            for (index, (_, gap)) in of_run.iter().enumerate() {
                let is_under_way = index + Self::NESTED >= of_run.len() && last_pause < Some(gap.event);
                if !is_under_way {
                    log.gaps.push(*gap);
                }
            }
        }
    }
}

/// ZGC announces no pause, but each generation's come in a fixed order.
#[derive(Debug, Default)]
pub(super) struct ZgcOrder {
    /// For the young generation and for the other: the step and id of its last pause, and where the log then stood.
    last: [Option<(Step, u32, Standing)>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    MarkStart,
    MarkEnd,
    RelocateStart,
}

/// How many runs and gaps there have been. After either, any pause may come.
type Standing = (usize, usize);

impl ZgcOrder {
    /// Notes a pause of the generation with this letter, and a gap if the pause before it is missing.
    pub fn note(&mut self, generation: Option<u8>, name: &[u8], id: u32, recorder: &mut Recorder) {
        let step = match name {
            b"Mark Start" => Step::MarkStart,
            b"Mark End" => Step::MarkEnd,
            _ => Step::RelocateStart,
        };
        let last = &mut self.last[usize::from(generation == Some(b'O'))];
        let standing = |recorder: &Recorder| (recorder.log.runs.len(), recorder.log.gaps.len());
        let is_in_order = match (last.filter(|(.., then)| *then == standing(recorder)), step) {
            (None, _) | (Some((Step::RelocateStart, ..)), Step::MarkStart) => true,
            // The old generation's marking starts in a pause of the young one's.
            (Some((Step::RelocateStart, ..)), Step::MarkEnd) => generation == Some(b'O'),
            // Marking may need several tries to end.
            (Some((Step::MarkStart | Step::MarkEnd, last_id, _)), Step::MarkEnd)
            | (Some((Step::MarkEnd, last_id, _)), Step::RelocateStart) => last_id == id,
            _ => false,
        };
        if !is_in_order {
            recorder.unread();
        }
        *last = Some((step, id, standing(recorder)));
    }
}

/// Whether a record goes on exactly where the JVM that has been recorded so far has got to.
pub(crate) fn goes_on(line: &[u8], recorder: &Recorder) -> bool {
    let (decorators, message) = decorators::split(line);
    let is_near =
        id(message).zip(recorder.highest_id()).is_some_and(|((_, id), highest)| id.abs_diff(highest) <= IDS_AHEAD);
    let stamp = decorators::stamp(decorators);
    is_near && may_follow(line, recorder) && stamp.uptime.is_none_or(|uptime| recorder.is_soon(uptime))
}
