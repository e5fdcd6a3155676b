//! Follows a field's value from method to method: through getters, helpers, lambdas and other fields.

use std::collections::VecDeque;
use std::rc::Rc;

use heapglass_classfile::{Call, ClassFile, FieldAccess, Instruction, Member, Type, descriptor, flags};
use rustc_hash::FxHashSet;

use crate::flow::{Fact, Flow, Sources, call_shape};
use crate::program::{Method, MethodId};
use crate::reference::{Reference, reference};
use crate::size_test::{Bound, decided_by, size_test};
use crate::verbs::{self, Verb};
use crate::{Error, Line, Program, Role};

/// A value that goes through more methods than this is taken to have escaped.
const MOST_METHODS: usize = 2000;

/// What an instruction does with the traced value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Act {
    Adds,
    /// It sets an element of an array or a list.
    Stores,
    /// It calls a method whose name does not say what it does.
    MayAdd,
    Removes,
    MayRemove,
    /// It gives the field a new value, which has nothing of the old.
    Replaces,
    /// The value goes to code that cannot be seen, or comes from there.
    Escapes,
}

/// What part of the traced value an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Whole,
    /// The value of one key, which it replaces if there is one.
    Key,
    /// A collection within it.
    Within,
}

/// An instruction that does something with the traced value.
#[derive(Clone)]
pub(crate) struct Use {
    pub act: Act,
    pub method: Method,
    pub line: Line,
    /// The method in which the value was read from its field. A helper runs when that does.
    pub origin: Method,
    /// Whether that method read the field of another object than its own.
    pub is_of_other_object: bool,
    /// Whether it is a method reference that is kept, and so runs later than the method that makes it.
    pub is_deferred: bool,
    pub reach: Reach,
    /// The test of the size that decides whether it runs.
    pub bound: Option<Bound>,
}

/// A field that has the traced value, or a method that returns it.
struct Source {
    class: Rc<str>,
    name: Rc<str>,
    descriptor: Rc<str>,
    fact: Fact,
}

struct Task {
    method: Method,
    argument: Option<(usize, Fact)>,
    origin: Method,
}

pub(crate) struct Trace<'a, 'classes> {
    program: &'a Program<'classes>,
    sources: Vec<Source>,
    tasks: VecDeque<Task>,
    /// Each helper, the slot of its argument, and the origin for which it was followed.
    followed: FxHashSet<(MethodId, usize, MethodId)>,
    /// The methods that get the value from another object than their own.
    readers_of_others: FxHashSet<MethodId>,
    pub uses: Vec<Use>,
    /// The methods that are called behind a test of the size, by name, and their callers.
    pub bounded_calls: Vec<(String, Bound, MethodId)>,
}

impl Sources for Trace<'_, '_> {
    fn give(&self, member: Reference<'_>) -> Option<Fact> {
        let is_subtype = |class: &str, other: &str| self.program.is_subtype(class, other).unwrap_or(false);
        let source = self.sources.iter().find(|source| {
            // A method may also be called through an interface.
            let is_through_interface = || member.descriptor.starts_with('(') && is_subtype(&source.class, member.class);
            &*source.name == member.name
                && &*source.descriptor == member.descriptor
                && (is_subtype(member.class, &source.class) || is_through_interface())
        });
        source.map(|source| source.fact)
    }
}

impl<'a, 'classes> Trace<'a, 'classes> {
    pub fn of(program: &'a Program<'classes>, class: &ClassFile, field: &Member) -> Result<Self, Error> {
        let mut trace = Self {
            program,
            sources: Vec::new(),
            tasks: VecDeque::new(),
            followed: FxHashSet::default(),
            readers_of_others: FxHashSet::default(),
            uses: Vec::new(),
            bounded_calls: Vec::new(),
        };
        trace.add_source(class, field, Fact::Held)?;
        for _ in 0..MOST_METHODS {
            let Some(task) = trace.tasks.pop_front() else { break };
            trace.run(&task)?;
        }
        if let Some(task) = trace.tasks.pop_front() {
            trace.note(Act::Escapes, &task, 0, None);
        }
        Ok(trace)
    }

    fn add_source(&mut self, class: &ClassFile, member: &Member, fact: Fact) -> Result<(), Error> {
        let is_same = |source: &Source| {
            source.class == class.name && source.name == member.name && source.descriptor == member.descriptor
        };
        if self.sources.iter().any(is_same) {
            return Ok(());
        }
        let (name, descriptor) = (Rc::clone(&member.name), Rc::clone(&member.descriptor));
        self.sources.push(Source { class: Rc::clone(&class.name), name, descriptor, fact });
        for methods in self.program.methods_naming(class, member)? {
            let task = |method: Method| Task { origin: method.clone(), method, argument: None };
            self.tasks.extend(methods?.into_iter().map(task));
        }
        Ok(())
    }

