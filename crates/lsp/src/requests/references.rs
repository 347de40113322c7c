//! References and rename.
//!
//! A rename is whole or it is refused. Every word that might mean the item must be explained, and every shader is
//! compiled again with the new name, to see that each word with either name still means what it did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glisten_index::ItemKind;
use lsp_types::{self as lsp, TextEdit};

use super::cursor::Cursor;
use crate::checked::Place;
use crate::files::{Files, identity};
use crate::listing::MOST_ENTRIES;
use crate::position::{path_of, word_ranges};
use crate::project::Project;
use crate::survey::{Effort, Link, Subject, Survey, examine};
use crate::text::{is_name, is_self_contained};
use crate::workspace::Workspace;

pub fn references(
    workspace: &mut Workspace,
    params: &lsp::ReferenceParams,
) -> Option<Vec<lsp::Location>> {
    let position = &params.text_document_position;
    let Ok(subject) = subject(workspace, position) else {
        return Some(Cursor::at(workspace, position)?.namesakes());
    };
    let Workspace { project, files, .. } = workspace;
    let survey = Survey::new(
        project,
        files,
        &subject,
        &[&subject.name],
        Effort::UntilExplained,
    );
    let mut places = survey.component.clone();
    places.retain(|place| params.context.include_declaration || !survey.is_declaration(place));
    let mut locations = Vec::new();
    for (path, offsets) in by_file(&places) {
        let ranges = word_ranges(survey.text(path), &offsets, subject.name.len());
        locations.extend(ranges.map(|range| lsp::Location::new(files.uri(path), range)));
    }
    Some(locations)
}

pub fn prepare_rename(
    workspace: &mut Workspace,
    position: &lsp::TextDocumentPositionParams,
) -> Result<Option<lsp::PrepareRenameResponse>, String> {
    subject(workspace, position)?;
    let range = Cursor::at(workspace, position).and_then(|cursor| cursor.range(&cursor.word()?));
    Ok(range.map(lsp::PrepareRenameResponse::Range))
}

pub fn rename(
    workspace: &mut Workspace,
    params: &lsp::RenameParams,
) -> Result<Option<lsp::WorkspaceEdit>, String> {
    let new = params.new_name.as_str();
    if !is_name(new) {
        return Err(format!("`{new}` is not a name"));
    }
    // A shader that was added or changed behind the editor's back counts too.
    workspace.forget_all();
    let subject = subject(workspace, &params.text_document_position)?;
    let Workspace { project, files, .. } = workspace;
    let survey = Survey::new(
        project,
        files,
        &subject,
        &[&subject.name, new],
        Effort::EveryCommand,
    );
    let renaming = Renaming {
        project,
        files,
        survey: &survey,
        old: &subject.name,
        new,
        offsets: by_file(&survey.component),
    };
    renaming
        .require_whole()
        .and_then(|()| renaming.require_same_meanings())
        .map_err(|why| format!("cannot rename `{}`: {why}", subject.name))?;
    let edits = renaming.offsets.iter().map(|(path, offsets)| {
        let ranges = word_ranges(survey.text(path), offsets, subject.name.len());
        let edits = ranges.map(|range| TextEdit::new(range, new.into()));
        (files.uri(path), edits.collect())
    });
    Ok(Some(lsp::WorkspaceEdit::new(edits.collect())))
}

/// The shader's own name at a position, or why there is none.
fn subject(
    workspace: &mut Workspace,
    position: &lsp::TextDocumentPositionParams,
) -> Result<Subject, String> {
    const UNKNOWN: &str = "there is no name here whose meaning is known";
    let job = workspace.job_for(&identity(path_of(&position.text_document.uri)));
    let cursor = Cursor::at(workspace, position).ok_or(UNKNOWN)?;
    let word = cursor.word().ok_or(UNKNOWN)?;
    let index = cursor.index();
    let item = &index.items[cursor.mentioned(&word).ok_or(UNKNOWN)?];
    let Some(declaration) = cursor.checked.place(item.span) else {
        return Err(format!("`{}` is built in, or comes from a flag", item.name));
    };
    let place = cursor.checked.place(cursor.span(&word)).ok_or(UNKNOWN)?;
    let may_be_local = item.kind != ItemKind::Macro && declaration.file == place.file;
    let body = if may_be_local {
        index.body_around(item.span)
    } else {
        None
    };
    let body = body.filter(|&body| is_self_contained(cursor.sources().text(body)));
    let function = body.and_then(|body| {
        let start = cursor.checked.place(body)?.offset;
        Some(start..start + (body.end - body.start) as usize)
    });
    // Only in GLSL is nothing else that is global a member of something.
    let is_plain = body.is_some() || cursor.checked.draft.is_glsl();
    let may_follow_dot = !is_plain
        || !matches!(
            item.kind,
            ItemKind::Variable | ItemKind::Constant | ItemKind::Parameter | ItemKind::Function
        );
    Ok(Subject {
        name: item.name.clone(),
        place,
        job,
        function,
        may_follow_dot,
    })
}

