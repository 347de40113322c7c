//! The preprocessor and GLSL, through to every output. The first byte is the options, and the rest of the
//! first line the file's name, which gives the stage.
#![no_main]

use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input};
use glisten_fuzz::Names;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&bits, rest)) = data.split_first() else {
        return;
    };
    let text = glisten_base::decode(rest);
    let Some((name, text)) = text.split_once('\n') else {
        return;
    };
    let Some(stage) = Stage::from_file_name(name) else {
        return;
    };
    let units = [Input {
        name: name.into(),
        text: text.into(),
    }];
    let mut options = glisten_fuzz::options(bits);
    let compile = || {
        let mut compilation = Compilation::default();
        match bits >> 6 {
            // Only preprocess; or check plain OpenGL GLSL, which has much that SPIR-V cannot.
            3 => _ = compilation.preprocess(&units[0], stage, &options, &Names),
            2 => {
                options.glsl.client = None;
                options.glsl.indexes = options.optimize;
                compilation.linked(&units, stage, &options, &Names);
            }
            _ => {
                if let Some(module) = compilation.source_to_ir(&units, stage, &options, &Names) {
                    glisten_fuzz::write(&mut compilation, module, &options);
                }
            }
        }
        glisten_fuzz::locate(&compilation.sources, &compilation.diagnostics);
    };
    glisten_compiler::with_deep_stack(compile).unwrap();
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    glisten_fuzz::words::mutate(data, size, max_size, seed)
});
