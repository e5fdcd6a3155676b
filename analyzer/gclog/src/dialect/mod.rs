//! The dialects. Each line goes to the one that it belongs to, so a file needs no detection and may mix them.

mod common;
mod legacy;
mod native_image;
mod openj9;
pub(crate) mod recording;
mod signs;
mod tokens;
mod unified;

pub(crate) use self::signs::{behind_pause, find_sign, goes_on, has_names, has_record, position, record_start, writer};
pub(crate) use self::unified::{Writer, may_follow};
use crate::log::Dialect;
use crate::recorder::Recorder;

#[derive(Debug, Default)]
pub(crate) struct Dialects {
    unified: unified::Unified,
    legacy: legacy::Legacy,
    openj9: openj9::OpenJ9,
}

impl Dialects {
    /// Takes a line that has no space around it.
    #[inline]
    pub fn line(&mut self, line: &[u8], recorder: &mut Recorder) {
        // Behind a legacy record nearly every line is one too, and need not be offered to the others.
        if recorder.log.dialect == Dialect::Legacy
            && !matches!(line, [b'[', b'0'..=b'9', ..] | [b'G', b'C', b'(', ..] | [b'U' | b'<', ..])
        {
            self.legacy.line(line, recorder);
            return;
        }
        let _ = self.unified.line(line, recorder)
            || self.openj9.line(line, recorder)
            || self.legacy.line(line, recorder)
            || self.unified.buried_line(line, recorder);
    }

    /// The first `GC(n)`, by which files without times are ordered.
    pub fn first_id(&self) -> Option<u32> {
        self.unified.first_id
    }

    pub fn finish(&mut self, recorder: &mut Recorder) {
        self.unified.finish(recorder);
        self.legacy.abandon(recorder);
        self.openj9.abandon(recorder);
    }
}
