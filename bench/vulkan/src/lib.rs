//! A small host for any Vulkan 1.3 driver, on which the tests and benchmarks run their peers.
//!
//! No object but a pipeline is destroyed before the process ends, so no handle can dangle.
#![cfg(feature = "vulkan")]
#![allow(unsafe_code)]

mod compute;
mod device;
mod image;
mod rays;
mod sets;

pub use compute::{Constant, Dispatch};
pub use device::{BoundsChecks, Buffer, Device};
pub use image::{Image, ImageShape};
pub use rays::{RayPipeline, Structure};
pub use sets::{Binding, Sets};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
