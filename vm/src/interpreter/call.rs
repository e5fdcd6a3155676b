//! Calls from Rust code into Java code.

use heapglass_classfile::{Slots, descriptor};

use super::dispatch::Stub;
use super::fast;
use crate::class::MethodRef;
use crate::throw::{NO_SUCH_METHOD, Result, STACK_OVERFLOW};
use crate::value::{FromJava, Obj, ToJava, Value};
use crate::vm::Vm;

impl Vm {
    /// Runs this very method, whose class must be linked. The arguments must be of its types.
    pub fn invoke(&self, method: MethodRef, arguments: &[Value]) -> Result<Value> {
        let (thread, stack) = (self.thread(), &self.thread().stack);
        if thread.is_short_of_native_stack() || !stack.enter(self.dispatch.stub(Stub::Boundary), method) {
            return Err(STACK_OVERFLOW.bare());
        }
        assert_eq!(arguments.len(), method.argument_types().count(), "{}", method.name);
        method.argument_types().zip(arguments).fold(0, |slot, (ty, &argument)| {
            stack.top().set(slot, self.to_slot(argument));
            slot + ty.slots() as u16
        });
        let run = if self.options.heap.has_tags { fast::run::<true> } else { fast::run::<false> };
        let result = loop {
            run(self, stack, thread.id);
            let frame = stack.top();
            let Some(method) = frame.method() else { break Ok(frame.get(0)) };
            if let Err(uncaught) = self.scope(|| self.step_slowly(frame, method).or_else(|throw| self.unwind(throw))) {
                break Err(uncaught);
            }
        };
        stack.pop();
        Ok(self.value_in(result?, descriptor::type_of(descriptor::result(&method.descriptor))))
    }

    /// As [`invoke`](Self::invoke), with Rust's types.
    pub fn call<T: FromJava>(&self, method: MethodRef, arguments: &[&dyn ToJava]) -> Result<T> {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.to_value(self)).collect::<Result<_>>()?;
        self.invoke(method, &arguments).and_then(|result| T::from_slot(self, self.to_slot(result)))
    }

    /// Calls a method of one of the JDK's classes as that class has it, whatever may override it.
    pub fn call_jdk<T: FromJava>(
        &self,
        class: &str,
        name: &str,
        descriptor: &str,
        arguments: &[&dyn ToJava],
    ) -> Result<T> {
        let class = self.boot_class(class)?;
        self.initialize(class)?;
        self.call(
            class.find_method(name, descriptor).ok_or_else(|| NO_SUCH_METHOD.with(format!("{}.{name}", class.name)))?,
            arguments,
        )
    }

    /// Calls the receiver's version of a method that one of the JDK's classes declares.
    pub fn call_virtual<T: FromJava>(
        &self,
        receiver: Obj,
        name: &str,
        descriptor: &str,
        arguments: &[&dyn ToJava],
    ) -> Result<T> {
        let class = self.class_of(receiver);
        let declared = class.lineage().filter(|it| it.loader.is_boot()).find_map(|it| it.method(name, descriptor));
        let method = self.select(class, declared.ok_or_else(|| NO_SUCH_METHOD.with(name))?)?;
        self.call(method, &[&[&receiver as &dyn ToJava], arguments].concat())
    }

    /// A new instance of one of the JDK's classes, by the constructor with this descriptor.
    pub fn construct(&self, class: &str, descriptor: &str, arguments: &[&dyn ToJava]) -> Result<Obj> {
        let object = self.new_blank(class)?;
        self.call_jdk::<()>(class, "<init>", descriptor, &[&[&object as &dyn ToJava], arguments].concat())
            .map(|()| object)
    }

    /// The same, with no constructor run.
    pub fn new_blank(&self, class: &str) -> Result<Obj> {
        let class = self.boot_class(class)?;
        self.initialize(class).and_then(|()| self.new_object(class))
    }
}
