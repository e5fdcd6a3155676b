//! What the name of a method says that it does to the collection, buffer or service that it is called on.

/// What a call does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Adds,
    Removes,
    /// It gives the collection in another form: an iterator, its values, a part of it.
    Views,
    /// It gives one entry.
    Fetches,
    /// It gives the number of entries.
    Counts,
    Reads,
    /// The name does not say.
    Unknown,
}

/// Whole names, or the first words of names.
const VERBS: [(Verb, &str); 6] = [
    (Verb::Counts, "size length mappingCount estimatedSize"),
    (
        Verb::Removes,
        "remove clear poll take pop drain delete evict invalidate unregister unsubscribe deregister purge close shutdown \
         reset retainAll release setLength setSize dequeue cleanUp expire detach cancel complete dispose getAndSet",
    ),
    (
        Verb::Adds,
        "add put offer push insert append write register subscribe schedule submit execute compute merge enqueue save \
         persist prepare create allocate parse define then when handle exceptionally set record attach bind open new \
         print load",
    ),
    (
        Verb::Views,
        "iterator listIterator values keySet entrySet navigableKeySet descending subList subMap subSet headMap headSet \
         tailMap tailSet asMap reversed elements keys stream parallelStream filter",
    ),
    (Verb::Fetches, "get next previous peek element first last floor ceiling higher lower"),
    (
        Verb::Reads,
        "is has contains spliterator forEach to equals hashCode indexOf lastIndexOf sort wait \
         notify notifyAll remainingCapacity clone charAt substring capacity ensureCapacity trimToSize flush join",
    ),
];

impl Verb {
    pub fn of(method: &str) -> Self {
        // `putAll` starts with the word `put`, but `popular` not with `pop`.
        let starts_with =
            |word: &str| method.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
        if method == "computeIfPresent" {
            return Self::Unknown;
        }
        let listed = VERBS.iter().find(|(_, words)| words.split(' ').any(starts_with));
        listed.map_or(Self::Unknown, |&(verb, _)| verb)
    }
}

/// Whether a method only sets an option, to a number or a flag.
pub(crate) fn is_setting(method: &str, descriptor: &str) -> bool {
    method.starts_with("set") && method != "set" && matches!(descriptor.split_once(')'), Some(("(Z" | "(I" | "(J", _)))
}

/// Whether a method puts an element in another's place.
pub(crate) fn overwrites(class: &str, method: &str) -> bool {
    is_jdk(class) && method == "set"
}

/// Whether a method that adds may remove as well, as `compute` does when its function gives null.
pub(crate) fn may_also_remove(method: &str) -> bool {
    matches!(method, "compute" | "computeIfPresent" | "merge")
}

/// Whether a static method gives back its argument, or a wrapper around it.
pub(crate) fn wraps(method: &str) -> bool {
    ["unmodifiable", "synchronized", "checked", "requireNonNull", "newSetFromMap", "checkNotNull", "asList"]
        .iter()
        .any(|start| method.starts_with(start))
}

/// Whether a method has run the function that it is given by the time it returns.
pub(crate) fn runs_at_once(method: &str) -> bool {
    matches!(method, "forEach" | "forEachOrdered" | "forEachRemaining" | "setAll" | "ifPresent" | "computeIfAbsent")
}

/// Whether a class, with slashes, is the JDK's.
pub(crate) fn is_jdk(class: &str) -> bool {
    ["java/", "javax/", "jdk/", "sun/", "["].iter().any(|prefix| class.starts_with(prefix))
}

/// Whether objects of a class, with slashes, may hold entries.
pub(crate) fn is_container(class: &str) -> bool {
    const ENDINGS: [&str; 12] = [
        "Map",
        "Set",
        "List",
        "Queue",
        "Deque",
        "Collection",
        "Cache",
        "Vector",
        "Entry",
        "Iterator",
        "Builder",
        "Buffer",
    ];
    class.starts_with("[L") || class.starts_with("[[") || ENDINGS.iter().any(|ending| class.ends_with(ending))
}
