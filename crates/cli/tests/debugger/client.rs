//! Drives `glisten dap` as an editor would.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Client {
    adapter: Child,
    input: BufReader<ChildStdout>,
    sent: u64,
    events: VecDeque<Value>,
    /// The body of the last `stopped` event.
    pub stop: Value,
    pub output: String,
}

impl Client {
    pub fn new() -> Client {
        let mut adapter = Command::new(env!("CARGO_BIN_EXE_glisten"))
            .arg("dap")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut client = Client {
            input: BufReader::new(adapter.stdout.take().unwrap()),
            adapter,
            sent: 0,
            events: VecDeque::new(),
            stop: Value::Null,
            output: String::new(),
        };
        client.ask("initialize", json!({ "adapterID": "glisten" }));
        client
    }

    /// Launches with `configuration` in a folder, and sets breakpoints in one of its files.
    pub fn launch(
        folder: &Path,
        mut configuration: Value,
        file: &str,
        breakpoints: Value,
    ) -> Client {
        let mut client = Client::new();
        configuration["cwd"] = json!(folder);
        client.ask("launch", configuration);
        client.configure(&folder.join(file), breakpoints);
        client
    }

    pub fn configure(&mut self, file: &Path, breakpoints: Value) {
        self.event("initialized");
        self.ask(
            "setBreakpoints",
            json!({ "source": { "path": file }, "breakpoints": breakpoints }),
        );
        self.ask("configurationDone", json!({}));
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(
                self.input.read_line(&mut header).unwrap(),
                0,
                "{}",
                self.output
            );
        }
        let length = header.trim().trim_start_matches("Content-Length: ");
        let message: Value =
            serde_json::from_reader((&mut self.input).take(length.parse().unwrap())).unwrap();
        if message["event"] == "output" {
            self.output += message["body"]["output"].as_str().unwrap();
        }
        message
    }

    pub fn try_ask(&mut self, command: &str, arguments: Value) -> Result<Value, String> {
        self.sent += 1;
        let body = json!({ "seq": self.sent, "type": "request", "command": command, "arguments": arguments }).to_string();
        let input = self.adapter.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        loop {
            let message = self.receive();
            match message["success"].as_bool() {
                None => self.events.push_back(message),
                Some(true) => return Ok(message["body"].clone()),
                Some(false) => return Err(message["message"].as_str().unwrap().into()),
            }
        }
    }

    pub fn ask(&mut self, command: &str, arguments: Value) -> Value {
        self.try_ask(command, arguments).unwrap()
    }

    /// The next event of this name. No stop and no end may come before it.
    pub fn event(&mut self, name: &str) -> Value {
        loop {
            let event = self.events.pop_front().unwrap_or_else(|| self.receive());
            if event["event"] == name {
                return event["body"].clone();
            }
            let is_decisive = event["event"] == "stopped" || event["event"] == "terminated";
            assert!(
                !is_decisive,
                "{event} came before `{name}`:\n{}",
                self.output
            );
        }
    }

    /// Waits for a stop, and gives its call stack as in `inner:3 main:9`.
    pub fn stopped(&mut self) -> String {
        self.stop = self.event("stopped");
        self.stack()
    }

    pub fn stack(&mut self) -> String {
        let place =
            |frame: &Value| format!("{}:{}", frame["name"].as_str().unwrap(), frame["line"]);
        self.frames()
            .iter()
            .map(place)
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn resume(&mut self, command: &str) {
        self.ask(command, json!({ "threadId": self.stop["threadId"] }));
    }

    pub fn step(&mut self, command: &str) -> String {
        self.resume(command);
        self.stopped()
    }

    pub fn exit_code(&mut self) -> Value {
        self.event("exited")["exitCode"].clone()
    }

    pub fn frames(&mut self) -> Vec<Value> {
        let trace = self.ask("stackTrace", json!({ "threadId": self.stop["threadId"] }));
        trace["stackFrames"].as_array().unwrap().clone()
    }

    /// The reference of the locals (0) or the globals (1) of a frame, counted from the innermost.
    pub fn scope(&mut self, frame: usize, scope: usize) -> Value {
        let id = self.frames()[frame]["id"].clone();
        self.ask("scopes", json!({ "frameId": id }))["scopes"][scope]["variablesReference"].clone()
    }

    /// Each as in `float x = 1.0`.
    pub fn list(&mut self, arguments: Value) -> Vec<String> {
        let spell = |it: &Value| {
            let [ty, name, value] = ["type", "name", "value"].map(|key| it[key].as_str().unwrap());
            format!("{ty} {name} = {value}")
        };
        let listed = self.ask("variables", arguments);
        listed["variables"]
            .as_array()
            .unwrap()
            .iter()
            .map(spell)
            .collect()
    }

    pub fn locals(&mut self, frame: usize) -> Vec<String> {
        let reference = self.scope(frame, 0);
        self.list(json!({ "variablesReference": reference }))
    }

    /// The result, or the error.
    pub fn watch(&mut self, expression: &str) -> String {
        let id = self.frames()[0]["id"].clone();
        match self.try_ask(
            "evaluate",
            json!({ "frameId": id, "expression": expression }),
        ) {
            Ok(body) => body["result"].as_str().unwrap().into(),
            Err(problem) => problem,
        }
    }
}

impl Drop for Client {
    /// The adapter ends with its input, and with it what it has launched.
    fn drop(&mut self) {
        self.adapter.stdin = None;
        self.adapter.wait().unwrap();
    }
}
