//! The macro gives what the library gives.

use glisten::{Environment, Options, Source};

#[test]
fn options_reach_the_compiler() {
    let mut options = Options::default();
    options.defines = vec![("TINT".into(), "0.25".into())];
    options.environment = Some(Environment::Vulkan1_2);
    let source = Source::read(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/shaders/tint.frag"
    ))
    .unwrap();
    let words = glisten_macros::include_spirv!(
        "shaders/tint.frag",
        define = "TINT=0.25",
        environment = "vulkan1.2",
    );
    assert_eq!(words, glisten::compile(&source, &options).unwrap().code);
}
