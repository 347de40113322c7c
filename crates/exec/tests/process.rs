//! What compiling and running does to the process: to its memory, and to the rights of its pages. This is a
//! program of its own with one test, so that nothing else allocates meanwhile.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]
#![allow(unsafe_code)]

use std::ffi::{c_int, c_long};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, FileIncluder, Input};
use glisten_device::{
    Backend, CommandList, ComputePipeline, Descriptor, Device, FittedSets, Log, Options, Slot,
};

/// `GLISTEN_ROUNDS` asks for more.
const ROUNDS: u32 = 150;
/// Allocators and thread pools settle in these.
const WARM_UP: u32 = 50;
/// What an allocator may still take after that. One page lost in each round would be more.
const SLACK_KIB: u64 = 384;

/// Compiles a shader with names and constants of its own, through SPIR-V, and runs it on each back end.
fn round(number: u32) {
    let text = format!(
        "#version 450\n#define STEP{number} {number}u\nlayout(local_size_x = 8) in;
         layout(binding = 0) buffer Block{number} {{ uint values{number}[]; }};
         void main() {{ values{number}[gl_GlobalInvocationID.x] += STEP{number}; }}"
    );
    let mut compilation = Compilation::default();
    let mut options = glisten_compiler::Options::default();
    options.glsl.client = Some(Client::Vulkan { minor: 3 });
    options.optimize = true;
    let unit = Input {
        name: format!("{number}.comp").into(),
        text: text.into(),
    };
    let module = compilation
        .source_to_ir(&[unit], Stage::Compute, &options, &FileIncluder::default())
        .unwrap();
    let module =
        glisten_spirv::read_words(&compilation.ir_to_spirv(module, &options).unwrap(), None)
            .unwrap();
    for backend in Backend::available() {
        let device = Device::default();
        let values = device.adopt(vec![0; 128]);
        let sets = FittedSets::new(
            &device,
            [(
                Slot { set: 0, binding: 0 },
                Descriptor::Buffer(values.clone()),
            )],
        )
        .unwrap();
        let options = sets.options(&Options {
            backend,
            ..Options::default()
        });
        let mut commands = CommandList::default();
        sets.bind(&mut commands);
        commands.dispatch(
            &ComputePipeline::compile(module.clone(), &options).unwrap(),
            [4, 1, 1],
        );
        device.queue().run(&commands, &mut Log::default()).unwrap();
        assert_eq!(values.read()[124..], number.to_le_bytes());
    }
}

/// The memory that is resident and no file's, and how many mappings there are.
fn footprint() -> (u64, usize) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let resident = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB"));
    (
        resident.unwrap().parse().unwrap(),
        std::fs::read_to_string("/proc/self/maps")
            .unwrap()
            .lines()
            .count(),
    )
}

/// How often pages were made executable, and how often writable too.
static EXECUTABLE: AtomicU32 = AtomicU32::new(0);
static WRITABLE_TOO: AtomicU32 = AtomicU32::new(0);

fn note(rights: c_int) -> c_long {
    if rights & libc::PROT_EXEC != 0 {
        EXECUTABLE.fetch_add(1, Relaxed);
        WRITABLE_TOO.fetch_add(u32::from(rights & libc::PROT_WRITE != 0), Relaxed);
    }
    rights.into()
}

/// These two take the place of the C library's for all Rust code in the program, Cranelift's included.
/// Unlike a look at the mappings, they miss no moment.
#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    at: usize,
    length: usize,
    rights: c_int,
    flags: c_int,
    file: c_int,
    offset: c_long,
) -> c_long {
    // SAFETY: this is the call that the caller asked for.
    unsafe {
        libc::syscall(
            libc::SYS_mmap,
            at,
            length,
            note(rights),
            c_long::from(flags),
            c_long::from(file),
            offset,
        )
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mprotect(at: usize, length: usize, rights: c_int) -> c_int {
    // SAFETY: this is the call that the caller asked for.
    unsafe { libc::syscall(libc::SYS_mprotect, at, length, note(rights)) as c_int }
}

#[test]
fn code_is_never_writable_and_memory_does_not_grow() {
    let rounds = std::env::var("GLISTEN_ROUNDS").map_or(ROUNDS, |count| count.parse().unwrap());
    for index in 0..WARM_UP {
        round(index);
    }
    let before = footprint();
    for index in WARM_UP..WARM_UP + rounds {
        round(index);
    }
    let after = footprint();
    let jits = Backend::available().count() as u32 - 1;
    assert!(
        EXECUTABLE.load(Relaxed) >= jits * (WARM_UP + rounds),
        "some code pages were not seen"
    );
    assert_eq!(WRITABLE_TOO.load(Relaxed), 0);
    println!("KiB and mappings: {before:?}, and {after:?} after {rounds} rounds");
    assert!(
        after.0 <= before.0 + SLACK_KIB && after.1 <= before.1 + 8,
        "{before:?} grew to {after:?}"
    );
}
