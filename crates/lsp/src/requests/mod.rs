//! What the server offers, and which code answers each request.

mod annotations;
mod completion;
mod cursor;
mod kinds;
mod references;
mod symbols;

use cursor::Cursor;
use lsp_server::ErrorCode;
use lsp_types::request::{self as kind, Request as Kind};
use lsp_types::{self as lsp, OneOf};
use serde_json::Value;
pub use symbols::SymbolCache;

use crate::diagnostics::quick_fixes;
use crate::workspace::Workspace;

pub type Answer = Result<Value, (ErrorCode, String)>;

pub fn capabilities() -> lsp::ServerCapabilities {
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    let tokens = lsp::SemanticTokensOptions {
        legend: annotations::legend(),
        full: Some(lsp::SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    };
    lsp::ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Right(lsp::RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: Some(vec![".".into(), ":".into()]),
            ..Default::default()
        }),
        signature_help_provider: Some(lsp::SignatureHelpOptions {
            trigger_characters: Some(vec!["(".into(), ",".into()]),
            ..Default::default()
        }),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        semantic_tokens_provider: Some(tokens.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        code_action_provider: Some(true.into()),
        ..Default::default()
    }
}

/// A request about nothing that is known gets null.
pub fn answer(workspace: &mut Workspace, method: &str, params: Value) -> Answer {
    match method {
        kind::HoverRequest::METHOD => serve::<kind::HoverRequest>(params, |params| {
            Cursor::at(workspace, &params.text_document_position_params)?.hover()
        }),
        kind::GotoDefinition::METHOD => serve::<kind::GotoDefinition>(params, |params| {
            let cursor = Cursor::at(workspace, &params.text_document_position_params)?;
            Some(cursor.definition()?.into())
        }),
        kind::DocumentHighlightRequest::METHOD => {
            serve::<kind::DocumentHighlightRequest>(params, |params| {
                Cursor::at(workspace, &params.text_document_position_params)?.highlights()
            })
        }
        kind::References::METHOD => {
            serve::<kind::References>(params, |params| references::references(workspace, &params))
        }
        kind::PrepareRenameRequest::METHOD => {
            serve_or_refuse::<kind::PrepareRenameRequest>(params, |params| {
                references::prepare_rename(workspace, &params)
            })
        }
        kind::Rename::METHOD => {
            serve_or_refuse::<kind::Rename>(params, |params| references::rename(workspace, &params))
        }
        kind::Completion::METHOD => serve::<kind::Completion>(params, |params| {
            let trigger = params.context.and_then(|context| context.trigger_character);
            let cursor = Cursor::at(workspace, &params.text_document_position)?;
            Some(cursor.completion(trigger.as_deref())?.into())
        }),
        kind::SignatureHelpRequest::METHOD => {
            serve::<kind::SignatureHelpRequest>(params, |params| {
                Cursor::at(workspace, &params.text_document_position_params)?.signature_help()
            })
        }
        kind::DocumentSymbolRequest::METHOD => {
            serve::<kind::DocumentSymbolRequest>(params, |params| {
                let cursor = Cursor::at_top(workspace, &params.text_document)?;
                Some(cursor.symbols(&cursor.index().outline).into())
            })
        }
        kind::WorkspaceSymbolRequest::METHOD => {
            serve::<kind::WorkspaceSymbolRequest>(params, |params| {
                let symbols = symbols::workspace_symbols(workspace, &params.query);
                Some(lsp::WorkspaceSymbolResponse::Nested(symbols))
            })
        }
        kind::SemanticTokensFullRequest::METHOD => {
            serve::<kind::SemanticTokensFullRequest>(params, |params| {
                Some(
                    Cursor::at_top(workspace, &params.text_document)?
                        .semantic_tokens()
                        .into(),
                )
            })
        }
        kind::InlayHintRequest::METHOD => serve::<kind::InlayHintRequest>(params, |params| {
            Some(Cursor::at_top(workspace, &params.text_document)?.inlay_hints(params.range))
        }),
        kind::CodeActionRequest::METHOD => {
            serve::<kind::CodeActionRequest>(params, |params| Some(quick_fixes(params)))
        }
        _ => Err((
            ErrorCode::MethodNotFound,
            format!("{method} is not supported"),
        )),
    }
}

fn serve<K: Kind>(params: Value, handler: impl FnOnce(K::Params) -> K::Result) -> Answer {
    serve_or_refuse::<K>(params, |params| Ok(handler(params)))
}

fn serve_or_refuse<K: Kind>(
    params: Value,
    handler: impl FnOnce(K::Params) -> Result<K::Result, String>,
) -> Answer {
    let params = serde_json::from_value(params)
        .map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    let result = handler(params).map_err(|why| (ErrorCode::RequestFailed, why))?;
    serde_json::to_value(result).map_err(|error| (ErrorCode::InternalError, error.to_string()))
}
