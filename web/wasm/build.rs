//! Sizes the module's memory.

/// A JavaScript engine's own stack runs out long before this one.
const STACK_BYTES: u32 = 16 << 20;
/// A shader that needs more fails by itself, and does not take the page's process with it.
const MEMORY_BYTES: u32 = 1 << 30;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").as_deref() == Ok("wasm32") {
        println!("cargo::rustc-link-arg-cdylib=-zstack-size={STACK_BYTES}");
        println!("cargo::rustc-link-arg-cdylib=--max-memory={MEMORY_BYTES}");
    }
}
