//! Serves a client: the requests that need no shader to have stopped.

use std::io::BufReader;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::breakpoints::Breakpoint;
use super::control::Motion;
use super::focus::Focus;
use super::{Debugger, Session};
use crate::dap::messages::{self, *};
use crate::dap::socket::UnixStream;
use crate::dap::transport::{self, Sender};
use crate::program::{File, Program, Site};

impl Debugger {
    /// Until the client goes, after which shaders run on. Its first request is `launch` or `attach`.
    pub(super) fn serve(&self, connection: UnixStream) {
        let Ok(output) = connection.try_clone() else {
            return;
        };
        let mut input = BufReader::new(connection);
        let messages = std::iter::from_fn(|| transport::read(&mut input).ok().flatten());
        let mut requests = messages.filter_map(|message| Request::deserialize(message).ok());
        let Some(first) = requests.next() else {
            return;
        };
        let client = Sender::new(output);
        let (numbering, configuration, focus) = match configuration_of(&first) {
            Ok(configuration) => configuration,
            Err(problem) => return client.send(first.response(Err(problem))),
        };
        client.send(first.response(Ok(json!({}))));
        client.send(event("initialized", json!({})));
        *self.lock() = Some(Session {
            client,
            numbering,
            is_configured: false,
            is_idle: configuration.no_debug,
            focus,
            has_found_focus: false,
            breakpoints: Default::default(),
            stops_at_findings: true,
            stops_at_nan: true,
            shown_nans: Default::default(),
            motion: if configuration.stop_on_entry {
                Motion::Halt("entry")
            } else {
                Motion::Run
            },
            stopped: None,
            texts: Vec::new(),
        });
        for request in requests {
            if let Some(session) = &mut *self.lock() {
                self.handle(session, request);
            }
            self.changed.notify_all();
        }
        *self.lock() = None;
        self.changed.notify_all();
    }

    fn handle(&self, session: &mut Session, request: Request) {
        let answer = match (request.command.as_str(), &mut session.stopped) {
            ("setBreakpoints", _) => self.set_breakpoints(session, &request),
            ("setExceptionBreakpoints", _) => session.set_filters(&request),
            ("source", _) => session.text(&request),
            ("configurationDone", _) => {
                session.is_configured = true;
                Ok(json!({}))
            }
            ("pause", stopped) => {
                if stopped.is_none() {
                    session.motion = Motion::Halt("pause");
                }
                Ok(json!({}))
            }
            (_, Some(waiting)) => return waiting.push_back(request),
            (_, None) => while_running(&request),
        };
        session.client.send(request.response(answer));
    }

    fn set_breakpoints(&self, session: &mut Session, request: &Request) -> Answer {
        let SetBreakpoints {
            source,
            mut breakpoints,
        } = request.arguments()?;
        let known = source
            .source_reference
            .and_then(|number| session.texts.get(number.checked_sub(1)?));
        let path = known.map(|known| known.0.clone()).or(source.path);
        let path: PathBuf = path.ok_or("the source has no path")?;
        let numbering = session.numbering;
        for breakpoint in &mut breakpoints {
            breakpoint.line = breakpoint.line.saturating_add(1 - numbering.line(1));
        }
        let programs = self.programs.all();
        let mut answers = Vec::new();
        for breakpoint in session.breakpoints.set(&path, &breakpoints) {
            breakpoint.found_line = programs
                .iter()
                .filter_map(|it| breakpoint.line_in(it))
                .min();
            answers.push(describe(breakpoint, numbering));
        }
        Ok(json!({ "breakpoints": answers }))
    }
}

fn configuration_of(request: &Request) -> Result<(Initialize, Configuration, Focus), String> {
    if !matches!(request.command.as_str(), "launch" | "attach") {
        return Err("this socket is for `glisten dap`, which an editor should start".into());
    }
    let configuration = request.arguments()?;
    let focus = Focus::new(&configuration)?;
    Ok((request.arguments()?, configuration, focus))
}

pub(super) fn while_running(request: &Request) -> Answer {
    match request.command.as_str() {
        "threads" => Ok(json!({ "threads": [{ "id": 1, "name": "shaders" }] })),
        "continue" => Ok(json!({ "allThreadsContinued": true })),
        command => Err(format!("`{command}` needs a shader that has stopped")),
    }
}

fn describe(breakpoint: &Breakpoint, numbering: Initialize) -> Value {
    let mut described = json!({ "id": breakpoint.id, "verified": false });
    match (&breakpoint.test, breakpoint.found_line) {
        (Err(problem), _) => described["message"] = problem.as_str().into(),
        (_, None) => described["message"] = "no shader so far has code here".into(),
        (_, Some(line)) => {
            described["verified"] = true.into();
            described["line"] = numbering.line(line).into();
        }
    }
    described
}

impl Initialize {
    /// A line that is counted from 1, as the client counts it.
    pub(super) fn line(self, line: u32) -> u32 {
        line.saturating_sub((self.lines_start_at1 == Some(false)).into())
    }

    pub(super) fn column(self, column: u32) -> u32 {
        column.saturating_sub((self.columns_start_at1 == Some(false)).into())
    }
}

impl Session {
    /// Tells the client of the breakpoints that a new program has code for.
    pub(super) fn welcome(&mut self, program: &Program) {
        if !program
            .sites
            .iter()
            .any(|site| matches!(site, Site::Statement { .. }))
            && !program.is_internal
        {
            let text = "A shader has no lines to stop at. Compile its SPIR-V with -g.\n";
            self.client.send(output("console", text));
        }
        for breakpoint in &mut self.breakpoints.all {
            if breakpoint.found_line.is_none()
                && let Some(line) = breakpoint.line_in(program)
            {
                breakpoint.found_line = Some(line);
                let described = describe(breakpoint, self.numbering);
                let body = json!({ "reason": "changed", "breakpoint": described });
                self.client.send(event("breakpoint", body));
            }
        }
    }

    fn set_filters(&mut self, request: &Request) -> Answer {
        let SetExceptionBreakpoints { filters } = request.arguments()?;
        self.stops_at_findings = filters.iter().any(|it| it == messages::FINDINGS);
        self.stops_at_nan = filters.iter().any(|it| it == messages::NAN);
        Ok(json!({}))
    }

    /// A file that the client may not have gets a number, by which it can ask for the text.
    pub(super) fn source(&mut self, file: &File) -> Source {
        let name = file
            .path
            .file_name()
            .map(|name| name.to_string_lossy().into());
        let known = self
            .breakpoints
            .path_of(file)
            .filter(|path| path.is_absolute());
        let (None, Some(text)) = (known, &file.text) else {
            let path = Some(known.unwrap_or(&file.path).into());
            return Source {
                name,
                path,
                source_reference: None,
            };
        };
        let entry = (file.path.clone(), text.clone());
        if !self.texts.contains(&entry) {
            self.texts.push(entry.clone());
        }
        let position = self.texts.iter().position(|it| *it == entry);
        Source {
            name,
            path: None,
            source_reference: position.map(|it| it + 1),
        }
    }

    fn text(&self, request: &Request) -> Answer {
        let Inspect {
            source_reference, ..
        } = request.arguments()?;
        let known = source_reference
            .checked_sub(1)
            .and_then(|it| self.texts.get(it));
        let (_, text) = known.ok_or("there is no such source")?;
        Ok(json!({ "content": &**text }))
    }
}
