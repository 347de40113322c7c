//! The parsers of AmberScript and VkScript.
#![no_main]

use std::sync::LazyLock;

use glisten_base::{Sources, Span};

static EMPTY: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = glisten_base::decode(data);
    // A script may name files, and must not reach outside the empty folder.
    if text.contains("FILE") && text.contains('/') {
        return;
    }
    if let Err(error) = glisten_amber::parse(&text, EMPTY.path()) {
        let mut sources = Sources::default();
        sources.add("script".into(), text, Span::NONE);
        glisten_fuzz::locate(&sources, &[error]);
    }
});
