//! Threads, and the stacks of threads and of allocations.

use std::sync::Arc;

use heapglass_hprof::{Root, RootKind};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::ObjectId;
use crate::declarations::{Declarations, Symbols};

/// A live thread, platform or virtual.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thread {
    /// Its `java.lang.Thread`.
    pub object: ObjectId,
    /// Which stack it has: see [`Heap::frames`](crate::Heap::frames). Equal stacks have equal numbers.
    pub stack: u32,
    /// What its stack holds, in order of the objects.
    pub locals: Vec<Local>,
}

/// An object on a thread's stack. A dump does not name local variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Local {
    /// The object.
    pub object: ObjectId,
    /// The frame that holds it, 0 being the innermost, if the dump says.
    pub depth: Option<u32>,
}

/// A place in a method.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// The method's class, as in Java source.
    pub class: Arc<str>,
    /// The method's name.
    pub method: Arc<str>,
    /// The source file's name, if known.
    pub source_file: Option<Arc<str>>,
    /// The line, if known.
    pub line: Option<u32>,
    /// Whether the method is native.
    pub is_native: bool,
}

/// The stack that allocated some objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site(pub(crate) u32);

/// The distinct stacks of all threads and allocations. A million virtual threads have only a few.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stacks {
    frames: Vec<Frame>,
    distinct: Vec<Vec<u32>>,
    /// The traces that are no thread's, in order of their serial numbers.
    pub sites: Vec<(u32, Site)>,
    #[serde(skip)]
    by_trace: FxHashMap<u32, u32>,
}

impl Stacks {
    pub fn new(declarations: &Declarations, symbols: &mut Symbols<'_>, roots: &[Root]) -> Self {
        let wanted: FxHashSet<u32> =
            roots.iter().filter(|root| root.kind == RootKind::Thread).filter_map(|root| root.position).collect();
        let mut records = declarations.frames.clone();
        records.sort_by_key(|frame| frame.id);
        let loads: FxHashMap<u32, _> = declarations.loads.iter().map(|load| (load.serial, *load)).collect();

        let (mut all, mut frame_numbers) =
            (Self { distinct: vec![Vec::new()], ..Self::default() }, FxHashMap::default());
        let mut stack_numbers = FxHashMap::from_iter([(Vec::new(), 0)]);
        for trace in &declarations.traces {
            let found = trace.frames.iter().filter_map(|id| records.binary_search_by_key(id, |frame| frame.id).ok());
            let stack = found.map(|at| records[at]).map(|record| {
                *frame_numbers.entry((record.class_serial, record.method, record.line)).or_insert_with(|| {
                    let class = loads.get(&record.class_serial).and_then(|load| symbols.class_name(load));
                    all.frames.push(Frame {
                        class: class.as_deref().unwrap_or("?").into(),
                        method: symbols.text(record.method).unwrap_or_else(|| "?".into()),
                        source_file: symbols.text(record.source_file),
                        line: u32::try_from(record.line).ok().filter(|&line| line > 0),
                        is_native: record.line == -3,
                    });
                    all.frames.len() as u32 - 1
                })
            });
            let number = *stack_numbers.entry(stack.collect()).or_insert_with_key(|stack: &Vec<u32>| {
                all.distinct.push(stack.clone());
                all.distinct.len() as u32 - 1
            });
            if wanted.contains(&trace.serial) {
                all.by_trace.insert(trace.serial, number);
            } else if number != 0 {
                all.sites.push((trace.serial, Site(number)));
            }
        }
        all.sites.sort_unstable();
        all
    }

    /// The stack of a trace; the empty one if the trace is missing.
    pub fn of_trace(&self, serial: Option<u32>) -> u32 {
        serial.and_then(|serial| self.by_trace.get(&serial)).copied().unwrap_or(0)
    }

    pub fn frames(&self, stack: u32) -> impl ExactSizeIterator<Item = &Frame> {
        self.distinct[stack as usize].iter().map(|&frame| &self.frames[frame as usize])
    }
}
