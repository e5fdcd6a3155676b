//! The library's listings on random heaps, against the dominator tree itself.

use std::sync::Mutex;

use heapglass::heap::{ClassCount, Heap, Options, Progress, Silent};
use heapglass::java::Java;
use heapglass::java::Subject;
use heapglass::memory::object_set::ObjectSet;
use heapglass::memory::regions::{Detail, Region};
use heapglass::report::Value;
use heapglass::rows::{Below, Query, Row, Sort};
use heapglass_hprof::{DumpBuilder, Type};

use crate::support::{built, hotspot};

/// Lists, trees and shared objects of three classes, under an array that is wider than a page.
fn random_heap(seed: u64) -> Heap {
    let (mut dump, mut random) = (DumpBuilder::new(), fastrand::Rng::with_seed(seed));
    let classes = ["A", "B", "C"].map(|name| dump.class(name, &[("next", Type::Object), ("other", Type::Object)]));
    let (mut objects, mut heads, mut class) = (vec![0], Vec::new(), classes[0]);
    for count in 0..3000 {
        let last = objects[objects.len() - 1];
        let starts_anew = count > 1800 && random.u8(..3) == 0;
        heads.extend(starts_anew.then_some(last));
        class = if count > 1700 { classes[random.usize(..3)] } else { class };
        let other = match random.u8(..20) {
            0 if count > 1800 => objects[random.usize(1801..objects.len().max(1802)).min(objects.len() - 1)],
            1..5 => dump.primitive_array(Type::Byte, &vec![0; random.usize(..500)]),
            _ => 0,
        };
        let next = if starts_anew { 0 } else { last };
        objects.push(dump.instance(
            class,
            &[("next", heapglass_hprof::Value::Object(next)), ("other", heapglass_hprof::Value::Object(other))],
        ));
    }
    let array = dump.array(&heads);
    dump.root(array);
    Heap::open(&built(&format!("browse-{seed}.hprof"), &dump), &Options::default(), &Silent).expect("a heap")
}

/// The rows below an item, with every page fetched.
fn below(java: &Java<'_>, below: &Below) -> Vec<Row> {
    let items = match below {
        Below::Nothing => Vec::new(),
        Below::Known(items) => items.clone(),
        Below::Ask(query) => query.ask(java, 0, &Silent).expect("an answer").rows,
        Below::More(query, skip) => query.ask(java, *skip, &Silent).expect("an answer").rows,
    };
    let whole = |item: &Row| {
        if matches!(item.below, Below::More(..)) { self::below(java, &item.below) } else { vec![item.clone()] }
    };
    items.iter().flat_map(|item| whole(item)).collect()
}

/// Visits every row of a tree, and gives its depth.
fn walk(java: &Java<'_>, top: &Below, visit: &mut dyn FnMut(&Row)) -> usize {
    let mut depth_of = |item: &Row| {
        visit(item);
        1 + walk(java, &item.below, visit)
    };
    below(java, top).iter().map(&mut depth_of).max().unwrap_or(0)
}

#[test]
fn opening_the_whole_tree_meets_every_object_once_and_a_long_list_does_not_nest() {
    for heap in (0..4).map(random_heap) {
        let (java, tree, mut met) = (Java::new(&heap), heap.tree(), Vec::new());
        let depth = walk(&java, &Below::Ask(Query::Dominated(tree.root())), &mut |item| {
            let is_list = item.text().contains("linked list of");
            met.extend(
                item.subject.filter(|_| !is_list).and_then(|subject: Subject| tree.node(subject.object(&java)?)),
            );
        });
        met.sort_unstable();
        assert_eq!(met, tree.subtree(tree.root()).skip(1).collect::<Vec<_>>());
        assert!(depth < 200, "{depth}");
    }
}

#[test]
fn the_tree_by_class_counts_every_object_once() {
    for heap in (4..8).map(random_heap) {
        let (java, tree, mut objects) = (Java::new(&heap), heap.tree(), 0);
        walk(&java, &Below::Ask(Query::ByClass(ObjectSet::of(tree.root()))), &mut |item| {
            objects += if let Value::Count(count) = item.cells[2] { count } else { 0 };
        });
        assert_eq!(objects, tree.retained_objects(tree.root()));
    }
}

