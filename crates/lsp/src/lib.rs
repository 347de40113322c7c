//! The language server. Internal to glisten: not a stable API.
//!
//! A shader is small enough to check again whole, so nothing here is incremental: an edit drops what is
//! known, and the next request or pause reads the open files again.

mod position;
mod requests;
mod settings;
mod text;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use lsp_server::Connection;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use workspace::Workspace;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Serves one client on standard input and output.
pub fn serve_stdio() -> Result<(), Failure> {
    let (connection, threads) = Connection::stdio();
    match serve(connection) {
        // The reader's error says why no more messages came.
        Err(error) if error.is::<Silence>() => threads
            .join()
            .map_or_else(|cause| Err(cause.into()), |()| Err(error)),
        served => served.and_then(|()| Ok(threads.join()?)),
    }
}

/// Serves until the client says `shutdown` and `exit`.
pub fn serve(connection: Connection) -> Result<(), Failure> {
    let (id, params) = connection.initialize_start()?;
    let about = json!({ "name": "glisten", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(
        id,
        json!({ "capabilities": requests::capabilities(), "serverInfo": about }),
    )?;
    let notify = |method: &str, params: Value| {
        connection
            .sender
            .send(Notification::new(method.into(), params).into())
            .map_err(Failure::from)
    };
    let complain = |message: String| {
        notify(
            "window/showMessage",
            json!({ "type": 1, "message": format!("glisten: {message}") }),
        )
    };

    let mut workspace = Workspace::new(
        params["rootUri"]
            .as_str()
            .or(params["workspaceFolders"][0]["uri"].as_str()),
    );
    workspace
        .configure(&params["initializationOptions"])
        .or_else(complain)?;
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => return Ok(()),
            Message::Request(request) => connection
                .sender
                .send(answer(&mut workspace, request).into())?,
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Notification(notification) => {
                apply(&mut workspace, &notification).or_else(complain)?
            }
            Message::Response(_) => {}
        }
        // While keystrokes are queued, their diagnostics would be stale before they were sent.
        if connection.receiver.is_empty() {
            match surviving(|| workspace.changed_diagnostics()) {
                Some(all) => {
                    for params in all {
                        notify("textDocument/publishDiagnostics", params)?;
                    }
                }
                None => complain(CRASH.into())?,
            }
        }
    }
    Err(Silence.into())
}

#[derive(Debug)]
struct Silence;

impl std::fmt::Display for Silence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the client left without `shutdown`")
    }
}

impl std::error::Error for Silence {}

const CRASH: &str = "checking failed, which is a bug in glisten; the server's log has more";

/// A bug that one text brings out should not end the editing of all.
fn surviving<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

fn answer(workspace: &mut Workspace, Request { id, method, params }: Request) -> Response {
    match surviving(|| requests::answer(workspace, &method, &params)) {
        Some(Some(result)) => Response::new_ok(id, result),
        Some(None) => Response::new_err(
            id,
            ErrorCode::MethodNotFound as i32,
            format!("{method} is not supported"),
        ),
        None => Response::new_err(id, ErrorCode::InternalError as i32, CRASH.into()),
    }
}

fn apply(
    workspace: &mut Workspace,
    Notification { method, params }: &Notification,
) -> Result<(), String> {
    let document = &params["textDocument"];
    let latest = params["contentChanges"]
        .as_array()
        .and_then(|changes| changes.last())
        .unwrap_or(document);
    match (
        &method[..],
        document["uri"].as_str(),
        latest["text"].as_str(),
    ) {
        ("textDocument/didOpen" | "textDocument/didChange", Some(uri), Some(text)) => {
            workspace.set(uri, text)
        }
        ("textDocument/didClose", Some(uri), _) => workspace.close(uri),
        ("textDocument/didSave" | "workspace/didChangeWatchedFiles", ..) => workspace.forget(),
        ("workspace/didChangeConfiguration", ..) => {
            return workspace.configure(&params["settings"]);
        }
        _ => {}
    }
    Ok(())
}
