//! Prints legal IR. Nothing here asks what a language can do, only how it names and spells things.

mod body;
mod dialect;
mod expression;
mod loops;
mod names;
mod schedule;
mod scopes;
mod statement;
mod text;
mod values;

use glisten_base::{HashSet, SideTable};
use glisten_grammar::StorageClass;
use glisten_ir::*;
use names::Names;
pub use text::Text;

use crate::effects::Effects;
use crate::shader::Shader;
use dialect::Dialect;

/// All that is printed, with its names.
pub struct Unit<'a> {
    pub shader: &'a Shader,
    pub module: &'a Module,
    pub dialect: &'static dyn Dialect,
    pub names: Names,
    pub globals: Vec<GlobalId>,
    /// Every type in use, each after its parts.
    pub types: Vec<Type>,
    /// For each function, the globals that it and its callees use.
    pub reached: SideTable<FuncId, Vec<GlobalId>>,
    /// Callees first.
    pub functions: Vec<FuncId>,
    effects: Effects,
}

pub fn print(shader: &Shader) -> String {
    let module = &shader.module;
    let dialect = dialect::of(shader.language());
    // As far as the language allows, declarations come in the order of the source.
    let mut globals = shader.declared_globals();
    let mut functions = module.call_order([shader.entry().function]);
    globals.sort_by_key(|&id| {
        (
            group(module.globals[id].class),
            module.globals[id].span.start.wrapping_sub(1),
        )
    });
    functions.sort_by_key(|&id| {
        (
            id == shader.entry().function,
            module.functions[id].span.start,
        )
    });
    let functions = module.call_order(functions);
    let types = used_types(shader, &globals);
    let names = Names::new(shader, dialect, &globals, &types, &functions);
    let reached = shader.globals_reached();
    let effects = Effects::of(module, &shader.natives);
    let unit = Unit {
        shader,
        module,
        dialect,
        names,
        globals,
        types,
        reached,
        functions,
        effects,
    };
    let mut text = Text::default();
    let derived = body::definitions(&unit);
    for &id in &shader.constants {
        dialect.constant(&unit, &mut text, id, derived.get(&id).map(String::as_str));
    }
    for &ty in &unit.types {
        if let TypeKind::Struct(id) = module.types.kind(ty)
            && !dialect.is_inline_block(&module.types.structs[id])
        {
            text.gap();
            dialect.structure(&unit, &mut text, id);
        }
    }
    let mut last_group = None;
    for &id in &unit.globals {
        let group = group(module.globals[id].class);
        if last_group.replace(group) != Some(group) {
            text.gap();
        }
        dialect.global(&unit, &mut text, id);
    }
    text.gap();
    dialect.prototypes(&unit, &mut text);
    for &id in &unit.functions {
        text.gap();
        body::function(&unit, &mut text, id);
    }
    let mut whole = Text::default();
    dialect.preamble(&unit, &mut whole, text.as_str());
    whole.gap();
    whole.finish() + &text.finish()
}

/// Resources, inputs, outputs, and the shader's own variables.
fn group(class: StorageClass) -> usize {
    let later = [
        StorageClass::Input,
        StorageClass::Output,
        StorageClass::Workgroup,
        StorageClass::Private,
    ];
    later
        .iter()
        .position(|&other| other == class)
        .map_or(0, |at| at + 1)
}

impl Unit<'_> {
    /// `Input` or `Output`, for the struct that stands for those of the entry point.
    pub fn interface_class(&self, id: StructId) -> Option<StorageClass> {
        let has_it = |global: &&GlobalId| {
            self.module.types.kind(self.module.element_type(**global)) == TypeKind::Struct(id)
        };
        let classes = self
            .globals
            .iter()
            .filter(has_it)
            .map(|&global| self.module.globals[global].class);
        classes
            .into_iter()
            .find(|class| matches!(*class, StorageClass::Input | StorageClass::Output))
    }

    pub fn globals_of(&self, class: StorageClass) -> impl Iterator<Item = GlobalId> {
        self.globals
            .iter()
            .copied()
            .filter(move |&id| self.module.globals[id].class == class)
    }
}

fn used_types(shader: &Shader, globals: &[GlobalId]) -> Vec<Type> {
    fn visit(module: &Module, ty: Type, seen: &mut HashSet<Type>, order: &mut Vec<Type>) {
        if seen.insert(ty) {
            match module.types.kind(ty) {
                TypeKind::Array { element: inner, .. }
                | TypeKind::Pointer { pointee: inner, .. } => visit(module, inner, seen, order),
                TypeKind::Struct(id) => {
                    for member in &module.types.structs[id].members {
                        visit(module, member.ty, seen, order);
                    }
                }
                _ => {}
            }
            order.push(ty);
        }
    }
    let module = &shader.module;
    let mut seen = HashSet::default();
    let mut order = Vec::new();
    let mut add = |ty| visit(module, ty, &mut seen, &mut order);
    for &id in globals {
        add(module.global_type(id));
    }
    for &id in &shader.constants {
        add(module.consts[id].ty);
    }
    for func in module
        .live_functions()
        .into_iter()
        .map(|id| &module.functions[id])
    {
        add(func.result);
        for id in func.params().iter().copied().chain(func.live_insts()) {
            add(func.insts[id].ty);
        }
        func.for_each_use(|value| add(module.type_of(func, value)));
    }
    order
}
