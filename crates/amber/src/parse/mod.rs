//! Parses AmberScript and VkScript.

mod amber;
mod buffer;
mod command;
mod cursor;
mod pipeline;
mod rays;
mod vkscript;
mod vkscript_state;

use std::path::Path;

use glisten_base::Diagnostic;

use crate::script::Script;

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// Parses a script. The files that it names are read from `folder`.
pub fn parse(text: &str, folder: &Path) -> Result<Script> {
    if text.starts_with("#!amber") {
        amber::parse(text, folder)
    } else {
        vkscript::parse(text)
    }
}
