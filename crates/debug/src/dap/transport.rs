//! Messages as bytes: a header with the length, and then JSON.

use std::io::{BufRead, Read, Write};
use std::sync::Mutex;

use glisten_base::{limits, unpoisoned};
use serde_json::Value;

const LONGEST_HEADER: u64 = 1024;

/// `None` at the end of the input. After an error, the next message cannot be found.
pub fn read(input: &mut impl BufRead) -> Result<Option<Value>, String> {
    let mut length = None;
    loop {
        let mut line = String::new();
        let read = input.take(LONGEST_HEADER).read_line(&mut line);
        if read.map_err(|error| error.to_string())? == 0 {
            return Ok(None);
        }
        match line.trim_end().split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse::<u64>().ok();
            }
            Some(_) => {}
            None => break,
        }
    }
    let length = length.ok_or("a message lacks its Content-Length")?;
    if !limits::DEBUGGER_MESSAGE_BYTES.allows(length) {
        return Err(limits::DEBUGGER_MESSAGE_BYTES.to_string());
    }
    let message = serde_json::from_reader(input.take(length));
    message.map_err(|error| format!("a message is no JSON: {error}"))
}

/// Numbers and writes the messages of any number of threads.
pub struct Sender(Mutex<(Box<dyn Write + Send>, i64)>);

impl Sender {
    pub fn new(output: impl Write + Send + 'static) -> Sender {
        Sender(Mutex::new((Box::new(output), 0)))
    }

    /// Gives an object the next number.
    pub fn send(&self, mut message: Value) {
        let (output, count) = &mut *unpoisoned(self.0.lock());
        *count += 1;
        message["seq"] = (*count).into();
        write(output, &message);
    }
}

/// A peer that has gone is noticed by whoever reads from it.
pub fn write(output: &mut impl Write, message: &Value) {
    let body = message.to_string();
    let whole = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    _ = output
        .write_all(whole.as_bytes())
        .and_then(|()| output.flush());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back() {
        let message = serde_json::json!({ "text": "größe\r\n" });
        let mut bytes = Vec::new();
        write(&mut bytes, &message);
        write(&mut bytes, &message);
        let mut input = &bytes[..];
        assert_eq!(read(&mut input), Ok(Some(message.clone())));
        assert_eq!(read(&mut input), Ok(Some(message)));
        assert_eq!(read(&mut input), Ok(None));
    }

    #[test]
    fn a_huge_message_is_refused_before_it_is_read() {
        let refusal = read(&mut &b"Content-Length: 99999999999\r\n\r\n"[..]);
        assert_eq!(refusal, Err(limits::DEBUGGER_MESSAGE_BYTES.to_string()));
    }
}
