//! What a sealed VM allows, and what it notes as the application's code runs.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::{GUEST, Obstacle, Surroundings};
use crate::class::{ClassRef, Definition, FieldRef, LoaderId};
use crate::meta::Meta;
use crate::throw::Result;
use crate::vm::Vm;

/// The turns that one key may take: 20 million calls and rounds of loops.
const TURNS_PER_KEY: u32 = 400;
/// For code whose few instructions each take long, as copying a big array does.
const TIME_PER_KEY: Duration = Duration::from_secs(5);
/// The JDK's doors to raw memory and to objects that no constructor has checked.
const FORBIDDEN_CLASSES: [&str; 2] = ["sun/misc/", "sun/reflect/ReflectionFactory"];
/// What `Double.toString` and `Float.toString` use.
const FLOAT_DIGITS: &str = "jdk/internal/math/FloatingDecimal";
/// One class for each plane. Latin-1 has its own.
const UNICODE_TABLES: &str = "java/lang/CharacterData0";
/// No other thread runs the application's code: none can be started, and nothing is finalized.
const MAIN_THREAD: u32 = 1;

#[derive(Default)]
pub struct Seal {
    /// The application's loader, once the class library has started. Until then all is allowed.
    loader: Cell<Option<LoaderId>>,
    /// The ids of the classes that came from the guest. Their loader keeps them loaded.
    classes: RefCell<FxHashSet<u32>>,
    /// The instance fields that have been read, by their class's id and their offset.
    fields: RefCell<FxHashSet<(u32, u32)>>,
    /// The static fields that this group's keys have read, and whether the VM would notice another read.
    statics: RefCell<Vec<(FieldRef, bool)>>,
    has_learnt: Cell<bool>,
    saw_identity: Cell<bool>,
    turns: Cell<u32>,
    deadline: Cell<Option<Instant>>,
    breach: Cell<Option<Obstacle>>,
    pub(super) surroundings: Surroundings,
}

impl Seal {
    /// The newest class files that it accepts: Java 25's.
    pub const CLASS_VERSION: u16 = 69;

    pub(super) fn new(surroundings: &Surroundings) -> Self {
        Self { surroundings: surroundings.clone(), ..Self::default() }
    }

    pub(super) fn close(&self, loader: LoaderId) {
        self.loader.set(Some(loader));
    }

    pub(super) fn begin_run(&self) {
        self.has_learnt.set(false);
        self.saw_identity.set(false);
        self.turns.set(0);
        self.deadline.set(Some(Instant::now() + TIME_PER_KEY));
    }

    pub(super) fn has_learnt(&self) -> bool {
        self.has_learnt.get()
    }

    pub(super) fn saw_identity(&self) -> bool {
        self.saw_identity.get()
    }

    pub(super) fn breach(&self) -> Option<Obstacle> {
        self.breach.get()
    }

    pub(super) fn fields_read(&self, class: ClassRef) -> impl Iterator<Item = FieldRef> {
        let is_read = move |it: &FieldRef| !it.is_static() && self.fields.borrow().contains(&(class.id, it.offset));
        class.get().fields().iter().map(Meta::of).filter(is_read)
    }

    pub(super) fn statics_read(&self) -> Vec<FieldRef> {
        self.statics.borrow().iter().map(|(field, _)| *field).collect()
    }

    /// One class's static that cannot be rebuilt must not stand in the way of the next class.
    pub(super) fn forget_statics(&self, vm: &Vm) {
        self.statics.borrow_mut().retain(|(_, is_noticed_again)| !is_noticed_again);
        vm.dispatch.withdraw_provisional();
    }

    pub fn note_identity(&self) {
        self.saw_identity.set(true);
    }
}

impl Vm {
    /// The seal, if it binds the running thread.
    #[inline]
    pub fn closed_seal(&self) -> Option<&Seal> {
        self.seal.as_ref().filter(|seal| seal.loader.get().is_some() && self.thread().id == MAIN_THREAD)
    }

    /// Ends a sealed VM. Any other goes on.
    pub fn breach_seal(&self, how: Obstacle) {
        if let Some(seal) = self.closed_seal() {
            seal.breach.set(Some(how));
            self.halt(Ok(0));
        }
    }

    /// For wherever time may pass without turns ending.
    #[inline]
    pub fn mind_budget(&self, turns: u32) {
        let Some(seal) = self.closed_seal() else { return };
        seal.turns.update(|taken| taken + turns);
        if seal.turns.get() > TURNS_PER_KEY || seal.deadline.get().is_some_and(|it| Instant::now() > it) {
            self.breach_seal(Obstacle::Budget);
        }
    }

    /// Whether a class is the guest's, so that its statics come from the dump and not from its initialiser.
    pub fn is_guest(&self, class: ClassRef) -> bool {
        self.seal.as_ref().is_some_and(|seal| seal.classes.borrow().contains(&class.id))
    }

    /// A field is about to be used. If that is by an instruction, a static's must be linked only provisionally.
    pub fn note_use(&self, field: FieldRef, is_by_instruction: bool) {
        let Some(seal) = self.seal.as_ref().filter(|_| self.is_guest(field.class)) else { return };
        let is_new = if field.is_static() {
            let (mut statics, entry) = (seal.statics.borrow_mut(), (field, is_by_instruction));
            (!statics.contains(&entry)).then(|| statics.push(entry)).is_some()
        } else {
            seal.fields.borrow_mut().insert((field.class.id, field.offset))
        };
        seal.has_learnt.update(|before| before || is_new);
    }

    /// The guest's class of this name, if this is its loader and it has one.
    pub fn find_guest_class(&self, loader: LoaderId, name: &str) -> Result<Option<ClassRef>> {
        let Some(seal) = self.closed_seal().filter(|seal| seal.loader.get() == Some(loader)) else { return Ok(None) };
        let bytes = (!name.starts_with("java/")).then(|| GUEST.with(|guest| guest.class_file(name))).flatten();
        let definition = Definition { loader: self.loader_object(loader), name: Some(name), ..Definition::default() };
        let class = bytes.map(|bytes| self.define(&bytes, &definition)).transpose()?;
        seal.classes.borrow_mut().extend(class.map(|class| class.id));
        Ok(class)
    }

    /// A class of this name is about to be defined.
    pub fn vet_class(&self, name: &str) {
        let Some(seal) = &self.seal else { return };
        if FORBIDDEN_CLASSES.iter().any(|start| name.starts_with(start)) {
            self.breach_seal(Obstacle::Forbidden);
        } else if (seal.surroundings.lacks_float_digits && name == FLOAT_DIGITS)
            || (seal.surroundings.lacks_unicode_tables && name.starts_with(UNICODE_TABLES))
        {
            self.breach_seal(Obstacle::Surroundings);
        }
    }
}
