//! Where each object was allocated: the distinct stacks, whose numbers the heap keeps as its objects' tags.

use std::cell::RefCell;

use heapglass_gc::Ref;
use rustc_hash::FxHashMap;

use crate::vm::Vm;

/// A class's id, the index of one of its methods, and an offset in that. It stays valid if the class is unloaded.
pub type Place = (u32, u32, u16);

#[derive(Default)]
pub struct Sites {
    /// Each stack with its number, from 1 up. The innermost place comes first.
    pub(super) numbers: RefCell<FxHashMap<Box<[Place]>, u32>>,
    /// The same by a stack's fingerprint, which is far quicker to find.
    by_fingerprint: RefCell<FxHashMap<u64, u32>>,
}

impl Sites {
    /// Fingerprints are made of the addresses of code, which other code may get once a class is unloaded.
    pub fn forget_fingerprints(&self) {
        self.by_fingerprint.borrow_mut().clear();
    }
}

impl Vm {
    /// Tags a new object with the running thread's stack.
    #[inline(never)]
    pub fn track(&self, object: Ref) {
        let fingerprint = self.thread().stack.fingerprint(self.options.site_depth);
        let known = self.memory.sites.by_fingerprint.borrow().get(&fingerprint).copied();
        self.heap.set_tag(object, known.unwrap_or_else(|| self.add_site(fingerprint)));
    }

    #[cold]
    fn add_site(&self, fingerprint: u64) -> u32 {
        let (sites, frames) = (&self.memory.sites, self.thread().stack.frames().take(self.options.site_depth));
        let places = frames.map(|(method, frame)| (method.class.id, method.index, frame.offset())).collect();
        let next = sites.numbers.borrow().len() as u32 + 1;
        let number = *sites.numbers.borrow_mut().entry(places).or_insert(next);
        sites.by_fingerprint.borrow_mut().insert(fingerprint, number);
        number
    }
}
