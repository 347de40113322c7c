//! Presenting to the headless surface. `.ci/run` has vkcube present to X11.

use ash::khr::{surface, swapchain};
use ash::vk;

use crate::gpu::{Gpu, alone, make};

#[test]
fn a_headless_swapchain_hands_out_its_images_in_turn() {
    let _alone = alone();
    let gpu = Gpu::new(&[]);
    let device = &gpu.device;
    let surfaces = surface::Instance::new(&gpu.entry, &gpu.instance);
    let headless = ash::ext::headless_surface::Instance::new(&gpu.entry, &gpu.instance);
    let swapchains = swapchain::Device::new(&gpu.instance, device);
    unsafe {
        let surface = headless
            .create_headless_surface(&Default::default(), None)
            .unwrap();
        let formats = surfaces
            .get_physical_device_surface_formats(gpu.physical, surface)
            .unwrap();
        let format = vk::Format::B8G8R8A8_UNORM;
        assert!(formats.iter().any(|each| each.format == format));
        let extent = vk::Extent2D::default().width(4).height(2);
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(2)
            .image_format(format)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::TRANSFER_SRC);
        let chain = swapchains.create_swapchain(&info, None).unwrap();
        let images = swapchains.get_swapchain_images(chain).unwrap();
        let fence = make!(
            gpu,
            create_fence,
            destroy_fence,
            vk::FenceCreateInfo::default()
        );
        let acquire = |timeout| {
            device.reset_fences(&[fence]).unwrap();
            let (index, _) =
                swapchains.acquire_next_image(chain, timeout, vk::Semaphore::null(), fence)?;
            device.wait_for_fences(&[fence], true, u64::MAX)?;
            Ok(index)
        };
        let held: Vec<u32> = images.iter().map(|_| acquire(u64::MAX).unwrap()).collect();
        assert_eq!(acquire(0), Err(vk::Result::NOT_READY));

        let image = images[held[1] as usize];
        assert_eq!(
            clear_to_red(&gpu, image, extent),
            [0, 0, 255, 255].repeat(8)
        );
        let chains = [chain];
        let info = vk::PresentInfoKHR::default()
            .swapchains(&chains)
            .image_indices(&held[1..2]);
        let queue = device.get_device_queue(0, 0);
        assert_eq!(swapchains.queue_present(queue, &info), Ok(false));
        assert_eq!(acquire(u64::MAX), Ok(held[1]));

        swapchains.destroy_swapchain(chain, None);
        surfaces.destroy_surface(surface, None);
    }
}

/// Gives the bytes that the image then has.
fn clear_to_red(gpu: &Gpu, image: vk::Image, extent: vk::Extent2D) -> Vec<u8> {
    let (buffer, read) = gpu.buffer((4 * extent.width * extent.height) as usize);
    let layout = vk::ImageLayout::GENERAL;
    let color = vk::ImageAspectFlags::COLOR;
    let red = vk::ClearColorValue {
        float32: [1.0, 0.0, 0.0, 1.0],
    };
    let range = vk::ImageSubresourceRange::default()
        .aspect_mask(color)
        .level_count(1)
        .layer_count(1);
    let layers = vk::ImageSubresourceLayers::default()
        .aspect_mask(color)
        .layer_count(1);
    let copy = vk::BufferImageCopy::default()
        .image_subresource(layers)
        .image_extent(extent.into());
    let device = &gpu.device;
    let outcome = gpu.run(|commands| unsafe {
        device.cmd_clear_color_image(commands, image, layout, &red, &[range]);
        device.cmd_copy_image_to_buffer(commands, image, layout, buffer, &[copy]);
    });
    outcome.unwrap();
    read()
}
