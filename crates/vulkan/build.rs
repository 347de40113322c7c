//! Names the systems whose windows are those of X11.

fn main() {
    let is = |key: &str, value: &str| std::env::var(key).is_ok_and(|given| given == value);
    if is("CARGO_CFG_TARGET_FAMILY", "unix") && !is("CARGO_CFG_TARGET_VENDOR", "apple") {
        println!("cargo::rustc-cfg=x11");
    }
    println!("cargo::rustc-check-cfg=cfg(x11)");
    println!("cargo::rerun-if-changed=build.rs");
}
