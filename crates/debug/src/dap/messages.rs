//! The requests that glisten serves, and the shapes of its answers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Request {
    #[serde(default)]
    pub seq: i64,
    pub command: String,
    #[serde(default)]
    pub arguments: Value,
}

/// A response's body, or why the request failed.
pub type Answer = Result<Value, String>;

impl Request {
    pub fn arguments<T: serde::de::DeserializeOwned>(&self) -> Result<T, String> {
        let given = if self.arguments.is_null() {
            &json!({})
        } else {
            &self.arguments
        };
        T::deserialize(given)
            .map_err(|error| format!("in the arguments of `{}`: {error}", self.command))
    }

    pub fn response(&self, answer: Answer) -> Value {
        let mut response = json!({
            "type": "response",
            "request_seq": self.seq,
            "command": self.command,
            "success": answer.is_ok(),
        });
        match answer {
            Ok(body) => response["body"] = body,
            Err(message) => {
                response["message"] = message.into();
                response["body"] = json!({});
            }
        }
        response
    }
}

pub fn event(name: &str, body: Value) -> Value {
    json!({ "type": "event", "event": name, "body": body })
}

pub fn output(category: &str, text: &str) -> Value {
    event("output", json!({ "category": category, "output": text }))
}

/// The names of the filters for exceptions.
pub const FINDINGS: &str = "findings";
pub const NAN: &str = "nan";

pub fn capabilities() -> Value {
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsConditionalBreakpoints": true,
        "supportsHitConditionalBreakpoints": true,
        "supportsLogPoints": true,
        "supportsEvaluateForHovers": true,
        "supportsSetVariable": true,
        "supportsExceptionInfoRequest": true,
        "exceptionBreakpointFilters": [
            { "filter": FINDINGS, "label": "Sanitizer findings", "default": true },
            { "filter": NAN, "label": "The first NaN", "default": true },
        ],
    })
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Initialize {
    pub lines_start_at1: Option<bool>,
    pub columns_start_at1: Option<bool>,
}

/// What `launch` and `attach` share.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Configuration {
    pub stage: Option<String>,
    pub workgroup: Option<Vec<u32>>,
    pub invocation: Option<Vec<u32>>,
    pub pixel: Option<[u32; 2]>,
    pub vertex: Option<u32>,
    pub stop_on_entry: bool,
    pub no_debug: bool,
}

#[derive(Debug, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub command: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    pub cwd: Option<PathBuf>,
    pub pixel: Option<[u32; 2]>,
}

#[derive(Debug, Deserialize)]
pub struct Attach {
    pub socket: PathBuf,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_reference: Option<usize>,
}

#[derive(Debug, Deserialize)]
pub struct SetBreakpoints {
    pub source: Source,
    #[serde(default)]
    pub breakpoints: Vec<SourceBreakpoint>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceBreakpoint {
    pub line: u32,
    pub condition: Option<String>,
    pub hit_condition: Option<String>,
    pub log_message: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct SetExceptionBreakpoints {
    pub filters: Vec<String>,
}

/// The arguments of the requests that look at a shader which has stopped, or that let it go on.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Inspect {
    pub thread_id: usize,
    pub frame_id: Option<usize>,
    pub variables_reference: usize,
    pub source_reference: usize,
    /// Which frames, or which elements. A count of 0 stands for all.
    #[serde(alias = "startFrame")]
    pub start: u32,
    #[serde(alias = "levels")]
    pub count: u32,
    pub filter: Option<String>,
    pub expression: String,
    pub name: String,
    pub value: String,
}
