//! `glisten dap` and `--coverage`.

mod client;
#[path = "../common/mod.rs"]
mod common;
mod coverage;
mod stepping;
mod values;

use client::Client;
use common::Folder;
use serde_json::{Value, json};

/// The same shader in each language.
fn scales() -> Folder {
    Folder::with(&[
        ("scale.comp", include_str!("shaders/scale.comp")),
        ("scale.hlsl", include_str!("shaders/scale.hlsl")),
        ("scale.slang", include_str!("shaders/scale.slang")),
    ])
}

/// Runs two workgroups of `program`, with the breakpoints in `source`.
fn debug(
    folder: &Folder,
    program: &str,
    source: &str,
    mut configuration: Value,
    breakpoints: Value,
) -> Client {
    configuration["program"] = program.into();
    configuration["args"] = json!(["--groups", "2", "--bind", "0.0=zeros:32", "--print", "0.0"]);
    Client::launch(&folder.path(""), configuration, source, breakpoints)
}

fn sixth() -> Value {
    json!({ "workgroup": [1], "invocation": [2] })
}
