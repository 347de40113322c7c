//! Swapchains. Presenting is a step of the queue, so an image is shown after the work that draws it, and is free again
//! by the time that it can be acquired. The semaphores of both therefore have nothing to do.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use ash::vk;
use glisten_device::image::ImageInfo;
use glisten_device::{Memory, Signal, Step};

use super::Window;
use crate::abi::{Outcome, enumerate, find, list, list_mut};
use crate::device::{Device, Queue};
use crate::image::Image;
use crate::object::{Allocator, Handle, Object, Out, create};
use crate::physical::formats::format_of;

/// The values of an image's signal.
const FREE: u64 = 0;
const ACQUIRED: u64 = 1;
const PRESENTING: u64 = 2;

pub struct Swapchain {
    window: Option<Arc<Window>>,
    size: vk::Extent2D,
    images: Vec<(vk::Image, Signal)>,
    /// The image to try first, so that all take turns.
    next: usize,
    /// The `VkResult` that the window has last given.
    status: Arc<AtomicI32>,
    /// The id that the program gave the last picture that has been shown.
    shown: Signal,
}

impl Swapchain {
    pub fn memory(&self, index: u32) -> Option<Memory> {
        self.images[index as usize].0.get().memory.clone()
    }

    fn status(&self) -> Outcome {
        vk::Result::from_raw(self.status.load(Relaxed)).result()
    }

    /// The step that shows an image.
    fn show(&self, index: u32) -> Option<Step> {
        let window = self.window.clone()?;
        let memory = self.memory(index)?;
        let size = self.size;
        let status = self.status.clone();
        Some(Step::Call(Box::new(move || {
            let code = match window
                .show(&memory.read(), size)
                .and_then(|()| window.size())
            {
                Ok(now) if now == size => vk::Result::SUCCESS,
                Ok(_) => vk::Result::SUBOPTIMAL_KHR,
                Err(_) => vk::Result::ERROR_SURFACE_LOST_KHR,
            };
            status.store(code.as_raw(), Relaxed);
        })))
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        for (image, _) in self.images.drain(..) {
            image.destroy();
        }
    }
}

pub fn create_swapchain(
    device: &Object<Device>,
    info: &vk::SwapchainCreateInfoKHR,
    _: Allocator,
    out: Out<Swapchain>,
) -> Outcome {
    let format = format_of(info.image_format).ok_or(vk::Result::ERROR_INITIALIZATION_FAILED)?;
    let size = info.image_extent;
    let image = ImageInfo::flat(format, [size.width, size.height]);
    let mut swapchain = Swapchain {
        window: info.surface.get().window.clone(),
        size,
        images: Vec::new(),
        next: 0,
        status: Arc::default(),
        shown: device.core.signal(0),
    };
    for _ in 0..info.min_image_count {
        let memory = device.core.allocate(image.bytes() as usize);
        let image = Image {
            info: image,
            chroma: None,
            is_volume: false,
            memory: Some(memory.map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?),
        };
        swapchain
            .images
            .push((vk::Image::new(image), device.core.signal(FREE)));
    }
    create(out, swapchain)
}

/// The program may close its window next, so this waits for the pictures that are still on their way.
pub fn destroy_swapchain(
    device: &Object<Device>,
    swapchain: Option<Box<Object<Swapchain>>>,
    _: Allocator,
) {
    if let Some(swapchain) = swapchain {
        // A lost device shows nothing more.
        _ = device.wait(u64::MAX, || {
            swapchain
                .images
                .iter()
                .all(|(_, state)| state.get() != PRESENTING)
        });
    }
}

pub fn get_images(
    _: vk::Device,
    swapchain: &Object<Swapchain>,
    count: &mut u32,
    array: *mut vk::Image,
) -> Outcome {
    let handles: Vec<_> = swapchain.images.iter().map(|(image, _)| *image).collect();
    enumerate(&handles, count, array)
}

pub fn acquire(
    device: &Object<Device>,
    swapchain: &mut Object<Swapchain>,
    timeout: u64,
    _: vk::Semaphore,
    fence: Option<&Object<Signal>>,
    out: &mut u32,
) -> Outcome {
    let status = swapchain.status();
    if status.is_err_and(|code| code != vk::Result::SUBOPTIMAL_KHR) {
        return status;
    }
    let count = swapchain.images.len();
    let find_free = || {
        let mut indices = (0..count).map(|step| (swapchain.next + step) % count);
        indices.find(|&index| swapchain.images[index].1.get() == FREE)
    };
    match device.wait(timeout, || find_free().is_some()) {
        Err(vk::Result::TIMEOUT) if timeout == 0 => return Err(vk::Result::NOT_READY),
        waited => waited?,
    }
    let index = find_free().ok_or(vk::Result::ERROR_UNKNOWN)?;
    swapchain.images[index].1.set(ACQUIRED);
    swapchain.next = index + 1;
    *out = index as u32;
    if let Some(fence) = fence {
        fence.set(1);
    }
    status
}

pub fn acquire2(
    device: &Object<Device>,
    info: &vk::AcquireNextImageInfoKHR,
    out: &mut u32,
) -> Outcome {
    acquire(
        device,
        info.swapchain.get_mut(),
        info.timeout,
        info.semaphore,
        info.fence.optional(),
        out,
    )
}

pub fn present(queue: &Object<Queue>, info: &vk::PresentInfoKHR) -> Outcome {
    let swapchains = list(info.p_swapchains, info.swapchain_count);
    let ids = find::<vk::PresentIdKHR>(info.p_next).map_or(&[][..], |given| {
        list(given.p_present_ids, given.swapchain_count)
    });
    let fences = find::<vk::SwapchainPresentFenceInfoEXT>(info.p_next)
        .map_or(&[][..], |given| list(given.p_fences, given.swapchain_count));
    let mut steps = Vec::new();
    let mut outcome = Ok(());
    for (position, (swapchain, &index)) in swapchains
        .iter()
        .zip(list(info.p_image_indices, swapchains.len()))
        .enumerate()
    {
        let swapchain = swapchain.get();
        let (_, state) = &swapchain.images[index as usize];
        state.set(PRESENTING);
        steps.extend(swapchain.show(index));
        steps.push(Step::Set(state.clone(), FREE));
        if let Some(&id @ 1..) = ids.get(position) {
            steps.push(Step::Set(swapchain.shown.clone(), id));
        }
        if let Some(fence) = fences.get(position).and_then(|fence| fence.optional()) {
            steps.push(Step::Set(Signal::clone(fence), 1));
        }
        let status = swapchain.status();
        if let Some(result) = list_mut(info.p_results, swapchains.len()).get_mut(position) {
            *result = status.err().unwrap_or(vk::Result::SUCCESS);
        }
        if status.is_err() && outcome != Err(vk::Result::ERROR_SURFACE_LOST_KHR) {
            outcome = status;
        }
    }
    queue.submit(steps, vk::Fence::null()).and(outcome)
}

pub fn wait_for_present(
    device: &Object<Device>,
    swapchain: &Object<Swapchain>,
    id: u64,
    timeout: u64,
) -> Outcome {
    device.wait(timeout, || swapchain.shown.get() >= id)?;
    swapchain.status()
}

/// Frees images that were acquired and will not be shown.
pub fn release(_: vk::Device, info: &vk::ReleaseSwapchainImagesInfoEXT) -> Outcome {
    for &index in list(info.p_image_indices, info.image_index_count) {
        info.swapchain.get().images[index as usize].1.set(FREE);
    }
    Ok(())
}
