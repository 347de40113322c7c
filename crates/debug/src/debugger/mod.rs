//! The debugger, in the process that runs the shaders.
//!
//! One thread serves the client (`server.rs`). A thread that runs a workgroup decides at each probe whether to stop
//! (`control.rs`). While it has stopped, it answers the requests that need the workgroup (`inspect.rs`), and all other
//! threads wait at their next probe.

mod breakpoints;
mod control;
pub mod focus;
mod inspect;
mod server;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use breakpoints::Breakpoints;
use control::{Controller, Motion};
use focus::Focus;
use glisten_base::{HashSet, Sources, unpoisoned};
use glisten_device::observe::{Observer, Watcher};
use glisten_ir::Module;

use crate::dap::messages::{Initialize, Request, output};
use crate::dap::socket;
use crate::dap::transport::Sender;
use crate::instrument::Detail;
use crate::program::{Program, Programs};

/// An expression is read and evaluated by recursion.
const SERVER_STACK: usize = 16 << 20;

#[derive(Default)]
pub struct Debugger {
    programs: Programs<Program>,
    session: Mutex<Option<Session>>,
    /// A session has begun or ended, a request has come, or a shader has gone on.
    changed: Condvar,
}

/// All that lasts as long as one client is attached.
struct Session {
    client: Sender,
    numbering: Initialize,
    is_configured: bool,
    /// The client has asked only to run.
    is_idle: bool,
    focus: Focus,
    /// Whether a chosen invocation has run.
    has_found_focus: bool,
    breakpoints: Breakpoints,
    stops_at_findings: bool,
    stops_at_nan: bool,
    /// The programs and sites at which a NaN has been shown.
    shown_nans: HashSet<[u32; 2]>,
    motion: Motion,
    /// While a shader has stopped: the requests that its thread has yet to answer.
    stopped: Option<VecDeque<Request>>,
    /// The texts that the client knows by number, from 1, since it has no file for them.
    texts: Vec<(std::path::PathBuf, Arc<str>)>,
}

impl Debugger {
    /// Serves one client after another on a new socket, and returns once the first has set its breakpoints.
    pub fn start(path: &Path) -> Result<Arc<Debugger>, String> {
        let cannot_listen = |error| format!("cannot listen on {}: {error}", path.display());
        let listener = socket::listen(path).map_err(cannot_listen)?;
        let debugger = Arc::new(Debugger::default());
        let served = debugger.clone();
        let serve = move || {
            for connection in listener.incoming().flatten() {
                served.serve(connection);
            }
        };
        let thread = std::thread::Builder::new().stack_size(SERVER_STACK);
        thread.spawn(serve).map_err(cannot_listen)?;
        let is_not_ready =
            |session: &mut Option<Session>| !session.as_ref().is_some_and(|it| it.is_configured);
        drop(unpoisoned(
            debugger.changed.wait_while(debugger.lock(), is_not_ready),
        ));
        Ok(debugger)
    }

    /// No more shaders will run.
    pub fn finish(&self) {
        if let Some(session) = &*self.lock()
            && !session.has_found_focus
            && !session.is_idle
            && session.focus.is_narrow()
        {
            let text = "None of the invocations that ran was the chosen one.\n";
            session.client.send(output("console", text));
        }
    }

    /// The one pixel that the client has chosen.
    pub fn pixel(&self) -> Option<[u32; 2]> {
        self.lock().as_ref()?.focus.pixel
    }

    fn lock(&self) -> MutexGuard<'_, Option<Session>> {
        unpoisoned(self.session.lock())
    }
}

impl std::fmt::Debug for Debugger {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Debugger")
    }
}

impl Observer for Debugger {
    fn adopt(&self, module: &mut Module, sources: &Sources) {
        let program = self
            .programs
            .adopt(module, sources, Detail::Values, |program| program);
        if let Some(session) = &mut *self.lock() {
            session.welcome(&program);
        }
    }

    fn reads_variables(&self) -> bool {
        true
    }

    fn watch(&self) -> Box<dyn Watcher + '_> {
        Box::new(Controller::new(self))
    }
}
