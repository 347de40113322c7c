//! A position in a document, and what the word there means: hover, definition and highlights.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use glisten_base::{FileId, Sources, Span};
use glisten_index::{Index, Item, ItemId, ItemKind, Mention, Spelling};
use lsp_types as lsp;

use crate::checked::Checked;
use crate::files::{Files, identity};
use crate::position::{offset, path_of, range};
use crate::text::{selector_before, without_comments, word_at};
use crate::workspace::Workspace;

pub struct Cursor<'a> {
    pub checked: &'a mut Checked,
    files: &'a Files,
    /// Each time that the document is included. Spans are made in the first.
    pub inclusions: Vec<FileId>,
    pub text: Arc<str>,
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn at(
        workspace: &'a mut Workspace,
        place: &lsp::TextDocumentPositionParams,
    ) -> Option<Self> {
        let mut cursor = Cursor::at_top(workspace, &place.text_document)?;
        cursor.offset = offset(&cursor.text, place.position);
        Some(cursor)
    }

    pub fn at_top(
        workspace: &'a mut Workspace,
        document: &lsp::TextDocumentIdentifier,
    ) -> Option<Self> {
        let path = identity(path_of(&document.uri));
        let (checked, files) = workspace.context(&path)?;
        let inclusions = checked.inclusions(&path);
        let text = checked.sources().files[*inclusions.first()?].text.clone();
        Some(Cursor {
            checked,
            files,
            inclusions,
            text,
            offset: 0,
        })
    }

    pub fn sources(&self) -> &Sources {
        self.checked.sources()
    }

    pub fn index(&self) -> &Index {
        &self.checked.draft.index
    }

    pub fn span(&self, range: &Range<usize>) -> Span {
        let start = self.sources().files[self.inclusions[0]].start;
        Span {
            start: start + range.start as u32,
            end: start + range.end as u32,
        }
    }

    /// The offsets of a span, if it is in the document.
    pub fn offsets(&self, span: Span) -> Option<Range<usize>> {
        let file = self.checked.file_of(span)?;
        let start = self.sources().files[file].start;
        let end = ((span.end - start) as usize).min(self.text.len());
        let is_here = self.inclusions.binary_search(&file).is_ok();
        is_here.then(|| ((span.start - start) as usize).min(end)..end)
    }

    pub fn range(&self, offsets: &Range<usize>) -> Option<lsp::Range> {
        Some(range(self.sources(), self.span(offsets))?.1)
    }

    /// The word at the cursor, which may be empty, unless that is in a comment or a string.
    pub fn word(&self) -> Option<Range<usize>> {
        (!without_comments(&self.text[..self.offset]).1).then(|| word_at(&self.text, self.offset))
    }

    /// The address of the `.`, `::` or `->` that a word follows.
    pub fn selector(&self, word: &Range<usize>) -> Option<u32> {
        let at = selector_before(&without_comments(&self.text[..word.start]).0)?;
        Some(self.span(&(at..at)).start)
    }

    /// All that a word could name where it stands.
    pub fn candidates(&self, word: &Range<usize>) -> Vec<Item> {
        let draft = &self.checked.draft;
        match self.selector(word) {
            Some(dot) => draft.members_after(dot, &self.text[word.clone()]),
            None => draft.visible(self.span(word)),
        }
    }

    /// Each word of the document that spells a mention. Declarations come first.
    pub fn mentions(&self, is_wanted: impl Fn(&Item) -> bool) -> Vec<(Range<usize>, Mention)> {
        let index = self.index();
        let mut found = Vec::new();
        for mention in &index.mentions {
            if is_wanted(&index.items[mention.item]) {
                let words = index.words_of(mention, self.sources()).into_iter();
                found.extend(words.filter_map(|word| Some((self.offsets(word)?, *mention))));
            }
        }
        found.sort_by_key(|(_, mention)| !mention.is_declaration);
        found
    }

    /// What the compiler took a word for.
    pub fn mentioned(&self, word: &Range<usize>) -> Option<ItemId> {
        let mentions = self.mentions(|item| item.name == self.text[word.clone()]);
        let (_, mention) = mentions.iter().find(|found| found.0 == *word)?;
        Some(mention.item)
    }

    /// The same or, in code that the compiler gave up, what the name could be.
    fn item(&self, word: &Range<usize>) -> Option<Item> {
        let item = match self.mentioned(word) {
            Some(id) => self.index().items[id].clone(),
            None => {
                let mut candidates = self.candidates(word).into_iter();
                candidates.find(|item| item.name == self.text[word.clone()])?
            }
        };
        (item.kind != ItemKind::Keyword && item.declaration != item.name).then_some(item)
    }

    pub fn hover(&self) -> Option<lsp::Hover> {
        let word = self.word()?;
        let item = self.item(&word)?;
        let draft = &self.checked.draft;
        let language = if draft.is_glsl() { "glsl" } else { "hlsl" };
        let mut value = format!("```{language}\n{}\n```", item.declaration);
        let place = match item.kind {
            ItemKind::Macro => None,
            _ if item.span.is_none() => Some(self.span(&word)),
            ItemKind::Function => Some(item.span),
            _ => None,
        };
        if let Some(requirement) = place.and_then(|place| draft.requirement(place)) {
            value += &format!("\n\nRequires `{requirement}`");
        }
        let kind = lsp::MarkupKind::Markdown;
        Some(lsp::Hover {
            contents: lsp::HoverContents::Markup(lsp::MarkupContent { kind, value }),
            range: self.range(&word),
        })
    }

    pub fn definition(&self) -> Option<lsp::Location> {
        let span = self.declared_name().or_else(|| self.included_file())?;
        self.checked.location(span, self.files)
    }

    /// Where the name at the cursor is written in its declaration, which may be in a macro.
    fn declared_name(&self) -> Option<Span> {
        let item = self.item(&self.word()?)?;
        match self.index().spelling(item.span, &item.name, self.sources()) {
            Spelling::InMacros(words) => words.first().copied(),
            _ => (!item.span.is_none()).then_some(item.span),
        }
    }

    /// The top of the file that the cursor's line includes or imports.
    fn included_file(&self) -> Option<Span> {
        let is_on_line = |name: Range<usize>| {
            let between = name.start.min(self.offset)..name.start.max(self.offset);
            !self.text[between].contains('\n')
        };
        let mut files = self.sources().files.values();
        let file = files.find(|file| self.offsets(file.included_at).is_some_and(is_on_line))?;
        Some(Span {
            start: file.start,
            end: file.start,
        })
    }

    /// The words of the document that mean what the one at the cursor does. Built-ins are alike if their names are.
    fn alike(&self) -> Option<Vec<lsp::Range>> {
        let own = &self.index().items[self.mentioned(&self.word()?)?];
        let mentions = self.mentions(|item| item.name == own.name && item.span == own.span);
        let words: BTreeSet<_> = mentions
            .iter()
            .map(|(word, _)| (word.start, word.end))
            .collect();
        words
            .iter()
            .map(|&(start, end)| self.range(&(start..end)))
            .collect()
    }

    pub fn highlights(&self) -> Option<Vec<lsp::DocumentHighlight>> {
        let highlight = |range| lsp::DocumentHighlight { range, kind: None };
        Some(self.alike()?.into_iter().map(highlight).collect())
    }

    /// The references to a built-in, for which only the document is searched.
    pub fn namesakes(&self) -> Vec<lsp::Location> {
        let Some(path) = self.checked.path_of(self.inclusions[0]) else {
            return Vec::new();
        };
        let ranges = self.alike().into_iter().flatten();
        ranges
            .map(|range| lsp::Location::new(self.files.uri(path), range))
            .collect()
    }
}
