//! The class library's native methods. Each class has a function here that offers its own.
//!
//! A native is a closure whose parameters say what it takes: they must fit the start of the method's own, `this`
//! included, which also tells overloads apart. One that is missing throws `UnsatisfiedLinkError`.

// A native method's signature says how its Java arguments and its result are converted, so it is not free to change.
#![expect(clippy::unit_arg, clippy::needless_pass_by_value, clippy::unnecessary_wraps, clippy::boxed_local)]

mod arrays;
mod classes;
mod invoke;
mod lang;
mod management;
mod math;
mod members;
pub(super) mod os;
mod raw;
mod sealed;
mod stacks;
mod strict_math;
mod threads;
mod zip;

use std::cell::{Cell, OnceCell, RefCell};

use heapglass_classfile::{Slots, Type, flags};
use heapglass_gc::Ref;

pub use self::os::{page_size, poll};
use crate::class::MethodRef;
use crate::interpreter::Frame;
use crate::throw::Result;
use crate::value::{FromJava, ToJava, Value};
use crate::vm::Vm;

pub type Native = Box<dyn Fn(&Vm, Frame<'_>) -> Result<Value>>;

/// What natives keep between calls.
#[derive(Default)]
pub struct NativeState {
    pub(super) thread_status: OnceCell<usize>,
    pub(super) handle_offsets: OnceCell<super::handles::Offsets>,
    /// The management beans, once they are made. These are roots.
    pub objects: [Cell<Ref>; 2],
    /// For each stack walk that is going on, how many frames it has yet to see.
    walks: RefCell<std::collections::BTreeMap<usize, usize>>,
    streams: RefCell<zip::Streams>,
    children: RefCell<Vec<std::process::Child>>,
    signals: RefCell<os::Signals>,
}

/// The search for one method's native.
pub struct Natives {
    method: MethodRef,
    found: Option<Native>,
}

/// A closure that can be a native.
trait Handler<Arguments>: 'static {
    const TYPES: &[Type];

    fn call(&self, vm: &Vm, frame: Frame<'_>) -> Result<Value>;
}

macro_rules! handlers {
    () => { handlers!(@one); };
    ($first:ident $($rest:ident)*) => {
        handlers!(@one $first $($rest)*);
        handlers!($($rest)*);
    };
    (@one $($argument:ident)*) => {
        impl<Run, Out: ToJava, $($argument: FromJava),*> Handler<($($argument,)*)> for Run
        where
            Run: Fn(&Vm, $($argument),*) -> Result<Out> + 'static,
        {
            const TYPES: &[Type] = &[$($argument::TYPE),*];

            #[inline]
            fn call(&self, vm: &Vm, _frame: Frame<'_>) -> Result<Value> {
                let mut _next = 0;
                let mut _take = |ty: Type| _frame.get((_next, _next += ty.slots() as u16).0);
                self(vm, $($argument::from_slot(vm, _take($argument::TYPE))?),*)?.to_value(vm)
            }
        }
    };
}

handlers!(A B C D E F G H I J K);

impl Natives {
    /// Offers a native under one or more names, which are separated by spaces.
    fn add<Arguments, H: Handler<Arguments>>(&mut self, names: &str, handler: H) {
        if self.wants(names, H::TYPES) {
            self.found = Some(Box::new(move |vm, frame| handler.call(vm, frame)));
        }
    }

    fn wants(&self, names: &str, types: &[Type]) -> bool {
        let fits = || self.method.argument_types().map(Slots::widened).take(types.len()).eq(types.iter().copied());
        self.found.is_none() && names.split(' ').any(|name| name == &*self.method.name) && fits()
    }

    /// Offers natives that have nothing to do on this VM.
    fn idle(&mut self, names: &str) {
        self.add(names, |_: &Vm| Ok(()));
    }

    /// Offers natives that always have the same answer on this VM.
    fn constant<T: ToJava + Copy + 'static>(&mut self, names: &str, answer: T) {
        self.add(names, move |_: &Vm| Ok(answer));
    }
}

/// The native for a method of the library's.
pub fn bind(vm: &Vm, method: MethodRef) -> Option<Native> {
    if !method.class.loader.is_boot() {
        return None;
    }
    let natives = &mut Natives { method, found: None };
    let class = &*method.class.name;
    if method.is(flags::NATIVE) {
        let tables = [
            lang::of,
            classes::of,
            members::of,
            arrays::of,
            invoke::of,
            stacks::of,
            threads::of,
            raw::of,
            math::of,
            zip::of,
            management::of,
            os::of,
        ];
        tables.into_iter().for_each(|offer| offer(class, natives));
        // These only look up ids for C code.
        if method.descriptor.ends_with("()V") {
            natives.idle("registerNatives initIDs initNative init initialize initialize0");
        }
    }
    natives.found.take().map(|native| if vm.seal.is_some() { sealed::guarded(method, native) } else { native })
}
