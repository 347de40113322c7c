//! The reader of SPIR-V, and every output of what it accepts. The header's generator word is the options.
#![no_main]

use glisten_compiler::Compilation;

const HEADER: usize = 5;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(words) = glisten_spirv::words(data) else {
        return;
    };
    let options = glisten_fuzz::options(words.get(2).map_or(0, |&word| word as u8));
    let translate = || {
        let mut compilation = Compilation::default();
        if let Some(module) = compilation.spirv_to_ir(&words, &options) {
            glisten_fuzz::write(&mut compilation, module, &options);
        }
        glisten_fuzz::locate(&compilation.sources, &compilation.diagnostics);
    };
    glisten_compiler::with_deep_stack(translate).unwrap();
});

// Nearly every change of bytes breaks the framing of instructions, so most changes are of whole operands.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut state = u64::from(seed);
    let mut below = |bound: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound.max(1)
    };
    let (Some((mut header, mut code)), 1..) = (split(&data[..size]), below(8)) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    let at = below(code.len());
    let other = below(code.len());
    let operand = below(code[at].len() - 1) + 1;
    let model = code[other].clone();
    match (below(12), code[at].get_mut(operand)) {
        (0, _) => header[2] = below(64) as u32,
        (1, _) => _ = code.remove(at),
        (2, _) => code.swap(at, other),
        (3, _) => code.insert(at, model),
        (4, _) => {
            code[at][0] = if below(2) == 0 {
                model[0]
            } else {
                below(400) as u32
            }
        }
        (5, _) | (_, None) => code[at].push(below(header[3] as usize) as u32),
        (6, _) => code[at].truncate(operand),
        (7, Some(word)) => *word = [0, 1, 2, 3, 64, 1 << 16, 1 << 31, u32::MAX][below(8)],
        (8, Some(word)) => *word = word.wrapping_add(below(5) as u32).wrapping_sub(2),
        (9, Some(word)) => *word = below(header[3] as usize) as u32,
        (_, Some(word)) => *word = model[operand.min(model.len() - 1)],
    }
    for inst in &mut code {
        inst[0] = (inst.len() as u32) << 16 | inst[0] & 0xffff;
    }
    let bytes = header
        .iter()
        .chain(code.iter().flatten())
        .flat_map(|word| word.to_le_bytes());
    let bytes: Vec<u8> = bytes.take(max_size.min(data.len())).collect();
    data[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
});

/// The header and the instructions of a module that has some, all whole.
fn split(bytes: &[u8]) -> Option<(Vec<u32>, Vec<Vec<u32>>)> {
    let words = glisten_spirv::words(bytes).ok()?;
    let (header, mut rest) = words.split_at_checked(HEADER)?;
    let mut code = Vec::new();
    while let Some(first) = rest.first() {
        code.push(rest.split_off(..(first >> 16).max(1) as usize)?.to_vec());
    }
    (!code.is_empty()).then(|| (header.to_vec(), code))
}
