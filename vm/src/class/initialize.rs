//! Initialisation, as in section 5.5 of the JVM's specification.

use heapglass_classfile::{Constant, flags};

use super::ClassRef;
use crate::threads::Status;
use crate::throw::{INITIALIZER, NO_CLASS_DEF, Result, STACK_OVERFLOW};
use crate::vm::Vm;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Loaded,
    Linked,
    /// By the thread with this id.
    Initializing(u32),
    Initialized,
    Failed,
}

impl Vm {
    /// Returns when the class is initialised, or this very thread is in the middle of that.
    #[inline]
    pub fn initialize(&self, class: ClassRef) -> Result<()> {
        if class.state.get() == State::Initialized { Ok(()) } else { self.initialize_slowly(class) }
    }

    fn initialize_slowly(&self, class: ClassRef) -> Result<()> {
        self.link(class)?;
        let me = self.thread().id;
        loop {
            match class.state.get() {
                State::Initializing(thread) if thread != me => {
                    self.classes.waiting.borrow_mut().push(me);
                    self.block(Status::Runnable, None);
                }
                State::Initializing(_) | State::Initialized => return Ok(()),
                State::Failed => {
                    return Err(NO_CLASS_DEF.with(format!("Could not initialize class {}", class.java_name())));
                }
                State::Loaded | State::Linked if self.thread().is_short_of_native_stack() => {
                    return Err(STACK_OVERFLOW.bare());
                }
                State::Loaded | State::Linked => break,
            }
        }
        class.state.set(State::Initializing(me));
        let result = self.scope(|| self.run_initializers(class));
        class.state.set(if result.is_ok() { State::Initialized } else { State::Failed });
        self.dispatch.withdraw_provisional();
        self.classes.waiting.take().into_iter().for_each(|thread| self.wake(thread));
        result
    }

    fn run_initializers(&self, class: ClassRef) -> Result<()> {
        for field in class.fields().iter().filter(|field| field.is_static()) {
            if let Some(index) = field.attributes.index("ConstantValue")? {
                let value = match *class.file.pool.get(index) {
                    Constant::String(text) => {
                        crate::value::Value::Object(Some(self.interned(&class.file.pool.units(text)?)?))
                    }
                    _ => self.constant(class, index)?,
                };
                field.cell().set(self.to_slot(value));
            }
        }
        if !class.is_interface() {
            class.superclass().map_or(Ok(()), |superclass| self.initialize(superclass))?;
            self.initialize_interfaces(class)?;
        }
        let Some(initializer) = class.method("<clinit>", "()V").filter(|_| !self.is_guest(class)) else {
            return Ok(());
        };
        self.invoke(initializer, &[]).map(drop).map_err(|failure| {
            let cause = self.catch(failure);
            if self.is_a(cause, "java/lang/Error") {
                self.throw(cause)
            } else {
                self.throw_caused(INITIALIZER.bare(), cause)
            }
        })
    }

    /// Those with default methods, each after its own superinterfaces.
    fn initialize_interfaces(&self, class: ClassRef) -> Result<()> {
        let has_default = |it: &ClassRef| it.methods().iter().any(|method| !method.is(flags::ABSTRACT | flags::STATIC));
        let is_due = |it: &ClassRef| it.state.get() != State::Initialized && has_default(it);
        for interface in &class.interfaces {
            if interface.all_interfaces.iter().any(is_due) {
                self.initialize_interfaces(*interface)?;
            }
            if is_due(interface) {
                self.initialize(*interface)?;
            }
        }
        Ok(())
    }
}
