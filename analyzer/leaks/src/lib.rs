//! The leak search: which mistake was made, where, and how to mend it.
//!
//! All verdicts are in this crate, with the [`gate`] that judges them for CI. The heap is first divided among holders.
//! Each kind of evidence then speaks for or against each holder, and the strongest decides: growth and its absence,
//! then what the code shows, then state, and size last. A holder that is no finding is listed with the reason.
//! "Alive" and "retains" mean strongly throughout.

mod case;
mod causes;
mod cleared;
mod evidence;
mod finding;
pub mod gate;
mod judge;
mod key_checks;
mod origin;
mod proofs;
mod search;
mod sentence;
mod wording;

use heapglass_code::ClassPath;
use heapglass_heap::{Ownership, Progress};
use heapglass_java::{Java, finalizers};
use heapglass_memory::account::{Account, Amount, Precision};
use heapglass_memory::series::{Census, Series};

pub use self::cleared::{Cleared, Verdict};
pub use self::finding::{Basis, Confidence, Finding, Growth, Kind};
pub use self::key_checks::{KeyChecks, Unchecked};
use self::search::Search;
pub use self::sentence::{Piece, Sentence};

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
    /// The pools or timers whose threads must have one name. Threads that wait for good must be four times as many.
    pub threads: u64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { bytes: 16 << 20, share: 0.2, entries: 100, growth_bytes: 512 << 10, descriptors: 100, threads: 50 }
    }
}

/// What the search has besides the dump.
#[derive(Default)]
pub struct Options {
    /// What counts as big.
    pub thresholds: Thresholds,
    /// The application's class files.
    pub classpath: Option<ClassPath>,
    /// Earlier heaps, each from [`baseline`]. With any, growth is the evidence, not size.
    pub baselines: Vec<Census>,
    /// The packages that are the user's own. With none, they are worked out.
    pub own_packages: Vec<String>,
}

/// Why the search could not finish.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Heap(#[from] heapglass_heap::Error),
    #[error(transparent)]
    ClassPath(#[from] heapglass_code::Error),
    #[error("the leak search needs a heap that was opened with strong ownership")]
    Ownership,
}

/// What the search found, and what it could not look at.
#[derive(Clone, Debug)]
pub struct Found {
    /// The likeliest cause first.
    pub findings: Vec<Finding>,
    /// The other sizeable holders, the biggest first, and last the sum of all smaller ones.
    pub cleared: Vec<Cleared>,
    /// What all holders add up to.
    pub total: Amount,
    /// The seconds from the first dump to each, if there are several and each is later than the one before.
    pub seconds: Option<Vec<f64>>,
    /// The keys that were and were not checked for changes.
    pub keys: KeyChecks,
    /// The classes of holders that the class path lacks, or has in another version.
    pub unseen_classes: Vec<String>,
}

/// What is needed of an earlier heap, to compare a later one with it.
pub fn baseline(java: &Java<'_>) -> Census {
    Census::of(java, &Account::of(java, Precision::ForComparing))
}

/// The kinds that a dump cannot show, and why not.
pub fn unjudged(java: &Java<'_>) -> Option<(&'static [Kind], &'static str)> {
    if java.is_redacted() {
        let kinds = &[Kind::MutatedKey, Kind::UnclosedResource, Kind::StaleEntries];
        Some((kinds, "this dump is redacted, and has lost the values that show them, and the limits of collections"))
    } else if !java.is_complete() {
        Some((&[Kind::ResurrectedFinalizer], "their evidence is an absence, which an incomplete dump cannot show"))
    } else if !finalizers::are_recorded(java) {
        Some((
            &[Kind::ResurrectedFinalizer, Kind::FinalizerBacklog],
            "this JVM keeps its list of finalizers outside the heap",
        ))
    } else {
        None
    }
}

/// Searches for every kind of leak. With a class path, it runs the keys' `hashCode()` in a sealed VM.
pub fn find(java: &Java<'_>, options: &mut Options, progress: &dyn Progress) -> Result<Found, Error> {
    if java.ownership() != Ownership::Strong {
        return Err(Error::Ownership);
    }
    let mut search = Search::new(java, options.thresholds, &options.own_packages, progress);
    let precision = if options.baselines.is_empty() { Precision::Sizeable } else { Precision::ForComparing };
    let mut account = None;
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| account = Some(Account::of(java, precision)));
        proofs::find(&mut search, options.classpath.as_mut())
    })?;
    let account = account.expect("a scope waits for its tasks");
    let mut censuses = options.baselines.clone();
    censuses.sort_by_key(|census| census.millis);
    censuses.push(Census::of(java, &account));
    let series = Series::of(&censuses);
    let (mut findings, cleared) = judge::all(&search, &account, &series)?;
    findings.iter_mut().for_each(|finding| origin::add(java, finding));
    let unseen_classes = search.unseen_classes.take().into_iter().collect();
    Ok(Found { findings, cleared, total: account.total(), seconds: series.seconds, keys: search.keys, unseen_classes })
}
