//! Hover, definition, completion, signature help and symbols.

use std::ops::Range;
use std::sync::Arc;

use glisten_base::{FileId, Sources, Span};
use glisten_compiler::Draft;
use glisten_glsl::{Item, ItemKind};
use serde_json::{Value, json};

use crate::position::{offset, range};
use crate::text::{dot_before, open_calls, without_comments, word_at};
use crate::workspace::Workspace;

pub fn capabilities() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "completionProvider": { "triggerCharacters": ["."] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "documentSymbolProvider": true,
    })
}

/// `None` for a method that is not served. A request about nothing that is known gets null.
pub fn answer(workspace: &mut Workspace, method: &str, params: &Value) -> Option<Value> {
    let cursor = Cursor::new(workspace, params);
    let result = match method {
        "textDocument/hover" => cursor.and_then(Cursor::hover),
        "textDocument/completion" => cursor.and_then(Cursor::completion),
        "textDocument/signatureHelp" => cursor.and_then(Cursor::signature_help),
        "textDocument/documentSymbol" => cursor.map(Cursor::symbols),
        "textDocument/definition" => cursor
            .and_then(Cursor::definition)
            .map(|(name, range)| json!({ "uri": workspace.uri(&name), "range": range })),
        _ => return None,
    };
    Some(result.into())
}

struct Cursor<'a> {
    draft: &'a mut Draft,
    file: FileId,
    text: Arc<str>,
    offset: usize,
}

impl<'a> Cursor<'a> {
    fn new(workspace: &'a mut Workspace, params: &Value) -> Option<Self> {
        let (draft, file) = workspace.context(params["textDocument"]["uri"].as_str()?)?;
        let text = draft.compilation.sources.files[file].text.clone();
        Some(Cursor {
            offset: offset(&text, &params["position"]).unwrap_or(0),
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

    fn hover(self) -> Option<Value> {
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
        let contents = json!({ "kind": "markdown", "value": format!("```glsl\n{declaration}\n```{requirement}") });
        Some(json!({ "contents": contents, "range": range(self.sources(), self.span(&word))?.1 }))
    }

    /// A file's name and a range in it.
    fn definition(self) -> Option<(Arc<str>, Value)> {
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
        range(sources, included.or_else(named)?).map(|(file, range)| (file.name.clone(), range))
    }

    fn completion(self) -> Option<Value> {
        let word = self.word()?;
        let items = self.members(&word).unwrap_or_else(|| {
            self.draft
                .program()
                .visible(self.span(&word), self.sources())
        });
        let entry = |(rank, item): (usize, &Item)| json!({ "label": item.name, "kind": kinds(item.kind).0, "detail": item.declaration, "sortText": format!("{rank:05}") });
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
    fn signature_help(mut self) -> Option<Value> {
        let calls = open_calls(&self.text[..self.offset]);
        calls
            .into_iter()
            .find_map(|(name, arguments)| self.describe_call(name, &arguments))
    }

    fn describe_call(&mut self, name: Range<usize>, arguments: &[Range<usize>]) -> Option<Value> {
        let places: Vec<_> = arguments
            .iter()
            .map(|argument| self.span(argument))
            .collect();
        let active = arguments.len() - 1;
        let signatures = self
            .draft
            .program_mut()
            .signatures(&self.text[name], &places);
        let describe = |signature: &glisten_glsl::Signature| {
            // Offsets, since two parameters may read alike.
            let parameters =
                signature
                    .params
                    .iter()
                    .scan(signature.head.len() + 1, |start, param| {
                        let label = [*start, *start + param.len()];
                        *start = label[1] + ", ".len();
                        Some(json!({ "label": label }))
                    });
            json!({ "label": signature.to_string(), "parameters": parameters.collect::<Value>() })
        };
        let fitting = signatures
            .iter()
            .position(|signature| signature.params.len() > active)
            .unwrap_or(0);
        (!signatures.is_empty()).then(|| json!({ "signatures": signatures.iter().map(describe).collect::<Value>(), "activeSignature": fitting, "activeParameter": active }))
    }

    fn symbols(self) -> Value {
        self.draft
            .program()
            .outline()
            .iter()
            .filter_map(|item| self.symbol(item))
            .collect()
    }

    fn symbol(&self, item: &Item) -> Option<Value> {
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
        is_here(item.span).then_some(json!({
            "name": item.name,
            "detail": item.declaration,
            "kind": kinds(item.kind).1,
            "range": range(self.sources(), extent)?.1,
            "selectionRange": range(self.sources(), item.span)?.1,
            "children": item.members.iter().filter_map(|member| self.symbol(member)).collect::<Value>(),
        }))
    }
}

/// The protocol's `CompletionItemKind` and `SymbolKind`.
fn kinds(kind: ItemKind) -> (u8, u8) {
    match kind {
        ItemKind::Variable => (6, 13),
        ItemKind::Constant => (21, 14),
        ItemKind::Member => (5, 8),
        ItemKind::Function => (3, 12),
        ItemKind::Struct => (22, 23),
    }
}
