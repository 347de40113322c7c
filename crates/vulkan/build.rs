//! The loader unloads a driver with each instance. Ours stays, since threads may still hold its thread-local values,
//! and so that the routines which it has compiled serve the next instance.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
