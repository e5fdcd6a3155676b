//! Each program gives HotSpot's output and exit status. Its first line has the flags for both.

use std::fs;

use crate::support::{finish, folder, in_package, jdk, launch, sources, vm};

fn assert_as_on_hotspot(name: &str, checks: &str) {
    let source = fs::read_to_string(in_package(&format!("tests/programs/{name}.java"))).expect("the program");
    let flags = source.lines().next().and_then(|line| line.strip_prefix("// flags:")).expect("a line of flags");
    let folder = folder(&format!("{name}{checks}"));
    let theirs = launch(jdk("java"), &folder, &format!("-XX:+UseSerialGC {flags} {name}"));
    let ours = launch(vm(), &folder, &format!("{checks} {flags} {name}"));
    assert!(!theirs.out.is_empty(), "{}", theirs.err);
    assert_eq!((ours.out, ours.code), (theirs.out, theirs.code), "{}", ours.err);
}

macro_rules! cases {
    ($module:ident, $checks:literal: $($name:ident)*) => {
        #[expect(non_snake_case, reason = "a test has its program's name")]
        mod $module {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];
            $(#[test]
            fn $name() {
                super::assert_as_on_hotspot(stringify!($name), $checks);
            })*
        }
    };
}

// These fill or recurse through all that they are given, which is too slow with many collections.
cases!(verified, "-XX:+VerifyHeap":
    DeepStack DirectMemory HeapExhaustion Library MetaspaceExhaustion Mutants Unloading);

// Objects move so often that a reference which the collector does not know of is soon stale.
cases!(collected_often, "-XX:+VerifyHeap -XX:CollectEvery=499":
    Arithmetic BadClasses Concurrency Exceptions FileAccess Finalizers Handles InitTriggers Language LinkErrors
    Loaders Monitors ObjectNatives References Reflection Sockets StrictResults StringPool Subroutines TextAndNumbers);

#[test]
fn every_program_is_a_case() {
    for source in sources("tests/programs") {
        let name = source.file_stem().unwrap().to_str().unwrap();
        assert!(verified::NAMES.contains(&name) || collected_often::NAMES.contains(&name), "{name}");
    }
}

#[test]
fn javac_writes_the_same_class_files() {
    let [theirs, ours] = [(jdk("java"), "javac-theirs"), (vm(), "javac-ours")].map(|(mut jvm, name)| {
        let out = folder(name);
        jvm.args(["-m", "jdk.compiler/com.sun.tools.javac.Main", "-d"]).arg(&out).args(sources("../samples"));
        finish(&mut jvm).succeeded();
        let files = fs::read_dir(out).unwrap().flatten();
        files.map(|it| (it.file_name(), fs::read(it.path()).unwrap())).collect::<std::collections::BTreeMap<_, _>>()
    });
    assert!(theirs.len() > 10 && ours == theirs);
}
