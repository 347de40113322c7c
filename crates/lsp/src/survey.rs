//! Finds all the words that mean one thing, in every way in which the workspace's shaders are compiled.
//!
//! Each compile yields *links* from the words with a name to their declarations. A word in a header or in a macro may
//! be linked to several, so what belongs together is a connected component of all links. A word that no compile has
//! linked is *unexplained*: `#if` leaves it out, or it is in a template or a macro that nothing uses, or in faulty code.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glisten_base::{Severity, Span};
use glisten_compiler::{Depth, with_deep_stack};
use glisten_index::{ItemId, Spelling};
use rayon::prelude::*;

use crate::checked::{Checked, Place};
use crate::files::Files;
use crate::graph::Graph;
use crate::project::{Job, Project};
use crate::text::{Word, words};

/// What is known of a word from the draft in which the user points to it.
pub struct Subject {
    pub name: String,
    pub place: Place,
    pub job: Job,
    /// The function in which it is declared, if it can be named only there.
    pub function: Option<Range<usize>>,
    pub may_follow_dot: bool,
}

/// A word and its declaration. `None` is in no file: it is built in, comes from a flag, or is made by `##`.
pub type Link = (Option<Place>, Option<Place>);

/// What one compile says of the words with certain names.
pub struct Findings {
    pub links: BTreeSet<Link>,
    declarations: BTreeSet<Place>,
    pub errors: Vec<String>,
    pub lacks_file: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// A shader's further commands are tried only while it has unexplained words.
    UntilExplained,
    EveryCommand,
}

pub struct Survey<'a> {
    project: &'a Project,
    files: &'a Files,
    subject: &'a Subject,
    graph: Graph,
    /// `None` for a job that crashed.
    pub findings: BTreeMap<Job, Option<Findings>>,
    /// Both ways round.
    neighbours: BTreeMap<Place, BTreeSet<Option<Place>>>,
    /// The words that mean what the subject does.
    pub component: BTreeSet<Place>,
    /// The component reaches something that is in no file.
    pub is_open: bool,
    shaders: BTreeSet<PathBuf>,
    texts: BTreeMap<PathBuf, Text>,
}

struct Text {
    text: Arc<str>,
    words: Vec<Word>,
}

impl<'a> Survey<'a> {
    /// Links the words with any of `names`, among which is the subject's.
    pub fn new(
        project: &'a Project,
        files: &'a Files,
        subject: &'a Subject,
        names: &[&str],
        effort: Effort,
    ) -> Survey<'a> {
        let mut survey = Survey {
            project,
            files,
            subject,
            graph: Graph::new(project, files),
            findings: BTreeMap::new(),
            neighbours: BTreeMap::new(),
            component: BTreeSet::new(),
            is_open: false,
            shaders: BTreeSet::new(),
            texts: BTreeMap::new(),
        };
        let mut jobs = vec![subject.job.clone()];
        let mut share = 1;
        while !jobs.is_empty() {
            let found = examine(project, files, &jobs, names);
            for (job, findings) in jobs.into_iter().zip(found) {
                survey.add(job, findings);
            }
            survey.grow();
            jobs = survey.next_jobs(effort, share);
            share = share.saturating_mul(2);
        }
        survey
    }

    fn add(&mut self, job: Job, findings: Option<Findings>) {
        for (word, declaration) in findings.iter().flat_map(|findings| &findings.links) {
            for (from, to) in [(word, declaration), (declaration, word)] {
                if let Some(from) = from {
                    self.neighbours
                        .entry(from.clone())
                        .or_default()
                        .insert(to.clone());
                }
            }
        }
        self.findings.insert(job, findings);
    }

    /// Finds the component, and the shaders that may read its files.
    fn grow(&mut self) {
        self.component = BTreeSet::from([self.subject.place.clone()]);
        let mut pending = vec![&self.subject.place];
        while let Some(place) = pending.pop() {
            for neighbour in self.neighbours.get(place).into_iter().flatten() {
                match neighbour {
                    Some(other) if self.component.insert(other.clone()) => pending.push(other),
                    Some(_) => {}
                    None => self.is_open = true,
                }
            }
        }
        let paths: BTreeSet<&Path> = self.component.iter().map(|place| &*place.file).collect();
        let mut read: BTreeSet<&Path> = paths.clone();
        for path in paths {
            for shader in self.graph.readers(path) {
                self.shaders.insert(shader.clone());
                read.extend(self.graph.shaders[shader].iter().map(PathBuf::as_path));
            }
        }
        for path in read {
            if !self.texts.contains_key(path) {
                let text = self
                    .files
                    .input(path)
                    .map(|unit| unit.text)
                    .unwrap_or_default();
                let words = words(&text);
                self.texts.insert(path.into(), Text { text, words });
            }
        }
    }

    /// At most `share` more for each shader, unless all are wanted.
    fn next_jobs(&self, effort: Effort, share: usize) -> Vec<Job> {
        let unexplained = self.unexplained(&self.subject.name);
        let doubtful: BTreeSet<&Path> = unexplained.iter().map(|place| &*place.file).collect();
        let mut jobs = BTreeSet::new();
        for shader in &self.shaders {
            let is_doubtful = || {
                self.graph.shaders[shader]
                    .iter()
                    .any(|path| doubtful.contains(path.as_path()))
            };
            let count = match effort {
                Effort::EveryCommand => usize::MAX,
                Effort::UntilExplained if is_doubtful() => share,
                Effort::UntilExplained => 0,
            };
            let all = self.project.jobs(shader).into_iter();
            jobs.extend(
                all.filter(|job| !self.findings.contains_key(job))
                    .take(count),
            );
        }
        jobs.into_iter().collect()
    }

    /// The words with a name that no compile has explained, and that stand where the subject could be meant.
    pub fn unexplained(&self, name: &str) -> Vec<Place> {
        let function = self.confining_function();
        let macros = function.as_ref().map(|function| self.macros_in(function));
        let mut places = Vec::new();
        for (path, Text { text, words }) in &self.texts {
            for word in words
                .iter()
                .filter(|word| text[word.range.clone()] == *name)
            {
                let is_in_reach = match (&function, &macros, &word.definition) {
                    _ if word.follows_dot && !self.subject.may_follow_dot => false,
                    (_, Some(macros), Some(defined)) => {
                        *defined == word.range || macros.contains(&text[defined.clone()])
                    }
                    (Some(function), ..) => {
                        **path == *self.subject.place.file && function.contains(&word.range.start)
                    }
                    (None, ..) => true,
                };
                let place = Place {
                    file: path.as_path().into(),
                    offset: word.range.start,
                };
                if is_in_reach && !self.neighbours.contains_key(&place) {
                    places.push(place);
                }
            }
        }
        places
    }

    /// The subject's function, if all of the component is in that.
    pub fn confining_function(&self) -> Option<Range<usize>> {
        let function = self.subject.function.clone()?;
        let is_within = |place: &Place| {
            place.file == self.subject.place.file && function.contains(&place.offset)
        };
        self.component.iter().all(is_within).then_some(function)
    }

    /// The words of the subject's function, and those in the bodies of the macros among them.
    fn macros_in(&self, function: &Range<usize>) -> BTreeSet<&str> {
        let mut bodies: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for Text { text, words } in self.texts.values() {
            for word in words {
                if let Some(defined) = &word.definition {
                    let body = bodies.entry(&text[defined.clone()]).or_default();
                    body.push(&text[word.range.clone()]);
                }
            }
        }
        let Text { text, words } = &self.texts[&*self.subject.place.file];
        let own = words
            .iter()
            .filter(|word| function.contains(&word.range.start));
        let mut pending: Vec<&str> = own.map(|word| &text[word.range.clone()]).collect();
        let mut reached = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if reached.insert(name) {
                pending.extend(bodies.get(name).into_iter().flatten());
            }
        }
        reached
    }

    pub fn is_declaration(&self, place: &Place) -> bool {
        let mut all = self.findings.values().flatten();
        all.any(|findings| findings.declarations.contains(place))
    }

    /// Of a file that holds a part of the component, or an unexplained word.
    pub fn text(&self, path: &Path) -> &Arc<str> {
        &self.texts[path].text
    }
}

