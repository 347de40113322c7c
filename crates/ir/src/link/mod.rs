//! Joins modules that were compiled apart.
//!
//! A function or variable is exported or imported by the name in its `LinkageAttributes`. Beyond that, two
//! declarations of one input, output or resource become one if they are alike, and so do two structs.
//! Linking may come before selection, so that a library's target switches follow its user's profile.

mod merge;

use glisten_base::{Code, Diagnostic, HashMap, Span, Symbol};
use glisten_grammar::{Decoration, LinkageType};

use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Export(Symbol),
    Import(Symbol),
}

impl Linkage {
    pub fn of(decorations: &Decorations) -> Option<Linkage> {
        match *decorations.get(Decoration::LinkageAttributes)? {
            [Operand::Text(name), Operand::Literal(kind)] if kind == LinkageType::Import.0 => {
                Some(Linkage::Import(name))
            }
            [Operand::Text(name), _] => Some(Linkage::Export(name)),
            _ => None,
        }
    }

    pub fn decorate(self, decorations: &mut Decorations) {
        let (name, kind) = match self {
            Linkage::Export(name) => (name, LinkageType::Export),
            Linkage::Import(name) => (name, LinkageType::Import),
        };
        decorations.0.push(Attribute {
            kind: Decoration::LinkageAttributes,
            args: smallvec![Operand::Text(name), Operand::Literal(kind.0)],
        });
    }
}

/// Adds `libraries` to a module, and resolves every import that its entry points reach. Nothing is exported
/// afterwards. All the modules' spans are of one set of sources.
pub fn link(module: &mut Module, libraries: &[Module]) -> Result<(), Diagnostic> {
    for library in libraries {
        merge::merge(module, library)?;
    }
    let functions = module.functions.iter();
    let functions = resolve(
        module,
        functions.map(|(id, func)| Symbolic {
            id,
            decorations: &func.decorations,
            span: func.span,
            types: signature(func),
        }),
    )?;
    let globals = module.globals.iter();
    let globals = resolve(
        module,
        globals.map(|(id, global)| Symbolic {
            id,
            decorations: &global.decorations,
            span: global.span,
            types: vec![global.ty],
        }),
    )?;
    for func in module.functions.values_mut() {
        for arg in func.insts.values_mut().flat_map(|inst| &mut inst.args) {
            if let Operand::Func(callee) = arg {
                *callee = functions.get(callee).copied().unwrap_or(*callee);
            }
        }
        func.map_uses(|value| match value {
            Value::Global(id) => Value::Global(globals.get(&id).copied().unwrap_or(id)),
            _ => value,
        });
    }
    let reached = module.call_order(module.entry_points.iter().map(|entry| entry.function));
    check_reached(module, &reached)?;
    for func in module.functions.values_mut() {
        func.decorations.remove(Decoration::LinkageAttributes);
    }
    for global in module.globals.values_mut() {
        global.kept &= !matches!(Linkage::of(&global.decorations), Some(Linkage::Import(_)));
        global.decorations.remove(Decoration::LinkageAttributes);
    }
    let linkage = glisten_caps::Atom::capability(glisten_grammar::Capability::Linkage);
    let linkage = glisten_caps::AtomSet::closure([linkage]);
    module.header.declared = module.header.declared.without(&linkage);
    Ok(())
}

/// A function or a variable, as far as linking cares.
struct Symbolic<'a, I> {
    id: I,
    decorations: &'a Decorations,
    span: Span,
    types: Vec<Type>,
}

fn signature(func: &Function) -> Vec<Type> {
    let params = if func.regions.is_empty() {
        &[]
    } else {
        func.params()
    };
    let params = params.iter().map(|&param| func.insts[param].ty);
    params.chain([func.result]).collect()
}

/// Gives the export for each import that has one.
fn resolve<'a, I: Copy + Eq + std::hash::Hash>(
    module: &Module,
    items: impl Iterator<Item = Symbolic<'a, I>>,
) -> Result<HashMap<I, I>, Diagnostic> {
    let mut exports = HashMap::<Symbol, Symbolic<I>>::default();
    let mut imports = Vec::new();
    for item in items {
        match Linkage::of(item.decorations) {
            Some(Linkage::Import(name)) => imports.push((name, item)),
            Some(Linkage::Export(name)) => {
                let span = item.span;
                if let Some(earlier) = exports.insert(name, item) {
                    let message = format!("two modules export `{}`", &module.names[name]);
                    let error = Code::Link.error(span, message);
                    return Err(error.note(earlier.span, "the other definition"));
                }
            }
            None => {}
        }
    }
    let mut resolved = HashMap::default();
    for (name, import) in imports {
        let Some(export) = exports.get(&name) else {
            continue;
        };
        if export.types != import.types {
            let message = format!("`{}` is exported with another type", &module.names[name]);
            let error = Code::Link.error(import.span, message);
            return Err(error.note(export.span, "the definition"));
        }
        resolved.insert(import.id, export.id);
    }
    Ok(resolved)
}

/// `order` has callees before their callers, unless there is a cycle.
fn check_reached(module: &Module, order: &[FuncId]) -> Result<(), Diagnostic> {
    let used = module.globals_used_by(order.iter().copied());
    let globals = module.globals.iter().filter(|&(id, _)| used[id]);
    let functions = order.iter().map(|&id| &module.functions[id]);
    let all = functions
        .map(|func| (&func.decorations, func.span))
        .chain(globals.map(|(_, global)| (&global.decorations, global.span)));
    for (decorations, span) in all {
        if let Some(Linkage::Import(name)) = Linkage::of(decorations) {
            let message = format!("no module exports `{}`", &module.names[name]);
            return Err(Code::Link.error(span, message));
        }
    }
    let mut is_done = module.functions.table(false);
    for &id in order {
        let mut cycle = None;
        module.functions[id].for_each_callee(|callee, span| {
            if !is_done[callee] {
                cycle = Some(span);
            }
        });
        if let Some(span) = cycle {
            return Err(Code::Recursion.error(span, "the modules call each other in a cycle"));
        }
        is_done[id] = true;
    }
    Ok(())
}
