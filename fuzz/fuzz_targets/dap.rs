//! The debugger's requests, and its expressions. Each line is a command, a space, and its arguments as JSON; a line
//! without a space is an expression to watch. They are sent to a shader that has stopped at a breakpoint.
#![no_main]

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input};
use glisten_debug::Debugger;
use glisten_device::{ComputePipeline, Log, Options};
use glisten_host::{Contents, Interface, Resources};
use serde_json::{Value, json};

/// Its loop ends whatever its variables are set to, since a client may set them only so often.
const SHADER: &str = "#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { uint count; float rest[]; } data;
struct Light { vec3 color; bool is_on; };
shared int tile[2];
float dim(inout Light light, mat2 turn, double far) {
    for (uint i = 0; i < 2; i++) light.color *= 0.5;
    return sqrt(turn[1][0]);
}
void main() {
    Light lights[2];
    tile[gl_LocalInvocationIndex] = 1;
    data.rest[1] = dim(lights[1], mat2(0, 1, -1, 0), 2.0lf);
}";

struct Debuggee {
    socket: PathBuf,
    interface: Interface,
    pipeline: ComputePipeline,
    _folder: tempfile::TempDir,
}

static DEBUGGEE: LazyLock<Debuggee> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("socket");
    let debugger = std::thread::scope(|scope| {
        let debugger = scope.spawn(|| Debugger::start(&socket).unwrap());
        while !socket.exists() {
            std::thread::sleep(Duration::from_millis(1));
        }
        let _first = Client::attach(&socket);
        debugger.join().unwrap()
    });
    let units = [Input {
        name: "a.comp".into(),
        text: SHADER.into(),
    }];
    let mut compilation = Compilation::default();
    let mut reading = glisten_fuzz::options(0);
    reading.marks = true;
    let module = compilation.source_to_ir(&units, Stage::Compute, &reading, &glisten_fuzz::Names);
    let mut module = module.unwrap();
    let interface = Interface::of(&module);
    let options = Options {
        sanitize: true,
        observer: Some(debugger),
        ..Options::default()
    };
    options.adopt(&mut module, &compilation.sources);
    let options = resources(&interface).options(&options).unwrap();
    Debuggee {
        pipeline: ComputePipeline::compile(module, &options).unwrap(),
        socket,
        interface,
        _folder: folder,
    }
});

fn resources(interface: &Interface) -> Resources<'_> {
    let mut resources = Resources::new(interface);
    resources.bind("Data", Contents::Zeros(vec![16])).unwrap();
    resources
}

struct Client {
    connection: UnixStream,
    /// The debugger's messages, and a null once the shader has ended.
    news: Receiver<Value>,
    sender: Sender<Value>,
    is_running: bool,
    has_ended: bool,
}

impl Client {
    fn attach(socket: &std::path::Path) -> Client {
        let connection = UnixStream::connect(socket).unwrap();
        let mut input = BufReader::new(connection.try_clone().unwrap());
        let (sender, news) = channel();
        let forward = sender.clone();
        std::thread::spawn(move || {
            let mut header = String::new();
            while input.read_line(&mut header).is_ok_and(|count| count > 0) {
                if let Some(length) = header.strip_suffix("\r\n\r\n") {
                    let length = length["Content-Length: ".len()..].parse().unwrap();
                    _ = forward.send(
                        serde_json::from_reader((&mut input).take(length)).unwrap_or_default(),
                    );
                    header.clear();
                }
            }
        });
        let mut client = Client {
            connection,
            news,
            sender,
            is_running: true,
            has_ended: false,
        };
        client.ask("attach", json!({}));
        client.ask(
            "setBreakpoints",
            json!({ "source": { "path": "a.comp" }, "breakpoints": [{ "line": 7 }] }),
        );
        client.ask("configurationDone", json!({}));
        client
    }

    fn receive(&mut self) -> Value {
        let message = self.news.recv().unwrap();
        self.has_ended |= message.is_null();
        self.is_running &= message["event"] != "stopped";
        self.is_running |= message["body"]["allThreadsContinued"] == true;
        message
    }

    fn ask(&mut self, command: &str, arguments: Value) {
        let body = json!({ "command": command, "arguments": arguments }).to_string();
        write!(
            self.connection,
            "Content-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        while self.receive()["type"] != "response" {}
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.connection.shutdown(std::net::Shutdown::Write);
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Debuggee {
        socket,
        interface,
        pipeline,
        ..
    } = &*DEBUGGEE;
    std::thread::scope(|scope| {
        let mut client = Client::attach(socket);
        let sender = client.sender.clone();
        scope.spawn(move || {
            resources(interface)
                .dispatch(pipeline, [1; 3], &mut Log::default())
                .unwrap();
            _ = sender.send(Value::Null);
        });
        for line in text.lines().take(40) {
            while client.is_running && !client.has_ended {
                client.receive();
            }
            match line
                .split_once(' ')
                .map(|(command, rest)| (command, serde_json::from_str(rest)))
            {
                None => client.ask("evaluate", json!({ "expression": line })),
                // Nothing deeper fits in a message.
                Some((command, Ok(arguments))) if line.matches(['[', '{']).count() < 100 => {
                    client.ask(command, arguments)
                }
                Some(_) => {}
            }
        }
    });
});
