//! A dump's verdict, which follows the investigation and the other dumps that are open.

use std::collections::HashMap;
use std::sync::Arc;

use egui::Id;
use heapglass::browse::investigation::Investigation;
use heapglass::browse::{Dump, Verdict};
use heapglass::heap::Progress;

use super::explorer::Peer;
use crate::jobs::Derived;
use crate::shell::Shell;

/// All that a verdict depends on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grounds {
    pub investigation: Investigation,
    /// The tabs of the earlier dumps.
    pub baselines: Vec<Id>,
    acceptances: u32,
}

#[derive(Debug)]
pub struct Judgement {
    /// The last verdict that came.
    pub verdict: Arc<Verdict>,
    /// What that was made with.
    pub grounds: Grounds,
    /// Why it is not the one that was asked for, if it is not; and its own warnings.
    pub warnings: Vec<String>,
    /// The earlier dumps that the user has taken in or left out.
    choices: HashMap<Id, bool>,
    wanted: Derived<Grounds, (Grounds, Arc<Verdict>)>,
}

impl Judgement {
    /// The first verdict. If something is wrong with the investigation, the dump opens without it, and then says so.
    pub fn new(dump: &Dump, investigation: Investigation, progress: &dyn Progress) -> anyhow::Result<Self> {
        let mut grounds = Grounds { investigation, ..Grounds::default() };
        let mut verdict = dump.verdict(&grounds.investigation, &[], progress);
        if verdict.is_err() && grounds != Grounds::default() {
            grounds = Grounds::default();
            verdict = dump.verdict(&grounds.investigation, &[], progress);
        }
        let verdict = Arc::new(verdict?);
        let wanted = Derived::of(grounds.clone(), (grounds.clone(), Arc::clone(&verdict)));
        Ok(Self { warnings: verdict.warnings.clone(), verdict, grounds, choices: HashMap::new(), wanted })
    }

    /// Whether a dump is judged against another. Unless the user says otherwise, an earlier one of the same program is.
    pub fn is_baseline(&mut self, dump: &Dump, peer: &Peer) -> bool {
        peer.dump.millis() < dump.millis() && *self.choices.entry(peer.id).or_insert_with(|| dump.is_like(&peer.dump))
    }

    pub fn choose(&mut self, peer: &Peer, is_baseline: bool) {
        self.choices.insert(peer.id, is_baseline);
    }

    /// Whether a new verdict is on its way.
    pub fn is_pending(&self) -> bool {
        self.wanted.watch().is_some()
    }

    /// Starts on a new verdict if anything has changed, and says whether one has just come.
    pub fn follow(&mut self, dump: &Arc<Dump>, peers: &[Peer], shell: &Shell) -> bool {
        let mut earlier: Vec<&Peer> = peers.iter().filter(|peer| self.is_baseline(dump, peer)).collect();
        earlier.sort_by_key(|peer| peer.dump.millis());
        // One file may be open twice.
        earlier.dedup_by_key(|peer| peer.dump.millis());
        let grounds = Grounds {
            investigation: shell.investigation.clone(),
            baselines: earlier.iter().map(|peer| peer.id).collect(),
            acceptances: shell.acceptances,
        };
        let has_come = self.wanted.follow(&grounds, || {
            let dump = Arc::clone(dump);
            let grounds = grounds.clone();
            let earlier: Vec<Arc<Dump>> = earlier.iter().map(|peer| Arc::clone(&peer.dump)).collect();
            shell.jobs.start("Judging", move |progress| {
                let verdict = dump.verdict(&grounds.investigation, &earlier, progress)?;
                Ok((grounds, Arc::new(verdict)))
            })
        });
        if has_come {
            if let Some((grounds, verdict)) = self.wanted.value().cloned() {
                self.grounds = grounds;
                shell.jobs.discard(std::mem::replace(&mut self.verdict, verdict));
            }
            let failure = self
                .wanted
                .failure()
                .map(|cause| format!("The verdict is from before the last change, since that failed: {cause}."));
            self.warnings = failure.into_iter().chain(self.verdict.warnings.clone()).collect();
        }
        has_come
    }
}
