//! Java's strings, and the pool of interned ones, which does not keep them alive.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use heapglass_classfile::Type;
use heapglass_gc::layout::ELEMENTS;
use heapglass_gc::{Ref, Roots, Visitor};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::class::ClassRef;
use crate::throw::Result;
use crate::value::Obj;
use crate::vm::Vm;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    string: Ref,
    hash: u64,
    /// The entry before it with the same hash.
    earlier: u32,
}

#[derive(Default)]
pub(super) struct Interned {
    entries: Vec<Entry>,
    latest_by_hash: FxHashMap<u64, u32>,
    /// The entries before this one are all old, so a young collection need not see them.
    first_young: usize,
    /// `String`, and the offsets of its `value` and `coder`.
    layout: OnceCell<(ClassRef, usize, usize)>,
}

impl Interned {
    fn add(&mut self, string: Ref, hash: u64) {
        let earlier = self.latest_by_hash.insert(hash, self.entries.len() as u32).unwrap_or(NONE);
        self.entries.push(Entry { string, hash, earlier });
    }

    pub fn visit(&mut self, which: Roots, is_old: impl Fn(Ref) -> bool, visit: Visitor<'_>) {
        let first = if which == Roots::Young { self.first_young } else { 0 };
        self.entries[first..].iter_mut().for_each(|entry| entry.string = visit(entry.string));
        self.first_young = first + self.entries[first..].iter().take_while(|entry| is_old(entry.string)).count();
    }

    pub fn sweep(&mut self, is_live: &dyn Fn(Ref) -> bool) {
        if !self.entries.iter().all(|entry| is_live(entry.string)) {
            self.latest_by_hash.clear();
            std::mem::take(&mut self.entries)
                .into_iter()
                .filter(|it| is_live(it.string))
                .for_each(|it| self.add(it.string, it.hash));
            self.first_young = 0;
        }
    }
}

impl Vm {
    fn string_layout(&self) -> Result<(ClassRef, usize, usize)> {
        if let Some(&layout) = self.memory.strings.borrow().layout.get() {
            return Ok(layout);
        }
        let class = self.boot_class("java/lang/String")?;
        let [value, coder] = ["value", "coder"].map(|name| class.field(name).map_or(0, |field| field.offset as usize));
        Ok(*self.memory.strings.borrow().layout.get_or_init(|| (class, value, coder)))
    }

    /// A string's UTF-16.
    pub fn units(&self, string: Ref) -> Vec<u16> {
        let Ok((_, value, coder)) = self.string_layout() else { return Vec::new() };
        let array: Ref = self.heap.read(string, value);
        let bytes = if array.is_null() { &[] } else { self.heap.bytes(array, ELEMENTS, self.heap.length(array)) };
        match self.heap.read::<u8>(string, coder) {
            0 => bytes.iter().map(|byte| byte.get().into()).collect(),
            _ => bytes.as_chunks().0.iter().map(|[a, b]| u16::from_ne_bytes([a.get(), b.get()])).collect(),
        }
    }

    pub fn new_string(&self, units: &[u16]) -> Result<Obj> {
        let ((class, value, coder), is_wide) = (self.string_layout()?, units.iter().any(|&unit| unit > 0xff));
        let bytes = if is_wide {
            bytemuck::cast_slice(units).to_vec()
        } else {
            units.iter().map(|&unit| unit as u8).collect::<Vec<_>>()
        };
        let (array, string) = (self.new_primitive_array(Type::Byte, bytes.len())?, self.new_object(class)?);
        self.write_bytes(array, 0, &bytes)?;
        self.heap.write_reference(self.raw(string), value, self.raw(array));
        self.heap.write(self.raw(string), coder, u8::from(is_wide));
        Ok(string)
    }

    /// The one interned string with this text.
    pub fn interned(&self, units: &[u16]) -> Result<Obj> {
        self.intern_with(units, || self.new_string(units))
    }

    /// The same, which is this very string if it is the first.
    pub fn intern(&self, string: Obj) -> Result<Obj> {
        self.intern_with(&self.units(self.raw(string)), || Ok(string))
    }

    fn intern_with(&self, units: &[u16], make: impl FnOnce() -> Result<Obj>) -> Result<Obj> {
        let (hash, pool) = (FxBuildHasher.hash_one(units), self.memory.strings.borrow());
        let entry = |index: u32| pool.entries.get(index as usize);
        let mut alike =
            std::iter::successors(pool.latest_by_hash.get(&hash).and_then(|&it| entry(it)), |it| entry(it.earlier));
        if let Some(known) = alike.find(|entry| self.units(entry.string) == units) {
            return Ok(self.hold(known.string));
        }
        drop(pool);
        make().inspect(|&string| self.memory.strings.borrow_mut().add(self.raw(string), hash))
    }
}
