//! libshaderc's C interface. `include/shaderc/shaderc.h` is the contract of every function here.
//!
//! Handles are boxes and references, which C sees as pointers that may be null. So only strings and
//! callbacks need unsafe code, which is all in `foreign.rs` and in the functions that take strings.
#![allow(
    unsafe_code,
    clippy::missing_safety_doc,
    reason = "the header says what each pointer must be"
)]

mod compile;
mod foreign;
mod names;
mod options;
mod result;
mod stack;

#[cfg(test)]
mod tests;
