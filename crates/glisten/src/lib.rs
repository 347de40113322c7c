//! Compiles GLSL, HLSL and Slang to SPIR-V and to other shading languages, says where a shader will run, and runs it on
//! the CPU.
//!
//! ```
//! use glisten::{Options, Source};
//!
//! let source = Source::new("sky.frag", "#version 450
//!     layout(location = 0) out vec4 color;
//!     void main() { color = vec4(0.3, 0.5, 0.9, 1.0); }");
//! let words: Vec<u32> = glisten::compile(&source, &Options::default())?.code;
//! assert_eq!(words[0], 0x0723_0203);
//! # Ok::<(), glisten::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Compile | [`compile`], [`translate`]; in a build script, [`build_folder`] |
//! | Ask about a shader | [`check`], [`reflect`], [`is_webgl`], [`disassemble`] |
//! | Do the same for the stages of a pipeline | [`compile_pipeline`], [`translate_pipeline`], [`check_pipeline`], [`reflect_pipeline`] |
//! | Run a shader, with the feature `run` | `call`, `Kernel`, `draw` |
//!
//! The crate keeps no state, and all its types are [`Send`] and [`Sync`]. Each call works on a stack of its
//! own, so a deeply nested shader cannot overflow the caller's.
#![deny(missing_docs)]

mod build;
mod compile;
mod error;
mod options;
mod pipeline;
mod reflect;
#[cfg(feature = "run")]
mod run;
mod session;
mod slots;
mod source;

pub use build::build_folder;
pub use compile::{Language, Output, check, compile, disassemble, is_webgl, translate};
pub use error::{Diagnostic, Edit, Error, ErrorKind, Location, Severity};
pub use options::{Environment, Include, Options, Resolver};
pub use pipeline::{check_pipeline, compile_pipeline, reflect_pipeline, translate_pipeline};
pub use reflect::{EntryPoint, Reflection, Variable, reflect};
#[cfg(feature = "run")]
pub use run::{Bindings, Frame, Kernel, Log, Picture, Scene, Value, call, draw};
#[cfg(feature = "run")]
#[doc(hidden)]
pub use run::{Foreign, draw_texels};
pub use slots::{Api, Scheme, Slot, Slots};
pub use source::{Source, Stage};

/// The guides' examples are tests too.
#[cfg(all(doctest, feature = "run"))]
#[doc = include_str!("../../../docs/rust.md")]
struct Guide;
