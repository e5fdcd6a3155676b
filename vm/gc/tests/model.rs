//! Random changes to a heap, and the same changes to a plain graph that is never collected.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use heapglass_gc::{Cause, Collection, Config, Generation, Heap, Ref, Roots, Shape, Visitor, World, layout};

const ROOTS: usize = 24;

#[derive(Default)]
struct Program {
    roots: RefCell<[Ref; ROOTS]>,
    collections: Cell<[u32; 2]>,
}

impl World for Program {
    fn roots(&self, _: Roots, visit: Visitor<'_>) {
        self.roots.borrow_mut().iter_mut().filter(|root| !root.is_null()).for_each(|root| *root = visit(*root));
    }

    fn held_by_mirror(&self, _: Ref, _: Visitor<'_>) {}

    fn mirror(&self, _: u32) -> Ref {
        Ref::NULL
    }

    fn sweep(&self, _: &dyn Fn(Ref) -> bool) {}

    fn collected(&self, collection: &Collection) {
        let mut counts = self.collections.get();
        counts[usize::from(collection.generation == Generation::Full)] += 1;
        self.collections.set(counts);
    }
}

/// Every object is an array of references, and has its number in the place of its hash.
#[derive(Default)]
struct Model {
    roots: [Option<usize>; ROOTS],
    objects: Vec<Vec<Option<usize>>>,
}

fn slot(index: usize) -> usize {
    layout::ELEMENTS + index * layout::REFERENCE
}

/// Checks that the two graphs are the same, and counts their objects.
fn compare(heap: &Heap, program: &Program, model: &Model) -> usize {
    let mut pending: Vec<_> = program.roots.borrow().iter().copied().zip(model.roots).collect();
    let mut seen = HashMap::new();
    while let Some((object, number)) = pending.pop() {
        assert_eq!((!object.is_null()).then(|| heap.read::<u32>(object, layout::HASH) as usize), number);
        let Some(number) = number else { continue };
        if let Some(earlier) = seen.insert(number, object) {
            assert_eq!(earlier, object, "an object was copied twice");
            continue;
        }
        let targets = &model.objects[number];
        assert_eq!((heap.length(object), heap.tag(object)), (targets.len(), Some(number as u32)));
        pending.extend(targets.iter().enumerate().map(|(at, &target)| (Ref(heap.read(object, slot(at))), target)));
    }
    seen.len()
}

#[test]
fn collections_keep_exactly_what_is_reachable() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let config = Config {
            young_bytes: Some(random.usize(256..1024) << 10),
            max_tenuring_threshold: random.u32(0..=15),
            pretenure_bytes: [usize::MAX, 2000][random.usize(..2)],
            poisons: true,
            has_tags: true,
            ..Config::sized(8 << 20)
        };
        let (heap, program, mut model) = (Heap::new(config).unwrap(), Program::default(), Model::default());
        let shape = Shape { bytes: slot(0) as u32, element_bytes: 4, has_reference_elements: true, ..Shape::default() };
        let class = heap.add_shape(shape);
        for step in 1..=60_000 {
            let [from, to] = [(); 2].map(|()| random.usize(..ROOTS));
            let (holder, other) = (program.roots.borrow()[from], program.roots.borrow()[to]);
            let place = model.roots[from].map(|number| (number, random.usize(..model.objects[number].len().min(3))));
            match (random.u8(..5), place) {
                (0 | 1, Some((number, at))) => {
                    heap.write_reference(holder, slot(at), other);
                    model.objects[number][at] = model.roots[to];
                }
                (2, Some((number, at))) => {
                    program.roots.borrow_mut()[to] = Ref(heap.read(holder, slot(at)));
                    model.roots[to] = model.objects[number][at];
                }
                _ => {
                    let length = if random.u8(..4) == 0 { random.usize(1..900) } else { random.usize(1..6) };
                    let object =
                        heap.allocate(class, slot(length).next_multiple_of(layout::ALIGNMENT), &program).unwrap();
                    heap.write(object, layout::LENGTH, length as u32);
                    heap.set_tag(object, model.objects.len() as u32);
                    heap.write(object, layout::HASH, model.objects.len() as u32);
                    (program.roots.borrow_mut()[to], model.roots[to]) = (object, Some(model.objects.len()));
                    model.objects.push(vec![None; length]);
                }
            }
            if step % 500 == 0 {
                compare(&heap, &program, &model);
                heap.verify(&program).unwrap();
            }
            if step % 20_000 == 0 {
                heap.collect_all(Cause::Request, false, &program);
                assert_eq!(heap.objects().count(), compare(&heap, &program, &model), "seed {seed}");
            }
        }
        assert!(program.collections.get().iter().all(|&count| count >= 3), "seed {seed}");
    }
}
