//! Guesses what the lost roots and referrers of an incomplete dump held.

use super::marks::{SURVEYED, VISITED};
use crate::error::Result;
use crate::graph::Rows;
use crate::objects::ObjectId;
use crate::storage::{Frozen, Storage};

/// Objects from which all unvisited ones can be reached. Taken last to first, and skipping those reached meanwhile,
/// they are as few as can be, so that what a lost structure owned is still seen to be its own.
pub(super) fn entry_points(rows: Rows<'_>, marks: &mut [u8], storage: &Storage) -> Result<Frozen<ObjectId>> {
    let (mut entries, mut column) = (storage.tape()?, storage.column(marks.len())?);
    let stack = &mut *column;
    for entry in (0..marks.len() as u32).map(ObjectId) {
        let mut claim = |object: ObjectId| {
            let fresh = marks[object.index()] & (VISITED | SURVEYED) == 0;
            marks[object.index()] |= SURVEYED;
            fresh
        };
        if !claim(entry) {
            continue;
        }
        entries.push(entry);
        stack[0] = entry;
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            for &target in rows.all(stack[depth]).iter().filter(|&&target| claim(target)) {
                stack[depth] = target;
                depth += 1;
            }
        }
    }
    entries.finish()
}