    fn note(&mut self, act: Act, task: &Task, offset: u16, bound: Option<Bound>) {
        let role = if matches!(act, Act::Adds | Act::Stores | Act::MayAdd | Act::Escapes) {
            Role::Adds
        } else {
            Role::Removes
        };
        let line = task.method.line(role, offset);
        self.uses.push(Use {
            act,
            method: task.method.clone(),
            line,
            origin: task.origin.clone(),
            is_of_other_object: self.readers_of_others.contains(&task.origin.id()),
            is_deferred: false,
            reach: Reach::Whole,
            bound,
        });
    }

    fn run(&mut self, task: &Task) -> Result<(), Error> {
        let method = &task.method;
        let flow = Flow::of(method, self, task.argument);
        if !flow.is_whole {
            self.note(Act::Escapes, task, 0, None);
        }
        let steps = 0..flow.body.instructions.len();
        let gives_value = |&index: &usize| {
            method.named_by(&flow.body.instructions[index]).is_some_and(|named| self.give(named).is_some())
        };
        if steps.clone().filter(gives_value).any(|index| flow.is_on_other_object(method, index)) {
            self.readers_of_others.insert(method.id());
        }
        let tests: Vec<_> =
            steps.filter_map(|index| Some((size_test(method, &flow, index)?, decided_by(&flow.body, index)))).collect();
        for (index, instruction) in flow.body.instructions.iter().enumerate() {
            let operands = |count| flow.operands(index, count).unwrap_or_default();
            let bound = tests.iter().find(|(_, decided)| decided.contains(&index)).map(|(bound, _)| bound.clone());
            let mut reach = Reach::Whole;
            let act = match *instruction {
                Instruction::ArrayStore(Type::Object) => match *operands(3) {
                    [array, _, Fact::Null] if array.is_traced() => Some(Act::Removes),
                    [array, ..] if array.is_traced() => Some(Act::Stores),
                    [.., Fact::Held] => Some(Act::Escapes),
                    _ => None,
                },
                Instruction::Field(FieldAccess::Put, field) if self.is_other_link(method, field) => {
                    relinking(operands(2))
                }
                Instruction::Field(FieldAccess::Put | FieldAccess::PutStatic, field) => {
                    self.assignment(method, field, operands(1))?
                }
                Instruction::Return(Some(Type::Object)) => self.result(task, operands(1))?,
                Instruction::Invoke(call, called) => {
                    let arguments = operands(call_shape(method, call, called).0);
                    let Some(target) = method.named_by(instruction) else { continue };
                    if let Some(bound) = &bound {
                        self.bounded_calls.push((target.name.to_owned(), bound.clone(), method.id()));
                    }
                    if arguments.first().is_some_and(|first| first.is_traced()) && verbs::may_also_remove(target.name) {
                        self.note(Act::MayRemove, task, flow.body.offsets[index], None);
                    }
                    if arguments.first().is_some_and(|first| first.is_traced()) && call.has_receiver() {
                        self.follow_entries_into(
                            task,
                            index.checked_sub(1).map(|before| &flow.body.instructions[before]),
                        )?;
                    }
                    reach = match arguments.first() {
                        Some(Fact::Inner(_)) => Reach::Within,
                        _ if target.name == "put" => Reach::Key,
                        _ => Reach::Whole,
                    };
                    self.call(task, call, target, arguments)?
                }
                _ => None,
            };
            if let Some(act) = act {
                self.note(act, task, flow.body.offsets[index], bound);
                if let Some(noted) = self.uses.last_mut() {
                    noted.reach = reach;
                    noted.is_deferred = method.keeps_function(&flow.body, index);
                }
            }
        }
        Ok(())
    }

    /// A function that is handed to the collection, as to `forEach`, gets its entries, which may be collections too.
    fn follow_entries_into(&mut self, task: &Task, maker: Option<&Instruction>) -> Result<(), Error> {
        let Some(maker @ Instruction::Invoke(Call::Dynamic, _)) = maker else { return Ok(()) };
        let Some(target) = task.method.named_by(maker) else { return Ok(()) };
        let Some(function) = self.program.resolve(target)? else {
            if verbs::is_container(target.class) && Verb::of(target.name) == Verb::Removes {
                self.note(Act::MayRemove, task, 0, None);
            }
            return Ok(());
        };
        let is_container = |parameter| descriptor::class_name(parameter).is_some_and(verbs::is_container);
        // The entry is the last parameter, behind what the lambda has captured and a map's key.
        if descriptor::parameters(target.descriptor).last().is_some_and(is_container) {
            let slot =
                descriptor::parameter_slots(target.descriptor) - usize::from(function.member().is(flags::STATIC));
            if self.followed.insert((function.id(), slot, task.origin.id())) {
                self.tasks.push_back(Task {
                    method: function,
                    argument: Some((slot, Fact::Inner(1))),
                    origin: task.origin.clone(),
                });
            }
        }
        Ok(())
    }

    /// Whether a field joins the links of a hand-made list, and is not the one that is traced.
    fn is_other_link(&self, method: &Method, index: u16) -> bool {
        reference(&method.class.pool, index).is_some_and(|field| field.is_link() && self.give(field).is_none())
    }

