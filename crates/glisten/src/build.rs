//! Compiling from a build script.

use std::path::{Path, PathBuf};

use glisten_caps::Stage;

use crate::{Error, Options, Source};

/// From a build script, compiles each file under `folder` whose name gives a stage, and has Cargo run the
/// script again when one of them or their includes changes.
///
/// `folder/sky/sun.frag` becomes `sky/sun.frag.spv` in `OUT_DIR`. Warnings go to Cargo, and the error has
/// those of all shaders. The result lists the files that were written.
///
/// ```no_run
/// // In the `main` of build.rs:
/// glisten::build_folder("shaders", &glisten::Options::default())?;
/// # Ok::<(), glisten::Error>(())
/// ```
pub fn build_folder(folder: impl AsRef<Path>, options: &Options) -> Result<Vec<PathBuf>, Error> {
    let target = std::env::var_os("OUT_DIR")
        .ok_or_else(|| Error::usage("OUT_DIR is not set: this is for build scripts"))?;
    let folder = folder.as_ref();
    let mut written = Vec::new();
    let mut failure = None::<Error>;
    println!("cargo::rerun-if-changed={}", folder.display());
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
    {
        let entry = entry.map_err(|error| Error::io("read", folder, &error))?;
        if !entry.file_type().is_file()
            || Stage::from_file_name(&entry.file_name().to_string_lossy()).is_none()
        {
            continue;
        }
        let output = Path::new(&target)
            .join(entry.path().strip_prefix(folder).unwrap_or(entry.path()))
            .with_added_extension("spv");
        match (build(entry.path(), &output, options), &mut failure) {
            (Ok(()), _) => written.push(output),
            (Err(error), Some(first)) => first.diagnostics.extend(error.diagnostics),
            (Err(error), None) => failure = Some(error),
        }
    }
    failure.map_or(Ok(written), Err)
}

fn build(input: &Path, output: &Path, options: &Options) -> Result<(), Error> {
    let compiled = crate::compile(&Source::read(input)?, options)?;
    for include in compiled
        .includes
        .iter()
        .filter(|name| Path::new(name).is_file())
    {
        println!("cargo::rerun-if-changed={include}");
    }
    for warning in &compiled.warnings {
        for line in warning.to_string().lines() {
            println!("cargo::warning={line}");
        }
    }
    let bytes: Vec<u8> = compiled
        .code
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .collect();
    let made = output.parent().map_or(Ok(()), std::fs::create_dir_all);
    made.and_then(|()| glisten_compiler::write_whole(output, &bytes))
        .map_err(|error| Error::io("write", output, &error))
}
