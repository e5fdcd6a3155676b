//! What one recording, or several of one JVM, say of memory.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use crate::Run;
use crate::chunk::{Events, HEADER_BYTES, Header, MAGIC};
use crate::metadata::Types;
use crate::stacks::{Decoder, Stack};
use crate::value::Value;

/// The JVM starts a new chunk at 12 MB, unless it is told otherwise.
const LARGEST_CHUNK_BYTES: u64 = 2 << 30;
/// So many steps of the path from an old object to a root are read.
const LONGEST_PATH: usize = 256;

/// Why nothing of a file could be read.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("not a recording of Flight Recorder's")]
    NotARecording,
    #[error("its format is version {0}, as before JDK 11 and 8u262; Heapglass reads version 2")]
    Version(u16),
    #[error("{0}")]
    Damaged(String),
    #[error("cannot read it: {0}")]
    Read(#[from] io::Error),
}

/// Whether a file that starts so is a recording.
pub fn is_recording(start: &[u8]) -> bool {
    start.starts_with(MAGIC)
}

/// An object that the JVM sampled when it was allocated, and that was still alive when the recording was written.
#[derive(Clone, Debug)]
pub struct OldObject {
    /// Its address at that time.
    pub address: u64,
    /// Its class.
    pub class: Arc<str>,
    /// When it was allocated, in seconds since 1970.
    pub allocated: f64,
    /// How long it had lived, in seconds.
    pub age: f64,
    /// Where it was allocated.
    pub stack: Stack,
    /// With `path-to-gc-roots=true`, each `Class.field` on its path from a root, the nearest first.
    pub fields: Vec<String>,
}

/// What was allocated at one stack, going by samples.
#[derive(Clone, Debug)]
pub struct Allocation {
    /// Where.
    pub stack: Stack,
    /// The class of what was allocated.
    pub class: Arc<str>,
    /// About how many bytes.
    pub bytes: u64,
}

/// What was read.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The newest set of samples of old objects.
    pub old_objects: Vec<OldObject>,
    /// One for each JVM that was recorded.
    pub runs: Vec<Run>,
    /// Why it could be read only in part.
    pub problems: Vec<String>,
    /// By stack and class: the bytes by `ObjectAllocationSample`, and by the older events for each buffer.
    allocated: BTreeMap<(Stack, Arc<str>), [u64; 2]>,
    /// When the old objects were written.
    sampled: f64,
    /// When each chunk so far began. Two dumps of one recording have chunks in common.
    /// By run and id.
    sampled_threads: std::collections::BTreeSet<(usize, u64)>,
    chunk_starts: Vec<f64>,
}

impl Recording {
    /// Reads a file. One that is cut or damaged gives what is there, and a [problem](Self::problems).
    pub fn read(input: impl Read) -> Result<Self, Error> {
        let mut recording = Self::default();
        recording.read_more(input).map(|()| recording)
    }

    /// Adds another file.
    pub fn read_more(&mut self, mut input: impl Read) -> Result<(), Error> {
        let mut types = None;
        let mut offset = 0;
        loop {
            let mut bytes = Vec::new();
            input.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
            let header = match Header::parse(&bytes) {
                Some(header) if header.version == 2 => header,
                Some(header) if offset == 0 => return Err(Error::Version(header.version)),
                _ if offset == 0 && !is_recording(&bytes) => return Err(Error::NotARecording),
                _ if offset == 0 => return Err(Error::Damaged("it is cut short within its header".to_owned())),
                _ if bytes.is_empty() => return Ok(()),
                _ => return self.stop(true, format!("at byte {offset} there is no chunk's header")),
            };
            let wanted = if header.is_finished { header.bytes - HEADER_BYTES as u64 } else { LARGEST_CHUNK_BYTES };
            bytes.clear();
            // What an inflater gave before it failed is still of use.
            let failure = input.by_ref().take(wanted.min(LARGEST_CHUNK_BYTES)).read_to_end(&mut bytes).err();
            let events = Events::of(&bytes);
            // JDK 11 writes the types last, so a chunk that is cut has only those of the one before.
            types = events.types().or(types);
            let Some(types) = &types else {
                return self.stop(
                    false,
                    format!(
                        "it ends or is damaged at byte {}, before it has said what its events mean",
                        HEADER_BYTES + bytes.len() - events.bytes_left
                    ),
                );
            };
            let has_all_constants = self.add_chunk(&header, &events, types);
            let end = offset + HEADER_BYTES + bytes.len() - events.bytes_left;
            if let Some(cause) = failure {
                return self.stop(true, format!("it cannot be read past byte {end}: {cause}"));
            } else if !header.is_finished {
                return self.stop(true, format!("the JVM had not finished the chunk at byte {offset}"));
            } else if events.bytes_left > 0 || (bytes.len() as u64) < wanted {
                return self.stop(true, format!("it is cut short or damaged at byte {end}"));
            } else if !has_all_constants {
                self.problems.push(format!("the constants of the chunk at byte {offset} are damaged"));
            }
            offset = end;
        }
    }

