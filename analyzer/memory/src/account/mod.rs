//! Divides all that a dump shows among holders: the heap, memory outside it, threads, classes and descriptors.
//!
//! The biggest objects are followed down the dominator tree as far as the entries of collections. What lies there goes
//! to the collection's holder. What several own goes to the one on its best path, by a sample.

mod amount;
mod chains;
mod explore;
mod locate;
mod resources;

use std::cmp::Reverse;

use heapglass_heap::ObjectId;
use heapglass_java::collections::limits;
use heapglass_java::descriptors::Descriptor;
use heapglass_java::loaders::Loader;
use heapglass_java::native::{Block, NettyPools};
use heapglass_java::thread_locals::ThreadLocalValue;
use heapglass_java::{Hold, Holder, Java, Origin, names};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::amount::Amount;
use self::locate::Regions;
use crate::accumulation::{AccumulationPoint, Container, MANY};
use crate::votes::commonest;

/// The name under which an account has what is too scattered to have a holder.
pub const REST: &str = "(the rest)";

/// So many holders above its own are in a [`Key`].
pub(crate) const KEPT_ABOVE: usize = 3;

/// How closely a heap is looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Holders of a few KiB are seen.
    Sizeable,
    /// So are smaller ones, which may be big in another dump.
    ForComparing,
}

/// What a holding is known by in every dump.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// Its holder, [without numbers](names::without_numbers).
    pub name: String,
    /// The holder of the object that has that field, and the few before it. These tell two objects of one class apart.
    pub above: Vec<String>,
}

impl Key {
    /// The key of a holder that has none above it.
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), above: Vec::new() }
    }
}

/// What one holder holds.
#[derive(Clone, Debug)]
pub struct Holding {
    /// What it is known by.
    pub key: Key,
    /// The holder, and the objects at its ends on the way to the biggest point.
    pub hold: Hold,
    /// How much it holds. No byte is in two holdings.
    pub amount: Amount,
    /// Its containers, the biggest first; or its biggest object, if that has most.
    pub points: Vec<AccumulationPoint>,
    /// Whether it is within one of many alike entries, which in another dump may not have been looked into.
    pub is_among_alike: bool,
    /// If it is a `ThreadLocal`, its values.
    pub thread_local_values: Vec<ThreadLocalValue>,
    /// Its memory outside the heap.
    pub blocks: Vec<Block>,
    /// Its open files and sockets.
    pub descriptors: Vec<Descriptor>,
    /// The class loaders that it keeps.
    pub loaders: Vec<Loader>,
    /// Its live threads.
    pub threads: Vec<ObjectId>,
    owners: FxHashSet<ObjectId>,
}

impl Holding {
    /// The biggest point. Only the rest has none.
    pub fn main(&self) -> Option<&AccumulationPoint> {
        self.points.first()
    }

    /// The biggest point, if that has entries.
    pub fn container(&self) -> Option<&AccumulationPoint> {
        self.main().filter(|point| point.container != Container::Single)
    }

    /// The object to show: the biggest container, or what the field refers to.
    pub fn object(&self) -> ObjectId {
        self.container().map_or(self.hold.held, |point| point.object)
    }

    /// The class of key, value or element that retains most; failing that, of the container.
    pub fn class(&self, java: &Java<'_>) -> String {
        let own = java.class_id(self.object());
        let class = match self.container() {
            _ if self.key.name == REST => return String::new(),
            None => commonest(self.thread_local_values.iter().map(|value| java.class_id(value.object))).unwrap_or(own),
            Some(point) if point.container == Container::Linked && java.is_application(own) => own,
            Some(point) => point.member_class().unwrap_or(own),
        };
        names::stable(&java.classes()[class].name)
    }

