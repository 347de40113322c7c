//! Profiles, and the check of a shader against them. The first line is the value of `--profile`. If more
//! follows, that is a JSON file, whose path goes before the value.
#![no_main]

use std::sync::LazyLock;

use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input, Options, Shader};

const SOURCE: &str = "#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) buffer Sums { double sums[]; };
layout(binding = 1) uniform sampler2D maps[20];
layout(push_constant) uniform Push { float scales[40]; };
shared float tile[5000];
void main() { sums[0] = subgroupAdd(tile[1] * scales[2] * textureLod(maps[3], vec2(0), 0).x); }";

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
static SHADER: LazyLock<Shader> = LazyLock::new(|| {
    let unit = Input {
        name: "a.comp".into(),
        text: SOURCE.into(),
    };
    Compilation::default()
        .read_source(
            &[unit],
            Stage::Compute,
            &Options::default(),
            &glisten_fuzz::Names,
        )
        .unwrap()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (value, json) = data.split_at(
        data.iter()
            .position(|&byte| byte == b'\n')
            .unwrap_or(data.len()),
    );
    let mut value = String::from_utf8_lossy(value).into_owned();
    // A value may be a path, and must not reach other files.
    if value.contains('/') {
        return;
    }
    if !json.is_empty() {
        let path = FOLDER.path().join("device.json");
        std::fs::write(&path, json).unwrap();
        value.insert_str(0, &path.to_string_lossy());
    }
    for platform in glisten_compiler::platforms(&value).iter().flatten() {
        if glisten_compiler::unknown_atoms(platform, &[SHADER.vocabulary()]).is_empty() {
            Compilation::default().check(&SHADER, Some(platform), &Options::default());
        }
    }
});
