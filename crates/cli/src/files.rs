//! Reads inputs and writes outputs. `-` stands for the standard streams.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use glisten_base::unpoisoned;
use glisten_compiler::{Destination, Input, is_windows_device, real_path, with_real_names};

use crate::report::{Failure, Outcome};
use crate::watch;

pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    read_or_explain(path).map_err(Failure::Other)
}

pub fn read_source(name: &str) -> Outcome<Input> {
    as_source(name, &read(Path::new(name))?)
}

pub fn as_source(name: &str, bytes: &[u8]) -> Outcome<Input> {
    let text = glisten_base::decode(bytes);
    Ok(Input {
        name: if name == "-" { "<stdin>" } else { name }.into(),
        text,
    })
}

pub fn read_or_explain(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let result = if path == Path::new("-") {
        if watch::is_on() {
            return Err("--watch needs files, since standard input can be read only once".into());
        }
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        watch::note_read(path);
        std::fs::read(real_path(path))
    };
    result.map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// The length and the path of each file of arguments or limits that has been read. They are inputs of every output.
static SETTINGS: Mutex<BTreeSet<(u64, PathBuf)>> = Mutex::new(BTreeSet::new());

pub fn read_settings(path: &Path) -> Result<Vec<u8>, String> {
    let bytes = read_or_explain(path)?;
    let mut settings = unpoisoned(SETTINGS.lock());
    settings.insert((bytes.len() as u64, path.into()));
    Ok(bytes)
}

pub fn print(text: &str) -> Outcome {
    write(Path::new("-"), &with_real_names(text))
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    Output::at(path).write(bytes)
}

/// Refuses an output that would take the place of a file that it is made from.
pub fn check_not_input<P: AsRef<Path>>(
    output: &Path,
    inputs: impl IntoIterator<Item = P>,
) -> Outcome {
    Output::at(output).check_not_input(inputs)
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    Output::at(path).try_write(bytes)
}

/// A place that is about to be written.
pub struct Output<'a> {
    name: &'a Path,
    /// `None` for standard output.
    destination: Option<Destination<'a>>,
}

impl<'a> Output<'a> {
    pub fn at(name: &'a Path) -> Self {
        let destination = (name.as_os_str() != "-").then(|| Destination::at(real_path(name)));
        Output { name, destination }
    }

    /// The length of the file that writing would replace.
    pub fn replaced_length(&self) -> Option<u64> {
        self.destination.as_ref()?.replaced_length()
    }

    /// Files of arguments and limits count as inputs too.
    pub fn check_not_input<P: AsRef<Path>>(&self, inputs: impl IntoIterator<Item = P>) -> Outcome {
        let (Some(destination), Some(length)) = (&self.destination, self.replaced_length()) else {
            return Ok(());
        };
        // Lengths tell most files apart without opening them.
        let is_output = |input: &Path| {
            let input = real_path(input);
            input.metadata().is_ok_and(|file| file.len() == length)
                && same_file::is_same_file(destination.path(), &input).unwrap_or(false)
        };
        let is_settings = {
            let settings = unpoisoned(SETTINGS.lock());
            let mut as_long =
                settings.range((length, PathBuf::new())..(length + 1, PathBuf::new()));
            as_long.any(|(_, path)| is_output(path))
        };
        if is_settings || inputs.into_iter().any(|input| is_output(input.as_ref())) {
            return Err(Failure::other(format!(
                "{} is an input, and the output would replace it; name another file",
                self.name.display()
            )));
        }
        Ok(())
    }

    pub fn write(&self, bytes: &[u8]) -> Outcome {
        self.try_write(bytes)
            .map_err(|error| cannot_write(self.name, &error))
    }

    fn try_write(&self, bytes: &[u8]) -> std::io::Result<()> {
        match &self.destination {
            Some(file) if file.is_plain_file() => crate::signals::held_back(|| file.write(bytes))
                .inspect(|()| watch::note_written(self.name)),
            Some(stream) => stream.write(bytes),
            None => {
                let mut out = std::io::stdout().lock();
                out.write_all(bytes)?;
                out.flush()
            }
        }
    }
}

/// Whether what is written there goes somewhere other than a file of that name.
pub fn is_stream(path: &Path) -> bool {
    match path.as_os_str().as_encoded_bytes() {
        b"-" => true,
        [b'/', b'd', b'e', b'v', b'/', device @ ..] => {
            !device.contains(&b'/') || device.starts_with(b"fd/")
        }
        _ => is_windows_device(path),
    }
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
