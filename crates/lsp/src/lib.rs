//! The language server. Internal to glisten: not a stable API.
//!
//! A shader is small enough to check again whole, so nothing here is incremental: an edit drops what is
//! known, and the next request or pause reads the open files again.

mod diagnostics;
mod position;
mod requests;
mod settings;
mod text;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use lsp_server::Connection;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as kind, Notification as Kind};
use lsp_types::{InitializeParams, InitializeResult, MessageType, ServerInfo, ShowMessageParams};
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
    let params: InitializeParams = serde_json::from_value(params)?;
    let greeting = InitializeResult {
        capabilities: requests::capabilities(),
        server_info: Some(ServerInfo {
            name: "glisten".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        }),
    };
    connection.initialize_finish(id, serde_json::to_value(greeting)?)?;
    let complain = |message: String| {
        let params = ShowMessageParams {
            typ: MessageType::ERROR,
            message: format!("glisten: {message}"),
        };
        notify::<kind::ShowMessage>(&connection, params)
    };

    #[expect(
        deprecated,
        reason = "clients without workspace folders send only this"
    )]
    let root = params.root_uri.as_ref();
    let first_folder = params.workspace_folders.iter().flatten().next();
    let mut workspace = Workspace::new(root.or(first_folder.map(|folder| &folder.uri)));
    if let Some(settings) = &params.initialization_options {
        workspace.configure(settings).or_else(complain)?;
    }
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => return Ok(()),
            Message::Request(request) => connection
                .sender
                .send(answer(&mut workspace, request).into())?,
            Message::Notification(notification) if notification.method == kind::Exit::METHOD => {
                break;
            }
            Message::Notification(notification) => {
                apply(&mut workspace, notification).or_else(complain)?
            }
            Message::Response(_) => {}
        }
        // While keystrokes are queued, their diagnostics would be stale before they were sent.
        if connection.receiver.is_empty() {
            match surviving(|| workspace.changed_diagnostics()) {
                Some(all) => {
                    for params in all {
                        notify::<kind::PublishDiagnostics>(&connection, params)?;
                    }
                }
                None => complain(CRASH.into())?,
            }
        }
    }
    Err(Silence.into())
}

fn notify<K: Kind>(connection: &Connection, params: K::Params) -> Result<(), Failure> {
    Ok(connection
        .sender
        .send(Notification::new(K::METHOD.into(), params).into())?)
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
    let (code, message) = match surviving(|| requests::answer(workspace, &method, params)) {
        Some(Some(Ok(result))) => return Response::new_ok(id, result),
        Some(Some(Err(error))) => (ErrorCode::InvalidParams, error.to_string()),
        Some(None) => (
            ErrorCode::MethodNotFound,
            format!("{method} is not supported"),
        ),
        None => (ErrorCode::InternalError, CRASH.into()),
    };
    Response::new_err(id, code as i32, message)
}

fn apply(workspace: &mut Workspace, notification: Notification) -> Result<(), String> {
    match notification.method.as_str() {
        kind::DidOpenTextDocument::METHOD => {
            let document = params_of::<kind::DidOpenTextDocument>(notification)?.text_document;
            workspace.set(&document.uri, &document.text);
        }
        kind::DidChangeTextDocument::METHOD => {
            let params = params_of::<kind::DidChangeTextDocument>(notification)?;
            if let Some(latest) = params.content_changes.last() {
                workspace.set(&params.text_document.uri, &latest.text);
            }
        }
        kind::DidCloseTextDocument::METHOD => {
            workspace.close(
                &params_of::<kind::DidCloseTextDocument>(notification)?
                    .text_document
                    .uri,
            );
        }
        kind::DidSaveTextDocument::METHOD | kind::DidChangeWatchedFiles::METHOD => {
            workspace.forget()
        }
        kind::DidChangeConfiguration::METHOD => {
            workspace
                .configure(&params_of::<kind::DidChangeConfiguration>(notification)?.settings)?;
        }
        _ => {}
    }
    Ok(())
}

fn params_of<K: Kind>(notification: Notification) -> Result<K::Params, String> {
    serde_json::from_value(notification.params)
        .map_err(|error| format!("cannot read {}: {error}", K::METHOD))
}
