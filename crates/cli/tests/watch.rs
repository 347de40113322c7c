//! `--watch`, on `compile`, `check` and `render`.

mod common;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use common::Folder;

struct Watching {
    child: Child,
    /// Those of standard error.
    lines: Receiver<String>,
}

impl Watching {
    fn start(folder: &Folder, line: &str) -> Watching {
        let mut child = Command::new(env!("CARGO_BIN_EXE_glisten"))
            .args(line.split(' '))
            .current_dir(folder.path(""))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let messages = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            for line in messages.lines() {
                _ = sender.send(line.unwrap());
            }
        });
        Watching { child, lines }
    }

    /// Waits for the end of the next run, whose messages must hold `text`.
    #[track_caller]
    fn expect(&self, text: &str) {
        let mut messages = String::new();
        while !messages.ends_with("watching for changes") {
            let line = self.lines.recv_timeout(Duration::from_secs(120));
            messages += &line.unwrap_or_else(|_| panic!("no run ended after: {messages}"));
        }
        assert!(messages.contains(text), "wanted `{text}` in: {messages}");
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// As editors do: to another file, which then takes the name.
fn save(folder: &Folder, name: &str, text: &str) {
    std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    std::fs::write(folder.path("saving"), text).unwrap();
    std::fs::rename(folder.path("saving"), folder.path(name)).unwrap();
}

const SHADER: &str = "#version 450
#include \"parts/shade.glsl\"
layout(location = 0) out vec4 color;
void main() { color = vec4(shade); }";

#[test]
fn each_command_follows_its_files_through_errors() {
    for command in [
        "compile --watch -I lib a.frag -o out.png",
        "check --watch -I lib a.frag",
        "render --watch -I lib a.frag --size 1x1 -o out.png",
    ] {
        let folder = Folder::with(&[("a.frag", SHADER)]);
        let output = || std::fs::read(folder.path("out.png")).ok();
        let watching = Watching::start(&folder, command);
        watching.expect("no such file");

        save(&folder, "lib/parts/shade.glsl", "const float shade = 0.5;");
        watching.expect("done");
        let first = output();

        save(
            &folder,
            "lib/parts/shade.glsl",
            "const float shade = wrong;",
        );
        watching.expect("shade.glsl:1:21: error");
        assert_eq!(output(), first);

        // This one is found first.
        save(&folder, "parts/shade.glsl", "const float shade = 0.25;");
        watching.expect("done");
        assert_eq!(output() == first, command.starts_with("check"));

        std::fs::remove_file(folder.path("a.frag")).unwrap();
        watching.expect("cannot read a.frag");
        save(&folder, "a.frag", SHADER);
        watching.expect("done");
    }
}

#[test]
fn a_list_of_arguments_is_watched() {
    let shader = "#version 450\nvoid main() { float x = VALUE; }";
    let folder = Folder::with(&[("a.frag", shader), ("list", "-c a.frag")]);
    for command in ["compile --watch @list", "compile --watch --batch list"] {
        save(&folder, "list", "-c a.frag");
        let watching = Watching::start(&folder, command);
        watching.expect("failed");
        save(&folder, "list", "-c a.frag -DVALUE=1");
        watching.expect("done");
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_followed() {
    let folder = Folder::with(&[("real/a.frag", "#version 450\nvoid main() {}")]);
    std::os::unix::fs::symlink("real/a.frag", folder.path("a.frag")).unwrap();
    let watching = Watching::start(&folder, "check --watch a.frag");
    watching.expect("done");
    save(&folder, "real/a.frag", "#version 450\nvoid main() { q; }");
    watching.expect("a.frag:2:15: error");
}

#[test]
fn without_a_file_there_is_nothing_to_watch() {
    let folder = Folder::with(&[]);
    folder.fails("compile --watch", 2, "no input files");
    folder.fails("render --watch - -o out.png", 2, "standard input");
}
