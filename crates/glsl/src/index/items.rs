//! The names that a place can see, the members of what stands before a dot, and a file's outline.

use glisten_base::{HashSet, Sources, Span};
use glisten_caps::Stage;

use super::{Declaration, Index};
use crate::builtins;
use crate::check::Entity;
use crate::dialect::Dialect;
use crate::tree::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Variable,
    Constant,
    Member,
    Function,
    Struct,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub name: String,
    pub kind: ItemKind,
    /// As GLSL would declare it.
    pub declaration: String,
    /// Of its name; none for a built-in.
    pub span: Span,
    /// All of a function's definition.
    pub extent: Span,
    pub members: Vec<Item>,
}

impl Item {
    pub(super) fn new(name: &str, kind: ItemKind, declaration: String, span: Span) -> Item {
        Item {
            name: name.into(),
            kind,
            declaration,
            span,
            extent: span,
            members: Vec::new(),
        }
    }
}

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

impl Program {
    pub(super) fn index(&self) -> &Index {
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
        self.index()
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
            .filter(|item| seen.insert(item.name.clone()))
            .collect()
    }

    /// What the word under a span means. For a call, that is the overload that was chosen.
    pub fn item_at(&self, word: Span, sources: &Sources) -> Option<Item> {
        let name = sources.text(word);
        let called = self
            .exprs
            .values()
            .filter(|expr| expr.span.start == word.start)
            .find_map(|expr| match expr.kind {
                ExprKind::Call(id, _) if self.name(self.functions[id].name) == name => {
                    Some(self.function_item(id))
                }
                ExprKind::Builtin(row, args) if row.name == name => {
                    let args: Vec<_> = self
                        .list(args)
                        .iter()
                        .map(|&arg| self.spell(self.exprs[arg].ty))
                        .collect();
                    Some(Item::new(
                        name,
                        ItemKind::Function,
                        format!("{} {name}({})", self.spell(expr.ty), args.join(", ")),
                        Span::NONE,
                    ))
                }
                _ => None,
            });
        let defined = || {
            self.functions
                .ids()
                .find(|&id| self.functions[id].span == word)
                .map(|id| self.function_item(id))
        };
        let field = || {
            self.types
                .structs
                .values()
                .flat_map(|it| &it.fields)
                .find(|field| field.span == word)
                .map(|field| self.field_item(field))
        };
        let named = || {
            self.visible(word, sources)
                .into_iter()
                .find(|item| item.name == name)
        };
        called.or_else(defined).or_else(field).or_else(named)
    }

    /// What may follow the dot at an address. `typed` is offered too if it is a swizzle.
    pub fn members_after(&self, dot: u32, typed: &str) -> Vec<Item> {
        let Some(&(_, ty)) = self.index().dots.iter().find(|(span, _)| span.start == dot) else {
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
                let sets = ["xyzw", "rgba", "stpq"].map(|set| &set[..shape.rows.into()]);
                let is_swizzle = |word: &&str| {
                    (1..=4).contains(&word.len())
                        && sets
                            .iter()
                            .any(|set| word.chars().all(|letter| set.contains(letter)))
                };
                let usual = sets[..2].iter().flat_map(|set| {
                    (0..set.len())
                        .map(|at| &set[at..=at])
                        .chain((2..=set.len()).map(|end| &set[..end]))
                });
                let mut seen = HashSet::default();
                let swizzles = usual
                    .chain([typed])
                    .filter(is_swizzle)
                    .filter(|word| seen.insert(*word))
                    .map(|word| {
                        let ty = self.spell(Ty::vector(shape.scalar, word.len() as u8));
                        Item::new(word, ItemKind::Member, format!("{ty} {word}"), Span::NONE)
                    });
                swizzles.chain(shape.is_vector().then(length)).collect()
            }
            Ty::Numeric(_) | Ty::Array(_) | Ty::Generic(_) => vec![length()],
            _ => self.fields(ty),
        }
    }

    /// The globals, types and functions of all files.
    pub fn outline(&self) -> Vec<Item> {
        let globals = self.index().declarations.iter().filter(|declared| {
            declared.until.is_none() && !matches!(declared.entity, Entity::Functions)
        });
        let functions = self.functions.ids().map(|id| self.function_item(id));
        let mut items: Vec<_> = globals
            .filter_map(|declared| self.declared_item(declared))
            .chain(functions)
            .collect();
        items.sort_by_key(|item| item.span.start);
        items
    }

    fn declared_item(&self, declared: &Declaration) -> Option<Item> {
        let name = self.name(declared.name);
        let span = declared.span;
        Some(match declared.entity {
            Entity::Var(id) => {
                let Var {
                    ty,
                    qualifiers,
                    constant,
                    role,
                    ..
                } = &self.vars[id];
                let is_block = self.is_block(*ty);
                let storage = if (*role, qualifiers.storage) == (Role::Parameter, Storage::In) {
                    ""
                } else {
                    storage_word(qualifiers.storage)
                };
                let (kind, word) = if qualifiers.has(Flag::Const) {
                    (ItemKind::Constant, "const ")
                } else {
                    (ItemKind::Variable, "")
                };
                let value = constant
                    .and_then(|id| self.module.default_number(id))
                    .map(|number| format!(" = {number}"))
                    .unwrap_or_default();
                let item = Item::new(
                    name,
                    kind,
                    format!("{word}{storage}{} {name}{value}", self.spell(*ty)),
                    span,
                );
                Item {
                    members: if is_block {
                        self.fields(self.types.without_arrays(*ty))
                    } else {
                        Vec::new()
                    },
                    ..item
                }
            }
            Entity::Field(block, index) => {
                let item = self.field_item(
                    self.types
                        .as_struct(self.vars[block].ty)?
                        .fields
                        .get(index as usize)?,
                );
                let declaration = storage_word(self.vars[block].qualifiers.storage).to_owned()
                    + &item.declaration;
                Item {
                    kind: ItemKind::Variable,
                    declaration,
                    ..item
                }
            }
            Entity::Type(ty) => Item {
                members: self.fields(ty),
                ..Item::new(name, ItemKind::Struct, format!("struct {name}"), span)
            },
            Entity::Functions => self.function_item(
                self.functions
                    .ids()
                    .find(|&id| self.functions[id].name == declared.name)?,
            ),
            _ => return None,
        })
    }

    fn fields(&self, ty: Ty) -> Vec<Item> {
        self.types
            .as_struct(ty)
            .into_iter()
            .flat_map(|it| &it.fields)
            .map(|field| self.field_item(field))
            .collect()
    }

    fn field_item(&self, field: &Field) -> Item {
        let name = self.name(field.name);
        let span = if field.qualifiers.built_in.is_some() {
            Span::NONE
        } else {
            field.span
        };
        Item::new(
            name,
            ItemKind::Member,
            format!("{} {name}", self.spell(field.ty)),
            span,
        )
    }

    fn function_item(&self, id: FunctionId) -> Item {
        let Function { name, span, .. } = self.functions[id];
        let extent = self
            .index()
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
