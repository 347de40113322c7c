//! A client, with a workspace of its own.

use std::path::Path;
use std::thread::JoinHandle;

use glisten_lsp::{Command, CommandLine};
use lsp_server::{Connection, Message, Notification, Request};
use serde_json::{Value, json};

pub struct Editor {
    connection: Connection,
    pub server: JoinHandle<bool>,
    folder: tempfile::TempDir,
}

/// Knows only `glslc [-DNAME]... FILE`. `tools/check_lsp.py` tries the real flags.
fn read_command(line: CommandLine, folder: &Path) -> Vec<Result<Command, String>> {
    let CommandLine::Words(words) = line else {
        return vec![Err("no words".into())];
    };
    let (file, flags) = words[1..].split_last().unwrap();
    let mut options = glisten_compiler::Options::default();
    let definitions = flags
        .iter()
        .map(|flag| (flag[2..].into(), Some("1".into())));
    options.glsl.macros.extend(definitions);
    vec![Ok(Command {
        files: vec![folder.join(file)],
        options,
        stage: None,
        include_folders: Vec::new(),
    })]
}

/// The text of `compile_commands.json` for some lines of arguments.
pub fn database(lines: &[&str]) -> String {
    let entry = |line: &&str| {
        let words: Vec<_> = ["glslc"].into_iter().chain(line.split(' ')).collect();
        json!({ "directory": ".", "arguments": words })
    };
    Value::from_iter(lines.iter().map(entry)).to_string()
}

impl Editor {
    pub fn with(files: &[(&str, &str)]) -> Editor {
        Editor::start(Value::Null, files)
    }

    pub fn start(options: Value, files: &[(&str, &str)]) -> Editor {
        let (theirs, connection) = Connection::memory();
        let server = std::thread::spawn(|| {
            glisten_compiler::with_deep_stack(|| glisten_lsp::serve(theirs, read_command).is_ok())
                .unwrap()
        });
        let editor = Editor {
            connection,
            server,
            folder: tempfile::Builder::new().prefix("é d").tempdir().unwrap(),
        };
        for (name, text) in files {
            editor.write(name, &text.replace("$0", ""));
        }
        editor.request(
            "initialize",
            json!({ "capabilities": {}, "rootUri": editor.uri(""), "initializationOptions": options }),
        );
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn uri(&self, name: &str) -> String {
        let folder = glisten_base::canonical_path(self.folder.path()).unwrap();
        let folder = folder.to_str().unwrap().replace('\\', "/");
        format!(
            "file:///{}/{name}",
            folder.trim_start_matches('/').replace("é ", "%C3%A9%20")
        )
    }

    pub fn notify(&self, method: &str, params: Value) {
        let notification = Notification::new(method.into(), params);
        self.connection.sender.send(notification.into()).unwrap();
    }

    fn next<T>(&self, pick: impl Fn(Message) -> Option<T>) -> T {
        let patience = std::time::Duration::from_secs(60);
        let mut messages =
            std::iter::repeat_with(|| self.connection.receiver.recv_timeout(patience).unwrap());
        messages.find_map(pick).unwrap()
    }

    /// The result, or the message of an error.
    pub fn try_request(&self, method: &str, params: Value) -> Result<Value, String> {
        let request = Request::new(1.into(), method.into(), params);
        self.connection.sender.send(request.into()).unwrap();
        let response = self.next(|message| match message {
            Message::Response(response) => Some(json!(response)),
            _ => None,
        });
        match response["error"]["message"].as_str() {
            Some(message) => Err(message.into()),
            None => Ok(response["result"].clone()),
        }
    }

    pub fn request(&self, method: &str, params: Value) -> Value {
        self.try_request(method, params).unwrap()
    }

    pub fn notified(&self, method: &str, is_it: impl Fn(&Value) -> bool) -> Value {
        self.next(|message| match message {
            Message::Notification(it) if it.method == method && is_it(&it.params) => {
                Some(it.params)
            }
            _ => None,
        })
    }

    pub fn open(&self, name: &str, text: &str) {
        self.notify(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": self.uri(name), "languageId": "glsl", "version": 1, "text": text } }),
        );
    }

    pub fn diagnostics(&self, name: &str) -> Value {
        let is_it = |params: &Value| params["uri"] == self.uri(name);
        self.notified("textDocument/publishDiagnostics", is_it)["diagnostics"].clone()
    }

    /// Opens a text, and gives the parameters of a request about its cursor.
    pub fn point(&self, name: &str, text: &str) -> Value {
        let before = text.split("$0").next().unwrap();
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({ "line": before.matches('\n').count(), "character": character });
        self.open(name, &text.replace("$0", ""));
        let whole = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 1000, "character": 0 } });
        json!({ "textDocument": { "uri": self.uri(name) }, "position": position, "range": whole, "context": { "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false } })
    }

    pub fn ask_in(&self, name: &str, method: &str, text: &str) -> Value {
        self.request(&format!("textDocument/{method}"), self.point(name, text))
    }

    /// Each hint's line and label.
    pub fn hints(&self, name: &str, text: &str) -> Vec<String> {
        let hints = self.ask_in(name, "inlayHint", text);
        let show = |hint: &Value| {
            format!(
                "{}: {}",
                hint["position"]["line"],
                hint["label"].as_str().unwrap()
            )
        };
        hints.as_array().unwrap().iter().map(show).collect()
    }

    /// A file's text after a workspace edit. The texts are ASCII.
    pub fn edited(&self, name: &str, text: &str, edit: &Value) -> String {
        let mut text = text.replace("$0", "");
        let offset = |position: &Value| {
            let lines = text
                .split_inclusive('\n')
                .take(position["line"].as_u64().unwrap() as usize);
            lines.map(str::len).sum::<usize>() + position["character"].as_u64().unwrap() as usize
        };
        let mut changes = Vec::new();
        for change in edit["changes"][self.uri(name)]
            .as_array()
            .into_iter()
            .flatten()
        {
            let range = &change["range"];
            changes.push((
                offset(&range["start"]),
                offset(&range["end"]),
                change["newText"].as_str().unwrap(),
            ));
        }
        changes.sort();
        for &(start, end, new) in changes.iter().rev() {
            text.replace_range(start..end, new);
        }
        text
    }
}

pub fn all<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item[key].as_str().unwrap()).collect()
}
