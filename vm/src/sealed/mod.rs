//! Runs an application's `hashCode()` on objects from a dump, in a VM that can reach nothing.
//!
//! Only the fields that the code reads are copied, or one key could bring the whole heap with it. They are learnt by
//! running it: a run that reads a field for the first time has seen a zero there, so it is thrown away and repeated.

mod copy;
mod seal;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use heapglass_hprof::{Id, Value};

use self::copy::Copies;
pub(crate) use self::seal::Seal;
use crate::class::ClassRef;
use crate::vm::Vm;
use crate::{Fault, Options, jdk17};

/// The encoding and the language are the likeliest in a dump, and keep this machine's out of the result.
const FLAGS: &str = "-Xms32m -Xmx512m -Xss512k -XX:MaxMetaspaceSize=256m -XX:MaxDirectMemorySize=1m \
                     -Dfile.encoding=UTF-8 -Duser.language=en -cp /dev/null -version";
/// No run is started after this time.
const TIME_IN_ALL: Duration = Duration::from_mins(2);
/// A class is given up after so many failures in a row. One that ends the VM counts for half of them.
const MOST_FAILURES: u32 = 64;

/// The dump and the class files. Classes have the JVM's names, such as `java/lang/String`.
pub trait Guest {
    /// An application's class file.
    fn class_file(&self, class: &str) -> Option<Vec<u8>>;
    /// How to make an object again, if that is known.
    fn recipe(&self, object: Id) -> Option<Recipe>;
    /// A field that this class declares.
    fn field(&self, object: Id, class: &str, name: &str) -> Option<Value>;
    /// A static field, of the class that the key's own would see.
    fn static_field(&self, key: Id, class: &str, name: &str) -> Option<Value>;
    /// Whether to give up.
    fn is_cancelled(&self) -> bool;
}

