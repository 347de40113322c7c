//! Hover, definition, completion, signature help and symbols.

use std::ops::Range;
use std::sync::Arc;

use glisten_base::{FileId, Sources, Span};
use glisten_compiler::Draft;
use glisten_glsl::{Item, ItemKind};
use lsp_types::request::{self as kind, Request as Kind};
use lsp_types::{self as lsp, CompletionItemKind, SymbolKind};
use serde_json::Value;

use crate::diagnostics::quick_fixes;
use crate::position::{offset, range};
use crate::text::{dot_before, open_calls, without_comments, word_at};
use crate::workspace::Workspace;

pub fn capabilities() -> lsp::ServerCapabilities {
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    lsp::ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(lsp::OneOf::Left(true)),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: Some(vec![".".into()]),
            ..Default::default()
        }),
        signature_help_provider: Some(lsp::SignatureHelpOptions {
            trigger_characters: Some(vec!["(".into(), ",".into()]),
            ..Default::default()
        }),
        document_symbol_provider: Some(lsp::OneOf::Left(true)),
        code_action_provider: Some(true.into()),
        ..Default::default()
    }
}

/// `None` for a method that is not served. A request about nothing that is known gets null.
pub fn answer(
    workspace: &mut Workspace,
    method: &str,
    params: Value,
) -> Option<serde_json::Result<Value>> {
    Some(match method {
        kind::HoverRequest::METHOD => serve::<kind::HoverRequest>(params, |params| {
            Cursor::at(workspace, &params.text_document_position_params)?.hover()
        }),
        kind::Completion::METHOD => serve::<kind::Completion>(params, |params| {
            Some(
                Cursor::at(workspace, &params.text_document_position)?
                    .completion()?
                    .into(),
            )
        }),
        kind::SignatureHelpRequest::METHOD => {
            serve::<kind::SignatureHelpRequest>(params, |params| {
                Cursor::at(workspace, &params.text_document_position_params)?.signature_help()
            })
        }
        kind::DocumentSymbolRequest::METHOD => {
            serve::<kind::DocumentSymbolRequest>(params, |params| {
                let top = lsp::TextDocumentPositionParams::new(
                    params.text_document,
                    lsp::Position::default(),
                );
                Some(Cursor::at(workspace, &top)?.symbols().into())
            })
        }
        kind::GotoDefinition::METHOD => serve::<kind::GotoDefinition>(params, |params| {
            let (name, range) =
                Cursor::at(workspace, &params.text_document_position_params)?.definition()?;
            Some(lsp::Location::new(workspace.uri(&name), range).into())
        }),
        kind::CodeActionRequest::METHOD => {
            serve::<kind::CodeActionRequest>(params, |params| Some(quick_fixes(params)))
        }
        _ => return None,
    })
}

fn serve<K: Kind>(
    params: Value,
    handler: impl FnOnce(K::Params) -> K::Result,
) -> serde_json::Result<Value> {
    serde_json::to_value(handler(serde_json::from_value(params)?))
}

struct Cursor<'a> {
    draft: &'a mut Draft,
    file: FileId,
    text: Arc<str>,
    offset: usize,
}

impl<'a> Cursor<'a> {
    fn at(workspace: &'a mut Workspace, place: &lsp::TextDocumentPositionParams) -> Option<Self> {
        let (draft, file) = workspace.context(&place.text_document.uri)?;
        let text = draft.compilation.sources.files[file].text.clone();
        Some(Cursor {
            offset: offset(&text, place.position),
            draft,
            file,
            text,
        })
    }

    fn sources(&self) -> &Sources {
        &self.draft.compilation.sources
    }

    fn span(&self, range: &Range<usize>) -> Span {
        let start = self.sources().files[self.file].start;
        Span {
            start: start + range.start as u32,
            end: start + range.end as u32,
        }
    }

    /// The word at the cursor, which may be empty, unless that is in a comment or a string.
    fn word(&self) -> Option<Range<usize>> {
        (!without_comments(&self.text[..self.offset]).1).then(|| word_at(&self.text, self.offset))
    }

    /// The members that a word may name, if it follows a dot.
    fn members(&self, word: &Range<usize>) -> Option<Vec<Item>> {
        let dot = dot_before(&without_comments(&self.text[..word.start]).0, word.start)?;
        Some(
            self.draft
                .program()
                .members_after(self.span(&(dot..dot)).start, &self.text[word.clone()]),
        )
    }

    fn item(&self, word: &Range<usize>) -> Option<Item> {
        match self.members(word) {
            Some(members) => members
                .into_iter()
                .find(|member| member.name == self.text[word.clone()]),
            None => self
                .draft
                .program()
                .item_at(self.span(word), self.sources()),
        }
    }

    /// The name in the `#define` of a macro that is used at a word.
    fn macro_at(&self, word: &Range<usize>) -> Option<Span> {
        let sources = self.sources();
        let start = self.span(word).start;
        let mut expansions = sources
            .expansions
            .iter()
            .filter(|it| (it.used_at.start..it.used_at.end).contains(&start));
        expansions
            .find(|it| {
                !it.defined_at.is_none() && *sources.text(it.defined_at) == self.text[word.clone()]
            })
            .map(|it| it.defined_at)
    }

