//! Draws a scene on a Vulkan 1.3 driver. No object is destroyed before the process ends, so no handle
//! can dangle.
#![allow(unsafe_code)]

mod frame;
mod image;
mod pipeline;

pub use frame::Frame;
pub use glisten_vulkan_host::Device;
