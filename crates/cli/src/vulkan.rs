//! `glisten vulkan`: runs a program on the Vulkan driver, which takes its settings from the environment.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use glisten_device::Backend;

use crate::report::{self, Failure, Outcome};
use crate::run::executor_flags::{parse_backend, parse_seconds};
use crate::run::observer_flags::{check_tracefile, write_tracefile};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  glisten vulkan -- vkcube\n  glisten vulkan --sanitize -- cargo test"
)]
pub struct Args {
    /// Print the path of the driver's ICD manifest, and run nothing
    #[arg(long, exclusive = true)]
    manifest: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Lose the device if a dispatch or a draw takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Offer only subgroups of this size [default: 8, and any other on request]
    #[arg(long, value_name = "N", value_parser = ["4", "8", "16", "32", "64"])]
    subgroup_size: Option<String>,
    /// auto, avx2, avx512, portable or interpreter
    #[arg(long, value_parser = parse_backend)]
    backend: Option<Backend>,
    /// Report races, accesses out of bounds and missing NonUniform, and then fail; runs on the interpreter
    #[arg(long)]
    sanitize: bool,
    /// Write the lines and branches of the shaders that ran, in lcov's format; runs on the interpreter
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Wait for `glisten dap` to attach at this socket when a device is made; runs on the interpreter
    #[arg(long, value_name = "SOCKET", conflicts_with = "coverage")]
    debug: Option<PathBuf>,
    /// Shrink the device to a profile's features and limits: vulkan1.N, FILE.json or FILE.json#NAME
    #[arg(long, value_name = "PROFILE")]
    profile: Option<String>,
    /// The program and its arguments
    #[arg(trailing_var_arg = true, required_unless_present = "manifest")]
    program: Vec<OsString>,
}

pub fn main(args: &Args) -> ExitCode {
    run(args).unwrap_or_else(|failure| report::exit_code(Err(failure)))
}

fn run(args: &Args) -> Outcome<ExitCode> {
    let manifest = manifest()?;
    let Some((program, arguments)) = args.program.split_first() else {
        crate::files::print(&format!("{}\n", manifest.display()))?;
        return Ok(ExitCode::SUCCESS);
    };
    let mut command = Command::new(program);
    command.args(arguments);
    // Loaders before 1.3.207 know only the second name.
    command
        .env("VK_DRIVER_FILES", &manifest)
        .env("VK_ICD_FILENAMES", &manifest);
    // wgpu hides a driver that Khronos has not certified.
    command.env("WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER", "1");
    for (name, value) in settings(args)? {
        command.env(name, value);
    }
    let cannot_run = |error| Failure::other(format!("cannot run {}: {error}", program.display()));
    if let Some(socket) = &args.debug {
        command.env(
            "GLISTEN_DEBUG",
            std::path::absolute(socket).map_err(Failure::other)?,
        );
    }
    let is_sanitized =
        args.sanitize || std::env::var_os("GLISTEN_SANITIZE").is_some_and(|value| value == "1");
    if !is_sanitized && args.coverage.is_none() {
        // With nothing left to do afterwards, the program takes this one's place, and gets its signals.
        #[cfg(unix)]
        return Err(cannot_run(std::os::unix::process::CommandExt::exec(
            &mut command,
        )));
    }

    let findings = tempfile::NamedTempFile::new().map_err(Failure::other)?;
    if is_sanitized {
        command.env("GLISTEN_FINDINGS", findings.path());
    }
    let witness_folder = tempfile::tempdir().map_err(Failure::other)?;
    let witness = witness_folder.path().join("loaded");
    command.env("GLISTEN_WITNESS", &witness);
    let status = match &args.coverage {
        None => command.status().map_err(cannot_run)?,
        Some(path) => {
            check_tracefile(path)?;
            let folder = tempfile::tempdir().map_err(Failure::other)?;
            command.env("GLISTEN_COVERAGE", folder.path());
            let status = command.status().map_err(cannot_run)?;
            write_tracefile(path, &joined(folder.path()).map_err(Failure::other)?)?;
            status
        }
    };
    if !witness.exists() {
        warn_of_unused_driver(program, &manifest);
    }
    if status.success() {
        let has_findings = findings.as_file().metadata().map_err(Failure::other)?.len() > 0;
        return Ok(ExitCode::from(u8::from(has_findings)));
    }
    // A shell tells of a signal in the same way.
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Ok(ExitCode::from(128 + signal as u8));
    }
    Ok(ExitCode::from(
        status
            .code()
            .and_then(|code| u8::try_from(code).ok())
            .unwrap_or(1),
    ))
}

