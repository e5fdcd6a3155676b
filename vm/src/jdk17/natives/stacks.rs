//! All that looks at the stack: traces, `StackWalker`, callers and access control.

use heapglass_classfile::Type;

use super::Natives;
use crate::class::{ClassRef, MethodRef};
use crate::threads::Thread;
use crate::throw::Result;
use crate::value::{Array, CLASSES, OBJECTS, Obj, ToJava, Value};
use crate::vm::Vm;

const DEEPEST_TRACE: usize = 1024;
const ELEMENT: &str = "java/lang/StackTraceElement";
/// The modes of a `StackWalker`.
const CLASSES_ONLY: u64 = 0x2;
const SHOWS_HIDDEN: u64 = 0x20;

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "java/lang/Throwable" => n.add("fillInStackTrace", |vm: &Vm, this: Obj| vm.fill_in_stack_trace(this)),
        ELEMENT => {
            n.add("initStackTraceElements", init_elements);
            n.add("initStackTraceElement", |vm: &Vm, element: Obj, info: Obj| {
                let method = vm.member_method(vm.get(info, "memberName")?)?;
                describe(vm, element, method, vm.get(info, "bci")?)
            });
        }
        "java/lang/StackStreamFactory" => n.constant("checkStackWalkModes", true),
        "java/lang/StackStreamFactory$AbstractStackWalker" => walker(n),
        "jdk/internal/reflect/Reflection" => n.add("getCallerClass", |vm: &Vm| Ok(callers(vm, 2).next())),
        "java/lang/SecurityManager" => n.add("getClassContext", |vm: &Vm| Ok(Array(CLASSES, callers(vm, 1).collect()))),
        "jdk/internal/misc/VM" => n.add("latestUserDefinedLoader0", |vm: &Vm| {
            let mut loaders = callers(vm, 0).filter_map(|class| vm.loader_object(class.loader));
            Ok(loaders.find(|&it| !vm.is_a(it, "jdk/internal/loader/ClassLoaders$PlatformClassLoader")))
        }),
        "java/security/AccessController" => {
            n.idle("ensureMaterializedForStackWalk");
            n.add("getStackAccessControlContext", access_context);
            n.add("getInheritedAccessControlContext", |vm: &Vm| {
                vm.get::<Option<Obj>>(vm.current_thread(), "inheritedAccessControlContext")
            });
        }
        _ => {}
    }
}

/// The classes of the frames from one on, without those by which reflection and method handles pass a call on.
fn callers(vm: &Vm, first: usize) -> impl Iterator<Item = ClassRef> {
    let is_go_between = |method: &MethodRef| {
        let is_accessor = || method.class.lineage().any(|it| &*it.name == "jdk/internal/reflect/MethodAccessorImpl");
        let is_invoke = &*method.name == "invoke" && &*method.class.name == "java/lang/reflect/Method";
        method.class.is_trusted
            && (is_invoke || is_accessor() || method.has_annotation("Ljava/lang/invoke/LambdaForm$Compiled;"))
    };
    vm.thread()
        .stack
        .frames()
        .skip(first)
        .map(|(method, _)| method)
        .filter(move |method| !is_go_between(method))
        .map(|method| method.class)
}

fn visible_frames(thread: &Thread) -> impl Iterator<Item = (MethodRef, u16)> {
    thread.stack.frames().filter(|(method, _)| !method.is_hidden()).map(|(method, frame)| (method, frame.offset()))
}

impl Vm {
    /// The backtrace is an array: first the class, method and offset of each frame, then the classes that could unload.
    pub fn fill_in_stack_trace(&self, throwable: Obj) -> Result<Obj> {
        let class = self.class_of(throwable);
        let is_own = |name: &'static str| {
            move |(method, _): &(MethodRef, u16)| &*method.name == name && class.is_subtype_of(method.class)
        };
        let frames = visible_frames(self.thread()).skip_while(is_own("fillInStackTrace")).skip_while(is_own("<init>"));
        let frames: Vec<_> = frames.take(DEEPEST_TRACE).collect();
        let mut classes: Vec<_> =
            frames.iter().map(|(method, _)| method.class).filter(|class| !class.is_permanent).collect();
        classes.sort_by_key(|class| class.id);
        classes.dedup();
        let numbers = self.new_primitive_array(Type::Int, 3 * frames.len())?;
        for (index, (method, offset)) in frames.iter().enumerate() {
            self.heap.write(
                self.raw(numbers),
                heapglass_gc::layout::ELEMENTS + 12 * index,
                [method.class.id, method.index, (*offset).into()],
            );
        }
        let backtrace =
            Array(OBJECTS, [numbers].into_iter().chain(classes.into_iter().map(|class| self.mirror(class))).collect());
        self.fill(throwable, &[("backtrace", &backtrace), ("depth", &(frames.len() as u32))])
    }

    /// A thread's frames as `StackTraceElement`s.
    pub(super) fn stack_trace_of(&self, thread: &Thread) -> Result<Value> {
        // The thread may run on while the elements are made.
        let frames: Vec<_> =
            visible_frames(thread).take(DEEPEST_TRACE).inspect(|(method, _)| _ = self.mirror(method.class)).collect();
        let element =
            |(method, offset)| self.new_blank(ELEMENT).and_then(|it| describe(self, it, method, offset).map(|()| it));
        Array("[Ljava/lang/StackTraceElement;", frames.into_iter().map(element).collect::<Result<_>>()?).to_value(self)
    }
}

