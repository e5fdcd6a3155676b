//! `hashCode()` for the JDK's types whose specification gives the formula. No other is ever guessed at.

use heapglass_heap::{ObjectId, Value};

use super::Java;

/// Deeper than this a key counts as unknown; one that contains itself has no hash at all.
const DEEPEST: u32 = 8;

/// How a class of `java.util` hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Formula {
    List,
    /// The sum of the elements, or of each key's hash xor its value's.
    Sum,
    /// That of the collection that it wraps.
    Wrapped,
    Date,
}

/// These exact classes: a subclass may have a `hashCode()` of its own.
fn formula(class: &str) -> Option<Formula> {
    Some(match class.strip_prefix("java.util.")? {
        "ArrayList"
        | "LinkedList"
        | "Vector"
        | "Stack"
        | "Arrays$ArrayList"
        | "concurrent.CopyOnWriteArrayList"
        | "ImmutableCollections$List12"
        | "ImmutableCollections$ListN"
        | "Collections$SingletonList"
        | "Collections$EmptyList" => Formula::List,
        "HashSet"
        | "LinkedHashSet"
        | "TreeSet"
        | "HashMap"
        | "LinkedHashMap"
        | "TreeMap"
        | "Hashtable"
        | "concurrent.ConcurrentHashMap"
        | "concurrent.ConcurrentHashMap$KeySetView"
        | "concurrent.CopyOnWriteArraySet"
        | "ImmutableCollections$Set12"
        | "ImmutableCollections$SetN"
        | "ImmutableCollections$Map1"
        | "ImmutableCollections$MapN"
        | "Collections$SingletonSet"
        | "Collections$SingletonMap"
        | "Collections$EmptySet"
        | "Collections$EmptyMap" => Formula::Sum,
        "Collections$UnmodifiableList"
        | "Collections$UnmodifiableRandomAccessList"
        | "Collections$UnmodifiableSet"
        | "Collections$UnmodifiableMap"
        | "Collections$SynchronizedList"
        | "Collections$SynchronizedRandomAccessList"
        | "Collections$SynchronizedSet"
        | "Collections$SynchronizedMap" => Formula::Wrapped,
        "Date" => Formula::Date,
        _ => return None,
    })
}

/// Whether a class's instances can change, and have a hash that [`Java::hash_code`] may know.
pub fn has_specified_hash(class: &str) -> bool {
    formula(class).is_some()
}

impl Java<'_> {
    /// What `hashCode()` would return now, if the object is made only of strings, boxes, dates, lists, sets and maps.
    pub fn hash_code(&self, object: ObjectId) -> Option<i32> {
        self.hash_within(Some(object), DEEPEST)
    }

    fn hash_within(&self, object: Option<ObjectId>, depth: u32) -> Option<i32> {
        let Some(object) = object else { return Some(0) };
        let (name, depth) = (self.class_of(object).name.as_str(), depth.checked_sub(1)?);
        let (inner, times_31_plus) =
            (|part| self.hash_within(part, depth), |hash: i32, next| hash.wrapping_mul(31).wrapping_add(next));
        if name == "java.lang.String" {
            return Some(self.text_units(object)?.map(i32::from).fold(0, times_31_plus));
        } else if name.starts_with("java.lang.") {
            return self.unbox(object).and_then(box_hash);
        }
        let formula = formula(name)?;
        let (mut hash, mut count) = (i32::from(formula == Formula::List), 0);
        match formula {
            Formula::Wrapped => return inner(Some(self.wrapped(object)?)),
            Formula::Date => {
                let is_settled =
                    self.follow(object, "cdate").is_none_or(|date| self.integer(date, "normalized") == Some(1));
                return self.field(object, "fastTime").filter(|_| is_settled).and_then(box_hash);
            }
            Formula::List | Formula::Sum => {
                for entry in self.entries(object)? {
                    let own = inner(entry.key)? ^ inner(entry.value.flatten())?;
                    (hash, count) = (
                        if formula == Formula::List { times_31_plus(hash, own) } else { hash.wrapping_add(own) },
                        count + 1,
                    );
                }
            }
        }
        // A collection caught in the middle of a change proves nothing.
        (self.entry_count(object) == Some(count)).then_some(hash)
    }
}

fn box_hash(value: Value) -> Option<i32> {
    let fold = |bits: u64| (bits ^ bits >> 32) as i32;
    Some(match value {
        Value::Boolean(flag) => {
            if flag {
                1231
            } else {
                1237
            }
        }
        Value::Float(number) => number.to_bits() as i32,
        Value::Double(number) => fold(number.to_bits()),
        Value::Long(number) => fold(number as u64),
        narrow => narrow.integer()? as i32,
    })
}
