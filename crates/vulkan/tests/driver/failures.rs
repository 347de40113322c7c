//! What a program is told when something goes wrong.

use ash::vk;

use crate::gpu::{Gpu, alone};

#[test]
fn a_hung_shader_loses_the_device() {
    let _alone = alone();
    let gpu = Gpu::new(&[("GLISTEN_TIMEOUT", "0.2")]);
    let outcome = gpu.compute("while (atomicAdd(words[0], 0u) == 0u) {}", 1);
    assert_eq!(outcome, Err(vk::Result::ERROR_DEVICE_LOST));
    assert_eq!(
        gpu.messages(),
        ["the device is lost: the shader did not finish in 200ms"]
    );
}

#[test]
fn a_shader_that_cannot_run_fails_its_pipeline_with_a_message() {
    let _alone = alone();
    let gpu = Gpu::new(&[]);
    assert_eq!(
        gpu.compute("words[i] = clock2x32ARB().x;", 1),
        Err(vk::Result::ERROR_UNKNOWN)
    );
    let messages = gpu.messages();
    assert!(
        messages[0].starts_with("cannot make a pipeline: test.comp:"),
        "{messages:?}"
    );
    assert!(messages[0].contains("ReadClock"), "{messages:?}");
    assert_eq!(gpu.compute("words[i] = 5u;", 1), Ok(vec![5; 64]));
}

#[test]
fn too_much_memory_is_an_error_code() {
    let _alone = alone();
    let gpu = Gpu::new(&[]);
    for size in [1 << 40, u64::MAX] {
        let info = vk::MemoryAllocateInfo::default().allocation_size(size);
        let memory = unsafe { gpu.device.allocate_memory(&info, None) };
        assert_eq!(memory, Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
    }
}

#[test]
fn the_sanitizer_reports_a_race_once_with_its_line_and_its_buffer() {
    let _alone = alone();
    let findings = tempfile::NamedTempFile::new().unwrap();
    let gpu = Gpu::new(&[
        ("GLISTEN_SANITIZE", "1"),
        ("GLISTEN_FINDINGS", findings.path().to_str().unwrap()),
    ]);
    assert_eq!(gpu.compute("words[i] = i;", 1), Ok((0..64).collect()));
    assert_eq!(std::fs::read_to_string(&findings).unwrap(), "");
    gpu.compute("words[0] = i;", 1).unwrap();
    let text = std::fs::read_to_string(&findings).unwrap();
    assert_eq!(text.matches("error: data race on").count(), 1, "{text}");
    assert!(text.starts_with("test.comp:7:"), "{text}");
    assert!(
        text.contains("binding 0.0") && text.contains("holds `results`"),
        "{text}"
    );
}
