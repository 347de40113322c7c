//! Draws a scene on a Vulkan 1.3 driver. No object is destroyed before the process ends, so no handle
//! can dangle.
#![allow(unsafe_code)]

mod device;
mod frame;
mod pipeline;

pub use device::Device;
pub use frame::Frame;
