//! Tells the heap engine's build where this source is. Its index cache is stamped with a hash of it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=source={}/src", env!("CARGO_MANIFEST_DIR"));
}