    fn hover(self) -> Option<lsp::Hover> {
        let word = self.word()?;
        let (declaration, requirement) = match self.macro_at(&word) {
            Some(name) => (
                format!(
                    "#define {}",
                    self.sources()
                        .text(Span {
                            end: u32::MAX,
                            ..name
                        })
                        .lines()
                        .next()?
                ),
                None,
            ),
            None => {
                let item = self.item(&word)?;
                let place = if item.span.is_none() {
                    Some(self.span(&word))
                } else {
                    (item.kind == ItemKind::Function).then_some(item.span)
                };
                (
                    item.declaration,
                    place.and_then(|place| self.draft.requirement(place)),
                )
            }
        };
        let requirement = requirement
            .map(|requirement| format!("\n\nRequires `{requirement}`"))
            .unwrap_or_default();
        Some(lsp::Hover {
            contents: lsp::HoverContents::Markup(lsp::MarkupContent {
                kind: lsp::MarkupKind::Markdown,
                value: format!("```glsl\n{declaration}\n```{requirement}"),
            }),
            range: Some(range(self.sources(), self.span(&word))?.1),
        })
    }

    /// A file's name and a range in it.
    fn definition(self) -> Option<(Arc<str>, lsp::Range)> {
        let sources = self.sources();
        let here = &self.sources().files[self.file];
        let line = |address| here.physical_line(address).0;
        let is_included_here = |at: Span| {
            sources.file_of(at) == Some(self.file)
                && line(at.start) == line(here.start + self.offset as u32)
        };
        let included = sources
            .files
            .values()
            .find(|file| is_included_here(file.included_at))
            .map(|file| Span {
                start: file.start,
                end: file.start,
            });
        let named = || {
            self.word().and_then(|word| {
                self.macro_at(&word)
                    .or_else(|| Some(self.item(&word)?.span))
            })
        };
        range(sources, included.or_else(named)?)
            .map(|(file, range)| (sources.files[file].name.clone(), range))
    }

    fn completion(self) -> Option<Vec<lsp::CompletionItem>> {
        let word = self.word()?;
        let items = self.members(&word).unwrap_or_else(|| {
            self.draft
                .program()
                .visible(self.span(&word), self.sources())
        });
        let entry = |(rank, item): (usize, &Item)| lsp::CompletionItem {
            label: item.name.clone(),
            kind: Some(kinds(item.kind).0),
            detail: Some(item.declaration.clone()),
            sort_text: Some(format!("{rank:05}")),
            ..Default::default()
        };
        // The word that is being declared is no offer.
        Some(
            items
                .iter()
                .filter(|item| item.span != self.span(&word))
                .enumerate()
                .map(entry)
                .collect(),
        )
    }

    /// A constructor has no signatures, so within one the call around it is described.
    fn signature_help(mut self) -> Option<lsp::SignatureHelp> {
        let calls = open_calls(&self.text[..self.offset]);
        calls
            .into_iter()
            .find_map(|(name, arguments)| self.describe_call(name, &arguments))
    }

    fn describe_call(
        &mut self,
        name: Range<usize>,
        arguments: &[Range<usize>],
    ) -> Option<lsp::SignatureHelp> {
        let places: Vec<_> = arguments
            .iter()
            .map(|argument| self.span(argument))
            .collect();
        let active = arguments.len() - 1;
        let signatures = self
            .draft
            .program_mut()
            .signatures(&self.text[name], &places);
        let fitting = signatures
            .iter()
            .position(|signature| signature.params.len() > active)
            .unwrap_or(0);
        (!signatures.is_empty()).then(|| lsp::SignatureHelp {
            signatures: signatures.iter().map(describe_signature).collect(),
            active_signature: Some(fitting as u32),
            active_parameter: Some(active as u32),
        })
    }

    fn symbols(self) -> Vec<lsp::DocumentSymbol> {
        self.draft
            .program()
            .outline()
            .iter()
            .filter_map(|item| self.symbol(item))
            .collect()
    }

    fn symbol(&self, item: &Item) -> Option<lsp::DocumentSymbol> {
        let is_here = |span: Span| self.sources().file_of(span) == Some(self.file);
        let spans = item
            .members
            .iter()
            .map(|member| member.span)
            .filter(|&span| is_here(span));
        let extent = spans.fold(item.extent, |all, span| Span {
            start: all.start.min(span.start),
            end: all.end.max(span.end),
        });
        #[expect(
            deprecated,
            reason = "the struct has no default for its field `deprecated`"
        )]
        is_here(item.span).then_some(lsp::DocumentSymbol {
            name: item.name.clone(),
            detail: Some(item.declaration.clone()),
            kind: kinds(item.kind).1,
            tags: None,
            deprecated: None,
            range: range(self.sources(), extent)?.1,
            selection_range: range(self.sources(), item.span)?.1,
            children: Some(
                item.members
                    .iter()
                    .filter_map(|member| self.symbol(member))
                    .collect(),
            ),
        })
    }
}

fn describe_signature(signature: &glisten_glsl::Signature) -> lsp::SignatureInformation {
    let mut parameters = Vec::new();
    let mut start = signature.head.len() + "(".len();
    for param in &signature.params {
        // Offsets, since two parameters may read alike.
        let end = start + param.len();
        parameters.push(lsp::ParameterInformation {
            label: lsp::ParameterLabel::LabelOffsets([start as u32, end as u32]),
            documentation: None,
        });
        start = end + ", ".len();
    }
    lsp::SignatureInformation {
        label: signature.to_string(),
        documentation: None,
        parameters: Some(parameters),
        active_parameter: None,
    }
}

fn kinds(kind: ItemKind) -> (CompletionItemKind, SymbolKind) {
    match kind {
        ItemKind::Variable => (CompletionItemKind::VARIABLE, SymbolKind::VARIABLE),
        ItemKind::Constant => (CompletionItemKind::CONSTANT, SymbolKind::CONSTANT),
        ItemKind::Member => (CompletionItemKind::FIELD, SymbolKind::FIELD),
        ItemKind::Function => (CompletionItemKind::FUNCTION, SymbolKind::FUNCTION),
        ItemKind::Struct => (CompletionItemKind::STRUCT, SymbolKind::STRUCT),
    }
}
