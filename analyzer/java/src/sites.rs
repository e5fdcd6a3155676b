//! Where objects were allocated, in a dump that says.

use heapglass_heap::{Frame, ObjectId, Site};
use heapglass_report::Value::Seconds;

use super::{Java, names, samples};

impl Java<'_> {
    /// The line that allocated an object, if the dump or a recording's sample says.
    pub fn allocated_at(&self, object: ObjectId) -> Option<String> {
        if let Some(sample) = self.samples().and_then(|samples| samples.of(object)) {
            return Some(format!("{} (a sample, {} old)", samples::site(&sample.stack)?, Seconds(sample.age)));
        }
        self.site_text(self.site(object)?)
    }

    /// A site's nearest frame outside the JDK, since that is the line to change. Failing one, its innermost.
    pub fn site_frame(&self, site: Site) -> Option<&Frame> {
        let outside = self.site_frames(site).find(|frame| !names::is_platform(&frame.class));
        outside.or_else(|| self.site_frames(site).next())
    }

    /// That frame, as a stack trace has it.
    pub fn site_text(&self, site: Site) -> Option<String> {
        self.site_frame(site).map(Self::frame_text)
    }
}
