//! The names and stacks that a dump declares outside its heap.

use std::sync::Arc;

use heapglass_hprof::{Frame, Id, LoadClass, Trace, names};
use rustc_hash::FxHashMap;

/// What the top level declares for the heap records to use.
#[derive(Debug, Default)]
pub(crate) struct Declarations<'data> {
    pub symbols: FxHashMap<Id, &'data [u8]>,
    decoded: FxHashMap<Id, Arc<str>>,
    pub loads: Vec<LoadClass>,
    pub frames: Vec<Frame>,
    pub traces: Vec<Trace>,
}

impl Declarations<'_> {
    /// A symbol's text, shared among all who ask for it.
    pub fn text(&mut self, symbol: Id) -> Option<Arc<str>> {
        let bytes = *self.symbols.get(&symbol)?;
        Some(Arc::clone(self.decoded.entry(symbol).or_insert_with(|| names::decode(bytes).into())))
    }

    pub fn class_name(&self, load: &LoadClass) -> Option<String> {
        self.symbols.get(&load.name).map(|bytes| names::to_source(&names::decode(bytes)))
    }
}
