//! Reads inputs and writes outputs. `-` stands for the standard streams.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use glisten_compiler::{Input, real_path, with_real_names};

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
        std::fs::read(real_path(path))
    };
    result.map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// The length and the path of each file of arguments or limits that has been read. They are inputs of every output.
static SETTINGS: Mutex<BTreeSet<(u64, PathBuf)>> = Mutex::new(BTreeSet::new());

pub fn read_settings(path: &Path) -> Result<Vec<u8>, String> {
    let bytes = read_or_explain(path)?;
    let mut settings = SETTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    settings.insert((bytes.len() as u64, path.into()));
    Ok(bytes)
}

pub fn print(text: &str) -> Outcome {
    write(Path::new("-"), &with_real_names(text))
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    let result = if path == Path::new("-") {
        let mut out = std::io::stdout().lock();
        out.write_all(bytes).and_then(|()| out.flush())
    } else {
        write_whole(path, bytes)
    };
    result.map_err(|error| cannot_write(path, &error))
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let path = real_path(path);
    let write = || glisten_compiler::write_whole(&path, bytes);
    // A pipe or a device may never take the bytes, and has no temporary file.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        write()
    } else {
        crate::signals::held_back(write)
    }
}

/// Whether what is written there goes somewhere other than a file of that name.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
        || (path.parent() == Some(Path::new("/dev")))
        || path.starts_with("/dev/fd")
}

/// Refuses an output that would take the place of a file that it is made from.
pub fn check_not_input<P: AsRef<Path>>(
    output: &Path,
    inputs: impl IntoIterator<Item = P>,
) -> Outcome {
    let real = real_path(output);
    let length = match real.metadata() {
        Ok(existing) if existing.is_file() && !is_stream(output) => existing.len(),
        _ => return Ok(()),
    };
    // Lengths tell most files apart without opening them.
    let is_output = |input: &Path| {
        let input = real_path(input);
        input.metadata().is_ok_and(|file| file.len() == length)
            && same_file::is_same_file(&real, &input).unwrap_or(false)
    };
    let is_settings = {
        let settings = SETTINGS.lock().unwrap_or_else(PoisonError::into_inner);
        let mut as_long = settings.range((length, PathBuf::new())..(length + 1, PathBuf::new()));
        as_long.any(|(_, path)| is_output(path))
    };
    if is_settings || inputs.into_iter().any(|input| is_output(input.as_ref())) {
        return Err(Failure::other(format!(
            "{} is an input, and the output would replace it; name another file",
            output.display()
        )));
    }
    Ok(())
}

/// Finds, before long work, what would keep its result from being written.
pub fn check_writable(path: &Path) -> Outcome {
    let real = real_path(path);
    let tried = match real.metadata() {
        _ if is_stream(path) => Ok(()),
        Ok(existing) if existing.is_file() || existing.is_dir() => {
            std::fs::File::options().write(true).open(&real).map(drop)
        }
        Ok(_) => Ok(()),
        Err(_) => tempfile::tempfile_in(Path::new(".").join(&real).with_file_name("")).map(drop),
    };
    tried.map_err(|error| cannot_write(path, &error))
}

pub fn cannot_write(path: &Path, error: &std::io::Error) -> Failure {
    let name = if path == Path::new("-") {
        Path::new("to standard output")
    } else {
        path
    };
    Failure::other(format!("cannot write {}: {error}", name.display()))
}
