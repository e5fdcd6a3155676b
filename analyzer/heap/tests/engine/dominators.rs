//! Dominators, retained sizes and paths on random and on awkward graphs, against petgraph and brute force.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fastrand::Rng;
use heapglass_heap::{GroupTotals, Heap, Id, ObjectId, Options, Ownership, Silent, Type};
use heapglass_hprof::DumpBuilder;
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use crate::{open, retained, try_open};

const FIELDS: [&str; 4] = ["a", "b", "c", "d"];

/// A heap as plain lists. Node 0 is above the roots; the next three are the classes of the others.
struct Model {
    addresses: Vec<Id>,
    strong: Vec<Vec<usize>>,
    weak: Vec<Vec<usize>>,
    dump: Vec<u8>,
}

impl Model {
    fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut dump = DumpBuilder::new();
        let count = rng.usize(6..120);
        let density = rng.f64() * 0.5;
        let weak_share = rng.f64() * 0.4;
        let fields = FIELDS.map(|name| (name, Type::Object));
        let reference = dump.class("java.lang.ref.Reference", &[("referent", Type::Object)]);
        let classes = [
            dump.class("Small", &fields),
            dump.subclass("Big", 0, &[&fields[..], &[("x", Type::Long)]].concat()),
            dump.subclass("Weak", reference, &fields),
        ];
        let mut addresses = [&[0][..], &classes].concat();
        let mut strong = vec![Vec::new(); count];
        let mut weak = strong.clone();
        for edges in &mut strong[4..] {
            let class = if rng.f64() < weak_share { 2 } else { rng.usize(..2) };
            addresses.push(dump.instance(classes[class], &[]));
            edges.push(1 + class);
        }
        for class in 1..4 {
            strong[class] = vec![rng.usize(4..count), rng.usize(4..count)];
            dump.set_loader(addresses[class], addresses[strong[class][0]]);
            dump.set_static(addresses[class], "held", addresses[strong[class][1]]);
        }
        for node in 4..count {
            // Near targets make the long chains and deep trees that uniform ones never do.
            let pick =
                |rng: &mut Rng| if rng.bool() { rng.usize(4..count) } else { (node + rng.usize(1..4)).min(count - 1) };
            if strong[node][0] == 3 {
                weak[node].push(pick(&mut rng));
                dump.set(addresses[node], "referent", addresses[weak[node][0]]);
            }
            for field in FIELDS {
                if rng.f64() < density {
                    let target = pick(&mut rng);
                    strong[node].push(target);
                    dump.set(addresses[node], field, addresses[target]);
                }
            }
        }
        strong[0] = (0..rng.usize(1..4)).map(|_| rng.usize(4..count)).collect();
        strong[0].iter().for_each(|&root| dump.root(addresses[root]));
        Self { addresses, strong, weak, dump: dump.to_bytes() }
    }

    /// The edges that own under a rule, straight from its definition.
    fn owning(&self, ownership: Ownership) -> Vec<Vec<usize>> {
        let strongly_held = distances(&self.strong, None);
        let edges = |node: usize| {
            let all =
                self.strong[node].iter().map(|&to| (to, true)).chain(self.weak[node].iter().map(|&to| (to, false)));
            let owns = |&(to, is_strong): &(usize, bool)| {
                ownership == Ownership::All
                    || !strongly_held.contains_key(&to)
                    || (is_strong && strongly_held.contains_key(&node))
            };
            all.filter(owns).map(|(to, _)| to).collect()
        };
        (0..self.strong.len()).map(edges).collect()
    }

    fn object(&self, heap: &Heap, node: usize) -> ObjectId {
        heap.find(self.addresses[node]).expect("an object")
    }
}

/// How far each reachable node is from node 0, with one node deleted.
fn distances(edges: &[Vec<usize>], deleted: Option<usize>) -> BTreeMap<usize, usize> {
    let mut found = BTreeMap::from([(0, 0)]);
    let mut queue = VecDeque::from([0]);
    while let Some(node) = queue.pop_front() {
        for &target in edges[node].iter().filter(|&&target| Some(target) != deleted) {
            let distance = found[&node] + 1;
            found.entry(target).or_insert_with(|| {
                queue.push_back(target);
                distance
            });
        }
    }
    found
}

fn each_model(mut check: impl FnMut(u64, &Model, &Heap, Ownership)) {
    for seed in 0..300 {
        let model = Model::random(seed);
        let ownership = if seed % 3 == 0 { Ownership::All } else { Ownership::Strong };
        let heap = try_open(&model.dump, &Options { ownership, ..Options::default() }).expect("a dump");
        check(seed, &model, &heap, ownership);
    }
}

#[test]
fn dominators_equal_petgraphs() {
    each_model(|seed, model, heap, ownership| {
        let edges = model.owning(ownership);
        let tree = heap.tree();
        let mut graph = DiGraph::<(), ()>::from_edges(
            (0..).zip(&edges).flat_map(|(from, row)| row.iter().map(move |&to| (from, to as u32))),
        );
        (graph.node_count()..edges.len()).for_each(|_| _ = graph.add_node(()));
        let oracle = simple_fast(&graph, NodeIndex::new(0));
        for node in 1..edges.len() {
            let expected = oracle.immediate_dominator(NodeIndex::new(node)).map(|it| model.addresses[it.index()]);
            let parent = tree.node(model.object(heap, node)).and_then(|node| tree.parent(node));
            assert_eq!(
                parent.map(|it| tree.object(it).map_or(0, |it| heap.address(it))),
                expected,
                "seed {seed}, node {node}"
            );
        }
    });
}

