//! The classes of a program, read when they are first needed.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use heapglass_classfile::{Body, Call, ClassFile, Constant, Instruction, Member, MemberRef, descriptor, flags};
use rustc_hash::FxHashMap;

use crate::classpath::at;
use crate::{ClassFacts, ClassPath, Error, Line, Role, facts, verbs};

/// No class has more ancestors, unless they go round.
const MOST_ANCESTORS: usize = 200;

struct File {
    place: String,
    bytes: Vec<u8>,
    parsed: OnceCell<Rc<ClassFile>>,
}

/// A class path, and the names of the classes that a JVM had loaded from it. No other class's code has run.
pub struct Program<'a> {
    classpath: RefCell<&'a mut ClassPath>,
    loaded: Vec<String>,
    /// By the name as in Java source.
    files: RefCell<FxHashMap<String, Option<Rc<File>>>>,
}

/// A method of a class.
#[derive(Clone)]
pub(crate) struct Method {
    pub class: Rc<ClassFile>,
    pub index: usize,
}

/// What tells a method from all others.
pub(crate) type MethodId = (Rc<str>, usize);

/// A field or a method, as an instruction names it.
#[derive(Clone, Copy)]
pub(crate) struct Reference<'a> {
    /// With slashes.
    pub class: &'a str,
    pub name: &'a str,
    pub descriptor: &'a str,
}

impl<'a> Program<'a> {
    /// Reads nothing yet.
    pub fn new(classpath: &'a mut ClassPath, mut loaded: Vec<String>) -> Self {
        loaded.sort_unstable();
        loaded.dedup();
        Self { classpath: RefCell::new(classpath), loaded, files: RefCell::default() }
    }

    /// The facts of the first class file for this name, if there is one.
    pub fn facts(&self, name: &str) -> Result<Option<ClassFacts>, Error> {
        Ok(self.class(name)?.map(|class| facts::facts(&class)))
    }

    /// Whether there is a class file for this name.
    pub fn has(&self, name: &str) -> Result<bool, Error> {
        Ok(self.file(name)?.is_some())
    }

    fn file(&self, name: &str) -> Result<Option<Rc<File>>, Error> {
        if let Some(known) = self.files.borrow().get(name) {
            return Ok(known.clone());
        }
        let found = self.classpath.borrow_mut().class_file(name)?;
        let file = found.map(|(place, bytes)| Rc::new(File { place, bytes, parsed: OnceCell::new() }));
        self.files.borrow_mut().insert(name.to_owned(), file.clone());
        Ok(file)
    }

    /// The name may have dots or slashes.
    pub(crate) fn class(&self, name: &str) -> Result<Option<Rc<ClassFile>>, Error> {
        let Some(file) = self.file(&name.replace('/', "."))? else { return Ok(None) };
        if let Some(class) = file.parsed.get() {
            return Ok(Some(Rc::clone(class)));
        }
        let class = ClassFile::parse(&file.bytes, None, false).map_err(at(&file.place))?;
        Ok(Some(Rc::clone(file.parsed.get_or_init(|| Rc::new(class)))))
    }

    /// The methods that name a member of a class, among the classes that may see it.
    pub(crate) fn methods_naming(&self, class: &ClassFile, member: &Member) -> Result<Vec<Method>, Error> {
        let name = class.name.replace('/', ".");
        let outermost = name.split('$').next().unwrap_or(&name);
        let mut candidates: BTreeSet<String> = self
            .classpath
            .borrow()
            .classes_in(&descriptor::package(&class.name).replace('/', "."))
            .into_iter()
            .collect();
        if member.is(flags::PRIVATE) {
            candidates.retain(|other| other.split('$').next() == Some(outermost));
        } else if member.is(flags::PUBLIC | flags::PROTECTED) {
            candidates.extend(self.loaded.iter().cloned());
        }
        candidates.insert(name.clone());
        self.methods_in(&candidates, &member.name, |named| {
            named.name == &*member.name && named.descriptor == &*member.descriptor
        })
    }

    /// The methods of these classes that name a member which `is_wanted` picks. Each such member has `word` in its name.
    pub(crate) fn methods_in(
        &self,
        classes: &BTreeSet<String>,
        word: &str,
        is_wanted: impl Fn(Reference<'_>) -> bool,
    ) -> Result<Vec<Method>, Error> {
        let finder = memchr::memmem::Finder::new(word);
        let mut methods = Vec::new();
        for name in classes {
            // A class file spells what is not ASCII in its own way.
            let may_have = |file: Rc<File>| !word.is_ascii() || finder.find(&file.bytes).is_some();
            if !self.file(name)?.is_some_and(may_have) {
                continue;
            }
            let Some(class) = self.class(name)? else { continue };
            if !(0..class.pool.count() as u16).any(|index| reference(&class, index).is_some_and(&is_wanted)) {
                continue;
            }
            for index in 0..class.methods.len() {
                let method = Method { class: Rc::clone(&class), index };
                if method.body().instructions.iter().any(|step| method.named_by(step).is_some_and(&is_wanted)) {
                    methods.push(method);
                }
            }
        }
        Ok(methods)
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

/// The field or method at an index of a class's pool.
pub(crate) fn reference(class: &ClassFile, index: u16) -> Option<Reference<'_>> {
    if !matches!(class.pool.get(index), Constant::Field(..) | Constant::Method(..) | Constant::InterfaceMethod(..)) {
        return None;
    }
    let MemberRef { class: owner, name, descriptor, .. } = class.pool.member(index).ok()?;
    Some(Reference { class: class.pool.class(owner).ok()?, name, descriptor })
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
            return reference(&self.class, index);
        };
        match *self.class.pool.get(*self.class.bootstraps.get(usize::from(bootstrap))?.arguments.get(1)?) {
            Constant::MethodHandle(5.., member) => reference(&self.class, member),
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
