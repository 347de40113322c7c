//! HLSL and Slang, through to every output. The first byte is the options. The rest of the first line is the file's
//! name, which gives the stage and the language as in `a.frag.slang`, a space, and the entry point.
#![no_main]

use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, Input};
use glisten_fuzz::Names;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&bits, rest)) = data.split_first() else {
        return;
    };
    let text = glisten_base::decode(rest);
    let Some((heading, text)) = text.split_once('\n') else {
        return;
    };
    let Some((name, entry)) = heading.split_once(' ') else {
        return;
    };
    let Some(stage) = name.split('.').nth(1).and_then(Stage::from_suffix) else {
        return;
    };
    let units = [Input {
        name: name.into(),
        text: text.into(),
    }];
    let mut options = glisten_fuzz::options(bits);
    options.glsl.client = Some(Client::Vulkan { minor: 3 });
    options.reads_hlsl = !name.ends_with(".slang");
    options.entry_name = Some(entry.into());
    options.marks = bits >> 6 == 3;
    let compile = || {
        let mut compilation = Compilation::default();
        match compilation.source_to_ir(&units, stage, &options, &Names) {
            Some(module) if options.marks => {
                assert_eq!(glisten_ir::validate(&module), Vec::<String>::new())
            }
            Some(module) => glisten_fuzz::write(&mut compilation, module, &options),
            None => {}
        }
        glisten_fuzz::locate(&compilation.sources, &compilation.diagnostics);
    };
    glisten_compiler::with_deep_stack(compile).unwrap();
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    glisten_fuzz::words::mutate(data, size, max_size, seed)
});
