//! Opens a dump: from the cache, or by building its index phase by phase.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use heapglass_unpack::Location;

use crate::addresses::{Addresses, Directory};
use crate::cache::{Columns, Entry, Part};
use crate::classes::Classes;
use crate::dominators::{self, Marks, Reach};
use crate::error::{Error, Result};
use crate::graph;
use crate::heap::{Facts, Heap};
use crate::objects::{Chunk, ObjectId, Objects};
use crate::options::{Options, Ownership};
use crate::paths::{self, Paths};
use crate::progress::Progress;
use crate::references::References;
use crate::roots::Roots;
use crate::scan::{Scan, Scanner};
use crate::sizes::Sizes;
use crate::source::{self, Input, MemberEnd, Source};
use crate::storage::{Carries, Frozen, Storage, system};
use crate::tree::{DominatorTree, TreeSummary};

impl Heap {
    /// Opens a dump, plain or packed. A damaged one opens as far as it goes: see [`problems`](Self::problems).
    ///
    /// The path may be `-` for standard input, or go on into an archive: see [`Location`]. The file is mapped. If it
    /// is shortened while the heap is open, reading it raises SIGBUS.
    pub fn open(path: &Path, options: &Options, progress: &dyn Progress) -> Result<Self> {
        let location = Location::of(path);
        let mut file = location.open().map_err(Error::Read)?;
        if !file.metadata().map_err(Error::Read)?.is_file() {
            file = source::receive(&file, &scratch_places(options), progress)?;
        }
        Self::open_file(&Arc::new(Input { file, location }), options, progress)
    }

    /// Opens the same dump with other options, even if it came through a pipe.
    pub fn open_again(&self, options: &Options, progress: &dyn Progress) -> Result<Self> {
        Self::open_file(&self.objects.source.input, options, progress)
    }

    fn open_file(input: &Arc<Input>, options: &Options, progress: &dyn Progress) -> Result<Self> {
        let mut entry = Entry::of(input, options);
        let file_bytes = input.file.metadata().map_err(Error::Read)?.len();
        let mut places = scratch_places(options).into_iter().filter(|place| place.may_suit(file_bytes)).peekable();
        loop {
            let storage = places.next().expect("the temporary folder is always tried");
            let prepared = storage.prepare().map_err(|cause| storage.error(cause));
            // The cache is the first place, so an index made anywhere else is not kept.
            match prepared.and_then(|()| open_in(input, entry.take(), options, storage, progress)) {
                Err(error @ Error::Storage { .. }) if places.peek().is_some() => {
                    entry = None;
                    progress.warn(&format!("{error}; going on without it"));
                }
                result => return result,
            }
        }
    }
}

/// Scratch files go to the first of these that takes them all: the cache, the temporary folder, memory.
fn scratch_places(options: &Options) -> Vec<Storage> {
    let memory_budget = options.memory_budget.unwrap_or_else(|| system::memory_limit() / 2);
    let mut places = Vec::new();
    if let Some(cache) = &options.cache {
        places.push(Storage::new(Some(&cache.folder), memory_budget));
    }
    places.push(Storage::new(Some(&std::env::temp_dir()), memory_budget));
    places.push(Storage::new(None, memory_budget));
    places
}

fn open_in(
    input: &Arc<Input>,
    entry: Option<Entry<'_>>,
    options: &Options,
    storage: Storage,
    progress: &dyn Progress,
) -> Result<Heap> {
    if let Some(saved) = entry.as_ref().and_then(Saved::load) {
        return saved.into_heap(input, storage, progress);
    }
    let mut scanner = Scanner::new(options.snapshot, &storage);
    let source = Source::open(input, &mut |start| scanner.read_so_far(start), &storage, progress)?;
    let heap = build(scanner.finish(source, progress)?, options.ownership, storage, progress)?;
    if let Some(Err(cause)) = entry.map(|entry| save(&heap, &entry)) {
        progress.warn(&format!("the index is not kept for next time: {cause}"));
    }
    Ok(heap)
}