/// The offsets are in order.
fn by_file(places: &BTreeSet<Place>) -> BTreeMap<&Path, Vec<usize>> {
    let mut files: BTreeMap<&Path, Vec<usize>> = BTreeMap::new();
    for place in places {
        files.entry(&place.file).or_default().push(place.offset);
    }
    files
}

struct Renaming<'a> {
    project: &'a Project,
    files: &'a Files,
    survey: &'a Survey<'a>,
    old: &'a str,
    new: &'a str,
    offsets: BTreeMap<&'a Path, Vec<usize>>,
}

impl Renaming<'_> {
    fn require_whole(&self) -> Result<(), String> {
        let is_local = self.survey.confining_function().is_some();
        if self.old == "main" && !is_local {
            return Err("compilers take it for the entry point".into());
        }
        if self.survey.is_open {
            return Err(
                "in some shader it is built in, or comes from a flag, or is made by `##`".into(),
            );
        }
        if self.project.listing.is_cut_short && !is_local {
            return Err(format!(
                "the workspace has more than {MOST_ENTRIES} files, so not all of its shaders are known"
            ));
        }
        for (&path, offsets) in &self.offsets {
            if !self.project.holds(path) && !self.files.is_open(path) {
                return Err(format!("{} is outside the workspace", path.display()));
            }
            let text = self.survey.text(path);
            if offsets
                .iter()
                .any(|&at| text.get(at..at + self.old.len()) != Some(self.old))
            {
                return Err(format!("{} has just changed", self.show(path)));
            }
        }
        for (job, findings) in &self.survey.findings {
            let shader = self.show(&job.shader);
            match findings {
                None => return Err(format!("{shader} cannot be checked")),
                Some(findings) if findings.lacks_file && !is_local => {
                    return Err(format!("{shader} includes a file that is missing"));
                }
                Some(_) => {}
            }
        }
        for name in [self.old, self.new] {
            if let Some(place) = self.survey.unexplained(name).first() {
                return Err(format!(
                    "the meaning of `{name}` at {} is unknown: `#if` leaves it out under all known flags, or its code is at fault, or it is in a macro or template that nothing uses",
                    self.show_line(place)
                ));
            }
        }
        Ok(())
    }

    fn require_same_meanings(&self) -> Result<(), String> {
        let mut renamed = self.files.clone();
        for (&path, offsets) in &self.offsets {
            let mut text = self.survey.text(path).to_string();
            for &at in offsets.iter().rev() {
                text.replace_range(at..at + self.old.len(), self.new);
            }
            renamed.change(path, &text);
        }
        let jobs: Vec<_> = self.survey.findings.keys().cloned().collect();
        let later = examine(self.project, &renamed, &jobs, &[self.old, self.new]);
        for ((job, before), after) in self.survey.findings.iter().zip(later) {
            let shader = self.show(&job.shader);
            let (Some(before), Some(after)) = (before, after) else {
                return Err(format!("{shader} cannot be checked"));
            };
            if after.errors.len() > before.errors.len() {
                let error = after
                    .errors
                    .iter()
                    .find(|error| !before.errors.contains(error));
                let error = error.unwrap_or(&after.errors[0]);
                return Err(format!("{shader} would have an error: {error}"));
            }
            let lost = before
                .links
                .iter()
                .find(|link| !after.links.contains(&self.moved(link)));
            if let Some(place) = lost.and_then(|link| link.0.as_ref().or(link.1.as_ref())) {
                let line = self.show_line(place);
                return Err(format!(
                    "`{}` at {line} would mean something else",
                    self.new
                ));
            }
            if after.links.len() != before.links.len() {
                return Err(format!("`{}` has another meaning in {shader}", self.new));
            }
        }
        Ok(())
    }

    /// Where a link's words are after the rename.
    fn moved(&self, link: &Link) -> Link {
        let moved = |place: &Place| {
            let offsets = self.offsets.get(&*place.file);
            let earlier = offsets.map_or(0, |offsets| {
                offsets.partition_point(|&at| at < place.offset)
            });
            Place {
                file: place.file.clone(),
                offset: place.offset + earlier * self.new.len() - earlier * self.old.len(),
            }
        };
        (link.0.as_ref().map(moved), link.1.as_ref().map(moved))
    }

    fn show(&self, path: &Path) -> String {
        let short = path.strip_prefix(self.project.root()).unwrap_or(path);
        short.display().to_string()
    }

    fn show_line(&self, place: &Place) -> String {
        let text = self
            .files
            .input(&place.file)
            .map(|unit| unit.text)
            .unwrap_or_default();
        let line = text.get(..place.offset).unwrap_or("").matches('\n').count() + 1;
        format!("{}:{line}", self.show(&place.file))
    }
}
