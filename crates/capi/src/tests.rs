//! What a C program cannot bring about. `tests/shaderc.c` tests the interface itself.

use glisten_driver::Input;

use crate::result::{Status, shaderc_result_get_compilation_status};

#[test]
fn a_panic_becomes_a_status() {
    let result =
        crate::compile::guarded(&Input { name: "a".into(), text: "".into() }, None, |_, _| panic!("a bug"));
    assert_eq!(shaderc_result_get_compilation_status(Some(&result)), Status::InternalError);
}

#[test]
fn every_limit_of_the_header_is_one_of_the_compiler() {
    let names: Vec<String> = (0..).map_while(crate::names::limit).collect();
    assert_eq!(
        (names.len(), &names[0][..], &names[101][..]),
        (102, "MaxLights", "MaxDualSourceDrawBuffersEXT")
    );
}
