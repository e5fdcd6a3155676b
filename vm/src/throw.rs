//! What a Java program is thrown.

use heapglass_classfile::Error;

use crate::value::Obj;
use crate::vm::Vm;

pub type Result<T, E = Throw> = std::result::Result<T, E>;

/// An exception on its way through Rust code.
#[derive(Debug)]
pub enum Throw {
    /// The one in the thread's `pending`, where the collector sees it.
    Pending,
    /// One that is made when Java code is about to see it.
    New(Box<(Throwable, Option<String>)>),
}

/// The name of a class of exceptions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Throwable(pub &'static str);

impl Throwable {
    #[cold]
    pub fn with(self, message: impl Into<String>) -> Throw {
        Throw::New(Box::new((self, Some(message.into()))))
    }

    #[cold]
    pub fn bare(self) -> Throw {
        Throw::New(Box::new((self, None)))
    }
}

pub const ABSTRACT_METHOD: Throwable = Throwable("java/lang/AbstractMethodError");
pub const ARITHMETIC: Throwable = Throwable("java/lang/ArithmeticException");
pub const ARRAY_INDEX: Throwable = Throwable("java/lang/ArrayIndexOutOfBoundsException");
pub const ARRAY_STORE: Throwable = Throwable("java/lang/ArrayStoreException");
pub const CLASS_CAST: Throwable = Throwable("java/lang/ClassCastException");
pub const CLASS_CIRCULARITY: Throwable = Throwable("java/lang/ClassCircularityError");
pub const CLASS_FORMAT: Throwable = Throwable("java/lang/ClassFormatError");
pub const CLASS_NOT_FOUND: Throwable = Throwable("java/lang/ClassNotFoundException");
pub const ILLEGAL_ACCESS: Throwable = Throwable("java/lang/IllegalAccessError");
pub const ILLEGAL_ARGUMENT: Throwable = Throwable("java/lang/IllegalArgumentException");
pub const ILLEGAL_MONITOR: Throwable = Throwable("java/lang/IllegalMonitorStateException");
pub const INCOMPATIBLE: Throwable = Throwable("java/lang/IncompatibleClassChangeError");
pub const INDEX: Throwable = Throwable("java/lang/IndexOutOfBoundsException");
pub const INITIALIZER: Throwable = Throwable("java/lang/ExceptionInInitializerError");
pub const INTERNAL: Throwable = Throwable("java/lang/InternalError");
pub const INTERRUPTED: Throwable = Throwable("java/lang/InterruptedException");
pub const IO: Throwable = Throwable("java/io/IOException");
pub const LINKAGE: Throwable = Throwable("java/lang/LinkageError");
pub const NEGATIVE_SIZE: Throwable = Throwable("java/lang/NegativeArraySizeException");
pub const NO_CLASS_DEF: Throwable = Throwable("java/lang/NoClassDefFoundError");
pub const NO_SUCH_FIELD: Throwable = Throwable("java/lang/NoSuchFieldError");
pub const NO_SUCH_METHOD: Throwable = Throwable("java/lang/NoSuchMethodError");
pub const NULL_POINTER: Throwable = Throwable("java/lang/NullPointerException");
pub const OUT_OF_MEMORY: Throwable = Throwable("java/lang/OutOfMemoryError");
pub const STACK_OVERFLOW: Throwable = Throwable("java/lang/StackOverflowError");
pub const UNSATISFIED_LINK: Throwable = Throwable("java/lang/UnsatisfiedLinkError");
pub const UNSUPPORTED: Throwable = Throwable("java/lang/UnsupportedOperationException");
pub const VERIFY: Throwable = Throwable("java/lang/VerifyError");

impl From<Error> for Throw {
    fn from(error: Error) -> Self {
        match error {
            Error::Format(cause) => CLASS_FORMAT.with(cause),
            Error::Verify(cause) => VERIFY.with(cause),
            Error::Version(..) => Throwable("java/lang/UnsupportedClassVersionError").with(error.to_string()),
            Error::Unloadable => NO_CLASS_DEF.bare(),
        }
    }
}

impl Vm {
    /// Throws an exception that exists.
    pub fn throw(&self, exception: Obj) -> Throw {
        self.thread().pending.set(self.raw(exception));
        Throw::Pending
    }

    /// The exception as an object. If making it fails, this is the error that says why.
    pub fn catch(&self, throw: Throw) -> Obj {
        let made = match throw {
            Throw::Pending => {
                return self.handle(self.thread().pending.take()).unwrap_or_else(|| self.catch(INTERNAL.bare()));
            }
            // There may be no room to run a constructor in.
            Throw::New(new) if matches!(new.0, STACK_OVERFLOW | OUT_OF_MEMORY) => {
                return self.resource_error(new.0, new.1.as_deref());
            }
            Throw::New(new) => match new.1 {
                Some(message) => self.construct(new.0.0, "(Ljava/lang/String;)V", &[&message]),
                None => self.construct(new.0.0, "()V", &[]),
            },
        };
        made.unwrap_or_else(|other| self.catch(other))
    }

    /// Throws a new exception whose cause is another.
    pub fn throw_caused(&self, new: Throw, cause: Obj) -> Throw {
        let exception = self.catch(new);
        self.set(exception, "cause", &cause).map_or_else(|other| other, |()| self.throw(exception))
    }

    /// Whether an object is of one of the JDK's classes, or of a subclass.
    pub fn is_a(&self, object: Obj, class: &str) -> bool {
        self.class_of(object).lineage().any(|it| &*it.name == class && it.loader.is_boot())
    }

    /// An exception's class and message, without running any of its code.
    pub fn describe(&self, exception: Obj) -> String {
        let message = self.get::<Option<String>>(exception, "detailMessage").ok().flatten();
        self.class_of(exception).java_name() + &message.map_or_default(|message| format!(": {message}"))
    }
}
