//! One pause of JDK 8 or older, gathered from its nested brackets.

use super::stamps;
use crate::dialect::common::{Generation, generation, plain_cause, remark};
use crate::dialect::tokens::{final_duration, find_transition, parenthesised, transition};
use crate::event::{Flags, Kind, Name, Occupancy, Space};
use crate::log::{Collector, Dialect};
use crate::recorder::{Recorder, Spaces, Stamp};

/// Parts of a pause that another thread's line may break in two.
const PHASES: [&str; 16] = [
    "GC",
    "Rescan",
    "weak refs",
    "class unloading",
    "scrub",
    "Unloading",
    "Finalize",
    "grey object",
    "root rescan",
    "dirty card",
    "SoftReference",
    "WeakReference",
    "FinalReference",
    "PhantomReference",
    "JNI Weak",
    "Class Histogram",
];

/// An open bracket within a pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Bracket {
    /// A generation whose sizes are still to come.
    Generation(Generation),
    /// One that has had them.
    Sized,
    /// It ends with a duration, on this line or a later one.
    Phase,
    /// It ends on its own line, or was the application's.
    Other,
}

#[derive(Debug)]
pub(super) struct Record {
    pub line: u32,
    stamp: Stamp,
    kind: Kind,
    name: &'static str,
    cause: Name,
    flags: Flags,
    heap: Option<Occupancy>,
    spaces: Spaces,
    collector: Option<Collector>,
    brackets: Vec<Bracket>,
    /// A remark of CMS's may have a young collection inside it.
    pub may_nest: bool,
}

