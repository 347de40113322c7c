//! Shaders in HLSL or Slang that state the values which they must compute.

use std::path::Path;

use super::Folder;

/// Each shader follows this. Element `i` of `numbers` is `i`, and the compiler cannot know that.
const PRELUDE: &str = "\
RWStructuredBuffer<float> results : register(u0);
StructuredBuffer<int> numbers : register(t1);
static uint checks = 0;
void expect(float got, float wanted, uint number) { results[checks++] = got == wanted ? -1 : (float)number; }
#define EXPECT(got, wanted) expect(got, wanted, __LINE__)
#line 1
";

const SLOTS: usize = 64;

/// Runs each shader in the folder of a language, with and without optimization.
pub fn check(language: &str, compiler: &str, output_flag: &str) {
    let shaders = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(language);
    for path in shaders
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let text = std::fs::read_to_string(&path).unwrap();
        let flags = text
            .lines()
            .find_map(|line| line.strip_prefix("// flags:"))
            .unwrap_or_default();
        let folder = Folder::with(&[(&format!("a.{language}"), &format!("{PRELUDE}{text}"))]);
        let numbers: Vec<u8> = (0..64i32).flat_map(i32::to_le_bytes).collect();
        std::fs::write(folder.path("numbers"), numbers).unwrap();
        for level in ["-O0", "-O3"] {
            folder.ok(&format!(
                "{compiler} {level}{flags} a.{language} {output_flag} a.spv"
            ));
            folder.ok(&format!("run a.spv --bind 0.0=zeros:{} --bind 0.1=numbers --bind 0.2=numbers --save 0.0=results", 4 * SLOTS));
            let bytes = std::fs::read(folder.path("results")).unwrap();
            let results: Vec<f32> = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| f32::from_le_bytes(word))
                .collect();
            let mut wanted = vec![-1.0; text.matches("EXPECT(").count()];
            wanted.resize(SLOTS, 0.0);
            assert_eq!(
                results,
                wanted,
                "{} {level}: a positive number is a line that fails",
                path.display()
            );
        }
    }
}
