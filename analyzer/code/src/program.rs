//! The classes of a program, read when they are first needed.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use heapglass_classfile::{Body, Call, ClassFile, Constant, Instruction, Member, flags};
use rustc_hash::FxHashMap;

use crate::classpath::at;
use crate::mentions::{Mention, Mentions};
use crate::reference::{Reference, reference};
use crate::{ClassFacts, ClassPath, Error, Line, Role, facts, verbs};

/// No class has more ancestors, unless they go round.
const MOST_ANCESTORS: usize = 200;

/// Some classes that are searched together.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    /// A top-level class and those within it.
    Nest(String),
    Package(String),
    Loaded,
}

/// A class path, and the names of the classes that a JVM had loaded from it. No other class's code has run.
pub struct Program<'a> {
    classpath: RefCell<&'a mut ClassPath>,
    loaded: Vec<String>,
    /// By the name as in Java source.
    classes: RefCell<FxHashMap<String, Option<Rc<ClassFile>>>>,
    mentions: RefCell<FxHashMap<Scope, Mentions>>,
}

/// A method of a class.
#[derive(Clone)]
pub(crate) struct Method {
    pub class: Rc<ClassFile>,
    pub index: usize,
}

/// What tells a method from all others.
pub(crate) type MethodId = (Rc<str>, usize);

impl<'a> Program<'a> {
    /// Reads nothing yet.
    pub fn new(classpath: &'a mut ClassPath, mut loaded: Vec<String>) -> Self {
        loaded.sort_unstable();
        loaded.dedup();
        Self { classpath: RefCell::new(classpath), loaded, classes: RefCell::default(), mentions: RefCell::default() }
    }

    /// The facts of the first class file for this name, if there is one.
    pub fn facts(&self, name: &str) -> Result<Option<ClassFacts>, Error> {
        Ok(self.class(name)?.map(|class| facts::facts(&class)))
    }

    /// The loaded classes that may declare `finalize()`.
    pub fn possible_finalizers(&self) -> Result<BTreeSet<String>, Error> {
        self.classes_with(&Scope::Loaded, Mention::of_finalizer())
    }

    /// Whether there is a class file for this name.
    pub fn has(&self, name: &str) -> Result<bool, Error> {
        Ok(self.class(name)?.is_some())
    }

    /// The name may have dots or slashes.
    pub(crate) fn class(&self, name: &str) -> Result<Option<Rc<ClassFile>>, Error> {
        let name = name.replace('/', ".");
        if let Some(known) = self.classes.borrow().get(&name) {
            return Ok(known.clone());
        }
        let class = match self.classpath.borrow_mut().class_file(&name)? {
            Some((place, bytes)) => Some(Rc::new(ClassFile::parse(&bytes, None, false).map_err(at(place))?)),
            None => None,
        };
        self.classes.borrow_mut().insert(name, class.clone());
        Ok(class)
    }

    /// The classes of a scope that may have a mention.
    pub(crate) fn classes_with(&self, scope: &Scope, mention: Mention) -> Result<BTreeSet<String>, Error> {
        let mut mentions = self.mentions.borrow_mut();
        if !mentions.contains_key(scope) {
            let mut classpath = self.classpath.borrow_mut();
            let classes = match scope {
                Scope::Nest(outermost) => {
                    let mut classes = classpath.classes_in(package_of(outermost));
                    classes.retain(|class| outermost_of(class) == outermost);
                    classes
                }
                Scope::Package(package) => classpath.classes_in(package),
                Scope::Loaded => self.loaded.clone(),
            };
            mentions.insert(scope.clone(), Mentions::of(&mut classpath, classes)?);
        }
        Ok(mentions[scope].classes_with(mention).map(str::to_owned).collect())
    }

