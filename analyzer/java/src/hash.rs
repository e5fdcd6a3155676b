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
        self.hash_within(Some(object), DEEPEST, &mut 0)
    }

    fn hash_within(&self, object: Option<ObjectId>, depth: u32, steps: &mut u64) -> Option<i32> {
        let Some(object) = object else { return Some(0) };
        *steps += 1;
        let class = self.class_of(object);
        if class.element.is_some() {
            return None;
        }
        // Many such lists may share one array, so the hash is cached under the array.
        let array = if class.name == "java.util.Arrays$ArrayList" { self.backing_array(object) } else { None };
        let depth = depth.checked_sub(1)?;
        self.hashes.answer((array.unwrap_or(object), depth), || {
            let steps_before = *steps;
            let hash = self.work_out_hash(object, depth, steps);
            (hash, *steps - steps_before)
        })
    }

    fn work_out_hash(&self, object: ObjectId, depth: u32, steps: &mut u64) -> Option<i32> {
        let name = self.class_of(object).name.as_str();
        if name == "java.lang.String" {
            let units = self.text_units(object)?;
            *steps += units.len() as u64 / 16;
            return Some(units.map(i32::from).fold(0, times_31_plus));
        } else if name.starts_with("java.lang.") {
            return self.unbox(object).and_then(box_hash);
        }
        match formula(name)? {
            Formula::Wrapped => self.hash_within(Some(self.wrapped(object)?), depth, steps),
            Formula::Date => {
                let is_settled =
                    self.follow(object, "cdate").is_none_or(|date| self.integer(date, "normalized") == Some(1));
                if is_settled { box_hash(self.field(object, "fastTime")?) } else { None }
            }
            Formula::List => self.hash_entries(object, 1, times_31_plus, depth, steps),
            Formula::Sum => self.hash_entries(object, 0, i32::wrapping_add, depth, steps),
        }
    }

    fn hash_entries(
        &self,
        collection: ObjectId,
        mut hash: i32,
        combine: fn(i32, i32) -> i32,
        depth: u32,
        steps: &mut u64,
    ) -> Option<i32> {
        // Empty slots take time to walk too.
        *steps += self.slot_count(collection) / 16;
        let mut count = 0;
        for entry in self.entries(collection)? {
            let key = self.hash_within(entry.key, depth, steps)?;
            let value = self.hash_within(entry.value.flatten(), depth, steps)?;
            hash = combine(hash, key ^ value);
            count += 1;
            *steps += 1;
        }
        // If the counts differ, the dump caught the collection in the middle of a change, and the hash is unreliable.
        (self.entry_count(collection) == Some(count)).then_some(hash)
    }
}

fn times_31_plus(hash: i32, next: i32) -> i32 {
    hash.wrapping_mul(31).wrapping_add(next)
}

fn box_hash(value: Value) -> Option<i32> {
    let fold = |bits: u64| (bits ^ bits >> 32) as i32;
    Some(match value {
        Value::Boolean(true) => 1231,
        Value::Boolean(false) => 1237,
        // Java hashes every NaN as the same one.
        Value::Float(number) if number.is_nan() => 0x7fc0_0000,
        Value::Double(number) if number.is_nan() => fold(0x7ff8 << 48),
        Value::Float(number) => number.to_bits() as i32,
        Value::Double(number) => fold(number.to_bits()),
        Value::Long(number) => fold(number as u64),
        narrow => narrow.integer()? as i32,
    })
}
