//! Any bytes as a class file, through the verifier and the search for references that follows it.
#![no_main]

use heapglass_classfile::{Body, ClassFile, Flow, Hierarchy, Name};

/// Lets every class extend every other, so that the verifier gets as far as it can.
struct Lenient;

impl Hierarchy for Lenient {
    fn is_interface(&self, _: &str) -> Option<bool> {
        Some(false)
    }

    fn extends(&self, _: &str, _: &str) -> Option<bool> {
        Some(true)
    }

    fn common_superclass(&self, _: &str, _: &str) -> Option<Name> {
        Some("java/lang/Object".into())
    }

    fn declares_field(&self, _: &str, _: &str) -> bool {
        true
    }

    fn is_protected_elsewhere(&self, _: &str, _: &str, _: &str) -> bool {
        false
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes, None, false) else { return };
    for method in class.methods.iter().filter(|method| Flow::verify(&class, method, &Lenient).is_ok()) {
        let Some(code) = &method.code else { continue };
        let body = Body::decode(code).expect("verified code can be decoded");
        // Stack maps may declare types for code that is never reached, so inference may still refuse it.
        let _ = Flow::of_references(&class, method, code, &body).infer();
    }
});
