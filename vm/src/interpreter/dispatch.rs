//! What all methods' code shares: stubs, the cache for virtual calls, and operations that are linked only for now.

use std::cell::{Cell, RefCell};

use super::op::{Forward, Op};
use super::stack::Pc;
use crate::class::MethodRef;
use crate::meta::Meta;

const CACHE_ENTRIES: usize = 1 << 14;

/// The code of a method that has no translated code.
#[derive(Clone, Copy)]
pub enum Stub {
    /// It is yet to be translated, or bound to its native code.
    Unprepared,
    Abstract,
    Native,
    /// With the slot of its last argument.
    Forward(Forward, u8),
    /// Where a call from Rust code returns to.
    Boundary,
}

/// A class's id and a method's serial number, and the method that such a call runs.
#[derive(Clone, Copy, Default)]
struct Selection(u64, Option<MethodRef>);

pub struct Dispatch {
    stubs: Box<[Cell<Op>]>,
    /// One cache for all call sites: a site with many receiver classes costs no more than one with one.
    cache: Box<[Cell<Selection>; CACHE_ENTRIES]>,
    /// Operations that assume a class to be initialised while one thread is still at it, and what they were before.
    provisional: RefCell<Vec<(Meta<Cell<Op>>, Op)>>,
}

impl Default for Dispatch {
    fn default() -> Self {
        let forwards = [Forward::Basic, Forward::Direct, Forward::Virtual]
            .into_iter()
            .flat_map(|kind| (0..=u8::MAX).map(move |last| Op::Forward(kind, last)));
        let stubs =
            [Op::Prepare, Op::Abstract, Op::Native, Op::ReturnVoid, Op::Exit, Op::Exit].into_iter().chain(forwards);
        let cache =
            vec![Cell::default(); CACHE_ENTRIES].try_into().unwrap_or_else(|_| unreachable!("it has that length"));
        Self { stubs: stubs.map(Cell::new).collect(), cache, provisional: RefCell::default() }
    }
}

impl Dispatch {
    pub fn stub(&self, stub: Stub) -> Pc {
        let index = match stub {
            Stub::Unprepared => 0,
            Stub::Abstract => 1,
            Stub::Native => 2,
            Stub::Boundary => 4,
            Stub::Forward(kind, last) => 6 + 256 * kind as usize + usize::from(last),
        };
        Pc::at(&self.stubs, index)
    }

    #[inline]
    fn entry(&self, class: u32, method: u32) -> (&Cell<Selection>, u64) {
        (
            &self.cache[(class.wrapping_mul(0x9e37) ^ method) as usize % CACHE_ENTRIES],
            u64::from(class) << 32 | u64::from(method),
        )
    }

    #[inline]
    pub(super) fn cached(&self, class: u32, method: u32) -> Option<MethodRef> {
        let (entry, key) = self.entry(class, method);
        entry.get().1.filter(|_| entry.get().0 == key)
    }

    pub(super) fn cache(&self, class: u32, method: u32, selected: MethodRef) {
        let (entry, key) = self.entry(class, method);
        entry.set(Selection(key, Some(selected)));
    }

    pub(super) fn link_provisionally(&self, op: &Cell<Op>, linked: Op) {
        self.provisional.borrow_mut().push((Meta::of(op), op.replace(linked)));
    }

    /// This must be called before another thread runs, an initialisation ends, or a class is unloaded.
    pub fn withdraw_provisional(&self) {
        self.provisional.borrow_mut().drain(..).for_each(|(op, unlinked)| op.set(unlinked));
    }
}
