//! Handles. Each is the address of a boxed [`Object`].
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use ash::vk;
use glisten_base::unpoisoned;
use glisten_device::{QueryPool, Signal, image::Sampler};

use crate::abi::{Outcome, optional, optional_mut};
use crate::{command, descriptor, device, image, memory, pipeline, render_pass, sync, wsi};

/// What the loader expects at the start of a dispatchable object, until it puts its table there.
const LOADER_MAGIC: usize = 0x01CD_C0DE;

#[repr(C)]
pub struct Object<T> {
    loader_data: std::cell::UnsafeCell<usize>,
    pub tags: Mutex<Tags>,
    value: T,
}

/// What the program can attach to any object.
#[derive(Default)]
pub struct Tags {
    pub name: Option<Box<str>>,
    /// Each with the id of its slot.
    pub private_data: Vec<(u64, u64)>,
}

/// Where a command leaves the object that it makes.
pub type Out<'a, T> = &'a mut MaybeUninit<Box<Object<T>>>;
/// We use no allocator but Rust's.
pub type Allocator = *const std::ffi::c_void;

impl<T> Object<T> {
    pub fn new(value: T) -> Box<Object<T>> {
        Box::new(Object {
            loader_data: LOADER_MAGIC.into(),
            tags: Mutex::default(),
            value,
        })
    }

    pub fn handle<H: vk::Handle>(&self) -> H {
        H::from_raw(std::ptr::from_ref(self).expose_provenance() as u64)
    }

    /// The one that the program gave it for debugging.
    pub fn name(&self) -> Option<Box<str>> {
        unpoisoned(self.tags.lock()).name.clone()
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Object<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

pub fn create<T>(out: Out<T>, value: T) -> Outcome {
    crate::reserve::check()?;
    out.write(Object::new(value));
    Ok(())
}

/// The command that destroys any object which has a parent.
pub fn destroy<T>(_parent: usize, _object: Option<Box<Object<T>>>, _: Allocator) {}

/// An object of any type, of which only the tags can be seen.
pub fn untyped<'a>(handle: u64) -> Option<&'a Object<()>> {
    optional(std::ptr::with_exposed_provenance(handle as usize))
}

/// A handle as it stands in a structure or an array.
pub trait Handle: vk::Handle + Copy {
    type Value: 'static;

    fn new(value: Self::Value) -> Self {
        Self::from_raw(Box::into_raw(Object::new(value)).expose_provenance() as u64)
    }

    fn pointer(self) -> *mut Object<Self::Value> {
        std::ptr::with_exposed_provenance_mut(self.as_raw() as usize)
    }

    fn optional<'a>(self) -> Option<&'a Object<Self::Value>> {
        optional(self.pointer())
    }

    fn get<'a>(self) -> &'a Object<Self::Value> {
        self.optional().expect("the program gave a null handle")
    }

    /// Only for an object that Vulkan has the program keep from other threads during the command.
    fn get_mut<'a>(self) -> &'a mut Object<Self::Value> {
        optional_mut(self.pointer()).expect("the program gave a null handle")
    }

    /// For one that `new` made.
    fn destroy(self) {
        // SAFETY: the pointer came from `Box::into_raw`, and its pool has just forgotten it.
        drop(unsafe { Box::from_raw(self.pointer()) });
    }
}

macro_rules! handles {
    ($($handle:ident: $value:ty,)*) => {$(
        impl Handle for vk::$handle {
            type Value = $value;
        }
    )*};
}

handles! {
    AccelerationStructureKHR: crate::rays::structure::Structure,
    Buffer: memory::Buffer,
    BufferView: glisten_device::image::ImageView,
    CommandBuffer: command::CommandBuffer,
    CommandPool: Pool<vk::CommandBuffer>,
    DescriptorPool: Pool<vk::DescriptorSet>,
    DescriptorSet: descriptor::Set,
    DescriptorSetLayout: Arc<descriptor::SetLayout>,
    DescriptorUpdateTemplate: descriptor::Template,
    Device: device::Device,
    DeviceMemory: memory::Allocation,
    Event: Signal,
    Fence: Signal,
    Framebuffer: render_pass::Framebuffer,
    Image: image::Image,
    ImageView: image::View,
    Pipeline: pipeline::Pipeline,
    PipelineCache: pipeline::cache::Cache,
    PipelineLayout: descriptor::PipelineLayout,
    QueryPool: QueryPool,
    RenderPass: Arc<render_pass::RenderPass>,
    Sampler: Sampler,
    SamplerYcbcrConversion: image::Conversion,
    Semaphore: sync::Semaphore,
    ShaderEXT: pipeline::object::ShaderObject,
    ShaderModule: Arc<[u32]>,
    SurfaceKHR: wsi::Surface,
    SwapchainKHR: wsi::Swapchain,
}

/// Owns the objects that were allocated from it. It has no limit.
pub struct Pool<H: Handle + Ord>(std::collections::BTreeSet<H>);

impl<H: Handle + Ord> Pool<H> {
    pub fn new() -> Self {
        Pool(Default::default())
    }

    /// Fills all the places, or leaves them all null. `make` is given the position of each.
    pub fn allocate(
        &mut self,
        places: &mut [H],
        make: impl Fn(usize) -> Outcome<H::Value>,
    ) -> Outcome {
        for position in 0..places.len() {
            match crate::reserve::check().and_then(|()| make(position)) {
                Ok(value) => places[position] = H::new(value),
                Err(code) => {
                    self.free(&places[..position]);
                    places.fill(H::from_raw(0));
                    return Err(code);
                }
            }
            self.0.insert(places[position]);
        }
        Ok(())
    }

    pub fn free(&mut self, handles: &[H]) {
        for handle in handles {
            if self.0.remove(handle) {
                handle.destroy();
            }
        }
    }

    pub fn free_all(&mut self) {
        for handle in std::mem::take(&mut self.0) {
            handle.destroy();
        }
    }

    pub fn handles(&self) -> impl Iterator<Item = H> {
        self.0.iter().copied()
    }
}

impl<H: Handle + Ord> Drop for Pool<H> {
    fn drop(&mut self) {
        self.free_all();
    }
}