    /// Puts the points in order, and counts the entries.
    fn finish(&mut self, java: &Java<'_>) {
        // A few bytes of one object say less than a collection does.
        let weight = |point: &AccumulationPoint| {
            if point.container == Container::Single { point.bytes / 8 } else { point.bytes }
        };
        self.points.sort_by_key(|point| (Reverse(weight(point)), point.object));
        self.amount.places = self.owners.len() as u64;
        if !self.thread_local_values.is_empty() {
            self.points.clear();
            self.amount.entries = self.thread_local_values.len() as u64;
            return;
        }
        if let Some(chain) = self.points.first_mut()
            && chain.container == Container::Linked
            && chain.shared_bytes > chain.bytes / 2
            && chain.entries >= MANY
        {
            // Other holders may lead into the same links. Then the count is not this one's.
            let counted = chains::count_links(java, chain.object).filter(|&links| links < 2 * chain.entries);
            chain.entries = counted.unwrap_or(chain.entries);
        }
        let Some(main) = self.points.first().cloned() else { return };
        self.points.retain(|point| point.container != Container::Single || *point == main);
        self.hold = java.hold(main.object);
        if main.container == Container::Single {
            let buffer = java.path_to_root(main.object).take(2).find_map(|step| limits::buffered_length(java, step));
            self.amount.buffered_bytes = buffer.unwrap_or(0);
            return;
        }
        self.amount.entries = self.alike_points().map(|point| point.entries).sum();
    }

    /// The containers that hold what the biggest does, as the shards of a map do.
    pub fn alike_points(&self) -> impl Iterator<Item = &AccumulationPoint> {
        let member_class = self.main().and_then(AccumulationPoint::member_class);
        self.points.iter().filter(move |point| point.member_class() == member_class)
    }
}

/// A heap, divided among holders.
#[derive(Debug)]
pub struct Account {
    /// The holdings. The first is [the rest](REST).
    pub holdings: Vec<Holding>,
    by_key: FxHashMap<Key, usize>,
    /// By the holder's name and the object that has its field.
    by_place: FxHashMap<(String, ObjectId), usize>,
    regions: Regions,
}

impl Account {
    /// Takes time in proportion to the heap, and gives the same for the same dump.
    pub fn of(java: &Java<'_>, precision: Precision) -> Self {
        let mut account = Self {
            holdings: Vec::new(),
            by_key: FxHashMap::default(),
            by_place: FxHashMap::default(),
            regions: Regions::default(),
        };
        let nowhere = java.objects().next().unwrap_or_default();
        let holder = Holder { name: REST.to_owned(), class: None, origin: Origin::Native };
        account.open(Key::named(REST), Hold { holder, owner: nowhere, held: nowhere, root: nowhere });
        let values = heapglass_java::thread_locals::values(java);
        explore::run(java, &mut account, precision, &values);
        resources::move_thread_locals(java, &mut account, values);
        resources::add(java, &mut account);
        account.holdings.iter_mut().for_each(|holding| holding.finish(java));
        account
    }

    /// The holding that a key stands for.
    pub fn holding(&self, key: &Key) -> Option<&Holding> {
        self.by_key.get(key).map(|&index| &self.holdings[index])
    }

    /// What all holdings add up to.
    pub fn total(&self) -> Amount {
        self.holdings.iter().map(|holding| holding.amount).sum()
    }

    /// The index of the holding for an object's holder, which is made if it is new.
    fn index_for(&mut self, java: &Java<'_>, object: ObjectId) -> usize {
        let hold = java.hold(object);
        // A class or a root that no field leads to.
        if hold.owner == hold.held && java.class_id(hold.held) == heapglass_heap::ClassId::CLASS {
            return 0;
        }
        let place = (names::without_numbers(&hold.holder.name), hold.owner);
        if let Some(&index) = self.by_place.get(&place) {
            return index;
        }
        let mut key = Key::named(&place.0);
        let mut owner = hold.owner;
        // A pool's chunks are on many paths, and are one holder.
        while key.above.len() < KEPT_ABOVE && !NettyPools::is_part(&key.name) {
            let above = java.hold(owner);
            let name = names::without_numbers(&above.holder.name);
            if name.starts_with('(') || name == *key.above.last().unwrap_or(&key.name) {
                break;
            }
            key.above.push(name);
            owner = above.owner;
        }
        let index = self.open(key, hold);
        self.by_place.insert(place, index);
        index
    }

    fn open(&mut self, key: Key, hold: Hold) -> usize {
        let index = *self.by_key.entry(key.clone()).or_insert(self.holdings.len());
        let owner = hold.owner;
        if index == self.holdings.len() {
            self.holdings.push(Holding {
                key,
                hold,
                amount: Amount::default(),
                points: Vec::new(),
                is_among_alike: false,
                thread_local_values: Vec::new(),
                blocks: Vec::new(),
                descriptors: Vec::new(),
                loaders: Vec::new(),
                threads: Vec::new(),
                owners: FxHashSet::default(),
            });
        }
        self.holdings[index].owners.insert(owner);
        index
    }
}
