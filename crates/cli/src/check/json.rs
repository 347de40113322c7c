//! What `check` prints for programs. `docs/capabilities.md` has the format, which only ever grows.

use glisten_base::{Diagnostic, Severity, Sources, Span};
use glisten_caps::{Atom, Platform};
use glisten_compiler::Least;
use serde_json::{Map, Value, json};

use super::Checked;

pub fn report(all: &[Checked], platforms: &[Platform]) -> Value {
    let shader = |checked: &Checked| {
        let fits =
            |index: usize| Value::from(checked.fits.as_ref().is_some_and(|fits| fits[index]));
        json!({
            "file": checked.name,
            "diagnostics": checked.compilation.diagnostics.iter().map(|it| diagnostic(checked, it)).collect::<Value>(),
            "profiles": platforms.iter().enumerate().map(|(index, platform)| (platform.name.clone(), fits(index))).collect::<Map<_, _>>(),
            "entry_points": checked.least.iter().map(entry_point).collect::<Value>(),
        })
    };
    json!({ "shaders": all.iter().map(shader).collect::<Value>() })
}

fn located(checked: &Checked, span: Span, message: &str) -> Value {
    let place = checked.compilation.sources.locate(span);
    json!({
        "file": place.map_or(&checked.name[..], |place| place.name),
        "line": place.map(|place| place.line),
        "column": place.map(|place| place.column),
        "message": message,
    })
}

fn diagnostic(checked: &Checked, diagnostic: &Diagnostic) -> Value {
    let mut object = located(checked, diagnostic.span, &diagnostic.message);
    object["severity"] = if diagnostic.severity == Severity::Warning {
        "warning"
    } else {
        "error"
    }
    .into();
    object["code"] = diagnostic.code.name().into();
    object["lint"] = diagnostic.code.lint_name().into();
    object["edit"] = edit(&checked.compilation.sources, diagnostic).into();
    object["notes"] = diagnostic
        .notes
        .iter()
        .map(|note| located(checked, note.span, &note.message))
        .collect();
    object
}

fn edit(sources: &Sources, diagnostic: &Diagnostic) -> Option<Value> {
    let edit = diagnostic.applicable_edit(sources)?;
    let start = sources.locate_physically(edit.span.start)?;
    let end = sources.locate_physically(edit.span.end)?;
    Some(json!({
        "file": start.name,
        "line": start.line,
        "column": start.column,
        "end_line": end.line,
        "end_column": end.column,
        "replacement": edit.replacement,
    }))
}

fn entry_point(least: &Least) -> Value {
    json!({
        "name": least.name,
        "stage": least.stage.name(),
        "least_profiles": Atom::TARGETS.iter().map(Atom::to_string).zip(least.profiles.clone().map(Value::from)).collect::<Map<_, _>>(),
        "vulkan": least.vulkan.as_ref().map(|vulkan| json!({
            "version": format!("1.{}", vulkan.minor),
            "extensions": vulkan.extensions,
            "features": vulkan.features,
            "properties": vulkan.properties,
            "not_allowed": vulkan.forbidden.iter().map(Atom::to_string).collect::<Value>(),
        })),
    })
}
