//! Finds the entry points and the stage of a unit for which none is given.

use std::sync::LazyLock;

use glisten_base::{Code, Diagnostic, FileId, HashSet, Span, limits};
use glisten_caps::Stage;
use glisten_glsl::{self as glsl, IncludeKind, Includer, Session};
use memchr::memmem::Finder;

use crate::{Compilation, Input, Options};

/// A way to compile a unit. HLSL and Slang may have several.
pub struct Entry {
    pub stage: Stage,
    /// Given if the unit has several.
    pub function: Option<String>,
}

pub enum NoStage {
    /// Neither the unit nor its name tells.
    Unstated,
    /// The unit cannot be parsed, or has several entry points.
    Reported,
}

impl Options {
    pub fn starting_at(&self, entry: &Entry) -> Options {
        let mut options = self.clone();
        if entry.function.is_some() {
            options.hlsl.entry.clone_from(&entry.function);
        }
        options
    }
}

impl Compilation {
    /// Those that the options leave open: at least one.
    pub fn entries(
        &mut self,
        unit: &Input,
        options: &Options,
        includer: &dyn Includer,
    ) -> Result<Vec<Entry>, NoStage> {
        if !unit.is_hlsl(options) || glisten_hlsl::stage_of_file(&unit.name).is_some() {
            let stage = stage_of(unit, options, includer).ok_or(NoStage::Unstated)?;
            return Ok(vec![Entry {
                stage,
                function: None,
            }]);
        }
        // Warnings are left for the compile. After an error there is none.
        let stated = Compilation::default()
            .stated_entries(unit, options, includer)
            .or_else(|| self.stated_entries(unit, options, includer))
            .ok_or(NoStage::Reported)?;
        if stated.is_empty() {
            return Err(NoStage::Unstated);
        }
        let has_several = stated.len() > 1;
        let entry = |(name, stage)| Entry {
            stage,
            function: has_several.then_some(name),
        };
        Ok(stated.into_iter().map(entry).collect())
    }

    /// That of the only entry point.
    pub fn only_stage(
        &mut self,
        unit: &Input,
        options: &Options,
        includer: &dyn Includer,
    ) -> Result<Stage, NoStage> {
        let entries = self.entries(unit, options, includer)?;
        if let [only] = &entries[..] {
            return Ok(only.stage);
        }
        let names = entries.iter().filter_map(|entry| entry.function.as_deref());
        self.diagnostics.push(several_entries(names));
        Err(NoStage::Reported)
    }

    fn stated_entries(
        &mut self,
        unit: &Input,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Vec<(String, Stage)>> {
        let own = options.for_unit(unit);
        let step = glisten_hlsl::stated_entries;
        self.in_hlsl_session(unit, &own, options, includer, None, step)
    }
}

pub(crate) fn several_entries<'a>(names: impl Iterator<Item = &'a str>) -> Diagnostic {
    let names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    let message = format!(
        "there are several entry points, {}: name one, as with -fentry-point",
        names.join(", ")
    );
    Code::Usage.refusal(Span::NONE, message)
}

/// The stage that `#pragma shader_stage` names, or else the unit's name.
pub fn stage_of(unit: &Input, options: &Options, includer: &dyn Includer) -> Option<Stage> {
    if unit.is_hlsl(options) {
        return glisten_hlsl::stage_of_file(&unit.name)
            .or_else(|| named_stage(unit, options, includer));
    }
    let by_name = Stage::from_file_name(&unit.name);
    if by_name.is_some() && !mentions_stage(unit, includer) {
        return by_name;
    }
    named_stage(unit, options, includer).or(by_name)
}

/// The stage that a unit names in `#pragma shader_stage`. Its errors are left for the compile to report.
pub fn named_stage(unit: &Input, options: &Options, includer: &dyn Includer) -> Option<Stage> {
    if unit.is_hlsl(options) {
        let entries = Compilation::default().stated_entries(unit, options, includer)?;
        let [(_, stage)] = entries[..] else {
            return None;
        };
        return Some(stage);
    }
    let step =
        |session: &mut Session, files: &[FileId]| glsl::list(session, Stage::Vertex, files[0]);
    Compilation::default()
        .in_session(std::slice::from_ref(unit), options, includer, step)?
        .stage
}

/// Whether the pragma may be in a unit or in what it includes. This costs far less than preprocessing.
fn mentions_stage(unit: &Input, includer: &dyn Includer) -> bool {
    static PRAGMA: LazyLock<Finder> = LazyLock::new(|| Finder::new("shader_stage"));
    static DIRECTIVE: LazyLock<Finder> = LazyLock::new(|| Finder::new("include"));
    let mut seen = HashSet::default();
    let mut pending = vec![(unit.name.clone(), unit.text.clone())];
    while let Some((from, text)) = pending.pop() {
        if PRAGMA.find(text.as_bytes()).is_some() || !limits::INCLUDES.allows(seen.len()) {
            return true;
        }
        for at in DIRECTIVE.find_iter(text.as_bytes()) {
            if !text[..at].trim_end_matches([' ', '\t']).ends_with('#') {
                continue;
            }
            let rest = text[at + "include".len()..].trim_start_matches([' ', '\t']);
            let (kind, closer) = match rest.as_bytes().first() {
                Some(b'"') => (IncludeKind::Quoted, '"'),
                Some(b'<') => (IncludeKind::Angled, '>'),
                _ => return true,
            };
            let name = rest[1..].split([closer, '\n']).next().unwrap_or_default();
            if let Ok(file) = includer.include(name, kind, &from)
                && seen.insert(file.identity)
            {
                pending.push((file.name, file.text));
            }
        }
    }
    false
}
