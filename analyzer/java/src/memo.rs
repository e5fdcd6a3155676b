//! Remembers answers that took long, since many objects may share the one that was asked about.

use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// An answer is remembered if it took so many steps.
const REMEMBERED_STEPS: u64 = 256;

/// Answers by their questions. Threads may share it.
#[derive(Debug)]
pub struct Memo<Question, Answer>(RwLock<FxHashMap<Question, Answer>>);

impl<Question, Answer> Default for Memo<Question, Answer> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<Question: Eq + Hash, Answer: Clone> Memo<Question, Answer> {
    /// `work_out` gives the answer, and how many steps it took.
    pub fn answer(&self, question: Question, work_out: impl FnOnce() -> (Answer, u64)) -> Answer {
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&question) {
            return known.clone();
        }
        let (answer, steps) = work_out();
        if steps >= REMEMBERED_STEPS {
            self.0.write().unwrap_or_else(PoisonError::into_inner).insert(question, answer.clone());
        }
        answer
    }
}
