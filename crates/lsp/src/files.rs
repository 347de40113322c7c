//! The text of files: the editor's where they are open, saved or not, and else the disk's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glisten_base::canonical_path;
use glisten_compiler::{FileIncluder, Input, name_of};
use glisten_glsl::{Include, IncludeKind, Includer};
use lsp_types::Uri;

use crate::listing::Listing;
use crate::position::{path_of, uri_of};

#[derive(Clone, Default)]
pub struct Files {
    /// By [`identity`].
    documents: BTreeMap<PathBuf, Document>,
}

#[derive(Clone)]
struct Document {
    uri: Uri,
    text: Arc<str>,
    /// What the editor takes it for.
    language: Option<Language>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Glsl,
    Hlsl,
    Slang,
}

/// The same for every way to name a file, if it exists.
pub fn identity(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    if let Ok(real) = canonical_path(path) {
        return real;
    }
    match (path.parent().map(canonical_path), path.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name),
        _ => path.into(),
    }
}

pub fn ending(path: &Path) -> &str {
    path.extension()
        .and_then(|ending| ending.to_str())
        .unwrap_or("")
}

impl Files {
    pub fn open(&mut self, uri: &Uri, language_id: &str, text: &str) {
        let language = match language_id {
            "hlsl" => Some(Language::Hlsl),
            "slang" | "shaderslang" => Some(Language::Slang),
            _ => None,
        };
        let document = Document {
            uri: uri.clone(),
            text: glisten_base::decode(text.as_bytes()),
            language,
        };
        self.documents.insert(identity(path_of(uri)), document);
    }

    /// Gives a file another text, and opens it if need be.
    pub fn change(&mut self, path: &Path, text: &str) {
        let text = glisten_base::decode(text.as_bytes());
        match self.documents.get_mut(path) {
            Some(document) => document.text = text,
            None => {
                let document = Document {
                    uri: uri_of(path),
                    text,
                    language: None,
                };
                self.documents.insert(path.into(), document);
            }
        }
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.retain(|_, document| document.uri != *uri);
    }

    pub fn open_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.documents.keys()
    }

    pub fn is_open(&self, path: &Path) -> bool {
        self.documents.contains_key(path)
    }

    /// The URI that the client knows a file by.
    pub fn uri(&self, path: &Path) -> Uri {
        match self.documents.get(path) {
            Some(document) => document.uri.clone(),
            None => uri_of(path),
        }
    }

    pub fn input(&self, path: &Path) -> Option<Input> {
        let (name, text) = match self.documents.get(path) {
            Some(document) => (name_of(path_of(&document.uri)), document.text.clone()),
            None if path.is_file() => (
                name_of(path),
                glisten_base::decode(&std::fs::read(path).ok()?),
            ),
            None => return None,
        };
        let name = name.into();
        Some(Input { name, text })
    }

    /// The language of a file that no command compiles.
    pub fn language(&self, path: &Path, unit: &Input) -> Language {
        // Projects with several languages call their HLSL `.vert` and `.frag` too.
        let is_like_hlsl = || {
            let marks = ["SV_", "[shader(", "[numthreads(", "[[vk::"];
            !unit.has_version() && marks.iter().any(|mark| unit.text.contains(mark))
        };
        let stated = self.documents.get(path).and_then(|open| open.language);
        match (ending(path), stated) {
            ("slang", _) => Language::Slang,
            ("glsl", _) => Language::Glsl,
            (_, Some(language)) => language,
            ("hlsl" | "hlsli" | "fx" | "fxh", _) => Language::Hlsl,
            _ if is_like_hlsl() => Language::Hlsl,
            _ => Language::Glsl,
        }
    }

    /// A name that is in none of the folders stands for the one of `fallbacks` that ends in it.
    pub fn includer<'a>(
        &'a self,
        folders: Vec<PathBuf>,
        fallbacks: Option<&'a Listing>,
    ) -> impl Includer + 'a {
        OverDisk {
            files: self,
            disk: FileIncluder { folders },
            fallbacks,
        }
    }
}

struct OverDisk<'a> {
    files: &'a Files,
    disk: FileIncluder,
    fallbacks: Option<&'a Listing>,
}

impl Includer for OverDisk<'_> {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        let open = |path: &Path| {
            let (identity, document) = self.files.documents.get_key_value(&identity(path))?;
            Some(Include {
                name: name_of(path).into(),
                identity: name_of(identity).into(),
                text: document.text.clone(),
            })
        };
        self.disk
            .include_over(open, name, kind, from)
            .or_else(|why| {
                let namesakes = self.fallbacks.map(|listing| listing.ending_in(name));
                match namesakes.as_deref() {
                    Some([only]) => {
                        self.disk
                            .include_over(open, &name_of(only), IncludeKind::Quoted, from)
                    }
                    _ => Err(why),
                }
            })
    }
}
