//! Links the program at a fixed address on Linux, as GCC is by default.
//!
//! A build starts it once for each shader. Relocating its static tables would take a quarter of such a run.

fn main() {
    let is = |key: &str, value: &str| std::env::var(key).is_ok_and(|given| given == value);
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE")
        .is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
