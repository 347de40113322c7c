//! glisten as a Vulkan driver: an ICD for the Khronos loader. It has no Rust API.
//!
//! This crate only translates, from Vulkan's C types to the objects and command lists of `glisten_device`. It knows
//! nothing of how shaders are run or triangles drawn. Each command is written once, in its newest form; older forms,
//! and render passes, are spelled in terms of that.
//!
//! A command is a plain function whose parameters have the ABI of Vulkan's: a pointer that cannot be null is a
//! reference, and a handle is a reference to its [`object::Object`]. All `unsafe` is in [`abi`], [`object`], [`newer`],
//! [`reserve`], [`system`] and [`wsi`]. Their functions follow pointers on the word of the caller, who is bound by Vulkan's valid usage.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("the driver takes every handle for a pointer, which needs 64 bits");

mod abi;
mod clock;
mod command;
mod debug;
mod descriptor;
mod device;
mod entry;
mod image;
mod instance;
mod memory;
mod newer;
mod object;
mod observer;
mod physical;
mod pipeline;
mod query;
mod rays;
mod registry;
mod render_pass;
mod report;
mod reserve;
mod settings;
mod sync;
mod system;
mod wsi;

pub use abi::vk_icdGetInstanceProcAddr;
