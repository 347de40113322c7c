//! `glisten._native`: the crate `glisten` as Python sees it.
//!
//! The package in `python/glisten` is the API, and `_native.pyi` there declares what is here. That side knows numpy,
//! paths and Python's habits. This side takes bytes and buffers, and works without the GIL.
#![cfg(feature = "module")]

mod bindings;
mod compile;
mod diagnostics;
mod draw;
mod kernel;
mod options;
mod threads;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::compile::{Source, check, compile, reflect, translate};
    #[pymodule_export]
    use crate::draw::{draw, encode_png};
    #[pymodule_export]
    use crate::kernel::Kernel;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
