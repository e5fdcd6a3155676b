//! Any bytes as a class file on a class path, through the search for what its code does with each field.
#![no_main]

use heapglass::code::{ClassPath, Program};
use heapglass_classfile::ClassFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes, None, false) else { return };
    let name = &*class.name;
    let folder = tempfile::tempdir().expect("a temporary folder");
    if name.contains(['/', '.']) || std::fs::write(folder.path().join(format!("{name}.class")), bytes).is_err() {
        return;
    }
    let mut classpath = ClassPath::open(folder.path().as_os_str()).expect("a folder is a class path");
    let program = Program::new(&mut classpath, vec![name.to_owned()]);
    let _ = program.eviction(name);
    for field in &class.fields {
        let _ = program.uses(name, &field.name);
    }
});