fn init_elements(vm: &Vm, elements: Box<[Obj]>, throwable: Obj) -> Result<()> {
    let Some(backtrace) = vm.get::<Option<Obj>>(throwable, "backtrace")? else { return Ok(()) };
    let numbers: Box<[u32]> = crate::value::FromJava::from_slot(vm, vm.element(backtrace, 0, Type::Object))?;
    let mut frames = elements.iter().zip(numbers.as_chunks().0);
    frames.try_for_each(|(&element, &[class, method, offset])| {
        describe(vm, element, vm.method_at(vm.class_with_id(class), method), offset as u16)
    })
}

fn describe(vm: &Vm, element: Obj, method: MethodRef, offset: u16) -> Result<()> {
    let (class, file) = (method.class, &method.class.file);
    let line = method.code.as_ref().map_or(-2, |code| code.attributes.line(offset).map_or(-1, i32::from));
    vm.scope(|| {
        let loader_name =
            vm.loader_object(class.loader).map(|it| vm.get::<Option<Obj>>(it, "name")).transpose()?.flatten();
        let interned = |text: Option<String>| text.map(heapglass_classfile::Name::from);
        vm.fill(
            element,
            &[
                ("declaringClassObject", &class),
                ("declaringClass", &interned(Some(class.java_name()))),
                ("methodName", &method.name),
            ],
        )?;
        vm.fill(
            element,
            &[
                ("fileName", &file.attributes.text("SourceFile", &file.pool)?.cloned()),
                ("lineNumber", &line),
                ("classLoaderName", &loader_name),
            ],
        )?;
        vm.fill(
            element,
            &[
                ("moduleName", &interned(vm.module_name(class.module))),
                ("moduleVersion", &interned(vm.module_version(class.module))),
            ],
        )
        .map(drop)
    })
}

/// A walk's anchor is its key among those that are going on.
fn walker(n: &mut Natives) {
    fn fetch(vm: &Vm, mode: u64, anchor: usize, count: usize, start: usize, buffer: Obj) -> Result<i32> {
        let (left, all) =
            (vm.natives.walks.borrow().get(&anchor).copied().unwrap_or(0), vm.thread().stack.frames().count());
        let frames = vm.thread().stack.frames().enumerate().skip(all.saturating_sub(left));
        let frames = frames.filter(|(_, (method, _))| mode & SHOWS_HIDDEN != 0 || !method.is_hidden());
        let frames: Vec<_> = frames
            .take(count.min(vm.length(buffer).saturating_sub(start)))
            .map(|(depth, (method, frame))| (depth, method, frame.offset()))
            .collect();
        vm.natives.walks.borrow_mut().insert(anchor, frames.last().map_or(0, |(depth, ..)| all - depth - 1));
        for (index, &(_, method, offset)) in (start..).zip(&frames) {
            if mode & CLASSES_ONLY == 0 {
                let info: Obj = crate::value::FromJava::from_slot(vm, vm.element(buffer, index, Type::Object))?;
                vm.tie_method(vm.get(info, "memberName")?, method, true).and_then(|()| vm.set(info, "bci", &offset))?;
            } else {
                vm.set_element(buffer, index, method.class.to_value(vm)?);
            }
        }
        Ok((start + frames.len()) as i32)
    }
    n.add("callStackWalk", |vm: &Vm, this: Obj, mode: u64, skipped: i32, count: i32, start: i32, buffer: Obj| {
        let is_walker = |method: &MethodRef| {
            method.class.is_trusted
                && ["java/lang/StackWalker", "java/lang/StackStreamFactory"]
                    .iter()
                    .any(|it| method.class.name.starts_with(it))
        };
        let left =
            vm.thread().stack.frames().map(|(method, _)| method).skip_while(is_walker).skip(skipped as usize).count();
        let anchor = vm.natives.walks.borrow().last_key_value().map_or(1, |(last, _)| last + 1);
        vm.natives.walks.borrow_mut().insert(anchor, left);
        let walk = |end: i32| {
            vm.call_virtual::<Option<Obj>>(
                this,
                "doStackWalk",
                "(JIIII)Ljava/lang/Object;",
                &[&anchor, &skipped, &count, &start, &end],
            )
        };
        let result = fetch(vm, mode, anchor, count as usize, start as usize, buffer).and_then(walk);
        vm.natives.walks.borrow_mut().remove(&anchor);
        result
    });
    n.add("fetchStackFrames", |vm: &Vm, (): (), mode: u64, anchor: usize, count: i32, start: i32, buffer: Obj| {
        fetch(vm, mode, anchor, count as usize, start as usize, buffer)
    });
}

/// The protection domains of the frames down to the first privileged one. Null if all are the JDK's own.
fn access_context(vm: &Vm) -> Result<Option<Obj>> {
    let (mut domains, mut privilege) = (Vec::<Obj>::new(), None);
    for (method, frame) in vm.thread().stack.frames() {
        let mut class = method.class;
        if class.is_trusted && &*method.name == "executePrivileged" {
            // Its arguments are the action, a context and the caller.
            privilege = Some(<Option<Obj> as crate::value::FromJava>::from_slot(vm, frame.get(1))?);
            class = crate::value::FromJava::from_slot(vm, frame.get(2))?;
        }
        let domain =
            if class.loader.is_boot() { None } else { vm.get::<Option<Obj>>(vm.mirror(class), "<protection_domain>")? };
        domains.extend(domain.filter(|&new| domains.iter().all(|&known| vm.raw(known) != vm.raw(new))));
        if privilege.is_some() {
            break;
        }
    }
    if domains.is_empty() && matches!(privilege, Some(None)) {
        return Ok(None);
    }
    let domains = (!domains.is_empty()).then_some(Array("[Ljava/security/ProtectionDomain;", domains));
    let context = vm
        .fill(vm.new_blank("java/security/AccessControlContext")?, &[("context", &domains), ("isAuthorized", &true)])?;
    vm.fill(context, &[("isPrivileged", &privilege.is_some()), ("privilegedContext", &privilege.flatten())]).map(Some)
}
