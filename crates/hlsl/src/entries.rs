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
    entries.retain(|(name, _)| wanted.is_none_or(|wanted| name == wanted));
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
    let is_main = |function: &Function| &names[function.path.last.name.symbol] == "main";
    functions(tree).into_iter().any(is_main)
}

fn staged(tree: &Tree, names: &Interner) -> Vec<(String, Stage)> {
    let mut entries = Vec::new();
    for function in functions(tree) {
        if let Some(stage) = interface::stated_stage(function, tree, names) {
            entries.push((names[function.path.last.name.symbol].to_string(), stage));
        }
    }
    // A prototype may have the attributes too.
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.dedup();
    entries
}

/// Those at the top level of the file itself, in either language.
fn functions(tree: &Tree) -> Vec<&Function> {
    let mut functions: Vec<&Function> = Vec::new();
    for declaration in &tree.declarations {
        if let Declaration::Function(function) = declaration {
            functions.push(function);
        }
    }
    if let Some(module) = tree.program.modules.first() {
        for item in &module.items {
            if let ItemKind::Function(function, _) = &item.kind {
                functions.push(function);
            }
        }
    }
    functions
}
