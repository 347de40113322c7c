//! Reads inputs and writes outputs. `-` stands for the standard streams.

use std::io::{Read, Write};
use std::path::Path;

use glisten_compiler::Input;

use crate::report::{Failure, Outcome};

pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    read_or_explain(path).map_err(Failure::Other)
}

pub fn read_glsl(name: &str) -> Outcome<Input> {
    as_glsl(name, &read(Path::new(name))?)
}

pub fn as_glsl(name: &str, bytes: &[u8]) -> Outcome<Input> {
    if name.ends_with(".hlsl") {
        return Err(Failure::other(format!(
            "{name}: HLSL input is not supported"
        )));
    }
    let text = glisten_base::decode(bytes);
    Ok(Input {
        name: if name == "-" { "<stdin>" } else { name }.into(),
        text,
    })
}

pub fn read_or_explain(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let result = if path == Path::new("-") {
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    result.map_err(|error| format!("cannot read {}: {error}", path.display()))
}

pub fn print(text: &str) -> Outcome {
    write(Path::new("-"), text.as_bytes())
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    let result = if path == Path::new("-") {
        let mut out = std::io::stdout().lock();
        out.write_all(bytes).and_then(|()| out.flush())
    } else {
        glisten_compiler::write_whole(path, bytes)
    };
    result.map_err(|error| cannot_write(path, &error))
}

pub fn cannot_write(path: &Path, error: &std::io::Error) -> Failure {
    let name = if path == Path::new("-") {
        Path::new("to standard output")
    } else {
        path
    };
    Failure::other(format!("cannot write {}: {error}", name.display()))
}