    fn assignment(&mut self, method: &Method, index: u16, operands: &[Fact]) -> Result<Option<Act>, Error> {
        let (Some(field), &[value]) = (reference(&method.class.pool, index), operands) else { return Ok(None) };
        let is_the_field = field.name == &*self.sources[0].name && self.give(field).is_some();
        if is_the_field {
            return Ok(match value {
                Fact::Derived if Verb::of(&method.member().name) == Verb::Removes => Some(Act::Removes),
                Fact::Derived => Some(Act::Adds),
                Fact::Fresh(_) | Fact::Null => Some(Act::Replaces),
                Fact::Inner(_) => Some(Act::Removes),
                Fact::Held => None,
                _ => Some(Act::Escapes),
            });
        }
        if value != Fact::Held && !(value.is_traced() && field.is_container()) {
            return Ok(None);
        }
        for class in self.program.ancestors(field.class)? {
            if let Some(alias) = class.fields.iter().find(|other| &*other.name == field.name) {
                return self.add_source(&class, alias, value).map(|()| None);
            }
        }
        Ok(Some(Act::Escapes))
    }

    fn result(&mut self, task: &Task, operands: &[Fact]) -> Result<Option<Act>, Error> {
        let member = task.method.member();
        let is_container =
            descriptor::class_name(descriptor::result(&member.descriptor)).is_some_and(verbs::is_container);
        match *operands {
            // Nobody can tell who calls a lambda, and a helper gives this value only to some of its callers.
            [Fact::Held] if member.name.starts_with("lambda$") || task.argument.is_some() => Ok(Some(Act::Escapes)),
            [value] if task.argument.is_none() && (value == Fact::Held || (value.is_traced() && is_container)) => {
                self.add_source(&task.method.class, member, value).map(|()| None)
            }
            _ => Ok(None),
        }
    }

    fn call(
        &mut self,
        task: &Task,
        call: Call,
        target: Reference<'_>,
        arguments: &[Fact],
    ) -> Result<Option<Act>, Error> {
        if !arguments.iter().any(|argument| argument.is_traced()) {
            return Ok(None);
        }
        let callee = self.program.resolve(target)?;
        let is_lambda = call == Call::Dynamic && target.name.starts_with("lambda$");
        // What a method reference such as `list::add` captures is its receiver.
        let has_receiver = call.has_receiver() || (call == Call::Dynamic && !is_lambda);
        if has_receiver && arguments[0].is_traced() {
            return Ok(match Verb::of(target.name) {
                Verb::Adds if verbs::is_setting(target.name, target.descriptor) => None,
                Verb::Adds if verbs::overwrites(target.class, target.name) => Some(Act::Stores),
                Verb::Adds => Some(Act::Adds),
                Verb::Removes => Some(Act::Removes),
                // A library's cache may load what it lacks.
                Verb::Fetches if !verbs::is_jdk(target.class) && target.class.contains("Cache") => Some(Act::MayAdd),
                Verb::Unknown if arguments[0] == Fact::Held && !verbs::may_also_remove(target.name) => {
                    Some(Act::MayAdd)
                }
                _ => None,
            });
        }
        let mut act = None;
        for (slot, &argument) in arguments.iter().enumerate().filter(|(_, argument)| argument.is_traced()) {
            match &callee {
                Some(method) if self.followed.insert((method.id(), slot, task.origin.id())) => {
                    let origin = if is_lambda { method.clone() } else { task.origin.clone() };
                    self.tasks.push_back(Task { method: method.clone(), argument: Some((slot, argument)), origin });
                }
                None if argument == Fact::Held => act = act.or(passed_to_unseen(target, slot)),
                _ => {}
            }
        }
        Ok(act)
    }
}

/// What setting one link's field to another does to a hand-made list.
fn relinking(operands: &[Fact]) -> Option<Act> {
    match *operands {
        [link, Fact::Fresh(_) | Fact::Derived] if link.is_traced() => Some(Act::Adds),
        [link, _] if link.is_traced() => Some(Act::MayRemove),
        _ => None,
    }
}

/// What a method whose code cannot be seen does with the value in this slot of its arguments.
fn passed_to_unseen(target: Reference<'_>, slot: usize) -> Option<Act> {
    let is_logger = target.class.ends_with("Logger") || target.class.ends_with("/Log");
    if !verbs::is_jdk(target.class) {
        return (!is_logger && !target.class.ends_with("/Intrinsics")).then_some(Act::Escapes);
    }
    match (target.class, target.name, slot) {
        ("java/util/Collections", "addAll", 0)
        | ("java/util/Arrays", "setAll", 0)
        | (_, "drainTo", 1)
        | (_, "arraycopy", 2) => Some(Act::Adds),
        ("java/util/Arrays", "fill", 0) => Some(Act::MayRemove),
        // A collection copies what it is made from, but an executor keeps its queue.
        (class, "<init>", _) => (!verbs::is_container(class)).then_some(Act::Escapes),
        (
            _,
            "add" | "put" | "set" | "offer" | "putIfAbsent" | "of" | "ofNullable" | "invoke" | "accept" | "apply"
            | "test",
            _,
        ) => Some(Act::Escapes),
        _ => None,
    }
}
