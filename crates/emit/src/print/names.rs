//! Gives everything a name: the source's where that is free and legal, and otherwise one like it.

use std::rc::Rc;

use glisten_base::{HashMap, HashSet, Symbol};
use glisten_caps::Stage;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;

use super::dialect::Dialect;
use crate::edit::semantic;
use crate::shader::Shader;

/// The names that are taken at some place.
#[derive(Clone)]
pub struct Scope {
    dialect: &'static dyn Dialect,
    /// Those that are taken for good. Copies of the scope share them.
    fixed: Rc<HashSet<String>>,
    taken: HashSet<String>,
    /// For each stem, a number up to which there is no need to try.
    counts: HashMap<String, u32>,
}

impl Scope {
    /// Takes a name like `wanted`, or for what has no name, `stem` and a number.
    pub fn claim(&mut self, wanted: &str, stem: &str) -> String {
        let mut name = legal(wanted);
        let is_nameless = name.is_empty();
        if !is_nameless && self.dialect.is_reserved(&name) {
            name.push('_');
        }
        // No ending takes a name out of a family such as `texel*`.
        if !is_nameless
            && self
                .dialect
                .is_reserved(&format!("{}_1", name.trim_end_matches('_')))
        {
            name.insert_str(0, "v_");
        }
        let stem = if is_nameless {
            stem.into()
        } else {
            format!("{}_", name.trim_end_matches('_'))
        };
        let is_taken = |name: &str| self.taken.contains(name) || self.fixed.contains(name);
        if is_nameless || is_taken(&name) {
            let mut count = self.counts.get(&stem).copied().unwrap_or(0);
            while name.is_empty() || is_taken(&name) || self.dialect.is_reserved(&name) {
                count += 1;
                name = format!("{stem}{count}");
            }
            self.counts.insert(stem, count);
        }
        self.taken.insert(name.clone());
        name
    }

    pub fn release(&mut self, name: &str) {
        self.taken.remove(name);
        // A number after a name is used again; one after a stem such as `t` is not.
        let (stem, digits) = name.split_at(name.rfind('_').map_or(0, |at| at + 1));
        if let (Some(count), Ok(number)) = (self.counts.get_mut(stem), digits.parse::<u32>()) {
            *count = number.saturating_sub(1).min(*count);
        }
    }

    /// Keeps the names so far for good, which makes the scope cheap to copy.
    fn fix(&mut self) {
        Rc::make_mut(&mut self.fixed).extend(std::mem::take(&mut self.taken));
        self.counts.clear();
    }
}

/// An identifier that no language keeps for itself by its form. glslang adds a signature to a function's name.
fn legal(wanted: &str) -> String {
    let words = wanted
        .split('(')
        .next()
        .unwrap_or_default()
        .split(|c: char| !c.is_ascii_alphanumeric());
    let name = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_");
    let name = name
        .strip_prefix("gl_")
        .map_or(name.clone(), |rest| format!("gl{rest}"));
    let keeps_underscore =
        wanted.starts_with('_') && name.starts_with(|c: char| c.is_ascii_lowercase());
    let is_macro = name.starts_with("GL_") || name.starts_with("SPEC_CONSTANT_");
    let prefix = if name.starts_with(|c: char| c.is_ascii_digit()) || is_macro {
        "v"
    } else if keeps_underscore {
        "_"
    } else {
        ""
    };
    let suffix = if wanted.ends_with('_') && !name.is_empty() {
        "_"
    } else {
        ""
    };
    format!("{prefix}{name}{suffix}")
}

pub struct Names {
    /// Empty for a block whose members are in scope themselves.
    pub globals: HashMap<GlobalId, String>,
    /// For the blocks that are declared with their variables.
    pub blocks: HashMap<GlobalId, String>,
    pub structs: HashMap<StructId, String>,
    pub members: HashMap<StructId, Vec<String>>,
    pub functions: HashMap<FuncId, String>,
    pub constants: HashMap<ConstId, String>,
    pub scope: Scope,
}

