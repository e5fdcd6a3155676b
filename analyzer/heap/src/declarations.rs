//! The names and stacks that a dump declares outside its heap.

use std::ops::Range;
use std::sync::Arc;

use heapglass_hprof::{Frame, Id, LoadClass, Trace, names};
use rustc_hash::FxHashMap;

/// What the top level declares for the heap records to use.
#[derive(Debug, Default)]
pub(crate) struct Declarations {
    /// Where in the dump each one's text is.
    pub symbols: FxHashMap<Id, Range<usize>>,
    pub loads: Vec<LoadClass>,
    pub frames: Vec<Frame>,
    pub traces: Vec<Trace>,
}

/// Reads the texts of symbols from the dump.
#[derive(Debug)]
pub(crate) struct Symbols<'a> {
    dump: &'a [u8],
    places: &'a FxHashMap<Id, Range<usize>>,
    decoded: FxHashMap<Id, Arc<str>>,
}

impl<'a> Symbols<'a> {
    pub fn new(dump: &'a [u8], declarations: &'a Declarations) -> Self {
        Self { dump, places: &declarations.symbols, decoded: FxHashMap::default() }
    }

    /// A symbol's text, shared among all who ask for it.
    pub fn text(&mut self, symbol: Id) -> Option<Arc<str>> {
        let bytes = self.bytes(symbol)?;
        Some(Arc::clone(self.decoded.entry(symbol).or_insert_with(|| names::decode(bytes).into())))
    }

    pub fn class_name(&self, load: &LoadClass) -> Option<String> {
        self.bytes(load.name).map(|bytes| names::to_source(&names::decode(bytes)))
    }

    fn bytes(&self, symbol: Id) -> Option<&'a [u8]> {
        self.dump.get(self.places.get(&symbol)?.clone())
    }
}
