//! Which files each shader may read, under any flags. It follows every `#include` and `import`, and compiles nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::files::{Files, identity};
use crate::project::Project;
use crate::text::{Dependency, dependencies};

pub struct Graph {
    /// For each file that is compiled by itself: that, and all that it may read.
    pub shaders: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
}

struct Walker<'a> {
    project: &'a Project,
    files: &'a Files,
    named: BTreeMap<PathBuf, Vec<Dependency>>,
    /// The file at each path that has been tried, if there is one.
    tried: BTreeMap<PathBuf, Option<PathBuf>>,
    /// The files that some other has as a part of itself.
    included: BTreeSet<PathBuf>,
}

impl Graph {
    pub fn new(project: &Project, files: &Files) -> Graph {
        let mut walker = Walker {
            project,
            files,
            named: BTreeMap::new(),
            tried: BTreeMap::new(),
            included: BTreeSet::new(),
        };
        let mut shaders = BTreeMap::new();
        for path in project
            .listing
            .shaders
            .iter()
            .chain(project.compiled())
            .chain(files.open_paths())
        {
            if !shaders.contains_key(path) {
                shaders.insert(path.clone(), walker.reach(path));
            }
        }
        shaders.retain(|path, _| {
            !(walker.included.contains(path) && project.may_be_header(path, files))
        });
        Graph { shaders }
    }

    /// The shaders that may read a file.
    pub fn readers<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let readers = self
            .shaders
            .iter()
            .filter(move |(_, read)| read.contains(path));
        readers.map(|(shader, _)| shader)
    }
}

impl Walker<'_> {
    fn reach(&mut self, shader: &Path) -> BTreeSet<PathBuf> {
        let mut folders = BTreeSet::from_iter(shader.parent().map(Path::to_owned));
        let mut reached = BTreeSet::from([shader.to_owned()]);
        let mut takes_guesses = false;
        for job in self.project.jobs(shader) {
            takes_guesses |= self.project.guesses_folders(&job);
            folders.extend(self.project.include_folders(&job));
            let command = self.project.command(&job);
            reached.extend(
                command
                    .into_iter()
                    .flat_map(|command| command.files.clone()),
            );
        }
        let mut pending = Vec::from_iter(reached.clone());
        while let Some(path) = pending.pop() {
            let read = || {
                self.files
                    .input(&path)
                    .map_or(Vec::new(), |unit| dependencies(&unit.text))
            };
            for dependency in self.named.entry(path.clone()).or_insert_with(read).clone() {
                let mut found = self.find(&dependency, &path, &folders);
                let mut is_sure = true;
                if found.is_empty() {
                    found = self.guess(&dependency);
                    is_sure = takes_guesses && found.len() == 1;
                }
                if dependency.is_part && is_sure {
                    self.included
                        .extend(found.iter().filter(|&file| file != shader).cloned());
                }
                pending.extend(
                    found
                        .into_iter()
                        .filter(|file| reached.insert(file.clone())),
                );
            }
        }
        reached
    }

    /// Commands may give their folders in different orders, so all but the file's own count alike.
    fn find(
        &mut self,
        dependency: &Dependency,
        from: &Path,
        folders: &BTreeSet<PathBuf>,
    ) -> Vec<PathBuf> {
        let mut look_in = |folder: &Path| {
            dependency.names.iter().find_map(|name| {
                let tried = self
                    .tried
                    .entry(folder.join(name))
                    .or_insert_with_key(|path| {
                        let path = identity(path);
                        (self.files.is_open(&path) || path.is_file()).then_some(path)
                    });
                tried.clone()
            })
        };
        let mut found = Vec::from_iter(from.parent().and_then(&mut look_in));
        if found.is_empty() || dependency.is_angled {
            found.extend(folders.iter().filter_map(|folder| look_in(folder)));
        }
        found
    }

    /// The build may have include folders of which we do not know.
    fn guess(&self, dependency: &Dependency) -> Vec<PathBuf> {
        let names = dependency.names.iter();
        names
            .flat_map(|name| self.project.listing.ending_in(name))
            .cloned()
            .collect()
    }
}
