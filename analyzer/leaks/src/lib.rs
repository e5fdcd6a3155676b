//! The leak search: which mistake was made, where, and how to mend it.
//!
//! All verdicts are in this crate, with the [`gate`] that judges them for CI. Each kind has a file.
//! They run from the most particular to the most general, and what one explains, the later
//! ones leave alone. "Alive" and "retains" mean strongly throughout.

mod accumulation;
mod bounds;
mod classloader;
mod finalizer_backlog;
mod finding;
pub mod gate;
mod key_checks;
mod mutated_key;
mod origin;
mod resurrected_finalizer;
mod search;
mod static_collection;
mod thread_local;
mod unclosed_resource;

use std::cmp::Reverse;

use heapglass_heap::{Ownership, Progress};
use heapglass_java::Java;
use heapglass_java::classpath::{self, ClassPath};
use heapglass_memory::census::Census;

pub use self::finding::{Confidence, Finding, Kind};
pub use self::key_checks::{KeyChecks, Unchecked};
use self::search::Search;

/// From what size on a holder is reported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thresholds {
    /// A holder is big from this many bytes, if it also has [`share`](Self::share) of the heap.
    pub bytes: u64,
    /// A part of the strongly reachable heap. A holder of 16 times `bytes` needs only a tenth of it.
    pub share: f64,
    /// The entries that a collection must have.
    pub entries: u64,
    /// With a baseline, the bytes by which a holder must have grown.
    pub growth_bytes: u64,
    /// The descriptors that must be open to one file or peer.
    pub descriptors: u64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { bytes: 16 << 20, share: 0.2, entries: 100, growth_bytes: 512 << 10, descriptors: 100 }
    }
}

/// What the search has besides the dump.
#[derive(Default)]
pub struct Options {
    /// What counts as big.
    pub thresholds: Thresholds,
    /// The application's class files.
    pub classpath: Option<ClassPath>,
    /// An earlier heap. With one, growth is the evidence, not size.
    pub baseline: Option<Census>,
}

/// Why the search could not finish.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Heap(#[from] heapglass_heap::Error),
    #[error(transparent)]
    ClassPath(#[from] classpath::Error),
    #[error("the leak search needs a heap that was opened with strong ownership")]
    Ownership,
}

/// What the search found, and what it could not look at.
#[derive(Clone, Debug)]
pub struct Found {
    /// Those that are mistakes first, the biggest first.
    pub findings: Vec<Finding>,
    /// The keys that were and were not checked for changes.
    pub keys: KeyChecks,
}

/// Searches for every kind of leak. With a class path, it runs the keys' `hashCode()` in a sealed VM.
pub fn find(java: &Java<'_>, options: &mut Options, progress: &dyn Progress) -> Result<Found, Error> {
    if java.ownership() != Ownership::Strong {
        return Err(Error::Ownership);
    }
    let mut search = Search::new(java, options, progress);
    let has_values = !java.is_redacted();
    if has_values {
        mutated_key::find(&mut search)?;
    }
    progress.begin("Looking for leaks", 0);
    resurrected_finalizer::find(&mut search)?;
    finalizer_backlog::find(&mut search);
    if has_values {
        unclosed_resource::find(&mut search);
    }
    classloader::find(&mut search);
    thread_local::find(&mut search);
    for holding in search.unexplained_holdings() {
        if !static_collection::judge(&mut search, &holding)? {
            accumulation::judge(&mut search, &holding);
        }
    }
    let mut findings = search.findings;
    findings.iter_mut().for_each(|finding| origin::add(java, finding));
    findings.sort_by_key(|finding| (finding.kind == Kind::Accumulation, Reverse(finding.retained_bytes)));
    Ok(Found { findings, keys: search.keys })
}
