//! The debugger or the count of coverage, which all the devices of a process share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use glisten_base::unpoisoned;
use glisten_debug::{Coverage, Debugger};
use glisten_device::Options;

use crate::report::print_error;
use crate::settings::Settings;

static DEBUGGER: OnceLock<Result<Arc<Debugger>, String>> = OnceLock::new();
static TRACEFILE: OnceLock<Result<Tracefile, String>> = OnceLock::new();

struct Tracefile {
    coverage: Arc<Coverage>,
    path: Mutex<PathBuf>,
}

/// The options of a new device. The first one waits for the debugger's client.
pub fn options(settings: &Settings) -> Result<Options, String> {
    let mut options = settings.options.clone();
    if let Some(socket) = &settings.debug {
        let start = || {
            print_error(&format!(
                "glisten: waiting for a debugger at {}",
                socket.display()
            ));
            Debugger::start(socket)
        };
        options.observer = Some(DEBUGGER.get_or_init(start).clone()?);
        options.sanitize = true;
        options.timeout = None;
    } else if let Some(folder) = &settings.coverage {
        let tracefile = TRACEFILE.get_or_init(|| Tracefile::new(folder));
        options.observer = Some(tracefile.as_ref()?.coverage.clone());
    }
    Ok(options)
}

/// A program may end without a word, so this follows each piece of work.
pub fn save_coverage() {
    if let Some(Ok(tracefile)) = TRACEFILE.get()
        && let Err(error) = tracefile.save()
    {
        print_error(&format!(
            "glisten: error: cannot write the coverage: {error}"
        ));
    }
}

impl Tracefile {
    /// With a name that no other process has.
    fn new(folder: &Path) -> Result<Tracefile, String> {
        let file = tempfile::Builder::new()
            .prefix("glisten-")
            .suffix(".info")
            .tempfile_in(folder);
        let kept = file.and_then(|file| Ok(file.keep()?));
        let (_, path) =
            kept.map_err(|error| format!("cannot write in {}: {error}", folder.display()))?;
        Ok(Tracefile {
            coverage: Arc::default(),
            path: Mutex::new(path),
        })
    }

    fn save(&self) -> std::io::Result<()> {
        let path = unpoisoned(self.path.lock());
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(self.coverage.to_lcov().as_bytes())?;
        file.persist(&*path)?;
        Ok(())
    }
}
