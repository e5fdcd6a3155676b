//! The stacks at which objects were allocated.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::value::Value;

/// The most that a JVM can be told to record.
const MOST_FRAMES: usize = 2048;

/// A place in a method. A recording does not name source files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frame {
    /// The method's class, as in Java source.
    pub class: Arc<str>,
    /// The method's name.
    pub method: Arc<str>,
    /// The line, if known.
    pub line: Option<u32>,
}

/// Frames, the innermost first. There are none if the recording's settings leave them out.
pub type Stack = Arc<[Frame]>;

impl fmt::Display for Frame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}()", self.class, self.method)?;
        self.line.map_or(Ok(()), |line| write!(out, " line {line}"))
    }
}

/// Decodes each of a chunk's stacks, methods and classes once.
#[derive(Default)]
pub(crate) struct Decoder {
    stacks: FxHashMap<usize, Stack>,
    methods: FxHashMap<usize, Arc<str>>,
    classes: FxHashMap<usize, Arc<str>>,
}

impl Decoder {
    pub fn stack_of(&mut self, event: Value<'_>) -> Stack {
        let Some(trace) = event.get("stackTrace") else { return Stack::default() };
        if let Some(known) = self.stacks.get(&trace.identity()) {
            return Arc::clone(known);
        }
        let stack: Stack = trace.elements("frames").take(MOST_FRAMES).filter_map(|frame| self.frame(frame)).collect();
        self.stacks.insert(trace.identity(), Arc::clone(&stack));
        stack
    }

    /// The class in a field.
    pub fn class_in(&mut self, owner: Value<'_>, field: &str) -> Option<Arc<str>> {
        let name = self
            .classes
            .entry(owner.get(field)?.identity())
            .or_insert_with(|| owner.class_name(field).unwrap_or_default().into());
        Some(Arc::clone(name))
    }

    fn frame(&mut self, frame: Value<'_>) -> Option<Frame> {
        let method = frame.get("method")?;
        let class = self.class_in(method, "type")?;
        let name =
            self.methods.entry(method.identity()).or_insert_with(|| method.text("name").unwrap_or_default().into());
        let line = frame.number("lineNumber").and_then(|line| u32::try_from(line as i32).ok()).filter(|&line| line > 0);
        Some(Frame { class, method: Arc::clone(name), line })
    }
}