impl Names {
    pub fn new(
        shader: &Shader,
        dialect: &'static dyn Dialect,
        globals: &[GlobalId],
        types: &[Type],
        functions: &[FuncId],
    ) -> Names {
        let module = &shader.module;
        let empty = Scope {
            dialect,
            fixed: Rc::default(),
            taken: HashSet::default(),
            counts: HashMap::default(),
        };
        let mut names = Names {
            globals: HashMap::default(),
            blocks: HashMap::default(),
            structs: HashMap::default(),
            members: HashMap::default(),
            functions: HashMap::default(),
            constants: HashMap::default(),
            scope: empty.clone(),
        };
        names
            .scope
            .taken
            .extend(words_in_templates(shader, functions));
        names.name_entry_point(shader);

        // The application knows the interface and the resources by name, so they choose first.
        let mut globals = globals.to_vec();
        globals.sort_by_key(|&id| {
            matches!(
                module.globals[id].class,
                StorageClass::Private | StorageClass::Workgroup
            )
        });
        for id in globals {
            let name = names.name_global(shader, id);
            names.globals.insert(id, name);
        }
        for &id in &shader.constants {
            let wanted = match (module.const_names.get(&id), &module.consts[id].kind) {
                (Some(&name), _) => module.names[name].into(),
                (
                    None,
                    ConstKind::Spec {
                        id: Some(spec_id), ..
                    },
                ) => format!("constant_{spec_id}"),
                _ => String::new(),
            };
            names
                .constants
                .insert(id, names.scope.claim(&wanted, "derived"));
        }
        names.name_structs(shader, types, empty);
        for &id in functions {
            let wanted = text(module, module.functions[id].name);
            names
                .functions
                .entry(id)
                .or_insert_with(|| names.scope.claim(wanted, "function"));
        }
        names.scope.fix();
        names
    }

    fn name_entry_point(&mut self, shader: &Shader) {
        let name = match (shader.language(), &shader.module.names[shader.entry().name]) {
            (Language::Msl, "main") => self.scope.claim("main0", "main"),
            (Language::Glsl, _) | (_, "main") => "main".into(),
            (_, own) => self.scope.claim(own, "main"),
        };
        self.scope.taken.insert(name.clone());
        self.functions.insert(shader.entry().function, name);
    }

    fn name_global(&mut self, shader: &Shader, id: GlobalId) -> String {
        let module = &shader.module;
        let global = &module.globals[id];
        let own = text(module, global.name);
        let place = place_name(global, shader.entry().stage);
        if shader.language() == Language::Glsl
            && let Some(built_in) = semantic(module, &global.decorations)
        {
            return built_in.into();
        }
        let mut block_name = "";
        if let TypeKind::Struct(block) = module.types.kind(module.element_type(id)) {
            block_name = text(module, module.types.structs[block].name);
            if self
                .scope
                .dialect
                .is_inline_block(&module.types.structs[block])
            {
                let wanted = if block_name.is_empty() {
                    &format!("Block_{place}")
                } else {
                    block_name
                };
                self.blocks.insert(id, self.scope.claim(wanted, "Block"));
                let has_no_variable = own.is_empty() || shader.language() == Language::Hlsl;
                if has_no_variable && module.element_type(id) == module.global_type(id) {
                    self.name_open_members(module, block, own, &place);
                    return String::new();
                }
            }
        }
        if global.class == StorageClass::Private && global.decorations.has(Decoration::NonWritable)
        {
            self.scope.claim(own, "table")
        } else if !own.is_empty() {
            self.scope.claim(own, "global")
        } else if block_name.starts_with(char::is_uppercase) {
            self.scope.claim(&lower_start(block_name), "global")
        } else {
            self.scope.claim(&place, "global")
        }
    }

