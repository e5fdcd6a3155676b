//! Which natives a sealed VM has. Whatever is not named here ends it.

use super::{Native, Natives, arrays, classes, invoke, math, members, stacks};
use crate::class::MethodRef;
use crate::sealed::Obstacle;
use crate::value::Value;

/// Natives that touch only the heap, besides those of the tables in [`is_harmless`]. No names stand for all.
const HARMLESS: [(&str, &str); 17] = [
    ("java/lang/Object", "getClass clone notify notifyAll"),
    ("java/lang/String", ""),
    ("java/lang/StringUTF16", ""),
    ("java/lang/System", "arraycopy"),
    ("java/lang/Runtime", "availableProcessors maxMemory"),
    ("java/lang/Thread", "currentThread holdsLock"),
    ("java/lang/NullPointerException", ""),
    ("java/lang/ref/Reference", "refersTo0 clear0"),
    ("java/lang/ref/PhantomReference", ""),
    ("java/security/AccessController", ""),
    ("java/util/concurrent/atomic/AtomicLong", ""),
    ("java/util/zip/Adler32", ""),
    ("java/util/zip/CRC32", ""),
    ("jdk/internal/misc/CDS", ""),
    ("jdk/internal/perf/Perf", ""),
    ("jdk/internal/jimage/NativeImageBuffer", ""),
    // The library is built on it. The application cannot reach this one, and the other is never loaded.
    ("jdk/internal/misc/Unsafe", ""),
];
/// Their results would be others in the dumped JVM.
const UNREPEATABLE: [(&str, &str); 3] = [
    ("java/lang/Object", "hashCode"),
    ("java/lang/System", "identityHashCode nanoTime currentTimeMillis"),
    ("jdk/internal/misc/VM", "getNanoTimeAdjustment"),
];

fn is_among(method: MethodRef, list: &[(&str, &str)]) -> bool {
    let names = list.iter().find(|(class, _)| **class == *method.class.name).map(|(_, names)| names);
    names.is_some_and(|names| names.is_empty() || names.split(' ').any(|name| *name == *method.name))
}

fn is_harmless(method: MethodRef) -> bool {
    let natives = &mut Natives { method, found: None };
    let tables = [classes::of, members::of, arrays::of, invoke::of, stacks::of, math::of];
    tables.into_iter().for_each(|offer| offer(&method.class.name, natives));
    natives.found.is_some()
        || (is_among(method, &HARMLESS) && &*method.name != "park")
        || &*method.name == "registerNatives"
}

pub(super) fn guarded(method: MethodRef, native: Native) -> Native {
    match (&*method.class.name, &*method.name) {
        // The signals are the host program's. This answer says that one cannot be had.
        ("jdk/internal/misc/Signal", "handle0") => Box::new(|_, _| Ok(Value::Long(-1))),
        _ if is_among(method, &UNREPEATABLE) => Box::new(move |vm, frame| {
            vm.closed_seal().into_iter().for_each(crate::sealed::Seal::note_identity);
            native(vm, frame)
        }),
        _ if is_harmless(method) => Box::new(move |vm, frame| {
            vm.mind_budget(0);
            native(vm, frame)
        }),
        _ => Box::new(move |vm, frame| {
            vm.breach_seal(Obstacle::Forbidden);
            native(vm, frame)
        }),
    }
}