#[test]
fn retained_sizes_equal_what_deleting_frees() {
    each_model(|seed, model, heap, ownership| {
        let edges = model.owning(ownership);
        let tree = heap.tree();
        let reachable = distances(&edges, None);
        let strongly_held = distances(&model.strong, None);
        let bytes =
            |nodes: &[usize]| nodes.iter().map(|&node| tree.shallow_bytes(model.object(heap, node))).sum::<u64>();
        for &node in reachable.keys().skip(1) {
            let left = distances(&edges, Some(node));
            let mut freed: Vec<usize> = reachable.keys().copied().filter(|it| !left.contains_key(it)).collect();
            let ours = tree.node(model.object(heap, node)).expect("reachable");
            assert_eq!(
                (tree.retained_bytes(ours), tree.retained_objects(ours)),
                (bytes(&freed), freed.len() as u64),
                "seed {seed}"
            );
            if ownership == Ownership::Strong {
                freed.retain(|it| strongly_held.contains_key(it));
                assert_eq!(
                    (tree.strong_bytes(ours), tree.is_weak(ours)),
                    (bytes(&freed), freed.is_empty()),
                    "seed {seed}"
                );
            }
        }
        assert_eq!(tree.unreachable().0.len(), edges.len() - reachable.len(), "seed {seed}");
    });
}

#[test]
fn paths_are_shortest_and_referrers_complete() {
    each_model(|seed, model, heap, ownership| {
        let shortest = distances(&model.strong, None);
        let reachable = distances(&model.owning(ownership), None);
        for node in 4..model.strong.len() {
            let object = model.object(heap, node);
            let path: Vec<ObjectId> = heap.path_to_root(object).collect();
            assert_eq!(path.is_empty(), !reachable.contains_key(&node), "seed {seed}");
            assert!(shortest.get(&node).is_none_or(|&steps| steps == path.len()), "seed {seed}");
            assert!(path.windows(2).all(|pair| heap.link(pair[1], pair[0]).is_some()), "seed {seed}");

            let refers = |&from: &usize| model.strong[from].contains(&node) || model.weak[from].contains(&node);
            let expected: Vec<ObjectId> =
                (1..model.strong.len()).filter(refers).map(|from| model.object(heap, from)).collect();
            assert_eq!(heap.referrers(object, &Silent).expect("not cancelled"), expected, "seed {seed}");
        }
    });
}

#[test]
fn petgraph_walks_the_object_graph() {
    each_model(|seed, model, heap, _| {
        let graph = heap.graph(&Silent).expect("room");
        let mut edges = model.owning(Ownership::All);
        edges[0].truncate(1);
        let expected: BTreeSet<ObjectId> =
            distances(&edges, None).into_keys().skip(1).map(|it| model.object(heap, it)).collect();
        let found = Dfs::new(graph, model.object(heap, edges[0][0]))
            .iter(graph)
            .filter(|&it| heap.root_kinds(it).all(|kind| kind != heapglass_heap::RootKind::StickyClass));
        assert_eq!(found.collect::<BTreeSet<_>>(), expected, "seed {seed}");
    });
}

/// A list of 24-byte nodes, each with one more edge to wherever `other` says.
fn linked(count: usize, other: impl Fn(usize) -> usize) -> (Vec<Id>, Vec<u8>) {
    let mut dump = DumpBuilder::new();
    let classes = ["Even", "Odd"].map(|name| dump.class(name, &[("next", Type::Object), ("other", Type::Object)]));
    let nodes: Vec<Id> = (0..count).map(|at| dump.instance(classes[at % 2], &[])).collect();
    for (at, &node) in nodes.iter().enumerate() {
        dump.set(node, "next", nodes.get(at + 1).copied().unwrap_or(0));
        dump.set(node, "other", nodes.get(other(at)).copied().unwrap_or(0));
    }
    dump.root(nodes[0]);
    (nodes, dump.to_bytes())
}

#[test]
fn deep_graphs_need_no_stack_and_no_memory() {
    const COUNT: usize = 600_000;
    let (nodes, doubly_linked) = linked(COUNT, |at| at.saturating_sub(1));
    for memory_budget in [None, Some(0)] {
        let heap = try_open(&doubly_linked, &Options { memory_budget, ..Options::default() }).expect("a dump");
        assert!(nodes.iter().rev().zip(1..).all(|(&node, behind)| retained(&heap, node) == Some(24 * behind)));

        // Big enough to be added up in parts.
        let tree = heap.tree();
        let odd = heap.classes().named("Odd").next().expect("a class");
        let totals = tree.totals_by(tree.root(), 2, |object| usize::from(heap.class_id(object) == odd));
        let half = COUNT as u64 / 2;
        assert_eq!(
            totals[1],
            GroupTotals { objects: half, shallow_bytes: 24 * half, retained_bytes: 24 * (2 * half - 1) }
        );
    }

    // With a rung over each node, only the first dominates anything.
    let heap = open(&linked(COUNT, |at| at + 2).1);
    assert!(nodes[1..].iter().all(|&node| retained(&heap, node) == Some(24)));
    assert_eq!(retained(&heap, nodes[0]), Some(24 * COUNT as u64));
}
