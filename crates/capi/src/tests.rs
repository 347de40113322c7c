//! What a C program cannot bring about. `tests/shaderc.c` tests the interface itself.

use glisten_compiler::Input;
use glisten_glsl::{Include, IncludeKind, Includer};

use crate::result::{Status, shaderc_result_get_compilation_status};

#[test]
fn a_panic_becomes_a_status() {
    let result = crate::compile::guarded(
        &Input {
            name: "a".into(),
            text: "".into(),
        },
        None,
        |_, _, _| panic!("a bug"),
    );
    assert_eq!(
        shaderc_result_get_compilation_status(Some(&result)),
        Status::InternalError
    );
}

#[test]
fn deep_nesting_needs_no_stack_from_the_caller() {
    let status = |depth| {
        let text = format!(
            "#version 450\nvoid main() {{ {}{} }}",
            "if (gl_NumWorkGroups.x > 1) {".repeat(depth),
            "}".repeat(depth)
        );
        let source = text.as_ptr().cast();
        let name = c"a".as_ptr();
        let compute = 2;
        // SAFETY: the source has that length, and the name ends in a zero.
        let result = unsafe {
            crate::compile::shaderc_compile_into_spv(
                None,
                source,
                text.len(),
                compute,
                name,
                name,
                None,
            )
        };
        shaderc_result_get_compilation_status(Some(&result))
    };
    let thread = std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(move || [1000, 5000].map(status));
    assert_eq!(
        thread.unwrap().join().unwrap(),
        [Status::Success, Status::CompilationError]
    );
}

#[test]
fn every_limit_of_the_header_is_one_of_the_compiler() {
    let names: Vec<String> = (0..).map_while(crate::names::limit).collect();
    assert_eq!(
        (names.len(), &names[0][..], &names[101][..]),
        (102, "MaxLights", "MaxDualSourceDrawBuffersEXT")
    );
}

#[test]
fn includes_are_resolved_on_the_callers_stack() {
    /// Says how far its frame is from a variable of the test's.
    struct Distance(usize);
    impl Includer for Distance {
        fn include(&self, _: &str, _: IncludeKind, _: &str) -> Result<Include, String> {
            let local = 0u8;
            Err(self.0.abs_diff((&raw const local).addr()).to_string())
        }
    }
    let anchor = 0u8;
    let answer = crate::stack::on_deep_stack(&Distance((&raw const anchor).addr()), |includer| {
        includer.include("a.h", IncludeKind::Quoted, "a.comp").err()
    });
    let distance: usize = answer.unwrap().unwrap().parse().unwrap();
    assert!(distance < 16 << 10, "{distance}");
}
