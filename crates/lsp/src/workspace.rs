//! The open documents, the shaders through which they are read, and the diagnostics that the client has been sent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use glisten_compiler::Depth;
use lsp_types::{PublishDiagnosticsParams, Uri};
use serde_json::Value;

use crate::checked::Checked;
use crate::diagnostics::Reports;
use crate::files::{Files, identity};
use crate::graph::Graph;
use crate::position::path_of;
use crate::project::{Job, Project};
use crate::requests::SymbolCache;
use crate::settings::Settings;

/// So many ways to compile a header's includers are tried, since `#if` may leave the header out.
const MOST_HOSTS: usize = 256;

pub struct Workspace {
    pub project: Project,
    pub files: Files,
    pub symbols: SymbolCache,
    /// The folders have not been searched since they may have changed.
    needs_search: bool,
    /// It is kept while the user types, since few keystrokes change it.
    graph: Option<Graph>,
    /// The job that was found for each header that no open shader includes.
    hosts: BTreeMap<PathBuf, Job>,
    /// Those that have been read since their files last changed. `None` after a crash.
    drafts: BTreeMap<Job, Option<Checked>>,
    published: Reports,
    is_published: bool,
}

impl Workspace {
    pub fn new(project: Project) -> Workspace {
        Workspace {
            project,
            files: Files::default(),
            symbols: SymbolCache::default(),
            needs_search: true,
            graph: None,
            hosts: BTreeMap::new(),
            drafts: BTreeMap::new(),
            published: Reports::default(),
            is_published: true,
        }
    }

    /// Settings that are at fault leave the earlier ones in force.
    pub fn configure(&mut self, value: &Value) -> Result<(), String> {
        if let Some(settings) = Settings::read(value, self.project.root())? {
            self.project.settings = settings;
            self.forget_all();
        }
        Ok(())
    }

    pub fn open(&mut self, uri: &Uri, language_id: &str, text: &str) {
        self.files.open(uri, language_id, text);
        let path = identity(path_of(uri));
        if self.project.cover(&path) {
            self.forget_all();
        }
        self.forget_includes();
        self.forget_readers_of(&path);
    }

    pub fn change(&mut self, uri: &Uri, text: &str) {
        let path = identity(path_of(uri));
        if self.files.is_open(&path) {
            self.files.change(&path, text);
            self.forget_readers_of(&path);
        }
    }

    pub fn close(&mut self, uri: &Uri) {
        self.files.close(uri);
        self.forget_includes();
        self.forget_readers_of(&identity(path_of(uri)));
    }

    /// Not every client watches files, so a save is also the time to see what else has changed.
    pub fn save(&mut self, uri: &Uri) {
        self.project.listing.add(&identity(path_of(uri)));
        self.project.read_commands();
        self.forget_drafts();
    }

    /// After a change that may touch any file.
    pub fn forget_all(&mut self) {
        self.needs_search = true;
        self.forget_drafts();
    }

    fn forget_drafts(&mut self) {
        self.forget_includes();
        self.drafts.clear();
        self.symbols = SymbolCache::default();
        self.is_published = false;
    }

    fn forget_includes(&mut self) {
        self.graph = None;
        self.hosts.clear();
    }

    fn forget_readers_of(&mut self, path: &Path) {
        self.drafts.retain(|_, checked| {
            checked
                .as_ref()
                .is_some_and(|checked| !checked.reads(path) && !checked.lacks_file())
        });
        self.symbols.forget(path);
        self.is_published = false;
    }

    pub fn search_if_needed(&mut self) {
        if std::mem::take(&mut self.needs_search) {
            self.project.search();
        }
    }

    fn read(&mut self, job: &Job) -> Option<&mut Checked> {
        let read = || self.project.read(job, &self.files, Depth::Diagnostics);
        self.drafts.entry(job.clone()).or_insert_with(read).as_mut()
    }

    fn reads(&mut self, job: &Job, path: &Path) -> bool {
        self.read(job).is_some_and(|checked| checked.reads(path))
    }

    fn own_job(&self, path: &Path) -> Job {
        self.project.jobs(path).swap_remove(0)
    }

    /// The compile in which to look at a document: its own or, for a header, that of a shader that includes it.
    pub fn job_for(&mut self, path: &Path) -> Job {
        self.search_if_needed();
        if !self.project.may_be_header(path, &self.files) {
            return self.own_job(path);
        }
        let open: Vec<_> = self.files.open_paths().cloned().collect();
        for shader in open {
            let job = self.own_job(&shader);
            if !self.project.may_be_header(&shader, &self.files) && self.reads(&job, path) {
                return job;
            }
        }
        if let Some(job) = self.hosts.get(path).cloned()
            && self.reads(&job, path)
        {
            return job;
        }
        let job = self.find_host(path).unwrap_or_else(|| self.own_job(path));
        self.hosts.insert(path.into(), job.clone());
        job
    }

    fn find_host(&mut self, header: &Path) -> Option<Job> {
        let graph = self
            .graph
            .get_or_insert_with(|| Graph::new(&self.project, &self.files));
        if graph.shaders.contains_key(header) {
            return None;
        }
        let mut jobs = Vec::new();
        for shader in graph.readers(header) {
            let is_closed = !self.files.is_open(shader);
            if !self.project.is_fragmentary(shader, &self.files) {
                let numbered = self.project.jobs(shader).into_iter().enumerate();
                jobs.extend(numbered.map(|(number, job)| (is_closed, number, job)));
            }
        }
        jobs.sort();
        jobs.into_iter()
            .take(MOST_HOSTS)
            .map(|ranked| ranked.2)
            .find(|job| {
                let checked = self.project.read(job, &self.files, Depth::Names);
                checked.is_some_and(|checked| checked.reads(header))
            })
    }

    /// The draft in which to look at an open document.
    pub fn context(&mut self, path: &Path) -> Option<(&mut Checked, &Files)> {
        if !self.files.is_open(path) {
            return None;
        }
        let job = self.job_for(path);
        self.read(&job);
        Some((self.drafts.get_mut(&job)?.as_mut()?, &self.files))
    }

    /// The parameters of `publishDiagnostics` for each file whose diagnostics the client does not have.
    pub fn changed_diagnostics(&mut self) -> Vec<PublishDiagnosticsParams> {
        if std::mem::replace(&mut self.is_published, true) {
            return Vec::new();
        }
        let open: Vec<_> = self.files.open_paths().cloned().collect();
        let jobs: BTreeSet<_> = open.iter().map(|path| self.job_for(path)).collect();
        let mut current = Reports::for_documents(open.iter().map(|path| self.files.uri(path)));
        for job in &jobs {
            if self.project.is_fragmentary(&job.shader, &self.files) {
                continue;
            }
            self.read(job);
            match &self.drafts[job] {
                Some(checked) => current.add(checked, &self.files),
                None => current.add_crash(self.files.uri(&job.shader)),
            }
        }
        self.drafts.retain(|job, _| jobs.contains(job));
        let changes = current.changes_since(&self.published);
        self.published = current;
        changes
    }
}
