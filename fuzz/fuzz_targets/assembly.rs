//! The assembler, and the disassembler and the reader on what it makes.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(words) = glisten_spirv::assemble(&glisten_base::decode(data), 6) {
        _ = glisten_spirv::disassemble(&words);
        _ = glisten_spirv::read_words(&words, None);
    }
});
