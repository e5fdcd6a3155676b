//! How the JDK's collections keep their entries: one row for each class, which its subclasses share.

/// The fields that lead to a collection's entries. Where versions differ, there is a list of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// The first `size` elements of an array, nulls included.
    List(Names),
    /// The elements of an array that are not null.
    Slots(Names),
    /// A ring: as [`Shape::Slots`], starting at the index in the second field.
    Ring(Names, Names),
    /// Keys and values in turn in one array.
    Pairs(Names),
    /// Keys in one array, and in another their values where they have any.
    Parallel(Names, Names),
    /// An array of chains of nodes.
    Table,
    /// Nodes from a first one, along a field.
    Chain(Names, Names),
    /// Nodes with `left` and `right`, from `root`.
    Tree,
    /// Elements in fields of their own.
    Fields(Names),
    /// Keys and values in turn in fields of their own.
    PairFields(Names),
    /// Another collection does the work.
    Wraps(Names),
    /// The keys of a map.
    KeysOf(Names),
}

/// The names that a field has had.
pub type Names = &'static [&'static str];

/// By name within `java.util`.
const SHAPES: &[(&str, Shape)] = &[
    ("ArrayDeque", Shape::Ring(&["elements"], &["head"])),
    ("ArrayList", Shape::List(&["elementData", "array"])),
    ("Arrays$ArrayList", Shape::List(&["a"])),
    ("Collections$CheckedCollection", Shape::Wraps(&["c"])),
    ("Collections$CheckedMap", Shape::Wraps(&["m"])),
    ("Collections$EmptyList", Shape::Fields(&[])),
    ("Collections$EmptyMap", Shape::Fields(&[])),
    ("Collections$EmptySet", Shape::Fields(&[])),
    ("Collections$SetFromMap", Shape::KeysOf(&["m"])),
    ("Collections$SingletonList", Shape::Fields(&["element"])),
    ("Collections$SingletonMap", Shape::PairFields(&["k", "v"])),
    ("Collections$SingletonSet", Shape::Fields(&["element"])),
    ("Collections$SynchronizedCollection", Shape::Wraps(&["c"])),
    ("Collections$SynchronizedMap", Shape::Wraps(&["m"])),
    ("Collections$UnmodifiableCollection", Shape::Wraps(&["c"])),
    ("Collections$UnmodifiableMap", Shape::Wraps(&["m"])),
    ("EnumMap", Shape::Parallel(&["keyUniverse"], &["vals"])),
    ("HashMap", Shape::Table),
    ("HashSet", Shape::KeysOf(&["map", "backingMap"])),
    ("Hashtable", Shape::Table),
    ("IdentityHashMap", Shape::Pairs(&["table"])),
    ("ImmutableCollections$List12", Shape::Fields(&["e0", "e1"])),
    ("ImmutableCollections$ListN", Shape::List(&["elements"])),
    ("ImmutableCollections$Map1", Shape::PairFields(&["k0", "v0"])),
    ("ImmutableCollections$MapN", Shape::Pairs(&["table"])),
    ("ImmutableCollections$Set12", Shape::Fields(&["e0", "e1"])),
    ("ImmutableCollections$SetN", Shape::Slots(&["elements"])),
    ("LinkedHashMap", Shape::Chain(&["head", "header"], &["after", "nxt"])),
    ("LinkedList", Shape::Chain(&["first", "header", "voidLink"], &["next"])),
    ("PriorityQueue", Shape::Slots(&["queue", "elements"])),
    ("TreeMap", Shape::Tree),
    ("TreeSet", Shape::KeysOf(&["m", "backingMap"])),
    ("Vector", Shape::List(&["elementData"])),
    ("WeakHashMap", Shape::Table),
    ("concurrent.ArrayBlockingQueue", Shape::Ring(&["items"], &["takeIndex"])),
    ("concurrent.ConcurrentHashMap", Shape::Table),
    ("concurrent.ConcurrentHashMap$KeySetView", Shape::KeysOf(&["map"])),
    ("concurrent.ConcurrentLinkedDeque", Shape::Chain(&["head"], &["next"])),
    ("concurrent.ConcurrentLinkedQueue", Shape::Chain(&["head"], &["next"])),
    ("concurrent.ConcurrentSkipListMap", Shape::Chain(&["head"], &["node", "next"])),
    ("concurrent.ConcurrentSkipListSet", Shape::KeysOf(&["m"])),
    ("concurrent.CopyOnWriteArrayList", Shape::List(&["array", "elements"])),
    ("concurrent.CopyOnWriteArraySet", Shape::Wraps(&["al"])),
    ("concurrent.DelayQueue", Shape::Wraps(&["q"])),
    ("concurrent.LinkedBlockingDeque", Shape::Chain(&["first"], &["next"])),
    ("concurrent.LinkedBlockingQueue", Shape::Chain(&["head"], &["next"])),
    ("concurrent.LinkedTransferQueue", Shape::Chain(&["head"], &["next"])),
    ("concurrent.PriorityBlockingQueue", Shape::Slots(&["queue"])),
    ("concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue", Shape::Slots(&["queue"])),
    ("TaskQueue", Shape::Slots(&["queue"])),
];

pub(super) fn shape_of(class: &heapglass_heap::Class) -> Option<Shape> {
    match &*class.name {
        "java.lang.ThreadLocal$ThreadLocalMap" => Some(Shape::Table),
        // Since JDK 9 this leaves the fields of its superclass unused.
        "java.util.Properties" if class.fields.iter().any(|field| &*field.name == "map") => {
            Some(Shape::Wraps(&["map"]))
        }
        name => {
            let name = name.strip_prefix("java.util.")?;
            SHAPES.iter().find(|(listed, _)| *listed == name).map(|&(_, shape)| shape)
        }
    }
}
