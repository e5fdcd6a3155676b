//! Compares the hash that each of the application's keys was filed under with what its `hashCode()` gives now.

use std::collections::BTreeMap;

use heapglass_code::ClassPath;
use heapglass_java::collections::filings::{Filing, filed_hash};
use heapglass_java::{Java, names};
use heapglass_vm::Fault;
use heapglass_vm::sealed::{self, Hashes, Obstacle, Surroundings};

use super::FieldsRead;
use super::guest::Dump;
use super::surroundings::variations;
use crate::{Error, KeyChecks, Search, Unchecked};

/// A class file is trusted only if it gives the filed hash for more than one in this many keys.
const MATCHING_PART: usize = 10;
const STALE: &str = "nearly all differ, so the class file may not be the one that ran; if it is, all were changed";

/// Marks the filings that are stale. Gives the fields that each class's hash reads.
pub(super) fn judge(
    search: &mut Search<'_>,
    classpath: Option<&mut ClassPath>,
    filings: &mut [Filing],
) -> Result<FieldsRead, Error> {
    let java = search.java;
    let mut fields = BTreeMap::new();
    if filings.is_empty() {
        return Ok(fields);
    }
    let Some(classpath) = classpath else { return Ok(fields) };
    search.progress.begin("Running hashCode()", 0);
    filings.sort_by_cached_key(|filing| (java.class_id(filing.key), filing.key));
    let same_class = |a: &Filing, b: &Filing| java.class_id(a.key) == java.class_id(b.key);
    let mut dump = Dump::new(java, classpath, search.progress);
    let results = hash(java, &mut dump, &filings.chunk_by(same_class).collect::<Vec<_>>());
    if let Some(failure) = dump.failure.take() {
        return Err(failure.into());
    }
    if search.progress.is_cancelled() {
        return Err(heapglass_heap::Error::Cancelled.into());
    }
    let results = match results {
        Ok(results) => results,
        Err(fault) => {
            search.keys = KeyChecks::none(filings.chunk_by(same_key).count() as u64, &fault.to_string());
            return Ok(fields);
        }
    };
    for (group, hashes) in filings.chunk_by_mut(same_class).zip(results) {
        let class = java.class_id(group[0].key);
        let mut obstacles = BTreeMap::new();
        let mut checked = 0;
        let mut matching = 0;
        for (of_key, code) in group.chunk_by_mut(same_key).zip(hashes.codes) {
            match code {
                Ok(code) => {
                    of_key.iter_mut().for_each(|filing| filing.is_stale = filing.hash != filed_hash(code));
                    checked += 1;
                    matching += usize::from(of_key.iter().any(|it| !it.is_stale));
                }
                Err(obstacle) => *obstacles.entry(obstacle).or_insert(0) += 1,
            }
        }
        let mut causes: Vec<_> = obstacles.into_iter().map(|(obstacle, count)| (obstacle.to_string(), count)).collect();
        if matching * MATCHING_PART > checked {
            search.keys.checked += checked as u64;
            fields.insert(class, hashes.fields);
        } else if checked > 0 {
            group.iter_mut().for_each(|filing| filing.is_stale = false);
            causes.push((STALE.to_owned(), checked as u64));
        }
        let class = Some(names::stable(&java.classes()[class].name));
        for (cause, count) in causes {
            search.keys.unchecked.push(Unchecked { count, class: class.clone(), cause });
        }
    }
    search.keys.unchecked.sort_by_key(|it| std::cmp::Reverse(it.count));
    Ok(fields)
}

fn same_key(a: &Filing, b: &Filing) -> bool {
    a.key == b.key
}

/// The hash of each key, by class. A hash that differs from the filed one counts only if every variation repeats it.
fn hash(java: &Java<'_>, dump: &mut Dump<'_>, classes: &[&[Filing]]) -> Result<Vec<Hashes>, Fault> {
    let keys_of = |filings: &&[Filing]| filings.chunk_by(same_key).map(|of_key| java.address(of_key[0].key)).collect();
    let keys: Vec<Vec<u64>> = classes.iter().map(keys_of).collect();
    let mut results = sealed::hash_codes(dump, keys.clone(), &Surroundings::default())?;
    for variation in variations(java) {
        let differing: Vec<Vec<usize>> =
            classes.iter().zip(&results).map(|(filings, hashes)| differing(filings, hashes)).collect();
        let again = differing.iter().zip(&keys).map(|(indexes, keys)| indexes.iter().map(|&at| keys[at]).collect());
        dump.order = variation.order;
        let varied = sealed::hash_codes(dump, again.collect(), &variation.surroundings)?;
        for ((hashes, indexes), varied) in results.iter_mut().zip(differing).zip(varied) {
            for (index, code) in indexes.into_iter().zip(varied.codes) {
                if code != hashes.codes[index] {
                    hashes.codes[index] =
                        Err(if code == Err(Obstacle::Budget) { Obstacle::Budget } else { Obstacle::Surroundings });
                }
            }
        }
    }
    Ok(results)
}

/// The indexes of the keys that have a hash, and are filed under another.
fn differing(filings: &[Filing], hashes: &Hashes) -> Vec<usize> {
    let keys = filings.chunk_by(same_key).zip(&hashes.codes).enumerate();
    let is_filed_elsewhere = |of_key: &[Filing], code| of_key.iter().any(|filing| filing.hash != filed_hash(code));
    keys.filter(|(_, (of_key, code))| code.is_ok_and(|code| is_filed_elsewhere(of_key, code)))
        .map(|(index, _)| index)
        .collect()
}
