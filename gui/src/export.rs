//! What a view hands over to be saved.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

type Writer = dyn Fn(&mut dyn Write) -> anyhow::Result<()> + Send + Sync;

/// Content that is ready to be written on another thread.
#[derive(Clone)]
pub struct Export {
    /// The end of the file's name, such as `histogram.csv`.
    pub ending: String,
    pub write: Arc<Writer>,
}

impl Export {
    pub fn new(
        ending: impl Into<String>,
        write: impl Fn(&mut dyn Write) -> anyhow::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { ending: ending.into(), write: Arc::new(write) }
    }
}

impl fmt::Debug for Export {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.ending)
    }
}
