//! Each object's owner, for millions of objects: [`Java::holder`] would walk a whole path for each.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use heapglass_heap::{ClassId, Link, ObjectId};
use heapglass_java::{Java, names};

/// A field, by its number among those of all classes, or one of the two below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner(u32);

const UNKNOWN: u32 = 0;
const THREADS: Owner = Owner(1);
const JVM: Owner = Owner(2);

impl Owner {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Whether a class's fields can be owners.
#[derive(Clone, Copy, Debug, Default)]
struct OwnFields {
    /// The class is the application's.
    declares: bool,
    /// It or a superclass is, or its instances are class objects, which have static fields.
    has: bool,
}

#[derive(Debug)]
pub struct Owners<'a> {
    java: &'a Java<'a>,
    /// By class: the number of its first field. Its static fields follow the others.
    firsts: Vec<(u32, ClassId)>,
    /// By class.
    own: Vec<OwnFields>,
    /// By object.
    known: Vec<AtomicU32>,
}

/// One more than the highest [`Owner::index`].
pub fn count(java: &Java<'_>) -> usize {
    JVM.index() + 1 + java.classes().iter().map(|(_, class)| class.fields.len() + class.statics.len()).sum::<usize>()
}

impl<'a> Owners<'a> {
    pub fn new(java: &'a Java<'a>) -> Self {
        let mut firsts = Vec::new();
        let mut next = JVM.0 + 1;
        for (id, class) in java.classes().iter() {
            firsts.push((next, id));
            next += (class.fields.len() + class.statics.len()) as u32;
        }
        let own = java.classes().inherit(|id, above: &OwnFields| {
            let class = &java.classes()[id];
            let declares = class.element.is_none() && java.is_application(id) && !class.is_hidden();
            OwnFields { declares, has: declares || above.has || id == ClassId::CLASS }
        });
        Self { java, firsts, own, known: java.objects().map(|_| AtomicU32::new(UNKNOWN)).collect() }
    }

    /// Whether any reference of this object's can make an owner.
    #[inline]
    pub fn has_own_fields(&self, object: ObjectId) -> bool {
        self.own[self.java.class_id(object).index()].has
    }

    /// A field of the application's, or any static one.
    #[inline]
    pub fn field(&self, link: Link) -> Option<Owner> {
        let (class, index) = match link {
            Link::Field(class, index) if self.own[class.index()].declares => (class, u32::from(index)),
            Link::Static(class, index) => (class, self.java.classes()[class].fields.len() as u32 + u32::from(index)),
            _ => return None,
        };
        let (first, _) = self.firsts[class.index()];
        Some(Owner(first + index))
    }

    /// Notes a reference. All must have been noted before [`of`](Self::of) is asked.
    #[inline]
    pub fn note(&self, from: ObjectId, link: Link, target: ObjectId) {
        if let Some(owner) = self.field(link)
            && self.java.path_to_root(target).nth(1) == Some(from)
        {
            self.known[target.index()].store(owner.0, Relaxed);
        }
    }

    /// The objects on the way remember the answer, so a long list is walked once.
    #[inline]
    pub fn of(&self, object: ObjectId) -> Owner {
        let path = || self.java.path_to_root(object);
        let mut last = None;
        let found = path()
            .inspect(|&step| last = Some(step))
            .map(|step| self.known[step.index()].load(Relaxed))
            .find(|&it| it != UNKNOWN);
        let owner = match found {
            Some(number) => Owner(number),
            None if last.is_some_and(|root| self.java.thread(root).is_some()) => THREADS,
            None => JVM,
        };
        for step in path().take_while(|&step| Some(step) != last) {
            self.known[step.index()].store(owner.0, Relaxed);
        }
        owner
    }

    pub fn name(&self, owner: Owner) -> String {
        let Some(&(first, class)) = self.firsts[..self.firsts.partition_point(|(first, _)| *first <= owner.0)].last()
        else {
            return if owner == THREADS { "(threads and their stacks)" } else { "(the JVM)" }.to_owned();
        };
        let class = &self.java.classes()[class];
        let mut fields =
            class.fields.iter().map(|field| &field.name).chain(class.statics.iter().map(|field| &field.name));
        format!("{}.{}", names::stable(&class.name), fields.nth((owner.0 - first) as usize).map_or("", |name| name))
    }
}
