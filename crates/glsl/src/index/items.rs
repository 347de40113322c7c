//! The names that a place can see, the members of what stands before a dot, and a file's outline.

use glisten_base::{HashSet, Sources, Span, Symbol};
use glisten_caps::Stage;
use glisten_index::{Item, ItemKind, swizzles};

use super::{Declaration, Record};
use crate::builtins;
use crate::check::Entity;
use crate::dialect::Dialect;
use crate::tree::*;

pub(super) fn storage_word(storage: Storage) -> &'static str {
    match storage {
        Storage::In => "in ",
        Storage::Out => "out ",
        Storage::InOut => "inout ",
        Storage::Uniform => "uniform ",
        Storage::Buffer => "buffer ",
        Storage::Shared => "shared ",
        _ => "",
    }
}

/// A built-in stays one where a shader declares it again.
fn own_span(name: &str, span: Span) -> Span {
    if name.starts_with("gl_") {
        Span::NONE
    } else {
        span
    }
}

impl Program {
    pub(super) fn record(&self) -> &Record {
        self.index
            .as_ref()
            .expect("the program was parsed with an index")
    }

    /// The dialects whose built-ins a function may use: that of the stage or, with capabilities, of each.
    pub(super) fn dialects(&self) -> impl Iterator<Item = Dialect> + '_ {
        let others = if self.uses_capabilities() {
            Stage::ALL
        } else {
            &[]
        };
        [self.dialect]
            .into_iter()
            .chain(others.iter().map(|&stage| Dialect {
                stage,
                ..self.dialect
            }))
    }

    /// Innermost first.
    fn declarations_at(&self, at: Span, sources: &Sources) -> impl Iterator<Item = &Declaration> {
        let order = sources.reading_order(at);
        let file = sources.file_of(at);
        self.record()
            .declarations
            .iter()
            .rev()
            .filter(move |declared| {
                let is_open = declared
                    .until
                    .is_none_or(|end| at.start <= end && sources.file_of(declared.span) == file);
                is_open && sources.reading_order(declared.span) <= order
            })
    }

    /// What each name means at a place: the shader's own, then the built-ins that are legal there.
    pub fn visible(&self, at: Span, sources: &Sources) -> Vec<Item> {
        let own = self
            .declarations_at(at, sources)
            .filter_map(|declared| self.declared_item(declared));
        let variables = self.dialects().flat_map(|dialect| {
            let is_legal = move |row: &&Variable| {
                dialect.allows(row.gate)
                    && (row.built_in.is_some() || dialect.client.is_none() || row.is_color_output())
            };
            let (nameless, named): (Vec<_>, Vec<_>) = builtins::block_instances()
                .filter(|row| dialect.allows(row.gate))
                .partition(|row| row.name == "_");
            let members = nameless
                .into_iter()
                .flat_map(|block| builtins::members(block.ty).map(move |row| (row, block.storage)));
            let rows = builtins::all_variables()
                .map(|row| (row, row.storage))
                .chain(members)
                .filter(move |(row, _)| is_legal(row));
            rows.chain(named.into_iter().map(|row| (row, row.storage)))
        });
        let variables = variables.map(|(row, storage)| {
            let sizes: String = row.sizes.iter().map(|size| format!("[{size}]")).collect();
            Item::new(
                row.name,
                ItemKind::Variable,
                format!("{}{}{sizes} {}", storage_word(storage), row.ty, row.name),
                Span::NONE,
            )
        });
        let functions = builtins::all_functions()
            .filter(|row| self.is_callable(row))
            .map(|row| {
                let declaration = self.pattern_signatures(row).next().map_or_else(
                    || format!("{}(...)", row.name),
                    |signature| signature.to_string(),
                );
                Item::new(row.name, ItemKind::Function, declaration, Span::NONE)
            });
        let mut seen = HashSet::default();
        own.chain(variables)
            .chain(functions)
            .chain(self.legal_words())
            .filter(|item| seen.insert(item.name.clone()))
            .collect()
    }

    /// What may follow the dot at an address. `typed` is offered too if it is a swizzle.
    pub fn members_after(&self, dot: u32, typed: &str) -> Vec<Item> {
        let Some(&(_, ty)) = self
            .record()
            .dots
            .iter()
            .find(|(span, _)| span.start == dot)
        else {
            return Vec::new();
        };
        let length = || {
            Item::new(
                "length",
                ItemKind::Function,
                "int length()".into(),
                Span::NONE,
            )
        };
        match ty {
            Ty::Reference(id) => self.types.references[id]
                .block
                .map_or(Vec::new(), |block| self.fields(Ty::Struct(block))),
            Ty::Numeric(shape) if !shape.is_matrix() => {
                let spell = |count| self.spell(Ty::vector(shape.scalar, count));
                let mut items = swizzles(&["xyzw", "rgba", "stpq"], shape.rows, typed, spell);
                items.extend(shape.is_vector().then(length));
                items
            }
            Ty::Numeric(_) | Ty::Array(_) | Ty::Generic(_) => vec![length()],
            _ => self.fields(ty),
        }
    }

    /// The globals, types and functions of all files.
    pub(super) fn outline(&self) -> Vec<Item> {
        let mut items: Vec<_> = self
            .functions
            .ids()
            .map(|id| self.function_item(id))
            .collect();
        for declared in &self.record().declarations {
            let members = match declared.entity {
                _ if declared.until.is_some() => continue,
                Entity::Functions | Entity::Block => continue,
                Entity::Var(id) if self.is_block(self.vars[id].ty) => {
                    self.fields(self.types.without_arrays(self.vars[id].ty))
                }
                Entity::Type(ty) => self.fields(ty),
                Entity::Var(_) | Entity::Field(..) => Vec::new(),
            };
            items.extend(
                self.declared_item(declared)
                    .map(|item| Item { members, ..item }),
            );
        }
        items
    }

    pub(super) fn declared_item(&self, declared: &Declaration) -> Option<Item> {
        let name = self.name(declared.name);
        let span = own_span(name, declared.span);
        Some(match declared.entity {
            Entity::Var(id) => self.variable_item(declared.name, id, span),
            Entity::Field(block, index) => {
                let Var { ty, qualifiers, .. } = &self.vars[block];
                let item = self.field_item(self.types.as_struct(*ty)?.fields.get(index as usize)?);
                Item {
                    kind: ItemKind::Variable,
                    declaration: storage_word(qualifiers.storage).to_owned() + &item.declaration,
                    ..item
                }
            }
            Entity::Type(_) => Item::new(name, ItemKind::Struct, format!("struct {name}"), span),
            Entity::Block => {
                Item::new(name, ItemKind::Interface, format!("{name} {{ ... }}"), span)
            }
            Entity::Functions => {
                let mut ids = self.functions.ids();
                self.function_item(ids.find(|&id| self.functions[id].name == declared.name)?)
            }
        })
    }

    pub(super) fn variable_item(&self, name: Symbol, id: VarId, span: Span) -> Item {
        let name = self.name(name);
        let var = &self.vars[id];
        let is_const = var.qualifiers.has(Flag::Const);
        let mut declaration = String::new();
        if is_const {
            declaration += "const ";
        }
        if (var.role, var.qualifiers.storage) != (Role::Parameter, Storage::In) {
            declaration += storage_word(var.qualifiers.storage);
        }
        declaration += &format!("{} {name}", self.spell(var.ty));
        if let Some(number) = var.constant.and_then(|id| self.module.default_number(id)) {
            declaration += &format!(" = {number}");
        }
        let kind = match var.role {
            Role::Parameter => ItemKind::Parameter,
            _ if is_const => ItemKind::Constant,
            _ => ItemKind::Variable,
        };
        Item::new(name, kind, declaration, span)
    }

    fn fields(&self, ty: Ty) -> Vec<Item> {
        self.types
            .as_struct(ty)
            .into_iter()
            .flat_map(|it| &it.fields)
            .map(|field| self.field_item(field))
            .collect()
    }

    pub(super) fn field_item(&self, field: &Field) -> Item {
        let name = self.name(field.name);
        let span = own_span(name, field.span);
        Item::new(
            name,
            ItemKind::Member,
            format!("{} {name}", self.spell(field.ty)),
            span,
        )
    }

    pub(super) fn function_item(&self, id: FunctionId) -> Item {
        let Function { name, span, .. } = self.functions[id];
        let extent = self
            .record()
            .bodies
            .iter()
            .find(|body| body.0 == id && body.1.start == span.start)
            .map_or(span, |body| body.1);
        Item {
            extent,
            ..Item::new(
                self.name(name),
                ItemKind::Function,
                self.user_signature(id).to_string(),
                span,
            )
        }
    }
}
