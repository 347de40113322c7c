//! Reads each `.spvasm` file, and compares the IR or the error with the comment after the marker line.
//! `UPDATE_EXPECT=1 cargo test -p glisten-spirv` rewrites those comments.

use std::path::Path;

use glisten_caps::Profile;
use glisten_ir::{passes, validate};
use glisten_spirv::{WriteOptions, assemble, disassemble, read_words, write};
use libtest_mimic::{Arguments, Trial};

const MARKER: &str = "; ---- result\n";

/// Stands in every case for the lines that all need.
const PRELUDE: &str = "; prelude\n";
const PRELUDE_TEXT: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %0 = OpConstant %int 0
    %1 = OpConstant %int 1
    %2 = OpConstant %int 2
    %private = OpTypePointer Private %int
    %pair = OpTypeArray %int %2
    %private_pair = OpTypePointer Private %pair
    %out = OpVariable %private Private
    %both = OpVariable %private_pair Private
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %x = OpLoad %int %out
    %c = OpSLessThan %bool %x %1
"#;

fn check(path: &Path) {
    let file = std::fs::read_to_string(path).unwrap();
    let input = file.split(MARKER).next().unwrap();
    let result = match assemble(&input.replace(PRELUDE, PRELUDE_TEXT), 3) {
        Ok(words) => {
            assert_eq!(assemble(&disassemble(&words).unwrap(), 3).unwrap(), words);
            damage(&words);
            read_and_write(&words)
        }
        Err(error) => error.message,
    };
    let result: String = result
        .lines()
        .map(|line| format!("; {line}").trim_end().to_owned() + "\n")
        .collect();
    expect_test::expect_file![path].assert_eq(&format!("{input}{MARKER}{result}"));
}

fn read_and_write(words: &[u32]) -> String {
    let big_endian: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    let mut module =
        match glisten_spirv::words(&big_endian).and_then(|words| read_words(&words, None)) {
            Ok(module) => module,
            Err(error) => return format!("{:?}: {}", error.severity, error.message),
        };
    let text = module.to_string();
    passes::for_each_function(&mut module, passes::narrow_exits);
    let written = write(
        &module,
        &WriteOptions {
            profile: &Profile::spirv(3),
            names: true,
            sources: None,
            debug_info: None,
        },
    );
    read_words(&written.unwrap(), None).unwrap();
    text
}

/// Whatever one wrong word does, the result is an error or valid IR.
fn damage(words: &[u32]) {
    for at in 0..words.len() {
        let word = words[at];
        for wrong in [
            0,
            word ^ 1,
            word ^ 2,
            word ^ 4,
            word ^ 8,
            word ^ 1 << 16,
            word.wrapping_add(3),
            u32::MAX,
        ] {
            let damaged = [&words[..at], &[wrong], &words[at + 1..]].concat();
            _ = disassemble(&damaged);
            if let Ok(module) = read_words(&damaged, Some(&mut Default::default())) {
                assert_eq!(validate(&module), [""; 0], "word {at} = {wrong}");
            }
        }
    }
}

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let trials = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .map(|path| {
            Trial::test(path.file_stem().unwrap().display().to_string(), move || {
                check(&path);
                Ok(())
            })
        });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}
