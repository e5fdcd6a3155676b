//! Flight Recorder's samples of old objects, joined to the objects of a dump.

use heapglass_heap::{Heap, ObjectId};
use heapglass_jfr::{Frame, OldObject, Recording};
use rustc_hash::FxHashMap;

use crate::names;

/// A recording's old objects, and which of a dump's objects they are.
#[derive(Clone, Debug)]
pub struct Samples {
    /// Those that were allocated before the dump was taken.
    pub all: Vec<OldObject>,
    /// Empty unless the addresses are the dump's.
    by_object: FxHashMap<ObjectId, usize>,
}

impl Samples {
    /// A collection between the dump and the recording moves objects. One address may then match by chance, but not most.
    pub fn join(heap: &Heap, recording: &Recording) -> Self {
        let taken = heap.header().timestamp_millis as f64 / 1000.0;
        let all: Vec<OldObject> =
            recording.old_objects.iter().filter(|sample| sample.allocated <= taken).cloned().collect();
        let matching = all.iter().enumerate().filter_map(|(index, sample)| {
            let object = heap.find(sample.address)?;
            (names::stable(&heap.class_of(object).name) == names::stable(&sample.class)).then_some((object, index))
        });
        let mut by_object: FxHashMap<ObjectId, usize> = matching.collect();
        if by_object.len() * 10 < all.len() * 9 {
            by_object.clear();
        }
        Self { all, by_object }
    }

    /// Whether the samples' addresses are those of the dump.
    pub fn are_exact(&self) -> bool {
        !self.by_object.is_empty()
    }

    /// The sample that an object is.
    pub fn of(&self, object: ObjectId) -> Option<&OldObject> {
        self.by_object.get(&object).map(|&index| &self.all[index])
    }

    /// The objects that are samples, in order.
    pub fn objects(&self) -> Vec<(ObjectId, &OldObject)> {
        let mut objects: Vec<_> = self.by_object.iter().map(|(&object, &index)| (object, &self.all[index])).collect();
        objects.sort_unstable_by_key(|&(object, _)| object);
        objects
    }
}

/// A stack's nearest frame outside the JDK, since that is the line to change. Failing one, its innermost.
pub fn site(stack: &[Frame]) -> Option<&Frame> {
    let is_outside = |frame: &&Frame| !names::is_platform(&frame.class) && !frame.class.contains("$$Lambda");
    stack.iter().find(is_outside).or(stack.first())
}
