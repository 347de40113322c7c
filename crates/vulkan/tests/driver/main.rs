//! The driver, called as the loader would call it.
#![allow(
    unsafe_code,
    clippy::undocumented_unsafe_blocks,
    reason = "all of Vulkan is unsafe"
)]

mod failures;
mod gpu;
mod images;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod leaks;
mod scene;
mod stages;
mod swapchain;

use ash::vk;
use glisten_device::Backend;
use gpu::{Gpu, alone};

#[test]
fn a_picture_has_the_same_bytes_for_any_threads_and_back_end() {
    let _alone = alone();
    let expected = scene::draw(&Gpu::new(&[("GLISTEN_THREADS", "1")]));
    let colors: std::collections::HashSet<_> = expected.chunks(4).collect();
    assert!(
        colors.len() > 1000,
        "the scene has only {} colours",
        colors.len()
    );
    for threads in ["2", "7"] {
        assert!(
            scene::draw(&Gpu::new(&[("GLISTEN_THREADS", threads)])) == expected,
            "{threads} threads"
        );
    }
    for backend in Backend::available() {
        let name = format!("{backend:?}");
        assert!(
            scene::draw(&Gpu::new(&[("GLISTEN_BACKEND", &name)])) == expected,
            "{name}"
        );
    }
}

#[test]
fn eight_threads_compile_record_and_submit_at_once() {
    let _alone = alone();
    let gpu = &Gpu::new(&[]);
    let picture = &scene::draw(gpu);
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                for round in 0..8 {
                    let factor = 8 * thread + round;
                    let words = gpu.compute(&format!("words[i] = i * {factor}u;"), 2);
                    assert_eq!(words, Ok((0..128).map(|index| index * factor).collect()));
                }
                assert!(scene::draw(gpu) == *picture);
            });
        }
    });
}

#[test]
fn a_submission_waits_for_a_value_that_the_host_signals_later() {
    let _alone = alone();
    let gpu = Gpu::new(&[]);
    let device = &gpu.device;
    unsafe {
        let mut ty =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let timeline = device
            .create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut ty), None)
            .unwrap();
        let at = |value| {
            [vk::SemaphoreSubmitInfo::default()
                .semaphore(timeline)
                .value(value)]
        };
        let [waits, signals] = [at(1), at(2)];
        let batch = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .signal_semaphore_infos(&signals);
        device
            .queue_submit2(device.get_device_queue(0, 0), &[batch], vk::Fence::null())
            .unwrap();
        let semaphores = [timeline];
        let second = vk::SemaphoreWaitInfo::default()
            .semaphores(&semaphores)
            .values(&[2]);
        assert_eq!(
            device.wait_semaphores(&second, 20_000_000),
            Err(vk::Result::TIMEOUT)
        );
        device
            .signal_semaphore(
                &vk::SemaphoreSignalInfo::default()
                    .semaphore(timeline)
                    .value(1),
            )
            .unwrap();
        assert_eq!(device.wait_semaphores(&second, u64::MAX), Ok(()));
        device.destroy_semaphore(timeline, None);
    }
}

#[test]
fn the_subgroup_size_is_the_one_asked_for() {
    let _alone = alone();
    let words =
        Gpu::new(&[("GLISTEN_SUBGROUP_SIZE", "32")]).compute("words[i] = subgroupAdd(1u);", 1);
    assert_eq!(words, Ok(vec![32; 64]));
}

#[test]
fn a_profile_shrinks_features_and_limits() {
    let _alone = alone();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("phone.json");
    let profile = r#"{
        "capabilities": {"all": {
            "features": {"VkPhysicalDeviceFeatures": {"shaderInt16": true, "sparseBinding": true}},
            "properties": {"VkPhysicalDeviceProperties": {"limits":
                {"maxImageDimension2D": 8192, "maxComputeWorkGroupSize": [256, 4096, 64]}}}
        }},
        "profiles": {"phone": {"api-version": "1.1.0", "capabilities": ["all"]}}
    }"#;
    std::fs::write(&path, profile).unwrap();
    let gpu = Gpu::new(&[("GLISTEN_PROFILE", path.to_str().unwrap())]);
    let features = unsafe { gpu.instance.get_physical_device_features(gpu.physical) };
    let properties = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) };
    assert_eq!(
        [
            features.shader_int16,
            features.shader_int64,
            features.sparse_binding
        ],
        [1, 0, 0]
    );
    assert_eq!(vk::api_version_minor(properties.api_version), 1);
    assert_eq!(properties.limits.max_image_dimension2_d, 8192);
    assert_eq!(
        properties.limits.max_compute_work_group_size,
        [256, 1024, 64]
    );
    assert_eq!(properties.limits.min_uniform_buffer_offset_alignment, 256);

    let wanted = vk::PhysicalDeviceFeatures::default().shader_int64(true);
    let info = vk::DeviceCreateInfo::default().enabled_features(&wanted);
    let refused = unsafe { gpu.instance.create_device(gpu.physical, &info, None) };
    assert_eq!(refused.err(), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
}

#[test]
fn a_profile_of_a_version_has_what_that_requires() {
    let _alone = alone();
    for (profile, bytes) in [("vulkan1.3", 128), ("vulkan1.4", 256)] {
        let gpu = Gpu::new(&[("GLISTEN_PROFILE", profile)]);
        let properties = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) };
        assert_eq!(properties.limits.max_push_constants_size, bytes);
    }
}

#[test]
fn no_extension_is_listed_twice() {
    let _alone = alone();
    let gpu = Gpu::new(&[]);
    let offered = unsafe {
        gpu.instance
            .enumerate_device_extension_properties(gpu.physical)
    };
    let offered = offered.unwrap();
    let names: std::collections::HashSet<_> = offered.iter().map(|it| it.extension_name).collect();
    assert_eq!(names.len(), offered.len());
}

#[test]
fn a_cache_keeps_the_code_of_pipelines_that_were_made_together() {
    let _alone = alone();
    let gpu = Gpu::new(&[]);
    let device = &gpu.device;
    let (_, layout) = gpu.layout(&[vk::DescriptorType::STORAGE_BUFFER]);
    let infos = ["words[i] = i;", "words[i] = 3 * i;"].map(|statement| {
        let shader = Gpu::compute_shader(statement);
        let stage = gpu.stage(vk::ShaderStageFlags::COMPUTE, &shader);
        vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(layout)
    });
    let data_after = |initial: &[u8], infos: &[vk::ComputePipelineCreateInfo]| unsafe {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(initial);
        let cache = device.create_pipeline_cache(&info, None).unwrap();
        for pipeline in device.create_compute_pipelines(cache, infos, None).unwrap() {
            device.destroy_pipeline(pipeline, None);
        }
        let data = device.get_pipeline_cache_data(cache).unwrap();
        device.destroy_pipeline_cache(cache, None);
        data
    };
    let header = data_after(&[], &[]);
    let mut data = data_after(&[], &infos);
    let keeps_code = Backend::available().any(|backend| backend == Backend::Avx2);
    assert_eq!(data.len() > header.len(), keeps_code);
    assert_eq!(data_after(&data, &[]), data);
    assert_eq!(data_after(&data, &infos[1..]), data);
    data[header.len() - 1] ^= 1;
    assert_eq!(data_after(&data, &[]), header);
}