    /// The members of a block without a variable are in the global scope.
    fn name_open_members(&mut self, module: &Module, block: StructId, variable: &str, place: &str) {
        let prefix = if variable.is_empty() {
            String::new()
        } else {
            format!("{variable}_")
        };
        let mut members = Vec::new();
        for (index, member) in module.types.structs[block].members.iter().enumerate() {
            let wanted = match text(module, member.name) {
                "" => format!("{prefix}{place}_member{index}"),
                name => format!("{prefix}{name}"),
            };
            members.push(self.scope.claim(&wanted, "member"));
        }
        self.members.insert(block, members);
    }

    /// Each struct's members get a copy of the scope `around_members`.
    fn name_structs(&mut self, shader: &Shader, types: &[Type], mut around_members: Scope) {
        let module = &shader.module;
        let mut structs = Vec::new();
        for &ty in types {
            if let TypeKind::Struct(id) = module.types.kind(ty) {
                structs.push((id, &module.types.structs[id]));
            }
        }
        for &(id, definition) in &structs {
            if !self.scope.dialect.is_inline_block(definition) {
                let name = self.scope.claim(text(module, definition.name), "Struct");
                self.structs.insert(id, name);
            }
        }
        // In C++ a member would hide a type or constant from the members after it.
        if matches!(shader.language(), Language::Msl | Language::Hlsl) {
            let outer = self.structs.values().chain(self.constants.values());
            around_members.fixed = Rc::new(outer.cloned().collect());
        }
        for (id, definition) in structs {
            let mut scope = around_members.clone();
            let claim = |member: &Member| scope.claim(text(module, member.name), "member");
            self.members
                .entry(id)
                .or_insert_with(|| definition.members.iter().map(claim).collect());
        }
    }
}

fn text(module: &Module, name: Option<Symbol>) -> &str {
    name.map_or("", |name| &module.names[name])
}

/// For a global without a name, one that every stage gives it, since OpenGL links by name. Empty if it has no place.
fn place_name(global: &Global, stage: Stage) -> String {
    let number = |decoration| global.decorations.literal(decoration);
    let role = match (global.class, stage) {
        (StorageClass::PushConstant, _) => return "constants".into(),
        (StorageClass::Input, Stage::Vertex) => "attribute",
        (StorageClass::Output, Stage::Fragment) => "target",
        _ => "location",
    };
    match (
        global.set_and_binding(),
        number(Decoration::Location),
        number(Decoration::Component),
    ) {
        (Some((set, binding)), ..) => format!("set{set}_binding{binding}"),
        (_, Some(location), None | Some(0)) => format!("{role}{location}"),
        (_, Some(location), Some(component)) => format!("{role}{location}_{component}"),
        _ => String::new(),
    }
}

/// `Lights` as `lights`, and `UBO` as `ubo`.
fn lower_start(name: &str) -> String {
    let capitals = name
        .find(char::is_lowercase)
        .map_or(name.len(), |at| at.saturating_sub(1).max(1));
    name.char_indices()
        .map(|(at, letter)| {
            if at < capitals {
                letter.to_ascii_lowercase()
            } else {
                letter
            }
        })
        .collect()
}

/// The functions, types and scratch variables that templates name, which nothing may hide.
fn words_in_templates(shader: &Shader, functions: &[FuncId]) -> HashSet<String> {
    let mut templates = HashSet::default();
    for &id in functions {
        let func = &shader.module.functions[id];
        let natives = func
            .live_insts()
            .filter_map(|inst| shader.natives.of(&func.insts[inst]));
        templates.extend(natives.map(|native| native.template.as_str()));
    }
    let ends_word = |c: char| !c.is_ascii_alphanumeric() && !"_.:$".contains(c);
    templates
        .into_iter()
        .flat_map(|text| text.split(ends_word))
        .filter_map(|word| word.split(['.', ':']).next())
        .map(String::from)
        .collect()
}
