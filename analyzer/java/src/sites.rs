//! Where objects were allocated, in a dump that says.

use heapglass_heap::{ObjectId, Site};

use super::{Java, names};

impl Java<'_> {
    /// The line that allocated an object, as a stack trace has it.
    pub fn allocated_at(&self, object: ObjectId) -> Option<String> {
        self.site_text(self.site(object)?)
    }

    /// A site's nearest frame outside the JDK, since that is the line to change. Failing one, its innermost.
    pub fn site_text(&self, site: Site) -> Option<String> {
        let outside = self.site_frames(site).find(|frame| !names::is_platform(&frame.class));
        outside.or_else(|| self.site_frames(site).next()).map(Self::frame_text)
    }
}
