//! The shaders of a workspace, and the ways in which each is compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use glisten_caps::Stage;
use glisten_compiler::{Depth, Draft, Input, Options, Reading};
use glisten_glsl::{Includer, Profile, Version};

use crate::checked::Checked;
use crate::commands::{self, Command, DATABASE, ReadCommand};
use crate::files::{Files, Language, ending};
use crate::listing::{HEADER_ENDINGS, Listing};
use crate::settings::Settings;

pub struct Project {
    /// The workspace's folders.
    pub roots: Vec<PathBuf>,
    pub settings: Settings,
    reader: ReadCommand,
    /// The folders of open files that are outside the roots. Their subfolders are not searched.
    loose: BTreeSet<PathBuf>,
    pub listing: Listing,
    /// The databases and lists, each with the time at which it had been changed when it was read.
    command_files: Vec<(PathBuf, Option<SystemTime>)>,
    commands: Vec<Command>,
    /// The numbers of the commands that compile each file.
    commands_of: BTreeMap<PathBuf, Vec<usize>>,
    /// What is wrong with those files, until the user has been told.
    pub complaints: Vec<String>,
}

/// One way to compile a shader.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Job {
    pub shader: PathBuf,
    command: Option<usize>,
}

impl Project {
    pub fn new(roots: Vec<PathBuf>, reader: ReadCommand) -> Project {
        Project {
            roots,
            settings: Settings::default(),
            reader,
            loose: BTreeSet::new(),
            listing: Listing::default(),
            command_files: Vec::new(),
            commands: Vec::new(),
            commands_of: BTreeMap::new(),
            complaints: Vec::new(),
        }
    }

    /// What the settings' paths start from.
    pub fn root(&self) -> &Path {
        self.roots.first().map_or(Path::new(""), PathBuf::as_path)
    }

    /// Whether the search covers a file.
    pub fn holds(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
            || path
                .parent()
                .is_some_and(|folder| self.loose.contains(folder))
    }

    /// Has the search cover a file that is opened. Says whether that is news.
    pub fn cover(&mut self, path: &Path) -> bool {
        if !path.is_absolute() || self.holds(path) {
            return false;
        }
        path.parent()
            .is_some_and(|folder| self.loose.insert(folder.into()))
    }

    /// Searches the folders, and reads the commands that have changed.
    pub fn search(&mut self) {
        self.listing = Listing::search(&self.roots, &self.loose);
        self.read_commands();
    }

    /// Reads them all again if any file has changed.
    pub fn read_commands(&mut self) {
        let paths = self
            .settings
            .commands
            .as_ref()
            .unwrap_or(&self.listing.command_files)
            .clone();
        let with_time = |path: PathBuf| {
            let time = path.metadata().and_then(|file| file.modified()).ok();
            (path, time)
        };
        let files: Vec<_> = paths.into_iter().map(with_time).collect();
        if files == self.command_files {
            return;
        }
        self.commands.clear();
        for (path, _) in &files {
            let mut fault = None;
            let known = self.commands.len();
            for command in commands::read(path, self.root(), self.reader) {
                match command {
                    Ok(command) if command.files[0].is_file() => self.commands.push(command),
                    Ok(_) => {}
                    Err(why) => _ = fault.get_or_insert(why),
                }
            }
            // A list that was only found may be of anything.
            let is_meant = self.settings.commands.is_some()
                || path.ends_with(DATABASE)
                || self.commands.len() > known;
            if is_meant && let Some(why) = fault {
                self.complaints.push(format!("{}: {why}", path.display()));
            }
        }
        self.command_files = files;
        self.commands_of.clear();
        for (number, command) in self.commands.iter().enumerate() {
            for file in &command.files {
                self.commands_of
                    .entry(file.clone())
                    .or_default()
                    .push(number);
            }
        }
    }

    /// The files that commands name.
    pub fn compiled(&self) -> impl Iterator<Item = &PathBuf> {
        self.commands_of.keys()
    }

    /// There is at least one.
    pub fn jobs(&self, path: &Path) -> Vec<Job> {
        let Some(numbers) = self.commands_of.get(path) else {
            let shader = path.into();
            return vec![Job {
                shader,
                command: None,
            }];
        };
        let job = |&number: &usize| Job {
            shader: self.commands[number].files[0].clone(),
            command: Some(number),
        };
        numbers.iter().map(job).collect()
    }

