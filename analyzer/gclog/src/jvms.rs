//! Tells apart the JVMs whose lines share a stream, and keeps a log for each.

use rustc_hash::FxHashMap;

use crate::dialect::{self, Dialects, Writer};
use crate::log::Log;
use crate::recorder::{Recorder, Stamp};
use crate::sender::Sender;
use crate::text::{LONGEST_LINE, lines};

/// A thread that is new is looked for among so many of the newest JVMs.
const RECENT_JVMS: usize = 32;
/// Two JVMs do not take so many turns without one's uptime falling behind the other's.
const TELLING_TURNS: usize = 4;
const ROUNDING_SECONDS: f64 = 0.001;

#[derive(Debug, Default)]
struct Jvm {
    sender: Sender,
    dialects: Dialects,
    recorder: Recorder,
    first_line: u32,
    /// Whether any of its lines has been one of a GC log.
    has_log: bool,
}

impl Jvm {
    #[inline]
    fn line(&mut self, number: u32, line: &[u8]) {
        self.recorder.line = number;
        self.dialects.line(line, &mut self.recorder);
    }
}

#[derive(Debug, Default)]
pub(crate) struct Jvms {
    /// Whether to look for a host and a pid in each line's decorators, which takes time.
    pub reads_decorators: bool,
    /// Whether a new name may be that of a known JVM. The names in the lines that were sampled have been tried.
    pub allows_renaming: bool,
    all: Vec<Jvm>,
    /// The starts of lines whose ends have not come.
    pieces: FxHashMap<Sender, Vec<u8>>,
    by_sender: FxHashMap<Sender, usize>,
    /// The JVM of the lines that have no sender.
    nameless: Option<usize>,
    /// Takes the lines of senders that are not known to be JVMs, and becomes one at its first record.
    stranger: Jvm,
}

impl Jvms {
    /// Takes what was in a wrapping. A shipper may have joined several lines in it, or split one.
    pub fn message(&mut self, number: u32, sender: &Sender, message: &[u8], is_piece: bool) {
        if !is_piece && self.pieces.is_empty() {
            return lines(message).for_each(|line| self.line(number, sender, line));
        }
        let mut text = self.pieces.remove(sender).unwrap_or_default();
        text.extend(message.strip_prefix(b" ").unwrap_or(message));
        if is_piece && text.len() < LONGEST_LINE {
            self.pieces.insert(sender.clone(), text);
        } else {
            lines(&text).for_each(|line| self.line(number, sender, line));
        }
    }

    /// Takes a line without its wrapping.
    #[inline]
    pub fn line(&mut self, number: u32, sender: &Sender, line: &[u8]) {
        let line = line.trim_ascii();
        match self.nameless {
            _ if line.is_empty() => {}
            Some(index) if !self.reads_decorators && *sender == Sender::default() => self.all[index].line(number, line),
            _ => self.named_line(number, sender.clone(), line),
        }
    }

    fn named_line(&mut self, number: u32, mut sender: Sender, line: &[u8]) {
        let writer = if self.reads_decorators { dialect::writer(line) } else { Writer::default() };
        if let Some(host) = writer.host {
            sender.push(String::from_utf8_lossy(host).into_owned());
        }
        if let Some(pid) = writer.pid {
            sender.push_pid(pid);
        }
        let known = self.by_sender.get(&sender).copied();
        let known = known.or_else(|| self.jvm_of_thread(&sender, writer, line));
        if let Some(index) = known.or_else(|| self.renamed_jvm(&sender, line)) {
            return self.all[index].line(number, line);
        }
        self.stranger.line(number, line);
        if self.stranger.recorder.recognised || dialect::has_record(line) {
            if sender == Sender::default() {
                self.nameless = Some(self.all.len());
            }
            self.by_sender.insert(sender.clone(), self.all.len());
            self.all.push(Jvm { sender, first_line: number, ..std::mem::take(&mut self.stranger) });
        }
    }

    /// A lone number in the decorators may be a pid or a thread's id. It is a thread's if its line goes on where a
    /// JVM's log has got to.
    fn jvm_of_thread(&mut self, sender: &Sender, writer: Writer<'_>, line: &[u8]) -> Option<usize> {
        if !writer.may_be_thread {
            return None;
        }
        let mut recent = self.all.iter().enumerate().rev().take(RECENT_JVMS);
        let (index, _) =
            recent.find(|(_, jvm)| jvm.sender.is_same_place(sender) && dialect::may_follow(line, &jvm.recorder))?;
        // Only a collection's number is evidence enough to last.
        if dialect::has_record(line) {
            self.by_sender.insert(sender.clone(), index);
        }
        Some(index)
    }

