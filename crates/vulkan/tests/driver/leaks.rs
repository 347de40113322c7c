//! Devices and their pipelines give back all that they take.

use crate::gpu::{Gpu, alone, spirv};
use crate::scene;

/// Those that the C library has given out, in all its arenas.
fn live_bytes() -> isize {
    let counts = unsafe { libc::mallinfo2() };
    (counts.uordblks + counts.hblkhd) as isize
}

/// Machine code, stacks and device memory are mappings.
fn mapped_bytes() -> u64 {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let ranges = maps
        .lines()
        .filter_map(|line| line.split(' ').next()?.split_once('-'));
    let number = |text| u64::from_str_radix(text, 16).unwrap();
    ranges.map(|(start, end)| number(end) - number(start)).sum()
}

fn code_mappings() -> usize {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    maps.lines().filter(|line| line.contains(" r-xp ")).count()
}

#[test]
fn a_thousand_devices_leak_nothing() {
    let _alone = alone();
    let compute = Gpu::compute_shader("words[i] = i;");
    let stages = [
        spirv("vert", "void main() { gl_Position = vec4(0); }"),
        spirv(
            "frag",
            "layout(location = 0) out vec4 color; void main() { color = vec4(1); }",
        ),
    ];
    let round = || {
        let gpu = Gpu::new(&[("GLISTEN_THREADS", "2")]);
        assert_eq!(gpu.dispatch(&compute, 1), Ok((0..64).collect()));
        scene::pipeline(&gpu, &stages, gpu.layout(&[]).1);
    };
    for _ in 0..50 {
        round();
    }
    let heap = live_bytes();
    let mapped = mapped_bytes();
    let code = code_mappings();
    for _ in 0..1000 {
        round();
    }
    // Other tests start meanwhile, and the threads' work queues are freed a little late.
    let grown = live_bytes() - heap;
    assert!(grown < 64_000, "the heap grew by {grown} bytes");
    assert!(mapped_bytes() < mapped + (256 << 20));
    assert_eq!(code_mappings(), code);
}
