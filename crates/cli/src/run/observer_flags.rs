//! The flags that have a debugger or a count of coverage watch the shaders.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use glisten_debug::{Coverage, Debugger};
use glisten_device::observe::Observer;

use crate::files;
use crate::report::{Failure, Outcome};

#[derive(clap::Args, Debug)]
pub struct ObserverFlags {
    /// Write the lines and branches that ran, in lcov's format; runs on the interpreter
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Wait for `glisten dap` to attach at this socket; runs on the interpreter
    #[arg(
        id = "socket",
        long = "debug",
        value_name = "SOCKET",
        conflicts_with = "coverage"
    )]
    debug: Option<PathBuf>,
    #[arg(skip)]
    counts: Arc<Coverage>,
    #[arg(skip)]
    debugger: OnceLock<Arc<Debugger>>,
}

impl ObserverFlags {
    /// Runs a command. What it has covered is written even if it then fails, as a test may.
    pub fn around<T>(&self, command: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        if let Some(socket) = &self.debug {
            let debugger = Debugger::start(socket).map_err(Failure::Other)?;
            let debugger = self.debugger.get_or_init(|| debugger);
            let outcome = command();
            debugger.finish();
            _ = std::fs::remove_file(socket);
            return outcome;
        }
        let Some(path) = &self.coverage else {
            return command();
        };
        check_tracefile(path)?;
        let outcome = command();
        if self.counts.has_shaders() {
            write_tracefile(path, self.counts.to_lcov().as_bytes())?;
        }
        outcome
    }

    pub fn debugger(&self) -> Option<&Arc<Debugger>> {
        self.debugger.get()
    }

    pub fn observer(&self) -> Option<Arc<dyn Observer>> {
        match (self.debugger(), &self.coverage) {
            (Some(debugger), _) => Some(debugger.clone()),
            (None, Some(_)) => Some(self.counts.clone()),
            (None, None) => None,
        }
    }
}

pub fn write_tracefile(path: &std::path::Path, records: &[u8]) -> Outcome {
    if records.is_empty() {
        let warning = "glisten: warning: no shader had lines to count; compile SPIR-V with -g\n";
        crate::report::print_error(warning);
    }
    files::write(path, records)
}

/// `--coverage *.amber` would otherwise write over the first script.
pub fn check_tracefile(path: &std::path::Path) -> Outcome {
    let is_other =
        |text: Vec<u8>| !(text.is_empty() || text.starts_with(b"SF:") || text.starts_with(b"TN:"));
    if path.is_file() && std::fs::read(path).is_ok_and(is_other) {
        let path = path.display();
        return Err(Failure::other(format!(
            "--coverage would replace {path}, which holds no coverage"
        )));
    }
    Ok(())
}
