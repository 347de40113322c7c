//! Completion and signature help.

use std::ops::Range;

use glisten_base::HashSet;
use glisten_caps::GlslExtension;
use glisten_index::{Item, ItemKind, Signature};
use lsp_types as lsp;

use super::cursor::Cursor;
use super::kinds::presentation;
use crate::text::{is_name, open_calls};

const DIRECTIVES: [&str; 12] = [
    "define", "elif", "else", "endif", "error", "if", "ifdef", "ifndef", "include", "line",
    "pragma", "undef",
];

impl Cursor<'_> {
    pub fn completion(&self, trigger: Option<&str>) -> Option<Vec<lsp::CompletionItem>> {
        let word = self.word()?;
        // One colon starts a semantic, or ends a label.
        if trigger == Some(":") && self.selector(&word).is_none() {
            return None;
        }
        let mut items = self
            .in_directive(&word)
            .unwrap_or_else(|| self.candidates(&word));
        let mut seen = HashSet::default();
        items.retain(|item| {
            let is_being_declared = item.span == self.span(&word);
            let is_internal = item.name.starts_with("__")
                && !item.span.is_none()
                && self.checked.place(item.span).is_none();
            !is_being_declared
                && !is_internal
                && is_name(&item.name)
                && seen.insert(item.name.clone())
        });
        let entry = |(rank, item): (usize, Item)| lsp::CompletionItem {
            kind: Some(presentation(item.kind).completion),
            detail: (item.declaration != item.name).then_some(item.declaration),
            label: item.name,
            sort_text: Some(format!("{rank:05}")),
            ..Default::default()
        };
        Some(items.into_iter().enumerate().map(entry).collect())
    }

    /// What a directive offers in place of the names in scope.
    fn in_directive(&self, word: &Range<usize>) -> Option<Vec<Item>> {
        let line = self.text[..word.start].rsplit('\n').next()?;
        let mut names = Vec::new();
        match line.trim_start().strip_prefix('#')?.trim() {
            "" => {
                names.extend(DIRECTIVES);
                if self.checked.draft.is_glsl() {
                    names.extend(["extension", "version"]);
                }
            }
            "extension" => {
                names.extend(GlslExtension::ALL.iter().map(|extension| extension.name()))
            }
            _ => return None,
        }
        Some(
            names
                .iter()
                .map(|name| Item::word(name, ItemKind::Keyword))
                .collect(),
        )
    }

    /// A constructor has no signatures, so within one the call around it is described.
    pub fn signature_help(&mut self) -> Option<lsp::SignatureHelp> {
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
        let word = self.span(&name);
        let dot = self.selector(&name);
        let signatures = self.checked.draft.signatures(word, dot, &places);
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
}

fn describe_signature(signature: &Signature) -> lsp::SignatureInformation {
    let length = |text: &str| text.encode_utf16().count() as u32;
    let mut parameters = Vec::new();
    let mut start = length(&signature.head) + length("(");
    for param in &signature.params {
        // Offsets, since two parameters may read alike.
        let end = start + length(param);
        parameters.push(lsp::ParameterInformation {
            label: lsp::ParameterLabel::LabelOffsets([start, end]),
            documentation: None,
        });
        start = end + length(", ");
    }
    lsp::SignatureInformation {
        label: signature.to_string(),
        documentation: None,
        parameters: Some(parameters),
        active_parameter: None,
    }
}
