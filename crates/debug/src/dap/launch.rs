//! Starts a command of glisten's under the debugger.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use glisten_caps::Stage;

use super::messages::{Launch, output};
use super::socket::UnixStream;
use super::transport::Sender;

pub struct Process {
    pub child: Child,
    /// The threads that pass on what it prints.
    printers: [JoinHandle<()>; 2],
    /// Holds the socket.
    _folder: tempfile::TempDir,
}

impl Process {
    /// Gives the process, and a connection to its debugger.
    pub fn start(launch: &Launch, client: &Arc<Sender>) -> Result<(Process, UnixStream), String> {
        let command = match launch.command.as_deref() {
            None => command_for(launch),
            Some(command @ ("run" | "render" | "test")) => command,
            Some(other) => return Err(format!("`command` is run, render or test, not `{other}`")),
        };
        let cwd = launch.cwd.as_deref().unwrap_or(Path::new("."));
        if !cwd.is_dir() {
            return Err(format!("`cwd` is `{}`, which is no folder", cwd.display()));
        }
        let cannot_start = |error| format!("cannot start `glisten {command}`: {error}");
        let folder = tempfile::tempdir().map_err(cannot_start)?;
        let socket = folder.path().join("socket");
        let mut child = Command::new(std::env::current_exe().map_err(cannot_start)?)
            .current_dir(cwd)
            .args([command, "--debug"])
            .arg(&socket)
            .args(&launch.args)
            .arg("--")
            .arg(&launch.program)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(cannot_start)?;
        let stdout = child.stdout.take().expect("it is piped");
        let mut stderr = child.stderr.take().expect("it is piped");
        let connection = loop {
            if let Ok(connection) = UnixStream::connect(&socket) {
                break connection;
            }
            if child.try_wait().map_err(cannot_start)?.is_some() {
                let mut complaint = String::new();
                _ = stderr.read_to_string(&mut complaint);
                return Err(format!(
                    "`glisten {command}` did not start: {}",
                    complaint.trim()
                ));
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        let process = Process {
            child,
            printers: [
                pass_on(stdout, "stdout", client),
                pass_on(stderr, "stderr", client),
            ],
            _folder: folder,
        };
        Ok((process, connection))
    }

    /// Waits until it has ended and all that it printed is passed on. Gives its exit status.
    pub fn finish(mut self) -> i32 {
        for printer in self.printers {
            _ = printer.join();
        }
        let status = self.child.wait().ok();
        status.and_then(|status| status.code()).unwrap_or(1)
    }
}

/// By the file's ending, or the one before that, as in `shade.frag.spv`. Only a picture has pixels.
fn command_for(Launch { program, pixel, .. }: &Launch) -> &'static str {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let endings: Vec<&str> = name.split('.').skip(1).collect();
    let is_fragment = |ending: &&str| Stage::from_suffix(ending) == Some(Stage::Fragment);
    match endings.last() {
        Some(&("amber" | "vkscript")) => "test",
        _ if pixel.is_some() || endings.iter().any(is_fragment) => "render",
        _ => "run",
    }
}

fn pass_on(
    stream: impl Read + Send + 'static,
    category: &'static str,
    client: &Arc<Sender>,
) -> JoinHandle<()> {
    let client = client.clone();
    std::thread::spawn(move || {
        for line in BufReader::new(stream).split(b'\n').map_while(Result::ok) {
            client.send(output(category, &(String::from_utf8_lossy(&line) + "\n")));
        }
    })
}
