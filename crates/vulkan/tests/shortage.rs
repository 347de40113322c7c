//! A process that runs out of memory. The limit holds for all its threads, so this is a program of its own.
#![cfg(target_os = "linux")]
#![allow(
    unsafe_code,
    clippy::undocumented_unsafe_blocks,
    reason = "all of Vulkan is unsafe"
)]

#[path = "driver/gpu.rs"]
#[expect(dead_code, reason = "the other tests use the rest")]
mod gpu;

use ash::vk;
use gpu::{Gpu, make};

fn limit_address_space(bytes: u64) {
    let limit = libc::rlimit {
        rlim_cur: bytes,
        rlim_max: libc::RLIM_INFINITY,
    };
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

fn address_space_in_use() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find(|line| line.starts_with("VmSize:"))
        .unwrap();
    1024 * line
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<u64>()
        .unwrap()
}

#[test]
fn running_out_of_memory_gives_error_codes_and_the_device_goes_on() {
    let gpu = Gpu::new(&[]);
    let device = &gpu.device;
    let full = vk::Result::ERROR_OUT_OF_HOST_MEMORY;
    let (buffer, _) = gpu.buffer(1 << 16);
    let bindings = [vk::DescriptorSetLayoutBinding::default().descriptor_count(1 << 20)];
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    unsafe {
        let layouts = [make!(
            gpu,
            create_descriptor_set_layout,
            destroy_descriptor_set_layout,
            info
        ); 64];
        let pool = make!(
            gpu,
            create_descriptor_pool,
            destroy_descriptor_pool,
            Default::default()
        );
        limit_address_space(address_space_in_use() + (200 << 20));

        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool)
            .set_layouts(&layouts);
        assert_eq!(device.allocate_descriptor_sets(&info), Err(full));
        let recorded = gpu.run(|commands| {
            for _ in 0..20_000 {
                device.cmd_update_buffer(commands, buffer, 0, &[1; 1 << 16]);
            }
        });
        assert_eq!(recorded, Err(full));
        assert_eq!(
            gpu.run(|commands| device.cmd_fill_buffer(commands, buffer, 0, 4, 7)),
            Ok(())
        );
    }
    limit_address_space(libc::RLIM_INFINITY);
    assert_eq!(gpu.compute("words[i] = i;", 1), Ok((0..64).collect()));
}
