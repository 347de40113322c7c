//! Finds the stage of a unit for which none is given.

use std::sync::LazyLock;

use glisten_base::{FileId, HashSet, limits};
use glisten_caps::Stage;
use glisten_glsl::{self as glsl, IncludeKind, Includer, Session};
use memchr::memmem::Finder;

use crate::{Compilation, Input, Options};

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
        return crate::hlsl::stated_stage(unit, options, includer);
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
