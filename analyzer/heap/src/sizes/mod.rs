//! Shallow sizes as the JVM had them. A dump states none, so they follow from fields, lengths and addresses.

mod layout;
mod packing;

use heapglass_hprof::{Header, HeapRecord, Version};

pub use self::layout::Layout;
use crate::classes::{Class, ClassId, Classes, FieldSlot};
use crate::objects::{ObjectId, Objects};
use crate::progress::ClassCount;
use crate::scan::Lengths;

/// JDK classes whose instances are bigger than their fields: by how much usually, and at most.
///
/// The JVM injects fields or pads `@Contended` ones, differently in each version, so the addresses decide if they can.
const HIDDEN_BYTES: [(&str, u64, u64); 17] = [
    ("java.lang.Class", 32, 64),
    ("java.lang.ClassLoader", 8, 8),
    ("java.lang.InternalError", 0, 8),
    ("java.lang.Module", 8, 8),
    ("java.lang.StackFrameInfo", 0, 16),
    ("java.lang.Thread", 0, 400),
    ("java.lang.invoke.CallSite", 0, 16),
    ("java.lang.invoke.MemberName", 8, 32),
    ("java.lang.invoke.MethodHandleNatives$CallSiteContext", 16, 16),
    ("java.lang.invoke.ResolvedMethodName", 8, 16),
    ("java.util.concurrent.ConcurrentHashMap$CounterCell", 256, 264),
    ("java.util.concurrent.Exchanger$Node", 256, 264),
    ("java.util.concurrent.Exchanger$Slot", 256, 264),
    ("java.util.concurrent.ForkJoinPool", 256, 272),
    ("java.util.concurrent.ForkJoinPool$WorkQueue", 256, 400),
    ("java.util.concurrent.SubmissionPublisher$BufferedSubscription", 512, 528),
    ("java.util.concurrent.atomic.Striped64$Cell", 256, 264),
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
    /// An array, or an instance: its length is 0.
    Linear { base: u64, element: u64 },
    /// An instance of `Class` with the static fields behind it.
    ClassObject(u64),
    /// A parked virtual thread's frames, which the dump leaves out but for their size.
    StackChunk { words: FieldSlot },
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
                let element = ty.bytes(layout.reference_bytes as usize) as u64;
                Rule::Linear { base: u64::from(layout.array_header_bytes).next_multiple_of(element), element }
            }
            None if id == ClassId::CLASS => Rule::ClassObject(size),
            None if class.name == "jdk.internal.vm.StackChunk" => classes
                .field(id, "size")
                .map_or(Rule::Linear { base: size, element: 0 }, |words| Rule::StackChunk { words }),
            None => Rule::Linear { base: size, element: 0 },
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

    /// The sizes of a batch of objects, 0 for what is none.
    pub fn of(&self, batch: &[ObjectId], lengths: &Lengths, objects: &Objects) -> Vec<u64> {
        // Gathering first, with no branch in the way, lets the cache misses overlap.
        let class_of = &*objects.class_of;
        let classes: Vec<_> = batch.iter().map(|object| class_of.get(object.index()).copied()).collect();
        let size = |((&object, class), length): ((&ObjectId, Option<ClassId>), u32)| {
            let Some(class) = class else { return 0 };
            match self.rules[class.index()] {
                Rule::Linear { base, element } => self.layout.align(base + u64::from(length) * element),
                Rule::ClassObject(bytes) => {
                    self.layout.align(bytes + self.static_bytes.get(length as usize).unwrap_or(&0))
                }
                Rule::StackChunk { words } => self.stack_chunk(object, words, objects),
            }
        };
        batch.iter().zip(classes).zip(lengths.of(batch)).map(size).collect()
    }

    /// All objects, added up by class.
    pub fn by_class(&self, lengths: &Lengths, objects: &Objects) -> Vec<ClassCount> {
        const BATCH: usize = 1 << 12;
        let named =
            |(_, class): (ClassId, &Class)| ClassCount { class: class.name.clone(), objects: 0, shallow_bytes: 0 };
        let mut counts: Vec<ClassCount> = objects.classes.iter().map(named).collect();
        for start in (0..objects.count()).step_by(BATCH) {
            let batch: Vec<ObjectId> =
                (start..objects.count().min(start + BATCH)).map(|at| ObjectId(at as u32)).collect();
            for (object, bytes) in batch.iter().zip(self.of(&batch, lengths, objects)) {
                let count = &mut counts[objects.class_of[object.index()].index()];
                count.objects += 1;
                count.shallow_bytes += bytes;
            }
        }
        counts.retain(|count| count.objects > 0);
        counts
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
    let hidden = classes.inherit(|id, &inherited: &Option<u64>| {
        let listed = HIDDEN_BYTES.iter().find(|row| row.0 == classes[id].name).map(|row| (row.1, row.2));
        // A subclass hides the same fields, give or take padding.
        let (usual, most) = listed.or(inherited.map(|bytes| (bytes, bytes + u64::from(evidence.alignment))))?;
        Some(evidence.least_gap(id).checked_sub(visible[id.index()]).filter(|&bytes| bytes <= most).unwrap_or(usual))
    });
    let size = |(visible, hidden): (u64, Option<u64>)| {
        (visible + hidden.unwrap_or(0)).next_multiple_of(evidence.alignment.into())
    };
    visible.into_iter().zip(hidden).map(size).collect()
}