    /// The methods that name a member of a class, among the classes that may see it. Each class is read in its turn.
    pub(crate) fn methods_naming<'s>(
        &'s self,
        class: &ClassFile,
        member: &'s Member,
    ) -> Result<impl Iterator<Item = Result<Vec<Method>, Error>> + use<'s, 'a>, Error> {
        let name = class.name.replace('/', ".");
        let mention = Mention::of_member(&member.name, &member.descriptor);
        let scope = if member.is(flags::PRIVATE) {
            Scope::Nest(outermost_of(&name).to_owned())
        } else {
            Scope::Package(package_of(&name).to_owned())
        };
        let mut classes = self.classes_with(&scope, mention)?;
        if member.is(flags::PUBLIC | flags::PROTECTED) {
            classes.extend(self.classes_with(&Scope::Loaded, mention)?);
        }
        classes.insert(name);
        let is_member = |named: Reference<'_>| named.name == &*member.name && named.descriptor == &*member.descriptor;
        Ok(classes.into_iter().map(move |class| self.methods_in(&class, is_member)))
    }

    /// The methods of a class that name a member which `is_wanted` picks.
    pub(crate) fn methods_in(
        &self,
        class: &str,
        is_wanted: impl Fn(Reference<'_>) -> bool,
    ) -> Result<Vec<Method>, Error> {
        let Some(class) = self.class(class)? else { return Ok(Vec::new()) };
        let methods = (0..class.methods.len()).map(|index| Method { class: Rc::clone(&class), index });
        let names_it = |method: &Method| {
            method.body().instructions.iter().any(|step| method.named_by(step).is_some_and(&is_wanted))
        };
        Ok(methods.filter(names_it).collect())
    }

    /// A class and those of its superclasses and interfaces that the class path has, the nearest first.
    pub(crate) fn ancestors(&self, name: &str) -> Result<Vec<Rc<ClassFile>>, Error> {
        let mut found = Vec::from_iter(self.class(name)?);
        let mut next = 0;
        while let Some(class) = found.get(next).cloned().filter(|_| found.len() < MOST_ANCESTORS) {
            for above in class.superclass.iter().chain(&class.interfaces) {
                found.extend(self.class(above)?);
            }
            next += 1;
        }
        Ok(found)
    }

    /// Whether a class is another, or extends or implements it.
    pub(crate) fn is_subtype(&self, name: &str, other: &str) -> Result<bool, Error> {
        let names_it =
            |class: &Rc<ClassFile>| class.superclass.iter().chain(&class.interfaces).any(|above| &**above == other);
        Ok(name == other || self.ancestors(name)?.iter().any(names_it))
    }

    /// The method that a call names, if the class path has its code.
    pub(crate) fn resolve(&self, call: Reference<'_>) -> Result<Option<Method>, Error> {
        let method = self.ancestors(call.class)?.into_iter().find_map(|class| {
            let index =
                class.methods.iter().position(|it| &*it.name == call.name && &*it.descriptor == call.descriptor)?;
            Some(Method { class, index })
        });
        Ok(method.filter(|method| method.member().code.is_some()))
    }
}

fn package_of(class: &str) -> &str {
    class.rsplit_once('.').map_or("", |(package, _)| package)
}

fn outermost_of(class: &str) -> &str {
    class.split_once('$').map_or(class, |(outermost, _)| outermost)
}

impl Method {
    pub fn member(&self) -> &Member {
        &self.class.methods[self.index]
    }

    pub fn id(&self) -> MethodId {
        (Rc::clone(&self.class.name), self.index)
    }

    /// Its instructions. A JVM would not have run code that cannot be decoded, so that counts as none.
    pub fn body(&self) -> Body {
        self.member().code.as_ref().and_then(|code| Body::decode(code).ok()).unwrap_or_default()
    }

    /// The member that an instruction uses; for a lambda or a method reference, the method behind it.
    pub fn named_by(&self, instruction: &Instruction) -> Option<Reference<'_>> {
        let (Instruction::Field(_, index) | Instruction::Invoke(_, index)) = *instruction else { return None };
        let Constant::InvokeDynamic(bootstrap, _) = *self.class.pool.get(index) else {
            return reference(&self.class.pool, index);
        };
        match *self.class.pool.get(*self.class.bootstraps.get(usize::from(bootstrap))?.arguments.get(1)?) {
            Constant::MethodHandle(5.., member) => reference(&self.class.pool, member),
            _ => None,
        }
    }

    /// Whether the instruction at this index makes a lambda or a method reference, other than for a loop that runs it at once.
    pub fn keeps_function(&self, body: &Body, index: usize) -> bool {
        let next = body.instructions.get(index + 1).and_then(|next| self.named_by(next));
        matches!(body.instructions[index], Instruction::Invoke(Call::Dynamic, _))
            && !next.is_some_and(|next| verbs::runs_at_once(next.name))
    }

    /// The line of the instruction at an offset.
    pub fn line(&self, role: Role, offset: u16) -> Line {
        let class = &self.class;
        let source_file =
            class.attributes.index("SourceFile").ok().flatten().and_then(|index| class.pool.text(index).ok());
        let number = self.member().code.as_ref().and_then(|code| code.attributes.line(offset));
        Line::new(
            role,
            &class.name.replace('/', "."),
            &self.member().name,
            source_file.map(|name| &**name),
            number.map(u32::from),
        )
    }
}