    /// A field that had one value in the sample may be no JVM's name, but that of a file that is rotated.
    fn renamed_jvm(&mut self, sender: &Sender, line: &[u8]) -> Option<usize> {
        if !self.allows_renaming {
            return None;
        }
        let mut recent = self.all.iter().enumerate().rev().take(RECENT_JVMS);
        let (index, _) = recent.find(|(_, jvm)| dialect::goes_on(line, &jvm.recorder))?;
        self.by_sender.insert(sender.clone(), index);
        Some(index)
    }

    /// Whether this file has had anything of a GC log so far.
    pub fn is_recognised(&self) -> bool {
        self.all.iter().any(|jvm| jvm.recorder.recognised)
    }

    /// How well the JVMs' logs hang together. More is better.
    pub fn coherence(&self) -> usize {
        let points: usize = self.all.iter().map(|jvm| jvm.recorder.coherence()).sum();
        points + usize::from(!self.share_one_uptime())
    }

    /// Whether the JVMs' pauses follow each other as those of one would. A log without ids or details shows no more.
    fn share_one_uptime(&self) -> bool {
        let mut pauses = Vec::new();
        for (index, jvm) in self.all.iter().enumerate() {
            if jvm.recorder.first_stamp.is_none_or(|stamp| stamp.uptime.is_none()) {
                return false;
            }
            pauses.extend(jvm.recorder.log.events.iter().filter(|it| it.kind.is_pause()).map(|pause| (index, pause)));
        }
        pauses.sort_by_key(|(_, pause)| pause.line);
        let turns = pauses.windows(2).filter(|pair| pair[0].0 != pair[1].0).count();
        turns >= TELLING_TURNS && pauses.windows(2).all(|pair| pair[0].1.end <= pair[1].1.end + ROUNDING_SECONDS)
    }

    pub fn event_count(&self) -> usize {
        self.all.iter().map(|jvm| jvm.recorder.log.events.len()).sum()
    }

    /// The first time and the first `GC(n)`, by which files are ordered.
    pub fn beginning(&self) -> (Option<Stamp>, Option<u32>) {
        let first = self.all.iter().find(|jvm| jvm.has_log);
        first.map_or((None, None), |jvm| (jvm.recorder.first_stamp, jvm.dialects.first_id()))
    }

    /// Says whether the file was a log.
    pub fn end_file(&mut self, last_line: u32) -> bool {
        let mut pieces: Vec<_> = self.pieces.drain().collect();
        pieces.sort_unstable();
        for (sender, text) in pieces {
            self.line(last_line, &sender, &text);
        }
        let is_log = self.is_recognised();
        for jvm in &mut self.all {
            jvm.has_log |= jvm.recorder.recognised;
            jvm.recorder.end_file();
        }
        is_log
    }

    /// A JVM that took over from one with another pid is a restart, and goes on in its log.
    ///
    /// `files` has the number of lines before each, and `last_line` is that of all.
    pub fn finish(self, files: &[(String, u32)], last_line: u32) -> Vec<Log> {
        let is_at_edge =
            |line| line == last_line || files.iter().any(|&(_, before)| line - 1 == before || line == before);
        let mut logs: Vec<(Sender, u32, Log)> = Vec::new();
        let mut fragments = Vec::new();
        for mut jvm in self.all.into_iter().filter(|jvm| jvm.has_log) {
            jvm.dialects.finish(&mut jvm.recorder);
            let last_line = jvm.recorder.line;
            let log = Log { files: files.to_vec(), ..jvm.recorder.finish() };
            // A line that is cut at a file's edge may have lost a part of its sender's name.
            let mut lines = log.events.iter().map(|event| event.line).chain(log.gaps.iter().map(|gap| gap.line));
            if is_at_edge(jvm.first_line) && lines.all(is_at_edge) {
                fragments.push(log);
                continue;
            }
            let earlier = logs.iter_mut().rev().take(RECENT_JVMS).find(|(sender, earlier_last_line, earlier)| {
                sender.is_same_place(&jvm.sender) && *earlier_last_line < jvm.first_line && earlier.ends_before(&log)
            });
            match earlier {
                Some((_, earlier_last_line, earlier)) => {
                    earlier.append(log);
                    *earlier_last_line = last_line;
                }
                None => logs.push((jvm.sender, last_line, log)),
            }
        }
        for fragment in fragments {
            match logs.first_mut() {
                Some((.., first)) => first.take_in(fragment),
                None => logs.push((Sender::default(), 0, fragment)),
            }
        }
        let senders: Vec<Sender> = logs.iter().map(|(sender, ..)| sender.clone()).collect();
        let named = logs.into_iter().map(|(sender, _, log)| {
            let name = (senders.len() > 1).then(|| sender.name_among(&senders));
            Log { name, ..log }
        });
        named.collect()
    }
}
