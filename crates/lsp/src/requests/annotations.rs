//! What an editor draws over a document: semantic tokens and inlay hints.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use glisten_base::FileId;
use glisten_index::{ItemKind, Mention};
use lsp_types::{self as lsp, SemanticTokenModifier, SemanticTokenType};

use super::cursor::Cursor;
use super::kinds::{KINDS, presentation};
use crate::text::declarator_end;

const DECLARATION: u32 = 1;
const READONLY: u32 = 2;
const DEFAULT_LIBRARY: u32 = 4;

/// The protocol has no type for code that is left out, and every theme dims this one.
const SKIPPED: SemanticTokenType = SemanticTokenType::COMMENT;

pub fn legend() -> lsp::SemanticTokensLegend {
    let mut token_types = vec![SKIPPED];
    token_types.extend(KINDS.iter().map(|&kind| presentation(kind).token));
    token_types.dedup();
    lsp::SemanticTokensLegend {
        token_types,
        token_modifiers: vec![
            SemanticTokenModifier::DECLARATION,
            SemanticTokenModifier::READONLY,
            SemanticTokenModifier::DEFAULT_LIBRARY,
        ],
    }
}

impl Cursor<'_> {
    pub fn semantic_tokens(&self) -> lsp::SemanticTokens {
        let mut tokens = BTreeMap::new();
        for line in self.skipped_lines() {
            tokens.insert(line.start, (line.end, SKIPPED, 0));
        }
        for (word, mention) in self.mentions(|item| item.kind != ItemKind::Keyword) {
            let token = presentation(self.index().items[mention.item].kind).token;
            tokens
                .entry(word.start)
                .or_insert((word.end, token, self.modifiers(&mention)));
        }
        let types = legend().token_types;
        let mut data = Vec::new();
        let mut previous = lsp::Position::default();
        for (start, (end, token, modifiers)) in tokens {
            let Some(lsp::Range { start, end }) = self.range(&(start..end)) else {
                continue;
            };
            if start.line != end.line || start == end {
                continue;
            }
            if start.line != previous.line {
                previous.character = 0;
            }
            data.push(lsp::SemanticToken {
                delta_line: start.line - previous.line,
                delta_start: start.character - previous.character,
                length: end.character - start.character,
                token_type: types.iter().position(|known| *known == token).unwrap_or(0) as u32,
                token_modifiers_bitset: modifiers,
            });
            previous = start;
        }
        lsp::SemanticTokens {
            result_id: None,
            data,
        }
    }

    fn modifiers(&self, mention: &Mention) -> u32 {
        let item = &self.index().items[mention.item];
        let mut modifiers = 0;
        if mention.is_declaration {
            modifiers |= DECLARATION;
        }
        if matches!(item.kind, ItemKind::Constant | ItemKind::Enumerator) {
            modifiers |= READONLY;
        }
        if item.kind != ItemKind::Macro && self.checked.place(item.span).is_none() {
            modifiers |= DEFAULT_LIBRARY;
        }
        modifiers
    }

    /// The lines that `#if` leaves out each time that the document is included.
    fn skipped_lines(&self) -> Vec<Range<usize>> {
        let mut skips: BTreeMap<(usize, usize), BTreeSet<Option<FileId>>> = BTreeMap::new();
        for &span in &self.index().skipped {
            let Some(group) = self.offsets(span) else {
                continue;
            };
            let mut start = group.start;
            for line in self.text[group.clone()].split_inclusive('\n') {
                // The last is the start of the closing directive, unless the file ends first.
                if line.ends_with('\n') || !line.ends_with('#') {
                    let offsets = (start, start + line.trim_end().len());
                    skips
                        .entry(offsets)
                        .or_default()
                        .insert(self.sources().file_of(span));
                }
                start += line.len();
            }
        }
        skips.retain(|_, inclusions| inclusions.len() == self.inclusions.len());
        skips.into_keys().map(|(start, end)| start..end).collect()
    }

    /// A member of a struct that buffers lay out in several ways has each of its offsets.
    pub fn inlay_hints(&self, wanted: lsp::Range) -> Vec<lsp::InlayHint> {
        let mut members: BTreeMap<usize, BTreeSet<u64>> = BTreeMap::new();
        for &(span, offset) in &self.index().offsets {
            let is_expanded = self.sources().expansions_at(span.start).next().is_some();
            if !is_expanded && let Some(name) = self.offsets(span) {
                let end = declarator_end(&self.text, name.end);
                members.entry(end).or_default().insert(offset);
            }
        }
        let hint = |(end, offsets): (usize, BTreeSet<u64>)| {
            let position = self.range(&(end..end))?.start;
            let offsets: Vec<_> = offsets.iter().map(u64::to_string).collect();
            (wanted.start..=wanted.end)
                .contains(&position)
                .then(|| lsp::InlayHint {
                    position,
                    label: format!("offset {}", offsets.join(" or ")).into(),
                    kind: None,
                    text_edits: None,
                    tooltip: None,
                    padding_left: Some(true),
                    padding_right: None,
                    data: None,
                })
        };
        members.into_iter().filter_map(hint).collect()
    }
}
