//! What only the driver does with images: planes of video, and copies by the host.

use ash::vk;

use crate::gpu::{Gpu, alone, make, spirv};

/// Four texels across and two down, whose halves are red and blue in the narrow range of BT.709.
const LUMA: [u8; 8] = [63, 63, 32, 32, 63, 63, 32, 32];
const BLUE_DIFFERENCES: [u8; 2] = [102, 240];
const RED_DIFFERENCES: [u8; 2] = [240, 118];

/// Has the host fill each plane, and gives the colours that a shader samples along the first row.
fn sample_video(gpu: &Gpu, format: vk::Format, planes: &[(&[u8], [u32; 2])]) -> Vec<[u8; 4]> {
    let device = &gpu.device;
    unsafe {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D::default().width(4).height(2).depth(1))
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1);
        let image = make!(gpu, create_image, destroy_image, info);
        let size = device.get_image_memory_requirements(image).size;
        assert_eq!(size, 12);
        device
            .bind_image_memory(image, gpu.memory(size), 0)
            .unwrap();
        let host = ash::ext::host_image_copy::Device::new(&gpu.instance, device);
        for (index, &(bytes, [width, height])) in planes.iter().enumerate() {
            let aspect =
                vk::ImageAspectFlags::from_raw(vk::ImageAspectFlags::PLANE_0.as_raw() << index);
            let regions = [vk::MemoryToImageCopyEXT::default()
                .host_pointer(bytes.as_ptr().cast())
                .image_subresource(
                    vk::ImageSubresourceLayers::default()
                        .aspect_mask(aspect)
                        .layer_count(1),
                )
                .image_extent(vk::Extent3D {
                    width,
                    height,
                    depth: 1,
                })];
            let copy = vk::CopyMemoryToImageInfoEXT::default()
                .dst_image(image)
                .regions(&regions);
            host.copy_memory_to_image(&copy).unwrap();
        }

        let info = vk::SamplerYcbcrConversionCreateInfo::default()
            .format(format)
            .ycbcr_model(vk::SamplerYcbcrModelConversion::YCBCR_709)
            .ycbcr_range(vk::SamplerYcbcrRange::ITU_NARROW)
            .x_chroma_offset(vk::ChromaLocation::MIDPOINT)
            .y_chroma_offset(vk::ChromaLocation::MIDPOINT);
        let conversion = make!(
            gpu,
            create_sampler_ycbcr_conversion,
            destroy_sampler_ycbcr_conversion,
            info
        );
        let mut conversion = vk::SamplerYcbcrConversionInfo::default().conversion(conversion);
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(1)
            .layer_count(1);
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(format)
            .subresource_range(range)
            .push_next(&mut conversion);
        let bound = vk::DescriptorImageInfo::default()
            .image_view(make!(gpu, create_image_view, destroy_image_view, info))
            .sampler(make!(
                gpu,
                create_sampler,
                destroy_sampler,
                vk::SamplerCreateInfo::default()
            ));
        let shader = spirv(
            "comp",
            "layout(local_size_x = 4) in;
             layout(binding = 0) buffer Words { uint words[]; };
             layout(binding = 1) uniform sampler2D video;
             void main() {
                 uint i = gl_LocalInvocationID.x;
                 words[i] = packUnorm4x8(textureLod(video, vec2((i + 0.5) / 4, 0.25), 0));
             }",
        );
        let words = gpu.dispatch_with(&shader, 1, &[bound]).unwrap();
        words[..4].iter().map(|word| word.to_le_bytes()).collect()
    }
}

#[test]
fn video_in_two_planes_or_three_is_sampled_as_its_colours() {
    let _alone = alone();
    let gpu = Gpu::new(&[]);
    let both = [
        BLUE_DIFFERENCES[0],
        RED_DIFFERENCES[0],
        BLUE_DIFFERENCES[1],
        RED_DIFFERENCES[1],
    ];
    let two = sample_video(
        &gpu,
        vk::Format::G8_B8R8_2PLANE_420_UNORM,
        &[(&LUMA, [4, 2]), (&both, [2, 1])],
    );
    let three = sample_video(
        &gpu,
        vk::Format::G8_B8_R8_3PLANE_420_UNORM,
        &[
            (&LUMA, [4, 2]),
            (&BLUE_DIFFERENCES, [2, 1]),
            (&RED_DIFFERENCES, [2, 1]),
        ],
    );
    assert_eq!(two, three);
    let [red, blue] = [[255, 0, 0, 255], [0, 0, 255, 255]];
    for (found, wanted) in two
        .as_flattened()
        .iter()
        .zip([red, red, blue, blue].as_flattened())
    {
        assert!(found.abs_diff(*wanted) <= 1, "{two:?}");
    }
}