#[test]
fn a_regions_parts_add_up_to_it_and_zooming_keeps_its_size() {
    fn check(java: &Java<'_>, region: &Region) -> usize {
        assert!(region.parts.is_empty() || region.parts.iter().map(|part| part.bytes).sum::<u64>() == region.bytes);
        if let Some(group) = &region.set {
            assert_eq!(
                Region::of(java, group, Detail::Full, &Silent).expect("a region").bytes,
                region.bytes,
                "{}",
                region.name
            );
        }
        1 + region.parts.iter().map(|part| check(java, part)).sum::<usize>()
    }
    for heap in (8..12).map(random_heap) {
        let java = Java::new(&heap);
        let whole = Region::of(&java, &ObjectSet::of(heap.tree().root()), Detail::Full, &Silent).expect("a region");
        assert_eq!(whole.bytes, java.live_bytes());
        assert!(check(&java, &whole) > 20);
    }
}

/// The rows of the tree below a static field.
fn below_static(java: &Java<'_>, class: &str, field: &str) -> Vec<Row> {
    let object = java.target(java.static_field(class, field).expect("a field")).expect("an object");
    below(java, &Below::Ask(Query::Dominated(java.tree().node(object).expect("a node"))))
}

#[test]
fn a_maps_entries_stand_directly_under_it_with_their_keys() {
    let heap = Heap::open(&hotspot(&["Faults", "thousand"]), &Options::default(), &Silent).expect("a heap");
    let java = Java::new(&heap);
    let rows = below_static(&java, "Faults", "map");
    let mut texts: Vec<&str> = rows.iter().map(Row::text).collect();
    let mut wanted: Vec<String> = (0..1000).map(|number| format!("[\"key{number}\"] → {number}")).collect();
    texts.sort_unstable();
    wanted.sort_unstable();
    assert_eq!(texts, wanted);
    let key = below(&java, &rows[0].below);
    assert!(key[0].text().starts_with("key → \"key"), "{}", key[0].text());
}

#[test]
fn a_long_list_is_filtered_and_sorted_as_if_it_were_whole() {
    let heap = random_heap(5);
    let java = Java::new(&heap);
    let class = java.classes().named("byte[]").next().unwrap();
    let array = java.objects().find(|&object| java.class_of(object).name == "java.lang.Object[]").unwrap();
    for query in [Query::Instances(class), Query::Entries(array), Query::Dominated(java.tree().node(array).unwrap())] {
        let retained = |row: &Row| row.subject.and(row.cells[0].number());
        let mut expected: Vec<f64> = below(&java, &Below::Ask(query.clone())).iter().filter_map(retained).collect();
        expected.retain(|&bytes| bytes > 30.0);
        expected.sort_by(f64::total_cmp);
        assert!(expected.len() > 200, "{query:?} has one page");
        let arranged = query.arranged("retained>30", Some(Sort { column: 0, descending: false })).unwrap();
        assert_eq!(below(&java, &Below::Ask(arranged)).iter().filter_map(retained).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn the_preview_has_every_object_and_its_size() {
    struct Watcher(Mutex<Vec<ClassCount>>);
    impl Progress for Watcher {
        fn wants_preview(&self) -> bool {
            true
        }
        fn preview(&self, classes: Vec<ClassCount>) {
            *self.0.lock().unwrap() = classes;
        }
    }
    let watcher = Watcher(Mutex::default());
    let heap = Heap::open(&hotspot(&["GrowingVector"]), &Options::default(), &watcher).unwrap();
    let classes = watcher.0.into_inner().unwrap();
    assert_eq!(classes.iter().map(|class| class.objects).sum::<u64>(), heap.objects().len() as u64);
    let bytes: u64 = heap.objects().map(|object| heap.tree().shallow_bytes(object)).sum();
    assert_eq!(classes.iter().map(|class| class.shallow_bytes).sum::<u64>(), bytes);
}
