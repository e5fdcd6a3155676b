//! `Object`, `System`, `Runtime` and the VM's own small classes.

use std::time::{Duration, SystemTime};

use heapglass_gc::{Cause, Ref};

use super::Natives;
use crate::jdk17::properties;
use crate::throw::{ILLEGAL_ARGUMENT, Result, Throwable, UNSATISFIED_LINK};
use crate::value::{Array, NULL, Obj, STRINGS};
use crate::vm::Vm;

/// Only one thread runs at a time. Two keeps the library's pools parallel, and is the same on every machine.
pub(super) const PROCESSORS: i32 = 2;
/// The library's C libraries whose natives this VM has, wholly or in part.
const LIBRARIES: [&str; 8] = ["java", "jimage", "zip", "nio", "net", "extnet", "management", "management_ext"];

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "java/lang/Object" => object(n),
        "java/lang/System" => system(n),
        "java/lang/Runtime" => runtime(n),
        "java/lang/String" => n.add("intern", |vm: &Vm, this: Obj| vm.intern(this)),
        "java/lang/StringUTF16" => n.constant("isBigEndian", cfg!(target_endian = "big")),
        "java/lang/NullPointerException" => n.constant("getExtendedNPEMessage", NULL),
        "java/lang/Shutdown" => {
            n.idle("beforeHalt");
            n.add("halt0", |vm: &Vm, status: i32| -> Result<()> { vm.exit(status) });
        }
        "java/util/concurrent/atomic/AtomicLong" => n.constant("VMSupportsCS8", true),
        "jdk/internal/util/SystemProps$Raw" => {
            n.add("vmProperties", |vm: &Vm| Ok(Array(STRINGS, properties::of_vm(vm))));
            n.add("platformProperties", |_: &Vm| Ok(Array(STRINGS, properties::of_platform())));
        }
        "jdk/internal/misc/VM" => {
            n.add("getRuntimeArguments", |vm: &Vm| Ok(Array(STRINGS, vm.options.flags.clone())));
            n.add("getNanoTimeAdjustment", |vm: &Vm, seconds: i64| {
                vm.follow_real_time();
                let nanos = since_1970().as_nanos() as i128 - i128::from(seconds) * 1_000_000_000;
                Ok(if nanos.abs() < 1_000_000_000 << 32 { nanos as i64 } else { -1 })
            });
        }
        "jdk/internal/misc/CDS" => {
            n.constant("isDumpingClassList0 isDumpingArchive0 isSharingEnabled0", false);
            n.idle("initializeFromArchive");
            // Without one, the clock would decide the order of `Set.of` and `Map.of`.
            n.constant("getRandomSeedForDumping", 0x2545_f491_4f6c_dd1d_i64);
        }
        "jdk/internal/platform/CgroupMetrics" => n.constant("isUseContainerSupport", false),
        "jdk/internal/perf/Perf" => {
            n.add("createLong", |vm: &Vm| {
                vm.call_jdk::<Obj>("java/nio/ByteBuffer", "allocate", "(I)Ljava/nio/ByteBuffer;", &[&8])
            });
            n.add("highResCounter", |vm: &Vm| Ok(vm.started.elapsed().as_nanos() as i64));
            n.constant("highResFrequency", 1_000_000_000_i64);
        }
        "jdk/internal/jimage/NativeImageBuffer" => n.add("getNativeMap", |vm: &Vm, path: String| {
            let (bytes, is_ours) =
                (&vm.jdk.image.bytes, vm.jdk.home.join("lib/modules") == std::path::Path::new(&path));
            is_ours
                .then(|| {
                    vm.construct(
                        "java/nio/DirectByteBuffer",
                        "(JI)V",
                        &[&bytes.as_ptr().expose_provenance(), &(bytes.len() as i32)],
                    )
                })
                .transpose()
        }),
        "jdk/internal/loader/NativeLibraries" => {
            n.add("findBuiltinLib", |_: &Vm, file: String| {
                Ok(LIBRARIES.into_iter().find(|name| file == format!("lib{name}.so")))
            });
            n.add("load", |vm: &Vm, library: Obj, name: String, is_builtin: bool| {
                if is_builtin {
                    vm.set(library, "handle", &1u64).map(|()| true)
                } else {
                    Err(UNSATISFIED_LINK.with(format!("{name}: this VM loads no native libraries")))
                }
            });
            n.idle("unload");
        }
        _ => {}
    }
}

pub(super) fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn object(n: &mut Natives) {
    n.add("getClass", |vm: &Vm, this: Ref| Ok(vm.class_at(this)));
    n.add("hashCode", |vm: &Vm, this: Ref| Ok(vm.identity_hash(this)));
    n.add("notify", |vm: &Vm, this: Ref| vm.monitor_notify(this, 1));
    n.add("notifyAll", |vm: &Vm, this: Ref| vm.monitor_notify(this, usize::MAX));
    n.add("wait", |vm: &Vm, this: Obj, millis: i64| {
        let millis = u64::try_from(millis).map_err(|_| ILLEGAL_ARGUMENT.with("timeout value is negative"))?;
        let was_notified =
            vm.monitor_wait(this, (millis > 0).then(|| Duration::from_millis(millis)), || vm.is_interrupted())?;
        if was_notified { Ok(()) } else { vm.check_interrupt(None) }
    });
    n.add("clone", |vm: &Vm, this: Obj| {
        let class = vm.class_of(this);
        if class.component().is_none() && !class.is_subtype_of(vm.boot_class("java/lang/Cloneable")?) {
            return Err(Throwable("java/lang/CloneNotSupportedException").with(class.java_name()));
        }
        let copy = vm.clone_object(this)?;
        if class.is_finalizable.get() { vm.register_finalizer(copy).map(|()| copy) } else { Ok(copy) }
    });
}

fn system(n: &mut Natives) {
    // The library times itself all along. It is the program's own look at the clock that makes its runs differ.
    fn note_caller(vm: &Vm) {
        if vm.thread().stack.frames().nth(1).is_some_and(|(caller, _)| !caller.class.loader.is_boot()) {
            vm.follow_real_time();
        }
    }
    n.add("currentTimeMillis", |vm: &Vm| Ok((note_caller(vm), since_1970().as_millis() as i64).1));
    n.add("nanoTime", |vm: &Vm| Ok((note_caller(vm), vm.started.elapsed().as_nanos() as i64).1));
    n.add("identityHashCode", |vm: &Vm, object: Ref| Ok(if object.is_null() { 0 } else { vm.identity_hash(object) }));
    n.add("mapLibraryName", |_: &Vm, name: String| Ok(format!("lib{name}.so")));
    for (native, field) in [("setIn0", "in"), ("setOut0", "out"), ("setErr0", "err")] {
        n.add(native, move |vm: &Vm, stream: Option<Obj>| vm.set_static("java/lang/System", field, &stream));
    }
}

fn runtime(n: &mut Natives) {
    n.constant("availableProcessors", PROCESSORS);
    n.add("maxMemory", |vm: &Vm| Ok(vm.heap.usages().heap().max_capacity));
    n.add("totalMemory", |vm: &Vm| Ok(vm.heap.usages().heap().capacity));
    n.add("freeMemory", |vm: &Vm| Ok(vm.heap.usages().heap()).map(|heap| heap.capacity.saturating_sub(heap.used)));
    n.add("gc", |vm: &Vm| {
        Ok(if !vm.options.ignores_explicit_gc {
            vm.heap.collect_all(Cause::Request, false, vm);
        })
    });
}
