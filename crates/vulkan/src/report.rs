//! Tells the user of errors and findings: on standard error, and through the program's messengers.

use std::ffi::CString;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use ash::vk;
use glisten_base::{Diagnostic, HashSet, Severity, Sources, Span, unpoisoned};
use glisten_device::Log;

use crate::abi::call_messenger;

#[derive(Clone, Copy)]
pub struct Messenger {
    pub id: u64,
    pub severities: vk::DebugUtilsMessageSeverityFlagsEXT,
    pub kinds: vk::DebugUtilsMessageTypeFlagsEXT,
    pub callback: vk::PFN_vkDebugUtilsMessengerCallbackEXT,
    pub user_data: usize,
}

/// The messengers of an instance. Clones are the same.
#[derive(Clone, Default)]
pub struct Messengers(pub Arc<Mutex<Vec<Messenger>>>);

impl Messengers {
    /// Says whether any messenger took it.
    fn send(&self, severity: vk::DebugUtilsMessageSeverityFlagsEXT, text: &str) -> bool {
        let kind = vk::DebugUtilsMessageTypeFlagsEXT::GENERAL;
        let text = CString::new(text.replace('\0', "")).unwrap_or_default();
        let data = vk::DebugUtilsMessengerCallbackDataEXT::default()
            .message_id_name(c"glisten")
            .message(&text);
        let mut is_taken = false;
        for messenger in unpoisoned(self.0.lock()).iter() {
            if messenger.severities.contains(severity) && messenger.kinds.contains(kind) {
                call_messenger(
                    messenger.callback,
                    severity,
                    kind,
                    &data,
                    messenger.user_data,
                );
                is_taken = true;
            }
        }
        is_taken
    }

    pub fn error(&self, text: &str) {
        if !self.send(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR, text) {
            print_error(&format!("glisten: error: {text}"));
        }
    }
}

/// With standard error closed there is nobody left to tell, so a failure to write is dropped.
pub fn print_error(text: &str) {
    _ = writeln!(std::io::stderr(), "{text}");
}

/// `file:line:column: `, or nothing.
pub fn place(sources: &Sources, span: Span) -> Option<String> {
    let location = sources.locate(span)?;
    Some(format!(
        "{}:{}:{}: ",
        location.name, location.line, location.column
    ))
}

/// Passes on what a device's shaders print, and what the sanitizer finds in them.
pub struct LogReader {
    /// Those of all the device's shaders that can report.
    pub sources: Arc<Mutex<Sources>>,
    pub findings_file: Option<PathBuf>,
    /// A program runs a shader many times, and a finding counts once.
    pub seen: HashSet<(Span, String)>,
}

/// A finding without its numbers, which are those of the invocation that came first. Names keep their digits.
fn gist(text: &str) -> String {
    let mut gist = String::new();
    for (index, piece) in text.split('`').enumerate() {
        let is_name = index % 2 == 1;
        gist.extend(piece.chars().filter(|it| is_name || !it.is_ascii_digit()));
    }
    gist
}

impl LogReader {
    pub fn read(&mut self, log: Log) {
        if !log.printed.is_empty() {
            let mut output = std::io::stdout().lock();
            _ = output
                .write_all(log.printed.as_bytes())
                .and_then(|()| output.flush());
        }
        for finding in log.findings {
            let text = self.render(&finding);
            if !self.seen.insert((finding.span, gist(&text))) {
                continue;
            }
            print_error(&text);
            if finding.severity == Severity::Error
                && let Some(path) = &self.findings_file
            {
                let file = std::fs::File::options()
                    .append(true)
                    .create(true)
                    .open(path);
                if let Err(error) =
                    file.and_then(|mut file| file.write_all(format!("{text}\n").as_bytes()))
                {
                    print_error(&format!(
                        "glisten: error: cannot write {}: {error}",
                        path.display()
                    ));
                }
            }
        }
    }

    fn render(&self, finding: &Diagnostic) -> String {
        let sources = unpoisoned(self.sources.lock());
        let start = |span| place(&sources, span).unwrap_or_else(|| "glisten: ".into());
        let severity = if finding.severity == Severity::Error {
            "error"
        } else {
            "warning"
        };
        let mut text = format!("{}{severity}: {}", start(finding.span), finding.message);
        for note in &finding.notes {
            _ = write!(text, "\n{}note: {}", start(note.span), note.message);
        }
        text
    }
}
