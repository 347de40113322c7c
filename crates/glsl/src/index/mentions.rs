//! Turns the checker's record into an index.

use glisten_base::{HashMap, Span, Symbol};
use glisten_index::{Index, Item, ItemId, ItemKind, Signature};

use super::Target;
use crate::check::Entity;
use crate::tree::*;

struct Builder<'a> {
    program: &'a Program,
    index: Index,
    entities: HashMap<(Symbol, Entity), ItemId>,
    members: HashMap<(Ty, usize), ItemId>,
    functions: HashMap<FunctionId, ItemId>,
}

impl Program {
    /// The index of a program that was parsed with [`crate::Options::indexes`]. It is given once.
    pub fn take_index(&mut self) -> Index {
        let record = self.index.as_mut();
        let macros = record.map(|record| std::mem::take(&mut record.macros));
        let mut builder = Builder {
            program: self,
            index: macros.unwrap_or_default(),
            entities: HashMap::default(),
            members: HashMap::default(),
            functions: HashMap::default(),
        };
        builder.add_declarations();
        for (name, span, target) in &self.record().uses {
            builder.add_use(*name, *span, target);
        }
        let mut index = builder.index;
        index.outline.extend(self.outline());
        let bodies = &self.record().bodies;
        index.bodies.extend(bodies.iter().map(|body| body.1));
        index.offsets = self.member_offsets();
        index
    }
}

impl Builder<'_> {
    fn add_declarations(&mut self) {
        let program = self.program;
        let mut globals = Vec::new();
        for declared in &program.record().declarations {
            if declared.entity != Entity::Functions
                && let Some(item) = program.declared_item(declared)
            {
                let item = self.index.add(item);
                self.entities.insert((declared.name, declared.entity), item);
                if declared.until.is_none() {
                    globals.push(item);
                }
            }
        }
        for (id, definition) in program.types.structs.iter() {
            for (number, field) in definition.fields.iter().enumerate() {
                let item = self.index.add(program.field_item(field));
                self.members.insert((Ty::Struct(id), number), item);
                globals.push(item);
            }
        }
        for id in program.functions.ids() {
            let item = self.index.add(program.function_item(id));
            self.functions.insert(id, item);
            globals.push(item);
        }
        // The parameters of prototypes are in no scope.
        for (id, var) in program.vars.iter() {
            if let (Role::Parameter, Some(name)) = (var.role, var.name) {
                self.index.add(program.variable_item(name, id, var.span));
            }
        }
        // Units, and the specializations of a function, are joined by name.
        if program.units.len() > 1 {
            self.index.tie_namesakes(globals);
        } else if program.uses_capabilities() {
            let functions = program.functions.ids().map(|id| self.functions[&id]);
            self.index.tie_namesakes(functions);
        }
    }

    fn add_use(&mut self, name: Symbol, span: Span, target: &Target) {
        let Some(item) = self.item_of(name, target) else {
            return;
        };
        match target {
            Target::Header(_) if self.index.items[item].span == span => {}
            Target::Header(_) => self.index.declare_again(span, item),
            _ => self.index.mention(span, item),
        }
    }

    /// `None` for a name that is not declared.
    fn item_of(&mut self, symbol: Symbol, target: &Target) -> Option<ItemId> {
        let program = self.program;
        let name = program.name(symbol);
        let built_in = match *target {
            Target::Entity(entity) => return self.entity_item(symbol, entity),
            Target::Member(ty, number) => return self.members.get(&(ty, number)).copied(),
            Target::Function(id) | Target::Header(id) => return self.functions.get(&id).copied(),
            Target::Part(Ty::Error) => return None,
            Target::Part(ty) => {
                let declaration = format!("{} {name}", program.spell(ty));
                Item::new(name, ItemKind::Member, declaration, Span::NONE)
            }
            Target::BuiltIn(result, ref params) => {
                let signature = Signature {
                    head: format!("{} {name}", program.spell(result)),
                    params: params.iter().map(|&ty| program.spell(ty)).collect(),
                };
                Item::function(name, ItemKind::Function, signature, Span::NONE)
            }
            Target::Qualifier => Item::word(name, ItemKind::Keyword),
        };
        Some(self.index.add(built_in))
    }

    fn entity_item(&mut self, name: Symbol, entity: Entity) -> Option<ItemId> {
        if let Some(&known) = self.entities.get(&(name, entity)) {
            return Some(known);
        }
        if matches!(entity, Entity::Var(id) if self.program.vars[id].ty == Ty::Error) {
            return None;
        }
        let predeclared = super::Declaration {
            name,
            entity,
            span: Span::NONE,
            until: None,
        };
        let item = self.index.add(self.program.declared_item(&predeclared)?);
        self.entities.insert((name, entity), item);
        Some(item)
    }
}
