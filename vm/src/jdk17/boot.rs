//! The life of the main thread: it starts the class library, runs `main`, and ends the VM.

use heapglass_classfile::Type;

use crate::Fault;
use crate::class::{ClassRef, LoaderId};
use crate::options::Main;
use crate::throw::{
    CLASS_NOT_FOUND, INTERNAL, NO_CLASS_DEF, NO_SUCH_METHOD, OUT_OF_MEMORY, Result, STACK_OVERFLOW, Throw,
};
use crate::value::{Array, Obj, STRINGS, Value};
use crate::vm::Vm;

const SYSTEM: &str = "java/lang/System";
const GROUP: &str = "java/lang/ThreadGroup";

/// Starts the class library, or ends the VM. Gives the main thread's group.
fn boot(vm: &Vm) -> Obj {
    vm.scope(|| start_library(vm).map(|group| vm.raw(group)))
        .map_or_else(|failure| fail(vm, failure), |group| vm.hold(group))
}

fn fail(vm: &Vm, failure: Throw) -> ! {
    vm.halt(Err(Fault::Boot(vm.describe(vm.catch(failure)))))
}

/// Starts the class library for a sealed VM, and makes a loader for the application that has no classes of its own.
pub fn start_sealed(vm: &Vm, salt: Option<u32>) -> LoaderId {
    boot(vm);
    let start = || {
        // Linking a call site needs the cleaner's thread, which could not be started later.
        vm.initialize(vm.boot_class("jdk/internal/ref/CleanerFactory")?)?;
        if let Some(salt) = salt {
            let collections = vm.boot_class("java/util/ImmutableCollections")?;
            vm.initialize(collections)?;
            for (name, value) in [("SALT32L", Value::Long(salt.into())), ("REVERSE", Value::Int((salt & 1) as i32))] {
                collections.field(name).expect("JDK 17 has both fields").cell().set(vm.to_slot(value));
            }
        }
        let loader = vm.construct("java/security/SecureClassLoader", "(Ljava/lang/ClassLoader;)V", &[&None::<Obj>])?;
        vm.loader_id(Some(loader))
    };
    start().unwrap_or_else(|failure| fail(vm, failure))
}

pub fn launch(vm: &Vm) {
    let group = boot(vm);
    let outcome = vm.scope(|| run_main(vm));
    let status = i32::from(outcome.is_err());
    vm.end_java_thread(outcome);

    // As in HotSpot, another thread waits for the others, so that those can wait for this one.
    let shut_down = || {
        vm.attach("DestroyJavaVM", group)?;
        vm.call_virtual::<()>(group, "add", "(Ljava/lang/Thread;)V", &[&vm.current_thread()])
    };
    // In a full heap there may be no room for that, or for the hooks. The program has ended all the same.
    let _ = shut_down();
    vm.outlast_others();
    let _ = vm.call_jdk::<()>("java/lang/Shutdown", "shutdown", "()V", &[]);
    vm.exit(status);
}

/// Gives the main thread's group.
fn start_library(vm: &Vm) -> Result<Obj> {
    let initialize = |names: &[&str]| names.iter().try_for_each(|name| vm.initialize(vm.boot_class(name)?));
    vm.boot_class("java/lang/Object")?;
    vm.start_mirrors()?;
    // What an error needs must be there before one happens.
    [OUT_OF_MEMORY.0, STACK_OVERFLOW.0, CLASS_NOT_FOUND.0, NO_CLASS_DEF.0, "[I", "[B", crate::value::OBJECTS]
        .into_iter()
        .try_for_each(|it| vm.boot_class(it).map(drop))?;
    initialize(&["java/lang/String"])?;
    vm.set_static("java/lang/String", "COMPACT_STRINGS", &true)?;
    initialize(&[SYSTEM, "java/lang/Class"])?;
    let system_group = vm.construct(GROUP, "()V", &[])?;
    let group = vm.construct(
        GROUP,
        "(Ljava/lang/Void;Ljava/lang/ThreadGroup;Ljava/lang/String;)V",
        &[&None::<Obj>, &system_group, &"main"],
    )?;
    vm.attach("main", group)?;

    let constants = "jdk/internal/misc/UnsafeConstants";
    initialize(&["java/lang/Module", constants])?;
    vm.set_static(constants, "ADDRESS_SIZE0", &(Type::Long.bytes(0) as i32))?;
    vm.set_static(constants, "PAGE_SIZE", &super::natives::page_size())?;
    vm.set_static(constants, "BIG_ENDIAN", &cfg!(target_endian = "big"))?;
    vm.set_static(constants, "UNALIGNED_ACCESS", &true)?;
    initialize(&["java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;
    vm.call_jdk::<()>(SYSTEM, "initPhase1", "()V", &[])?;
    initialize(&[OUT_OF_MEMORY.0, STACK_OVERFLOW.0])?;
    vm.prepare_last_resort()?;

    if vm.call_jdk::<i32>(SYSTEM, "initPhase2", "(ZZ)I", &[&true, &false])? != 0 {
        // It has said why.
        vm.exit(1);
    }
    vm.call_jdk::<()>(SYSTEM, "initPhase3", "()V", &[])?;
    if vm.seal.is_none() {
        vm.start_signal_dispatcher(system_group)?;
    }
    Ok(group)
}

fn run_main(vm: &Vm) -> Result<()> {
    let (mode, name) = match &vm.options.main {
        Main::Class(class) => (1, class),
        Main::Jar(jar) => (2, jar),
        Main::Module(module) => (3, module),
        Main::Version => return vm.call_jdk("java/lang/VersionProps", "print", "(Z)V", &[&true]),
    };
    let class: Option<ClassRef> = vm.call_jdk(
        "sun/launcher/LauncherHelper",
        "checkAndLoadMain",
        "(ZILjava/lang/String;)Ljava/lang/Class;",
        &[&true, &mode, name],
    )?;
    let class = class.ok_or_else(|| INTERNAL.with("no main class"))?;
    vm.initialize(class)?;
    let main = class.find_method("main", "([Ljava/lang/String;)V").ok_or_else(|| NO_SUCH_METHOD.with("main"))?;
    vm.call(main, &[&Array(STRINGS, vm.options.arguments.clone())])
}

impl Vm {
    pub(super) fn exit(&self, status: i32) -> ! {
        self.dump_at_exit();
        self.halt(Ok(status))
    }
}
