//! The language server. Internal to glisten: not a stable API.
//!
//! [`serve_stdio`] serves an editor, and [`serve`] the client on any [`Connection`].
//!
//! A shader is small enough to check again whole, so nothing here is incremental: an edit drops the drafts that
//! read its file, and the next request or pause makes them again. What a name means is the front ends' to say, in an
//! index, and what a command line means is the caller's.

mod checked;
mod commands;
mod diagnostics;
mod files;
mod graph;
mod listing;
mod position;
mod project;
mod requests;
mod settings;
mod survey;
mod text;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

pub use commands::{Command, CommandLine, ReadCommand};
pub use lsp_server::Connection;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as kind, Notification as Kind};
use lsp_types::request::{InlayHintRefreshRequest, Request as _, SemanticTokensRefresh};
use lsp_types::{InitializeParams, InitializeResult, MessageType, ServerInfo, ShowMessageParams};
use project::Project;
use workspace::Workspace;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Serves one client on standard input and output.
pub fn serve_stdio(reader: ReadCommand) -> Result<(), Failure> {
    let (connection, threads) = Connection::stdio();
    match serve(connection, reader) {
        // The reader's error says why no more messages came.
        Err(error) if error.is::<Silence>() => threads
            .join()
            .map_or_else(|cause| Err(cause.into()), |()| Err(error)),
        served => served.and_then(|()| Ok(threads.join()?)),
    }
}

/// Serves until the client says `shutdown` and `exit`.
pub fn serve(connection: Connection, reader: ReadCommand) -> Result<(), Failure> {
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

    let mut workspace = Workspace::new(Project::new(roots(&params), reader));
    let mut refresher = Refresher::new(&params);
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
                refresher.notice(&notification);
                let applied = surviving(|| apply(&mut workspace, notification));
                applied.unwrap_or(Err(CRASH.into())).or_else(complain)?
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
            for complaint in std::mem::take(&mut workspace.project.complaints) {
                complain(complaint)?;
            }
            refresher.send(&connection)?;
        }
    }
    Err(Silence.into())
}

/// The workspace's folders. Settings are relative to the first.
fn roots(params: &InitializeParams) -> Vec<PathBuf> {
    #[expect(
        deprecated,
        reason = "clients without workspace folders send only this"
    )]
    let root = params.root_uri.iter();
    let folders = params.workspace_folders.iter().flatten();
    let mut roots = Vec::new();
    for uri in root.chain(folders.map(|folder| &folder.uri)) {
        let path = files::identity(position::path_of(uri));
        if !roots.contains(&path) {
            roots.push(path);
        }
    }
    roots
}

/// Has the client ask for tokens and hints again, after a change that is no edit of the document that shows them.
struct Refresher {
    methods: Vec<&'static str>,
    is_due: bool,
    sent: i32,
}

impl Refresher {
    fn new(params: &InitializeParams) -> Refresher {
        let mut methods = Vec::new();
        if let Some(client) = &params.capabilities.workspace {
            if client
                .semantic_tokens
                .as_ref()
                .and_then(|own| own.refresh_support)
                == Some(true)
            {
                methods.push(SemanticTokensRefresh::METHOD);
            }
            if client
                .inlay_hint
                .as_ref()
                .and_then(|own| own.refresh_support)
                == Some(true)
            {
                methods.push(InlayHintRefreshRequest::METHOD);
            }
        }
        Refresher {
            methods,
            is_due: false,
            sent: 0,
        }
    }

    fn notice(&mut self, notification: &Notification) {
        self.is_due |= [
            kind::DidSaveTextDocument::METHOD,
            kind::DidChangeWatchedFiles::METHOD,
            kind::DidChangeConfiguration::METHOD,
        ]
        .contains(&notification.method.as_str());
    }

    fn send(&mut self, connection: &Connection) -> Result<(), Failure> {
        if std::mem::take(&mut self.is_due) {
            for &method in &self.methods {
                self.sent += 1;
                let request = Request::new(self.sent.into(), method.into(), ());
                connection.sender.send(request.into())?;
            }
        }
        Ok(())
    }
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
        Some(Ok(result)) => return Response::new_ok(id, result),
        Some(Err(refusal)) => refusal,
        None => (ErrorCode::InternalError, CRASH.into()),
    };
    Response::new_err(id, code as i32, message)
}

fn apply(workspace: &mut Workspace, notification: Notification) -> Result<(), String> {
    match notification.method.as_str() {
        kind::DidOpenTextDocument::METHOD => {
            let document = params_of::<kind::DidOpenTextDocument>(notification)?.text_document;
            workspace.open(&document.uri, &document.language_id, &document.text);
        }
        kind::DidChangeTextDocument::METHOD => {
            let params = params_of::<kind::DidChangeTextDocument>(notification)?;
            if let Some(latest) = params.content_changes.last() {
                workspace.change(&params.text_document.uri, &latest.text);
            }
        }
        kind::DidCloseTextDocument::METHOD => {
            workspace.close(
                &params_of::<kind::DidCloseTextDocument>(notification)?
                    .text_document
                    .uri,
            );
        }
        kind::DidSaveTextDocument::METHOD => {
            workspace.save(
                &params_of::<kind::DidSaveTextDocument>(notification)?
                    .text_document
                    .uri,
            );
        }
        kind::DidChangeWatchedFiles::METHOD => workspace.forget_all(),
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
