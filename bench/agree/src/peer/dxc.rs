//! Runs DXC on the HLSL that glisten writes.

use std::path::Path;
use std::process::Command;

use glisten_vulkan_host::Result;

const FLAGS: [&str; 7] = [
    "-spirv",
    "-Tcs_6_6",
    "-O0",
    "-enable-16bit-types",
    "-fvk-use-dx-layout",
    "-fspv-target-env=vulkan1.3",
    "-no-warnings",
];

/// `None` if DXC accepts the source, but finds that the module which it has made is invalid.
pub fn compile(dxc: &Path, source: &str) -> Result<Option<Vec<u32>>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("program.hlsl"), source)?;
    let output = Command::new(std::path::absolute(dxc)?)
        .current_dir(&folder)
        .args(FLAGS)
        .args(["program.hlsl", "-Fo", "program.spv"])
        .output()?;
    let messages = String::from_utf8_lossy(&output.stderr);
    if messages.contains("generated SPIR-V is invalid") {
        return Ok(None);
    }
    if !output.status.success() {
        return Err(messages.lines().next().unwrap_or("it crashed").into());
    }
    super::read_module(&folder.path().join("program.spv")).map(Some)
}
