//! Shallow sizes as the JVM had them. A dump states none, so they follow from fields, lengths and addresses.

mod layout;
mod packing;

use heapglass_hprof::{Header, HeapRecord, Version};

pub use self::layout::Layout;
use crate::classes::{Class, ClassId, Classes, FieldSlot};
use crate::objects::{ObjectId, Objects};

/// JDK classes whose instances are bigger than their fields, and by how much at most. Subclasses inherit that.
///
/// The JVM injects fields or pads `@Contended` ones, differently in each version, so the addresses decide how much.
const HIDDEN_BYTES: [(&str, u64); 18] = [
    ("java.lang.Class", 64),
    ("java.lang.ClassLoader", 16),
    ("java.lang.InternalError", 8),
    ("java.lang.Module", 16),
    ("java.lang.StackFrameInfo", 16),
    ("java.lang.Thread", 400),
    ("java.lang.invoke.CallSite", 24),
    ("java.lang.invoke.MemberName", 32),
    ("java.lang.invoke.MethodHandleNatives$CallSiteContext", 24),
    ("java.lang.invoke.ResolvedMethodName", 24),
    ("java.util.concurrent.ConcurrentHashMap$CounterCell", 272),
    ("java.util.concurrent.Exchanger$Node", 272),
    ("java.util.concurrent.Exchanger$Slot", 272),
    ("java.util.concurrent.ForkJoinPool", 272),
    ("java.util.concurrent.ForkJoinPool$WorkQueue", 400),
    ("java.util.concurrent.SubmissionPublisher$BufferedSubscription", 528),
    ("java.util.concurrent.atomic.Striped64$Cell", 272),
    ("jdk.internal.vm.Continuation", 16),
];

/// What the first pass saw that bears on sizes.
#[derive(Debug)]
pub(crate) struct SizeEvidence {
    pub alignment: u32,
    /// By class: the least distance from an instance up to another object.
    pub least_gaps: Vec<u32>,
    /// By class: the size that its record states.
    pub stated_bytes: Vec<u32>,
}

impl SizeEvidence {
    fn least_gap(&self, class: ClassId) -> u64 {
        self.least_gaps.get(class.index()).map_or(u64::MAX, |&gap| gap.into())
    }
}

#[derive(Clone, Copy, Debug)]
enum Rule {
    Instance(u64),
    Array {
        header: u32,
        element: u32,
    },
    /// An instance of `Class` with the static fields behind it.
    ClassObject(u64),
    /// A parked virtual thread's frames, which the dump leaves out but for their size.
    StackChunk {
        words: FieldSlot,
    },
}

#[derive(Debug)]
pub(crate) struct Sizes {
    pub layout: Layout,
    rules: Vec<Rule>,
    static_bytes: Vec<u64>,
}

impl Sizes {
    pub fn new(classes: &Classes, header: Header, evidence: &SizeEvidence) -> Self {
        let layout = Layout::detect(classes, header.id_size, evidence);
        // Android and GraalVM state true sizes, where HotSpot states the length of the record.
        let is_graal = classes.iter().any(|(_, class)| class.name == "com.oracle.svm.core.hub.DynamicHubCompanion");
        let instance_sizes = if header.version == Version::Android || is_graal {
            evidence.stated_bytes.iter().map(|&bytes| layout.align(bytes.max(layout.header_bytes).into())).collect()
        } else {
            with_hidden_bytes(layout.visible_sizes(classes), classes, evidence)
        };
        let rule = |((id, class), size): ((ClassId, &Class), u64)| match class.element {
            Some(ty) => {
                let element = ty.bytes(layout.reference_bytes as usize) as u32;
                Rule::Array { header: layout.array_header_bytes.next_multiple_of(element), element }
            }
            None if id == ClassId::CLASS => Rule::ClassObject(size),
            None if class.name == "jdk.internal.vm.StackChunk" => {
                classes.field(id, "size").map_or(Rule::Instance(size), |words| Rule::StackChunk { words })
            }
            None => Rule::Instance(size),
        };
        let static_bytes = |class: &Class| {
            let real = class.statics.iter().filter(|field| !field.is_made_up());
            real.map(|field| field.value.ty().bytes(layout.reference_bytes as usize) as u64).sum()
        };
        Self {
            layout,
            rules: classes.iter().zip(instance_sizes).map(rule).collect(),
            static_bytes: [0].into_iter().chain(classes.iter().map(|(_, class)| static_bytes(class))).collect(),
        }
    }

    /// `lengths` is the first pass's column.
    #[inline]
    pub fn of(&self, object: ObjectId, class: ClassId, lengths: &[u32], objects: &Objects) -> u64 {
        let length = || lengths[object.index()];
        match self.rules[class.index()] {
            Rule::Instance(bytes) => bytes,
            Rule::Array { header, element } => {
                self.layout.align(u64::from(header) + u64::from(length()) * u64::from(element))
            }
            Rule::ClassObject(bytes) => {
                self.layout.align(bytes + self.static_bytes.get(length() as usize).unwrap_or(&0))
            }
            Rule::StackChunk { words } => self.stack_chunk(object, words, objects),
        }
    }

    #[cold]
    fn stack_chunk(&self, object: ObjectId, words: FieldSlot, objects: &Objects) -> u64 {
        let Some(HeapRecord::Instance(chunk)) = objects.record(object) else { return 0 };
        let words = words.read(chunk.values, objects.id_size).and_then(|value| u32::try_from(value.integer()?).ok());
        let frames = u64::from(words.unwrap_or_default()) * 8;
        // Behind the frames is a bitmap with a bit for each place where a reference could be.
        let bitmap = (frames / u64::from(self.layout.reference_bytes)).div_ceil(64) * 8;
        let fields = u64::from(self.layout.header_bytes + 2 * self.layout.reference_bytes + 25).next_multiple_of(8);
        self.layout.align(fields + frames + bitmap)
    }
}

fn with_hidden_bytes(visible: Vec<u64>, classes: &Classes, evidence: &SizeEvidence) -> Vec<u64> {
    // For each class, the most that may be hidden and the best guess at what is.
    let hidden = classes.inherit(|id, &(inherited_most, inherited): &(u64, u64)| {
        let most = HIDDEN_BYTES.iter().find(|row| row.0 == classes[id].name).map_or(inherited_most, |row| row.1);
        let measured = evidence.least_gap(id).checked_sub(visible[id.index()]).filter(|&bytes| bytes <= most);
        (most, measured.unwrap_or(inherited))
    });
    visible.into_iter().zip(hidden).map(|(visible, (_, hidden))| visible + hidden).collect()
}
