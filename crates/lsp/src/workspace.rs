//! The open documents, the shaders that they belong to, and the diagnostics that the client has been sent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glisten_base::{FileId, has_errors};
use glisten_caps::Stage;
use glisten_compiler::{Draft, FileIncluder, Input};
use glisten_glsl::{Include, IncludeKind, Includer, Profile, Version};
use lsp_types::{PublishDiagnosticsParams, Uri};
use serde_json::Value;

use crate::diagnostics::Reports;
use crate::position::{path_of, uri_of};
use crate::settings::Settings;

pub struct Workspace {
    root: PathBuf,
    settings: Settings,
    /// By [`identity`].
    documents: BTreeMap<PathBuf, Document>,
    /// Of the documents that have been read since the last change.
    drafts: BTreeMap<PathBuf, Draft>,
    published: Reports,
    is_published: bool,
}

struct Document {
    uri: Uri,
    text: Arc<str>,
}

impl Document {
    /// A header means little without the shader that includes it.
    fn is_header(&self) -> bool {
        !self.input().has_version()
            && !self.text.contains("mainImage")
            && Stage::from_file_name(self.uri.as_str()).is_none()
    }

    fn input(&self) -> Input {
        Input {
            name: path_of(&self.uri).to_string_lossy().into(),
            text: self.text.clone(),
        }
    }
}

/// The same for every way to name a file, if it exists.
fn identity(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref()
        .canonicalize()
        .unwrap_or_else(|_| path.as_ref().into())
}

impl Workspace {
    pub fn new(root: Option<&Uri>) -> Workspace {
        Workspace {
            root: root.map(path_of).unwrap_or_default(),
            settings: Settings::default(),
            documents: BTreeMap::new(),
            drafts: BTreeMap::new(),
            published: Reports::default(),
            is_published: true,
        }
    }

    /// Settings that are at fault leave the earlier ones in force.
    pub fn configure(&mut self, value: &Value) -> Result<(), String> {
        if let Some(settings) = Settings::read(value, &self.root)? {
            self.settings = settings;
            self.forget();
        }
        Ok(())
    }

    pub fn set(&mut self, uri: &Uri, text: &str) {
        self.documents.insert(
            identity(path_of(uri)),
            Document {
                uri: uri.clone(),
                text: glisten_base::decode(text.as_bytes()),
            },
        );
        self.drop_drafts_of(uri);
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.retain(|_, document| document.uri != *uri);
        self.drop_drafts_of(uri);
    }

    /// After a change that may touch any shader.
    pub fn forget(&mut self) {
        self.drafts.clear();
        self.is_published = false;
    }

    fn drop_drafts_of(&mut self, uri: &Uri) {
        let path = identity(path_of(uri));
        // A shader with errors may have been looking for this file.
        self.drafts.retain(|_, draft| {
            file_in(draft, &path).is_none() && !has_errors(&draft.compilation.diagnostics)
        });
        self.is_published = false;
    }

    fn read(&mut self, path: &Path) {
        if self.drafts.contains_key(path) {
            return;
        }
        let Some(document) = self.documents.get(path) else {
            return;
        };
        let unit = document.input();
        let mut options = self.settings.options.clone();
        if document.is_header() {
            options.glsl.default_version = Version {
                number: 460,
                profile: Profile::Core,
            };
        }
        let mut stage = glisten_compiler::named_stage(&unit, &options, self)
            .or(Stage::from_file_name(document.uri.as_str()))
            .unwrap_or(self.settings.stage);
        let mut warning = None;
        if let Some(sketch) = unit.sketch(&options, self) {
            warning = options.allow(sketch, &unit, self);
            stage = sketch.stage();
        } else if !document.is_header() {
            warning = options.allow_if_sketch(&unit, stage);
        }
        if let Some(mut draft) = Draft::new(&unit, stage, &options, &self.settings.platforms, self)
        {
            draft.compilation.diagnostics.extend(warning);
            self.drafts.insert(path.into(), draft);
        }
    }

    /// Reads each open document that is no header, and gives their paths.
    fn shaders(&mut self) -> Vec<PathBuf> {
        let paths: Vec<_> = self
            .documents
            .iter()
            .filter(|(_, document)| !document.is_header())
            .map(|(path, _)| path.clone())
            .collect();
        for path in &paths {
            self.read(path);
        }
        paths
    }

    /// The shader in which to look at a document: itself or, for a header, an open one that includes it.
    pub fn context(&mut self, uri: &Uri) -> Option<(&mut Draft, FileId)> {
        let path = identity(path_of(uri));
        let includers = if self.documents.get(&path)?.is_header() {
            self.shaders()
        } else {
            Vec::new()
        };
        let includes = |shader: &PathBuf| {
            self.drafts
                .get(shader)
                .is_some_and(|draft| file_in(draft, &path).is_some())
        };
        let shader = includers
            .into_iter()
            .find(includes)
            .unwrap_or_else(|| path.clone());
        self.read(&shader);
        let draft = self.drafts.get_mut(&shader)?;
        file_in(draft, &path).map(|file| (draft, file))
    }

    /// The URI that the client knows a file by.
    pub fn uri(&self, name: &str) -> Uri {
        let path = identity(name);
        self.documents
            .get(&path)
            .map_or_else(|| uri_of(&path), |document| document.uri.clone())
    }

    /// The parameters of `publishDiagnostics` for each file whose diagnostics the client does not have.
    pub fn changed_diagnostics(&mut self) -> Vec<PublishDiagnosticsParams> {
        if std::mem::replace(&mut self.is_published, true) {
            return Vec::new();
        }
        let mut current =
            Reports::for_documents(self.documents.values().map(|document| &document.uri));
        for shader in self.shaders() {
            if let Some(draft) = self.drafts.get(&shader) {
                current.add(&draft.compilation, |name| self.uri(name));
            }
        }
        let changes = current.changes_since(&self.published);
        self.published = current;
        changes
    }
}

fn file_in(draft: &Draft, path: &Path) -> Option<FileId> {
    let mut files = draft.compilation.sources.files.iter();
    files
        .find(|(_, file)| identity(&*file.name) == path)
        .map(|(id, _)| id)
}

/// An open file's text is the editor's, saved or not.
impl Includer for Workspace {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        let open = |path: &Path| {
            let (identity, document) = self.documents.get_key_value(&identity(path))?;
            let [name, identity] = [path, identity].map(|path| path.to_string_lossy().into());
            Some(Include {
                name,
                identity,
                text: document.text.clone(),
            })
        };
        FileIncluder {
            folders: self.settings.include_folders.clone(),
        }
        .include_over(open, name, kind, from)
    }
}