/// A run without findings proves nothing if it was on another driver.
fn warn_of_unused_driver(program: &OsStr, manifest: &Path) {
    let mut text = format!(
        "glisten: warning: {} made no instance of glisten's driver\n",
        program.display()
    );
    if cfg!(windows) {
        text += &format!(
            "glisten: note: an administrator's programs find only the drivers that are registered:\n  \
             reg add HKLM\\SOFTWARE\\Khronos\\Vulkan\\Drivers /v \"{}\" /t REG_DWORD /d 0\n",
            manifest.display()
        );
    }
    report::print_error(&text);
}

/// The tracefiles of all processes. Whoever reads one adds up the records of a source.
fn joined(folder: &Path) -> std::io::Result<Vec<u8>> {
    let mut all = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|ending| ending == "info") {
            all.extend(std::fs::read(path)?);
        }
    }
    Ok(all)
}

/// The variables of the flags that are given. The others keep what the environment has.
fn settings(args: &Args) -> Outcome<Vec<(&'static str, String)>> {
    if let Some(backend) = args.backend
        && backend != Backend::Auto
        && !Backend::available().any(|each| each == backend)
    {
        return Err(Failure::other(format!(
            "this CPU cannot run the back end {backend:?}"
        )));
    }
    let mut profile = args.profile.clone();
    if let Some(text) = &mut profile {
        glisten_compiler::device_profile(text).map_err(Failure::other)?;
        // The program may change its folder.
        if glisten_compiler::profile_file(text).is_some() {
            *text = std::path::absolute(&*text)
                .map_err(Failure::other)?
                .display()
                .to_string();
        }
    }
    let all = [
        (
            "GLISTEN_THREADS",
            args.threads.map(|count| count.to_string()),
        ),
        (
            "GLISTEN_TIMEOUT",
            args.timeout.map(|limit| limit.as_secs_f64().to_string()),
        ),
        ("GLISTEN_SUBGROUP_SIZE", args.subgroup_size.clone()),
        (
            "GLISTEN_BACKEND",
            args.backend
                .map(|backend| format!("{backend:?}").to_lowercase()),
        ),
        ("GLISTEN_SANITIZE", args.sanitize.then(|| "1".into())),
        ("GLISTEN_PROFILE", profile),
    ];
    Ok(all
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect())
}

/// The driver lies beside this program. Its manifest is written there when it is first needed.
fn manifest() -> Outcome<PathBuf> {
    let program = std::env::current_exe()
        .and_then(glisten_base::canonical_path)
        .map_err(Failure::other)?;
    let name = format!("{DLL_PREFIX}vulkan_glisten{DLL_SUFFIX}");
    let library = program.with_file_name(&name);
    if !library.is_file() {
        return Err(Failure::other(format!(
            "the Vulkan driver {} is missing; install it with `crates/vulkan/install.sh` from glisten's source",
            library.display()
        )));
    }
    let path = program.with_file_name("glisten_icd.json");
    let manifest = serde_json::json!({
        "file_format_version": "1.0.0",
        "ICD": { "library_path": format!(".{}{name}", std::path::MAIN_SEPARATOR), "api_version": "1.4.0" },
    });
    let text = format!("{manifest:#}\n");
    if !std::fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
        crate::files::write(&path, text.as_bytes())?;
    }
    Ok(path)
}
