//! OpenGL links by name: what has one name in two stages must be one thing, declared alike.

use glisten_base::{HashMap, HashSet, Symbol};
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::interface::Varying;
use glisten_ir::*;

fn text(module: &Module, name: Option<Symbol>) -> &str {
    name.map_or("", |name| &module.names[name])
}

/// Renames each resource that has the name of another stage's, unless both are the same declaration of the same
/// binding. Its name then ends in its stage's.
pub fn name_for_opengl(modules: &mut [Module]) {
    // For each name, what it stands for.
    let mut meanings = HashMap::<String, String>::default();
    for module in modules {
        let is_used = module.globals_used_by(module.live_functions());
        let stage = module.entry_points[0].stage.name();
        for id in module.globals.ids().filter(|&id| is_used[id]) {
            let names = linked_names(module, id);
            let meaning = describe(module, id);
            let clashes = |name: &String| meanings.get(name).is_some_and(|known| *known != meaning);
            if names.iter().any(clashes) {
                rename(module, id, stage);
            }
            for name in linked_names(module, id) {
                meanings.insert(name, describe(module, id));
            }
        }
    }
}

/// The names by which the linker knows a variable. What has none will be named after its place.
fn linked_names(module: &Module, id: GlobalId) -> Vec<String> {
    let global = &module.globals[id];
    let own = text(module, global.name);
    let block = module.types.as_struct(module.element_type(id));
    match (global.class, block) {
        (StorageClass::UniformConstant, _) if own.is_empty() => vec![place(global)],
        (StorageClass::UniformConstant, _) => vec![own.into()],
        (
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant,
            Some(block),
        ) => {
            let mut names = vec![block_name(module, id, block)];
            if own.is_empty() {
                let members = block.members.iter().map(|member| text(module, member.name));
                names.extend(members.filter(|name| !name.is_empty()).map(String::from));
            }
            names
        }
        _ => Vec::new(),
    }
}

fn place(global: &Global) -> String {
    match global.set_and_binding() {
        Some((set, binding)) => format!("set{set}_binding{binding}"),
        None => "constants".into(),
    }
}

fn block_name(module: &Module, id: GlobalId, block: &Struct) -> String {
    match text(module, block.name) {
        "" => format!("Block_{}", place(&module.globals[id])),
        name => name.into(),
    }
}

fn rename(module: &mut Module, id: GlobalId, stage: &str) {
    let own = text(module, module.globals[id].name);
    let place = place(&module.globals[id]);
    let variable = match module.types.kind(module.element_type(id)) {
        TypeKind::Struct(block) if module.globals[id].class != StorageClass::UniformConstant => {
            // A variable takes the members out of the global scope.
            let variable = if own.is_empty() {
                format!("{place}_{stage}")
            } else {
                own.into()
            };
            let name = format!(
                "{}_{stage}",
                block_name(module, id, &module.types.structs[block])
            );
            module.types.structs[block].name = Some(module.names.intern(&name));
            variable
        }
        _ if own.is_empty() => format!("{place}_{stage}"),
        _ => format!("{own}_{stage}"),
    };
    module.globals[id].name = Some(module.names.intern(&variable));
}

/// All of a declaration that the linker compares.
fn describe(module: &Module, id: GlobalId) -> String {
    let global = &module.globals[id];
    let has_variable = !text(module, global.name).is_empty();
    let mut description = format!("{:?} {has_variable} ", global.class);
    describe_decorations(&global.decorations, &mut description);
    describe_type(module, module.global_type(id), &mut description);
    description
}

fn describe_decorations(decorations: &Decorations, description: &mut String) {
    let mut all: Vec<_> = decorations
        .0
        .iter()
        .map(|it| (it.kind.0, decorations.literal(it.kind)))
        .collect();
    all.sort_unstable();
    *description += &format!("{all:?}");
}

fn describe_type(module: &Module, ty: Type, description: &mut String) {
    match module.types.kind(ty) {
        TypeKind::Array {
            element,
            length,
            stride,
        } => {
            let length = length.and_then(|length| module.default_number(length));
            *description += &format!("[{:?} {stride:?}]", length.map(|it| it.bits));
            describe_type(module, element, description);
        }
        TypeKind::Struct(id) => {
            let definition = &module.types.structs[id];
            *description += text(module, definition.name);
            for member in &definition.members {
                *description += &format!("{{{} ", text(module, member.name));
                describe_decorations(&member.decorations, description);
                describe_type(module, member.ty, description);
                *description += "}";
            }
        }
        TypeKind::SampledImage(image) => describe_type(module, image, description),
        kind => *description += &format!("{kind:?}"),
    }
}

/// Gives out names for varyings that nothing else has in any stage.
pub(super) struct Unused(HashSet<String>);

impl Unused {
    pub fn in_any_of(modules: &[Module]) -> Unused {
        let mut taken = HashSet::default();
        for module in modules {
            let stage = module.entry_points[0].stage;
            for (id, global) in module.globals.iter() {
                let is_varying = matches!(global.class, StorageClass::Input | StorageClass::Output)
                    && crate::shader::is_between_stages(stage, global.class);
                if !is_varying {
                    taken.insert(text(module, global.name).to_owned());
                    taken.extend(linked_names(module, id));
                }
            }
        }
        Unused(taken)
    }

    /// The writer's own name where that is free.
    pub fn claim(&mut self, writer: &Module, varying: &Varying) -> String {
        let own = writer.global_name(varying.global);
        let element = writer
            .types
            .without_arrays(writer.global_type(varying.global));
        let is_whole = element == varying.shape.ty()
            && writer.globals[varying.global]
                .decorations
                .literal(Decoration::Location)
                == Some(varying.location);
        let is_plain = own.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let mut name = match own {
            _ if own.is_empty() || !is_plain => format!("location{}", varying.location),
            _ if is_whole => own.to_owned(),
            _ => format!("{own}_{}", varying.location),
        };
        while !self.0.insert(name.clone()) {
            name = format!("{name}_{}", writer.entry_points[0].stage.suffix());
        }
        name
    }
}