    pub fn command(&self, job: &Job) -> Option<&Command> {
        Some(&self.commands[job.command?])
    }

    pub fn include_folders(&self, job: &Job) -> Vec<PathBuf> {
        let mut folders = self
            .command(job)
            .map_or(Vec::new(), |command| command.include_folders.clone());
        folders.extend_from_slice(&self.settings.include_folders);
        folders
    }

    /// Whether nothing tells where a job's includes are, so that the whole workspace will do.
    pub fn guesses_folders(&self, job: &Job) -> bool {
        job.command.is_none() && self.settings.include_folders.is_empty()
    }

    /// Whether a file is to be read through a shader that includes it, if there is one.
    pub fn may_be_header(&self, path: &Path, files: &Files) -> bool {
        if self.commands_of.contains_key(path) {
            return false;
        }
        let Some(unit) = files.input(path) else {
            return false;
        };
        match files.language(path, &unit) {
            Language::Glsl => !unit.has_version() && !unit.text.contains("mainImage"),
            Language::Hlsl | Language::Slang => glisten_hlsl::stage_of_file(&unit.name).is_none(),
        }
    }

    /// Whether a file means so little alone that its errors would mislead.
    pub fn is_fragmentary(&self, path: &Path, files: &Files) -> bool {
        if !self.may_be_header(path, files) {
            return false;
        }
        let Some(unit) = files.input(path) else {
            return false;
        };
        match files.language(path, &unit) {
            Language::Glsl => {
                Stage::from_file_name(&unit.name).is_none() && !unit.text.contains("void main")
            }
            Language::Hlsl | Language::Slang => {
                ending(path) == "hlsli" || HEADER_ENDINGS.contains(&ending(path))
            }
        }
    }

    /// `None` if the shader cannot be read, or brings out a bug.
    pub fn read(&self, job: &Job, files: &Files, depth: Depth) -> Option<Checked> {
        crate::surviving(|| self.check(job, files, depth))?
    }

    fn check(&self, job: &Job, files: &Files, depth: Depth) -> Option<Checked> {
        let mut units = vec![files.input(&job.shader)?];
        let mut options = Options::default();
        let mut stage = None;
        match self.command(job) {
            Some(command) => {
                options = command.options.clone();
                stage = command.stage;
                if !units[0].is_hlsl(&options) {
                    units.extend(
                        command.files[1..]
                            .iter()
                            .filter_map(|path| files.input(path)),
                    );
                }
            }
            None => match files.language(&job.shader, &units[0]) {
                Language::Glsl => {}
                Language::Hlsl => {
                    options.reads_hlsl = true;
                    stage = glisten_hlsl::stage_of_file(&units[0].name).or(self.settings.stage);
                }
                Language::Slang => options.hlsl.slang = Some(Default::default()),
            },
        }
        self.settings.add_to(&mut options);
        let mut folders = self.include_folders(job);
        let mut warning = None;
        if units[0].is_hlsl(&options) {
            // As in DXC, a header may name another from the folder of the shader.
            folders.extend(job.shader.parent().map(Path::to_owned));
        }
        let includer = files.includer(folders, self.guesses_folders(job).then_some(&self.listing));
        if !units[0].is_hlsl(&options) {
            let own = stage.unwrap_or_else(|| self.glsl_stage(&units[0], &options, &includer));
            stage = Some(own);
            if job.command.is_none() {
                if let Some(sketch) = units[0].sketch(&options, &includer) {
                    warning = options.allow(sketch, &units[0], &includer);
                    stage = Some(sketch.stage());
                } else if self.is_fragmentary(&job.shader, files) {
                    options.glsl.default_version = Version {
                        number: 460,
                        profile: Profile::Core,
                    };
                } else {
                    warning = options.allow_if_sketch(&units[0], own);
                }
            }
        }
        let mut draft = Draft::new(&Reading {
            units: &units,
            stage,
            options: &options,
            platforms: &self.settings.platforms,
            includer: &includer,
            depth,
        })?;
        draft.compilation.diagnostics.extend(warning);
        Some(Checked::new(draft, units[0].text.len()))
    }

    fn glsl_stage(&self, unit: &Input, options: &Options, includer: &dyn Includer) -> Stage {
        glisten_compiler::stage_of(unit, options, includer)
            .or(self.settings.stage)
            .unwrap_or(Stage::Fragment)
    }
}