/// Compiles on all cores.
pub fn examine(
    project: &Project,
    files: &Files,
    jobs: &[Job],
    names: &[&str],
) -> Vec<Option<Findings>> {
    let examine = |job| {
        Some(Findings::new(
            &project.read(job, files, Depth::Names)?,
            names,
        ))
    };
    let on_own_stack = |job| with_deep_stack(|| examine(job)).ok()?;
    jobs.par_iter().map(on_own_stack).collect()
}

impl Findings {
    fn new(checked: &Checked, names: &[&str]) -> Findings {
        let index = &checked.draft.index;
        let is_wanted = |item: ItemId| names.contains(&index.items[item].name.as_str());
        let places = |span: Span, item: ItemId| match index.spelling(
            span,
            &index.items[item].name,
            checked.sources(),
        ) {
            Spelling::Direct => vec![checked.place(span)],
            Spelling::InMacros(words) => {
                words.into_iter().map(|word| checked.place(word)).collect()
            }
            Spelling::Hidden => vec![None],
            Spelling::Implied => Vec::new(),
        };
        let mut links = BTreeSet::new();
        let mut link = |words: &[Option<Place>], item: ItemId| {
            let mut declarations = places(index.items[item].span, item);
            if declarations.is_empty() {
                declarations.push(None);
            }
            for word in words {
                links.extend(
                    declarations
                        .iter()
                        .map(|declared| (word.clone(), declared.clone())),
                );
            }
        };
        let mut declarations = BTreeSet::new();
        for mention in index
            .mentions
            .iter()
            .filter(|mention| is_wanted(mention.item))
        {
            let words = places(mention.span, mention.item);
            link(&words, mention.item);
            if mention.is_declaration {
                declarations.extend(words.into_iter().flatten());
            }
        }
        for &(first, second) in index.ties.iter().filter(|tie| is_wanted(tie.0)) {
            link(&places(index.items[first].span, first), second);
        }
        links.remove(&(None, None));
        let diagnostics = checked.draft.compilation.diagnostics.iter();
        let errors = diagnostics.filter(|diagnostic| diagnostic.severity > Severity::Warning);
        Findings {
            links,
            declarations,
            errors: errors.map(|error| error.message.clone()).collect(),
            lacks_file: checked.lacks_file(),
        }
    }
}