/// How to make an object again. The JDK's are made by value, since their fields differ between versions.
#[derive(Clone, Debug)]
pub enum Recipe {
    /// Field by field, as an instance of this class of the application's.
    Instance(String),
    /// A string.
    Text(Vec<u16>),
    /// The `Class` of this name.
    Class(String),
    /// An array of this class.
    Array(String, Vec<Value>),
    /// A constant of one of the JDK's enums, by its class and name.
    Constant(String, String),
    /// A call of a constructor or a static method, by its class, name and descriptor.
    Call([&'static str; 3], Vec<Value>),
    /// An empty collection of this class, to which the elements are added.
    Collection(&'static str, Vec<Value>),
    /// An empty map of this class and capacity, into which the keys and values are put.
    Map(&'static str, Option<i32>, Vec<[Value; 2]>),
}

/// What a hash may depend on besides its key. By default, the encoding is UTF-8 and the language English.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// System properties.
    pub properties: Vec<(String, String)>,
    /// Where the iterators of `Set.of` and `Map.of` start. Its lowest bit says which way they go.
    pub salt: Option<u32>,
    /// Whether code that writes a floating-point number as text is to be stopped.
    pub lacks_float_digits: bool,
    /// Whether code that asks about a character beyond Latin-1 is to be stopped.
    pub lacks_unicode_tables: bool,
    /// Whether equal strings are one object, as literals are.
    pub interns_strings: bool,
}

/// Why a key has no hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Obstacle {
    #[error("the hash depends on an identity or a time, which a dump does not have")]
    Identity,
    #[error("the hash depends on the charset, a property, the JDK's version, a wrapper's class or a set's order")]
    Surroundings,
    #[error("a class that it needs is not on the class path, or does not load")]
    MissingClass,
    #[error("a class file does not match the fields in the dump")]
    Mismatch,
    #[error("it reads an object that cannot be rebuilt")]
    Unknown,
    #[error("hashCode() throws")]
    Throws,
    #[error("hashCode() tries to use files, the network, processes, threads or Unsafe")]
    Forbidden,
    #[error("hashCode() takes too much time or memory")]
    Budget,
}

/// What came of the keys of one class.
#[derive(Clone, Debug, Default)]
pub struct Hashes {
    /// For each key, in order.
    pub codes: Vec<Result<i32, Obstacle>>,
    /// The keys' own fields that were read.
    pub fields: Vec<String>,
    failures_in_a_row: u32,
}

scoped_tls_hkt::scoped_thread_local!(static GUEST: for<'a> &'a (dyn Guest + 'a));

/// The keys, and the results so far. It outlives each VM.
struct Work {
    groups: Vec<(Vec<Id>, Hashes)>,
    /// The first group that has keys left.
    current: usize,
    deadline: Instant,
}

impl Work {
    fn next(&mut self) -> Option<Id> {
        loop {
            let (keys, hashes) = self.groups.get_mut(self.current)?;
            if Instant::now() > self.deadline || GUEST.with(|guest| guest.is_cancelled()) {
                hashes.codes.resize(keys.len(), Err(Obstacle::Budget));
            }
            match keys.get(hashes.codes.len()) {
                Some(&key) => return Some(key),
                None => self.current += 1,
            }
        }
    }

    fn record(&mut self, code: Result<i32, Obstacle>, weight: u32) {
        let (keys, hashes) = &mut self.groups[self.current];
        hashes.failures_in_a_row = if code.is_ok() { 0 } else { hashes.failures_in_a_row + weight };
        let count = if hashes.failures_in_a_row >= MOST_FAILURES { keys.len() } else { hashes.codes.len() + 1 };
        hashes.codes.resize(count, code);
    }
}

/// The hash of each key. The keys of a group are of one class. No static initialiser of the application's is run.
pub fn hash_codes(guest: &dyn Guest, groups: Vec<Vec<Id>>, surroundings: &Surroundings) -> Result<Vec<Hashes>, Fault> {
    let groups = groups.into_iter().map(|keys| (keys, Hashes::default())).collect();
    let work = Rc::new(RefCell::new(Work { groups, current: 0, deadline: Instant::now() + TIME_IN_ALL }));
    let mut options = Options::parse(&FLAGS.split(' ').map(String::from).collect::<Vec<_>>())?;
    options.properties.extend(surroundings.properties.iter().cloned());
    let salt = surroundings.salt;
    GUEST.set(guest, || {
        // Code that breaks a rule ends its VM, so it can neither catch that nor leave anything half done.
        while work.borrow_mut().next().is_some() {
            let (vm, shared) = (Rc::new(Vm::new(options.clone(), Some(Seal::new(surroundings)))?), Rc::clone(&work));
            vm.spawn(options.stack_bytes, false, move |vm| serve(vm, &shared, salt)).map_err(Fault::Memory)?;
            crate::threads::run(&vm)?;
            if let Some(breach) = vm.seal.as_ref().and_then(Seal::breach) {
                work.borrow_mut().record(Err(breach), MOST_FAILURES / 2);
            }
        }
        Ok(work.borrow_mut().groups.drain(..).map(|(_, hashes)| hashes).collect())
    })
}

fn serve(vm: &Vm, work: &RefCell<Work>, salt: Option<u32>) {
    let seal = vm.seal.as_ref().expect("this VM was made with one");
    let loader = jdk17::start_sealed(vm, salt);
    seal.close(loader);
    let (mut group, mut is_repeat) = (usize::MAX, false);
    while { work.borrow_mut().next() }.is_some() {
        if std::mem::replace(&mut group, work.borrow().current) != group {
            seal.forget_statics(vm);
        }
        // The copies serve key after key, for as long as they are few and beyond doubt.
        vm.scope(|| {
            let mut copies = Copies::new(vm, seal, loader);
            while let Some(key) = { work.borrow_mut().next() }
                && work.borrow().current == group
                && !copies.is_full()
            {
                seal.begin_run();
                let outcome = copies.hash_code(key);
                // The JDK uses identities as it links code, but not in a second run.
                let needs_identity = seal.saw_identity();
                if seal.has_learnt() || (needs_identity && !std::mem::replace(&mut is_repeat, true)) {
                    return;
                }
                // Looking for a missing class reads the clock too.
                let is_missing = matches!(outcome, Err(Obstacle::MissingClass));
                let outcome = if needs_identity && !is_missing { Err(Obstacle::Identity) } else { outcome };
                is_repeat = false;
                work.borrow_mut().record(outcome.map(|(code, _)| code), 1);
                let Ok((_, class)) = outcome else { return };
                name_fields(&mut work.borrow_mut().groups[group].1.fields, seal, class);
            }
        });
    }
    vm.halt(Ok(0));
}

fn name_fields(names: &mut Vec<String>, seal: &Seal, class: ClassRef) {
    let read = || class.lineage().rev().flat_map(|it| seal.fields_read(it));
    if names.len() != read().count() {
        *names = read().map(|field| field.name.to_string()).collect();
    }
}
