//! `glisten dap`: stands between an editor and the debugger of a process that runs shaders.
//!
//! It answers `initialize` and `disconnect`, finds that process on `launch` or `attach`, and passes on all the rest.

use std::io::BufReader;
use std::sync::{Arc, Mutex};

use glisten_base::unpoisoned;
use serde::Deserialize;
use serde_json::{Value, json};

use super::launch::Process;
use super::messages::{Attach, Initialize, Request, capabilities, event};
use super::socket::UnixStream;
use super::transport::{self, Sender};
use crate::debugger::focus::Focus;

/// Serves one session on standard input and output.
pub fn serve_stdio() -> Result<(), String> {
    let mut adapter = Adapter {
        client: Arc::new(Sender::new(std::io::stdout())),
        introduction: Value::Null,
        debugger: None,
        process: Arc::default(),
    };
    let served = adapter.serve();
    adapter.end();
    served
}

struct Adapter {
    client: Arc<Sender>,
    /// The arguments of `initialize`, which the debugger gets with those of `launch` or `attach`.
    introduction: Value,
    debugger: Option<UnixStream>,
    /// One that was launched, until it ends.
    process: Arc<Mutex<Option<Process>>>,
}

impl Adapter {
    fn serve(&mut self) -> Result<(), String> {
        let mut input = std::io::stdin().lock();
        while let Some(message) = transport::read(&mut input)? {
            let Ok(request) = Request::deserialize(&message) else {
                continue;
            };
            let answer = match (request.command.as_str(), &mut self.debugger) {
                ("initialize", _) => request.arguments::<Initialize>().map(|_| {
                    self.introduction = request.arguments.clone();
                    capabilities()
                }),
                ("disconnect", _) => {
                    self.end();
                    self.client.send(request.response(Ok(json!({}))));
                    return Ok(());
                }
                (_, Some(debugger)) => {
                    transport::write(debugger, &message);
                    continue;
                }
                ("launch" | "attach", None) => match self.begin(&request) {
                    Ok(()) => continue,
                    Err(problem) => Err(problem),
                },
                (command, None) => Err(format!("`{command}` needs a shader, and none is running")),
            };
            self.client.send(request.response(answer));
        }
        Ok(())
    }

    /// The debugger answers the request, unless there is none.
    fn begin(&mut self, request: &Request) -> Result<(), String> {
        let mut connection = if request.command == "launch" {
            // A process whose debugger refused the request would wait for ever.
            Focus::new(&request.arguments()?)?;
            let (process, connection) = Process::start(&request.arguments()?, &self.client)?;
            *unpoisoned(self.process.lock()) = Some(process);
            connection
        } else {
            let Attach { socket } = request.arguments()?;
            let connection = UnixStream::connect(&socket);
            connection.map_err(|error| format!("cannot reach {}: {error}", socket.display()))?
        };
        let mut input = BufReader::new(connection.try_clone().map_err(|error| error.to_string())?);
        let mut introduced = request.clone();
        if let Some(introduction) = self.introduction.as_object() {
            for (key, value) in introduction.iter().filter(|it| it.0.ends_with("StartAt1")) {
                introduced.arguments[key] = value.clone();
            }
        }
        transport::write(&mut connection, &json!(introduced));
        self.debugger = Some(connection);

        let client = self.client.clone();
        let process = self.process.clone();
        std::thread::spawn(move || {
            while let Ok(Some(message @ Value::Object(_))) = transport::read(&mut input) {
                client.send(message);
            }
            let process = unpoisoned(process.lock()).take();
            if let Some(process) = process {
                client.send(event("exited", json!({ "exitCode": process.finish() })));
            }
            client.send(event("terminated", json!({})));
        });
        Ok(())
    }

    /// A process that was launched ends with the session. One that was attached to runs on.
    fn end(&mut self) {
        let process = unpoisoned(self.process.lock()).take();
        if let Some(mut process) = process {
            _ = process.child.kill();
            process.finish();
        }
    }
}
