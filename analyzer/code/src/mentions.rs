//! Which classes name which fields and methods, so that a search of thousands of classes reads only a few.

use std::hash::{BuildHasher, Hash};

use heapglass_classfile::{Constant, Pool};
use rustc_hash::FxBuildHasher;

use crate::classpath::at;
use crate::reference::reference;
use crate::{ClassPath, Error};

/// A constructor goes by so many of its class's last letters.
const LAST_LETTERS: usize = 4;

/// A hash of what a class is searched for. Two things may have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mention(u32);

impl Mention {
    /// A member of any class.
    pub fn of_member(name: &str, descriptor: &str) -> Self {
        Self::of((name, descriptor))
    }

    /// A method with any parameters. `class` may be only the end of a name.
    pub fn of_call(class: &str, name: &str) -> Self {
        let simple_name = class.rsplit(['.', '/']).next().unwrap_or_default().as_bytes();
        match name {
            "<init>" => Self::of(&simple_name[simple_name.len().saturating_sub(LAST_LETTERS)..]),
            _ => Self::of(name),
        }
    }

    /// The name `finalize`, which a class has if it declares that method.
    pub fn of_finalizer() -> Self {
        Self::of(())
    }

    fn of(value: impl Hash) -> Self {
        Self(FxBuildHasher.hash_one(value) as u32)
    }
}

/// What some classes mention.
pub(crate) struct Mentions {
    classes: Vec<String>,
    /// Each with the index of a class, in order.
    all: Vec<(Mention, u32)>,
}

impl Mentions {
    pub fn of(classpath: &mut ClassPath, classes: Vec<String>) -> Result<Self, Error> {
        let mut all = Vec::new();
        for (class, index) in classes.iter().zip(0..) {
            let Some((place, bytes)) = classpath.class_file(class)? else { continue };
            let pool = Pool::of_class_file(&bytes).map_err(at(place))?;
            let entries = 0..pool.count() as u16;
            if entries.clone().any(|entry| matches!(pool.get(entry), Constant::Utf8(text, _) if &**text == "finalize"))
            {
                all.push((Mention::of_finalizer(), index));
            }
            for named in entries.filter_map(|entry| reference(&pool, entry)) {
                all.push((Mention::of_member(named.name, named.descriptor), index));
                all.push((Mention::of_call(named.class, named.name), index));
            }
        }
        all.sort_unstable();
        all.dedup();
        Ok(Self { classes, all })
    }

    /// The classes that may have a mention.
    pub fn classes_with(&self, wanted: Mention) -> impl Iterator<Item = &str> {
        let start = self.all.partition_point(|&(mention, _)| mention < wanted);
        let found = self.all[start..].iter().take_while(move |&&(mention, _)| mention == wanted);
        found.map(|&(_, index)| self.classes[index as usize].as_str())
    }
}
