//! Finds a file's entry points from its syntax alone, for callers that name none.

use glisten_base::{FileId, Interner};
use glisten_caps::Stage;

use crate::syntax::slang::ItemKind;
use crate::syntax::{Declaration, Function, Tree};
use crate::{Options, Session, interface, read};

/// The functions whose attributes tell a stage, unless the file cannot be parsed. If the options name an entry point, or
/// HLSL has a `main`, no other function counts.
pub fn stated_entries(session: &mut Session, file: FileId) -> Option<Vec<(String, Stage)>> {
    let mut names = Interner::default();
    let tree = read(session, &mut names, file)?;
    let options = session.options;
    let wanted = match &options.entry {
        Some(name) => Some(name.as_str()),
        None if options.slang.is_none() && has_main(&tree, &names) => Some("main"),
        None => None,
    };
    let mut entries = staged(&tree, &names);
    entries.retain(|(name, _)| wanted.is_none_or(|wanted| *name == wanted.replace('.', "::")));
    Some(entries)
}

/// The entry point of HLSL that has no `main`, if just one function is of the options' stage.
pub(crate) fn only_of_stage(options: &Options, tree: &Tree, names: &Interner) -> Option<String> {
    if has_main(tree, names) {
        return None;
    }
    let mut entries = staged(tree, names);
    entries.retain(|&(_, stage)| Some(stage) == options.stage);
    let [(name, _)] = entries.try_into().ok()?;
    Some(name)
}

/// For an editor: takes `main` if it has a stage, or else the only entry point. Any other file is a library.
pub(crate) fn guess_entry(options: &mut Options, tree: &Tree, names: &Interner) {
    let entries = staged(tree, names);
    let is_main_staged = options.stage.is_some() || entries.iter().any(|(name, _)| name == "main");
    if has_main(tree, names) && is_main_staged {
        return;
    }
    options.stage = None;
    match &entries[..] {
        [(only, _)] => options.entry = Some(only.clone()),
        _ => options.is_library = true,
    }
}

fn has_main(tree: &Tree, names: &Interner) -> bool {
    functions(tree, names)
        .iter()
        .any(|(name, _)| name == "main")
}

fn staged(tree: &Tree, names: &Interner) -> Vec<(String, Stage)> {
    let mut entries = Vec::new();
    for (name, function) in functions(tree, names) {
        if let Some(stage) = interface::stated_stage(function, tree, names) {
            entries.push((name, stage));
        }
    }
    // A prototype may have the attributes too.
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.dedup();
    entries
}

/// Those of the file itself that are no members, in either language. A name has the namespaces around it.
fn functions<'a>(tree: &'a Tree, names: &Interner) -> Vec<(String, &'a Function)> {
    let mut found = Vec::new();
    let mut add = |prefix: &str, function: &'a Function| {
        let name = &names[function.path.last.name.symbol];
        found.push((format!("{prefix}{name}"), function));
    };
    let mut pending = vec![(String::new(), &tree.declarations)];
    while let Some((prefix, declarations)) = pending.pop() {
        for declaration in declarations {
            match declaration {
                Declaration::Function(function) => add(&prefix, function),
                Declaration::Namespace(None, inner) => pending.push((prefix.clone(), inner)),
                Declaration::Namespace(Some(name), inner) => {
                    pending.push((format!("{prefix}{}::", &names[name.symbol]), inner));
                }
                _ => {}
            }
        }
    }
    let own = tree.program.modules.first();
    let mut pending = Vec::from_iter(own.map(|module| (String::new(), &module.items)));
    while let Some((prefix, items)) = pending.pop() {
        for item in items {
            match &item.kind {
                ItemKind::Function(function, _) => add(&prefix, function),
                ItemKind::Namespace(inner) => {
                    pending.push((format!("{prefix}{}::", &names[item.name.symbol]), inner));
                }
                _ => {}
            }
        }
    }
    found
}