impl Record {
    /// The pause that a bracket between these two texts starts, if it starts one.
    #[inline]
    pub fn opening<'a>(before: &[u8], text: &'a [u8]) -> Option<(Kind, &'static str, &'a [u8])> {
        if let Some(rest) = text.strip_prefix(b"Full GC") {
            return Some((Kind::Full, "Full", rest));
        }
        let rest = text.strip_prefix(b"GC")?;
        let named = [
            (" pause", Kind::Young, "Young"),
            (" remark", Kind::CyclePause, "Remark"),
            (" cleanup", Kind::CyclePause, "Cleanup"),
        ];
        let named =
            named.iter().find_map(|&(word, kind, name)| Some((kind, name, rest.strip_prefix(word.as_bytes())?)));
        named.or_else(|| is_young_pause(before, rest).then_some((Kind::Young, "Young", rest)))
    }

    /// `text` is behind the bracket, and `rest` behind the name.
    pub fn new(
        text: &[u8],
        (kind, name, rest): (Kind, &'static str, &[u8]),
        stamp: Stamp,
        recorder: &mut Recorder,
    ) -> Self {
        let cause = parenthesised(rest).next().filter(|&it| remark(it).is_none()).unwrap_or_default();
        let is_g1 = kind == Kind::CyclePause || text.starts_with(b"GC pause");
        let (kind, name, flags) = match (cause, name) {
            (b"CMS Initial Mark", _) => (Kind::CyclePause, "Initial Mark", Flags::STARTS_CYCLE),
            (b"CMS Final Remark", _) => (Kind::CyclePause, "Remark", Flags::empty()),
            (_, "Cleanup") => (kind, name, Flags::ENDS_OLD_CYCLE),
            _ => (kind, name, Flags::empty()),
        };
        let collector = if is_g1 {
            Some(Collector::G1)
        } else if cause.starts_with(b"CMS") {
            Some(Collector::Cms)
        } else {
            (cause == b"Ergonomics").then_some(Collector::Parallel)
        };
        let cause = recorder.name(if kind == Kind::CyclePause { b"" } else { plain_cause(cause) });
        let (heap, spaces, brackets) = Default::default();
        Self {
            line: recorder.line,
            stamp,
            kind,
            name,
            cause,
            flags,
            heap,
            spaces,
            collector,
            brackets,
            may_nest: false,
        }
    }

    /// The text behind an inner bracket.
    #[inline]
    pub fn open(&mut self, text: &[u8]) {
        let bracket = if let Some((generation, collector)) = generation(text) {
            // CMS may run beside Serial's young generation.
            self.collector = if collector == Some(Collector::Cms) { collector } else { self.collector.or(collector) };
            if generation == Generation::Space(Space::Old) {
                (self.kind, self.name, self.may_nest) = (Kind::Full, "Full", false);
            }
            Bracket::Generation(generation)
        } else if PHASES.iter().any(|phase| text.starts_with(phase.as_bytes())) {
            self.may_nest &= !text.starts_with(b"Rescan") && Self::opening(b"", text).is_none();
            Bracket::Phase
        } else {
            self.note_cms(text);
            Bracket::Other
        };
        // Nothing real nests half as deep.
        if self.brackets.len() < 32 {
            self.brackets.push(bracket);
        }
    }

    /// Before JDK 8 only these tell CMS's own pauses from young ones.
    fn note_cms(&mut self, text: &[u8]) {
        if self.kind != Kind::Full && text.starts_with(b"1 CMS-initial-mark") {
            (self.kind, self.name, self.flags, self.collector) =
                (Kind::CyclePause, "Initial Mark", Flags::STARTS_CYCLE, Some(Collector::Cms));
        } else if self.kind != Kind::Full && (text.starts_with(b"YG occupancy") || text.starts_with(b"1 CMS-remark")) {
            (self.kind, self.name, self.may_nest, self.collector) =
                (Kind::CyclePause, "Remark", text.starts_with(b"YG"), Some(Collector::Cms));
        }
    }

    /// Text between brackets.
    #[inline]
    pub fn text(&mut self, text: &[u8]) {
        let innermost = self.brackets.last().copied();
        if innermost == Some(Bracket::Other) {
            return;
        }
        let is_word = |at: &usize| text.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        for (kind, flags) in
            memchr::memchr_iter(b'(', text).filter(is_word).filter_map(|at| remark(parenthesised(&text[at..]).next()?))
        {
            (self.kind, self.flags) = (kind.unwrap_or(self.kind), self.flags | flags);
        }
        // Parallel and old versions of G1 mark a failure with two dashes. More are a rule under a heading.
        let is_failure = |at: usize| text[at..].starts_with(b"--") && !text[at..].starts_with(b"---");
        if innermost.is_none() && memchr::memchr(b'-', text).is_some_and(is_failure) {
            self.flags |= Flags::EVACUATION_FAILURE;
        }
        match innermost {
            None | Some(Bracket::Phase) => {
                // Sizes behind other words may be an application's, so they replace none.
                let bare = transition(text.trim_ascii_start()).ok().map(|(_, heap)| heap);
                self.heap = bare.or(self.heap).or_else(|| find_transition(text));
            }
            Some(Bracket::Generation(generation)) => {
                // The sizes follow a colon, which those in an application's line do not.
                let mut colons = memchr::memchr_iter(b':', text);
                let Some((_, occupancy)) = colons.find_map(|at| transition(text[at + 1..].trim_ascii_start()).ok())
                else {
                    return;
                };
                match generation {
                    Generation::Young => self.spaces.young = Some(occupancy),
                    Generation::Space(space) => self.spaces.set(space, occupancy),
                }
                self.brackets.last_mut().into_iter().for_each(|bracket| *bracket = Bracket::Sized);
            }
            Some(Bracket::Sized | Bracket::Other) => {}
        }
    }

    /// A closing bracket behind `text`. Gives the pause's duration if it was the outermost.
    #[inline]
    pub fn close(&mut self, text: &[u8]) -> Option<f64> {
        let Some(&bracket) = self.brackets.last() else { return final_duration(text).map(|(_, millis)| millis) };
        // One that follows neither sizes nor a duration is another thread's.
        if matches!(bracket, Bracket::Other | Bracket::Sized) || (bracket == Bracket::Phase && text.ends_with(b"secs"))
        {
            self.brackets.pop();
        }
        None
    }

    pub fn end_line(&mut self) {
        self.brackets.retain(|&bracket| bracket != Bracket::Other);
    }

    pub fn finish(mut self, millis: f64, recorder: &mut Recorder) {
        let event = recorder.event(self.kind, self.name.as_bytes(), self.stamp.later(millis), millis);
        (event.cause, event.flags, event.heap) = (self.cause, self.flags, self.heap.unwrap_or(Occupancy::UNKNOWN));
        if self.kind == Kind::Full {
            event.flags |= Flags::SETTLES;
            // The young generation's figures are from before the full collection, which emptied it too.
            self.spaces.young = self.spaces.each[Space::Old as usize]
                .zip(self.heap)
                .map(|(old, heap)| heap.without(old))
                .or(self.spaces.young);
        }
        if let Some(collector) = self.collector {
            recorder.generations_of(collector);
        }
        recorder.log.dialect = Dialect::Legacy;
        recorder.attach(recorder.newest(), self.spaces);
    }
}

/// Whether `[GC` between these two texts starts a young pause. Without a cause, any flag's output may follow at once.
fn is_young_pause(before: &[u8], rest: &[u8]) -> bool {
    /// G1's other brackets that start so.
    const NO_PAUSES: [&str; 5] = ["concurrent-", "Worker", "ref-proc", "aggregate-data", "locker"];
    let rest = rest.trim_ascii_start();
    if matches!(rest.first(), None | Some(b'(' | b'[' | b'{' | b'-' | b'#' | b'0'..=b'9')) {
        return true;
    } else if NO_PAUSES.iter().any(|word| rest.starts_with(word.as_bytes())) {
        return false;
    }
    // An application's `[GCP]` or `[GC monitor]` closes with no duration.
    let next_bracket = memchr::memchr2(b'[', b']', rest);
    let is_mere_word = next_bracket.is_some_and(|at| rest[at] == b']' && final_duration(&rest[..at]).is_none());
    let is_stamped = stamps::at_end(before) != Stamp::default();
    let ends_word = before.last().is_none_or(|byte| !byte.is_ascii_alphanumeric());
    !is_mere_word && (is_stamped || ends_word)
}