fn build(scan: Scan, ownership: Ownership, storage: Storage, progress: &dyn Progress) -> Result<Heap> {
    let Scan { header, snapshot, objects, lengths, size_evidence, roots, stacks, mut problems } = scan;
    if progress.wants_preview() {
        progress.preview(Sizes::new(&objects.classes, header, &size_evidence).by_class(&lengths, &objects));
    }
    let roots = Roots::new(&roots, &objects, &stacks, ownership);
    let references = References::new(&objects.classes, header.id_size, ownership);
    let mut marks = Marks::new(objects.count(), &storage)?;
    let (graph, findings) =
        graph::build(&objects, &references, &roots, &storage, progress, |targets| marks.count_referrers(targets))?;
    problems.append(findings.problems);
    objects.addresses.release();

    // Both searches are serial, so they run side by side. The graph goes as soon as they are done.
    let second_round = if problems.list().is_empty() { Reach::Weak } else { Reach::Lost };
    let class_name = |object: ObjectId| objects.classes[objects.class_of[object.index()]].name.clone();
    let starts = paths::lasting_classes(&objects.classes, class_name);
    let (walk, steps) = rayon::join(
        || dominators::walk(&graph, marks, &roots, ownership, second_round, &storage, progress),
        || paths::search(&graph, &starts, &roots, &storage, progress),
    );
    drop(graph);
    let (walk, edges) = walk?;
    let steps = steps?;
    let (shape, (paths, sizes)) = rayon::join(
        || dominators::arrange(&walk, edges, &storage, progress),
        || (Paths::new(steps, objects.count(), &storage), Sizes::new(&objects.classes, header, &size_evidence)),
    );
    drop(walk);
    let paths = paths?;

    progress.begin("Adding up sizes", 0);
    let tree = DominatorTree::new(shape?, objects.count(), |batch| sizes.of(batch, &lengths, &objects), &storage)?;
    objects.class_of.release_all();

    let dangling = findings.dangling + roots.dangling;
    let facts = Facts { header, snapshot, layout: sizes.layout, ownership, dangling, problems, roots, stacks };
    Ok(Heap { facts, objects, references, tree, paths, graph: OnceLock::new(), storage })
}

/// All of a [`Heap`] that is not a column, as the cache holds it.
type Catalog = (Facts, Vec<Chunk>, Classes, Directory, Carries, TreeSummary, Vec<MemberEnd>);

fn save(heap: &Heap, entry: &Entry<'_>) -> std::io::Result<()> {
    fn part<'a, T: Pod>(name: &'static str, column: &'a Frozen<T>) -> Part<'a> {
        (name, column.file(), column.checksum())
    }
    let Heap { facts, objects, tree, paths, .. } = heap;
    let addresses = &objects.addresses;
    let catalog = (
        facts,
        &objects.chunks,
        &objects.classes,
        &addresses.directory,
        &objects.offset_carries,
        &tree.summary,
        &objects.source.member_ends,
    );
    let parts = [
        part("address-words", &addresses.words),
        part("address-lists", &addresses.lists),
        part("address-order", &addresses.object_by_rank),
        part("classes", &objects.class_of),
        part("offsets", &objects.offsets),
        part("tree-objects", &tree.objects),
        part("tree-spans", &tree.spans),
        part("tree-totals", &tree.totals),
        part("tree-places", &tree.places),
        part("tree-blocks", &tree.block_ends),
        part("paths", &paths.0),
    ];
    entry.save(&catalog, &parts, &heap.storage)
}

/// A heap from the cache, but for the dump itself.
struct Saved {
    facts: Facts,
    chunks: Vec<Chunk>,
    classes: Classes,
    addresses: Addresses,
    class_of: Frozen<crate::ClassId>,
    offsets: Frozen<u32>,
    offset_carries: Carries,
    tree: DominatorTree,
    paths: Paths,
    member_ends: Vec<MemberEnd>,
}

impl Saved {
    fn load(entry: &Entry<'_>) -> Option<Self> {
        let ((facts, chunks, classes, directory, offset_carries, summary, member_ends), columns): (
            Catalog,
            Columns<'_>,
        ) = entry.load()?;
        let addresses = Addresses {
            directory,
            words: columns.get("address-words")?,
            lists: columns.get("address-lists")?,
            object_by_rank: columns.get("address-order")?,
        };
        let tree = DominatorTree {
            summary,
            objects: columns.get("tree-objects")?,
            spans: columns.get("tree-spans")?,
            totals: columns.get("tree-totals")?,
            places: columns.get("tree-places")?,
            block_ends: columns.get("tree-blocks")?,
        };
        let (class_of, offsets, paths) =
            (columns.get("classes")?, columns.get("offsets")?, Paths(columns.get("paths")?));
        Some(Self { facts, chunks, classes, addresses, class_of, offsets, offset_carries, tree, paths, member_ends })
    }

    fn into_heap(self, input: &Arc<Input>, storage: Storage, progress: &dyn Progress) -> Result<Heap> {
        let Self { facts, chunks, classes, addresses, class_of, offsets, offset_carries, tree, paths, member_ends } =
            self;
        let source = Source::reopen(input, member_ends, &storage, progress)?;
        let id_size = facts.header.id_size;
        let references = References::new(&classes, id_size, facts.ownership);
        let objects = Objects { source, id_size, chunks, classes, addresses, class_of, offsets, offset_carries };
        Ok(Heap { facts, objects, references, tree, paths, graph: OnceLock::new(), storage })
    }
}