    fn stop(&mut self, has_read_some: bool, problem: String) -> Result<(), Error> {
        if !has_read_some {
            return Err(Error::Damaged(problem));
        }
        self.problems.push(problem);
        Ok(())
    }

    /// What was allocated, by stack and class.
    pub fn allocations(&self) -> Vec<Allocation> {
        // With both kinds of event, each byte would count twice.
        let kind = usize::from(self.allocated.values().all(|bytes| bytes[0] == 0));
        let sampled = self.allocated.iter().filter(|(_, bytes)| bytes[kind] > 0);
        sampled
            .map(|((stack, class), bytes)| Allocation {
                stack: Arc::clone(stack),
                class: Arc::clone(class),
                bytes: bytes[kind],
            })
            .collect()
    }

    /// Says whether all of its constants could be read.
    fn add_chunk(&mut self, header: &Header, events: &Events<'_>, types: &Types) -> bool {
        if self.chunk_starts.contains(&header.start) {
            return true;
        }
        self.chunk_starts.push(header.start);
        let (context, is_whole) = events.context(types);
        let values = || events.ordinary().map(|(type_id, input)| Value::new(&context, type_id, input));
        let jvm = values().find(|event| event.type_name() == "jdk.JVMInformation");
        let jvm_start = jvm.and_then(|jvm| jvm.number("jvmStartTime")).map(|millis| millis as f64 / 1000.0);
        let known = self.runs.iter().rposition(|run| jvm_start.is_none() || run.jvm_start == jvm_start);
        let run = known.unwrap_or(self.runs.len());
        if known.is_none() {
            self.runs.push(Run { jvm_start, ..Run::default() });
        }
        let (start, end) = self.runs[run].span.unwrap_or((header.start, header.start));
        self.runs[run].span = Some((start.min(header.start), end.max(header.start + header.seconds)));

        let mut decoder = Decoder::default();
        for event in values() {
            match event.type_name() {
                "jdk.OldObjectSample" => self.add_old_object(event, header, &mut decoder),
                // A thread's first sample weighs all that it has allocated since it started, whenever that was.
                "jdk.ObjectAllocationSample" if self.is_first_sample(event, run) => None,
                "jdk.ObjectAllocationSample" => self.add_allocation(event, 0, "weight", &mut decoder),
                "jdk.ObjectAllocationInNewTLAB" => self.add_allocation(event, 1, "tlabSize", &mut decoder),
                "jdk.ObjectAllocationOutsideTLAB" => self.add_allocation(event, 1, "allocationSize", &mut decoder),
                _ => self.runs[run].add(event, header),
            };
        }
        is_whole
    }

    fn is_first_sample(&mut self, event: Value<'_>, run: usize) -> bool {
        let thread = event.get("eventThread").and_then(|thread| thread.number("javaThreadId"));
        thread.is_some_and(|thread| self.sampled_threads.insert((run, thread)))
    }

    fn add_allocation(&mut self, event: Value<'_>, kind: usize, weight: &str, decoder: &mut Decoder) -> Option<()> {
        let key = (decoder.stack_of(event), decoder.class_in(event, "objectClass")?);
        let sum = &mut self.allocated.entry(key).or_default()[kind];
        *sum = sum.saturating_add(event.number(weight)?);
        Some(())
    }

    /// All samples are written again each time that the recording is, with that time as their start.
    fn add_old_object(&mut self, event: Value<'_>, header: &Header, decoder: &mut Decoder) -> Option<()> {
        let time = header.time(event.number("startTime")?);
        if time > self.sampled {
            self.sampled = time;
            self.old_objects.clear();
        } else if time < self.sampled {
            return None;
        }
        let object = event.get("object")?;
        let allocated = header.time(event.number("allocationTime")?);
        self.old_objects.push(OldObject {
            address: object.number("address")?,
            class: decoder.class_in(object, "type")?,
            allocated,
            age: (time - allocated).max(0.0),
            stack: decoder.stack_of(event),
            fields: fields_above(object, decoder),
        });
        Some(())
    }
}

fn fields_above(object: Value<'_>, decoder: &mut Decoder) -> Vec<String> {
    let references =
        std::iter::successors(object.get("referrer"), |reference| reference.get("object")?.get("referrer"));
    let name = |reference: Value<'_>| {
        let field = reference.get("field")?.text("name")?;
        let owner = reference.get("object")?;
        // A static field's owner is a `Class`, and only its description says which.
        let described = owner.text("description").and_then(|text| Some(text.strip_prefix("Class Name: ")?.into()));
        Some(format!("{}.{field}", described.or_else(|| decoder.class_in(owner, "type"))?))
    };
    references.take(LONGEST_PATH).filter_map(name).collect()
}
