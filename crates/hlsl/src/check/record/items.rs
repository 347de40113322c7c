//! Makes the items and the mentions of an index, once all is checked.

use glisten_base::{HashMap, HashSet, Sources, Span, Symbol};
use glisten_index::{Index, Item, ItemId, ItemKind, Signature};

use super::{Record, Target, Use};
use crate::check::{Checker, Direction};
use crate::editing::Places;
use crate::scope::{Callee, Entity, Entry, FunctionId, ScopeId};
use crate::syntax;
use crate::types::Ty;

/// The first instance of each function, by the place of its name.
pub(crate) type Instances = HashMap<(Span, Symbol), FunctionId>;

impl<'a> Checker<'a> {
    pub fn fill_index(&mut self, index: &mut Index, sources: &Sources) -> Places {
        let Some(record) = self.record.take() else {
            return Places::default();
        };
        let mut instances = Instances::default();
        for (id, function) in self.functions.all.iter() {
            let name = function.syntax.path.last.name;
            instances.entry((name.span, name.symbol)).or_insert(id);
        }
        self.add_slang_items(index, &instances, sources);
        let checked = self.functions.all.values().map(|function| function.syntax);
        let templates = self.templates.all.values();
        let templates = templates.filter_map(|template| template.function());
        let mut seen = HashSet::default();
        for syntax in templates.chain(checked).chain(record.headers.clone()) {
            if seen.insert(std::ptr::from_ref(syntax)) {
                self.add_function(syntax, index, &instances, sources);
            }
        }
        self.add_entries(index);
        self.add_mentions(&record, index);
        self.tie_slang_items(index);
        index.offsets = self.layouts.offsets.take().unwrap_or_default();
        let outline = if self.is_slang() {
            self.slang_outline(index)
        } else {
            self.outline(self.root, index, &mut HashSet::default())
        };
        index.outline.extend(outline);
        self.places(&record, index)
    }

    /// Adds a function with its parameters.
    pub fn add_function(
        &self,
        syntax: &'a syntax::Function,
        index: &mut Index,
        instances: &Instances,
        sources: &Sources,
    ) -> ItemId {
        let name = syntax.path.last.name;
        let checked = instances.get(&(name.span, name.symbol));
        let checked = checked.map(|&id| &self.functions.all[id]);
        // An instance of a template does not show the template's parameters.
        let typed = checked.filter(|function| {
            function.parameters.len() == syntax.parameters.len()
                && (self.is_slang() || function.context.instantiation.is_none())
        });
        let mut params = Vec::new();
        for (number, parameter) in syntax.parameters.iter().enumerate() {
            let direction = match Direction::of(parameter.ty.modifiers) {
                Direction::In => "",
                Direction::Out => "out ",
                Direction::InOut => "inout ",
            };
            let mut declaration = match typed {
                Some(typed) => direction.to_owned() + &self.spell(typed.parameters[number].ty),
                None => sources.text(parameter.ty.span).into(),
            };
            if let Some(own) = parameter.name {
                let text = self.text(own.symbol);
                declaration = format!("{declaration} {text}");
                index.add(Item::new(
                    text,
                    ItemKind::Parameter,
                    declaration.clone(),
                    own.span,
                ));
            }
            params.push(declaration);
        }
        let result = match typed {
            Some(typed) => self.spell(typed.result),
            None => sources.text(syntax.result.span).into(),
        };
        let text = self.text(name.symbol);
        let head = format!("{result} {text}");
        let kind = match checked.and_then(|function| function.owner) {
            Some(_) => ItemKind::Method,
            None => ItemKind::Function,
        };
        let mut item = Item::function(text, kind, Signature { head, params }, name.span);
        if let Some(body) = &syntax.body {
            item.extent = name.span.to(body.span);
            index.bodies.push(item.extent);
        }
        index.add(item)
    }

    fn add_entries(&self, index: &mut Index) {
        for scope in self.scopes.0.values() {
            for (&name, entry) in &scope.entries {
                match &entry.entity {
                    _ if entry.span.is_none() => {}
                    Entity::Items(_) => {}
                    // A template's prototype and its definition are two overloads.
                    Entity::Functions(overloads) => {
                        let templates = overloads.iter().filter_map(|overload| match overload.0 {
                            Callee::Template(_) => self.callee_item(overload.0, index),
                            Callee::Function(_) => None,
                        });
                        index.tie_namesakes(templates.collect::<Vec<_>>());
                    }
                    _ if index.declared_at(entry.span, self.text(name)).is_some() => {}
                    entity => _ = index.add(self.entity_item(name, entity, entry.span)),
                }
            }
        }
    }

    pub(super) fn entity_item(&self, symbol: Symbol, entity: &Entity, span: Span) -> Item {
        let name = self.text(symbol);
        let (kind, declaration) = match *entity {
            Entity::Type(Ty::Struct(id), _) if self.types.structs[id].name == Some(symbol) => {
                if self.types.structs[id].is_interface {
                    (ItemKind::Interface, format!("interface {name}"))
                } else {
                    (ItemKind::Struct, format!("struct {name}"))
                }
            }
            Entity::Type(Ty::Enum(id), _) if self.types.enums[id].name == Some(symbol) => {
                (ItemKind::Enum, format!("enum {name}"))
            }
            Entity::Type(ty, _) if !span.is_none() => {
                (ItemKind::Type, format!("typedef {} {name}", self.spell(ty)))
            }
            Entity::Type(..) | Entity::Generic(_) => (ItemKind::Type, name.into()),
            Entity::Template(_) => (ItemKind::Struct, format!("template <...> {name}")),
            Entity::Namespace(_) => (ItemKind::Namespace, format!("namespace {name}")),
            Entity::Field(owner, number) => {
                let ty = self.types.structs[owner].fields[number].ty;
                (ItemKind::Member, format!("{} {name}", self.spell(ty)))
            }
            Entity::Variable(id) => return self.variable_item(symbol, &self.variables[id], span),
            Entity::Functions(_) | Entity::Items(_) | Entity::Faulty => {
                (ItemKind::Variable, name.into())
            }
        };
        Item::new(name, kind, declaration, span)
    }

    pub fn variable_item(&self, symbol: Symbol, term: &super::Term, span: Span) -> Item {
        let name = self.text(symbol);
        if term.as_type().is_some() {
            return Item::new(name, ItemKind::Type, format!("typename {name}"), span);
        }
        let mut declaration = format!("{} {name}", self.spell(term.ty));
        let constant = term.as_const();
        if let Some(number) = constant.and_then(|id| self.b.module.default_number(id)) {
            declaration += &format!(" = {number}");
        }
        let is_enumerator = |id| {
            let scope = &self.scopes.0[self.types.enums[id].scope];
            scope.entries.contains_key(&symbol)
        };
        let kind = match term.ty {
            Ty::Enum(id) if is_enumerator(id) => ItemKind::Enumerator,
            _ if constant.is_some() => ItemKind::Constant,
            _ => ItemKind::Variable,
        };
        Item::new(name, kind, declaration, span)
    }

    fn add_mentions(&self, record: &Record, index: &mut Index) {
        let key = |used: &Use| (used.name.span, used.name.symbol);
        let settled = record.uses.iter().filter(|used| used.is_settled);
        let settled: HashSet<_> = settled.map(key).collect();
        for used in &record.uses {
            if !used.is_settled && settled.contains(&key(used)) {
                continue;
            }
            let name = self.text(used.name.symbol);
            let item = match &used.target {
                &Target::Declared(span) => index.declared_at(span, name),
                &Target::Function(id) => self.callee_item(Callee::Function(id), index),
                Target::BuiltIn(item) => Some(index.add(Item::clone(item))),
            };
            if let Some(item) = item.filter(|&item| index.items[item].span != used.name.span) {
                index.mention(used.name.span, item);
            }
        }
        for label in self.tree.notes.iter().flat_map(|notes| &notes.labels) {
            let item = index.add(Item::word(self.text(label.symbol), ItemKind::Keyword));
            index.mention(label.span, item);
        }
    }

    fn callee_item(&self, callee: Callee, index: &Index) -> Option<ItemId> {
        let name = match callee {
            Callee::Function(id) => self.functions.all[id].syntax.path.last.name,
            Callee::Template(id) => self.templates.all[id].name,
        };
        index.declared_at(name.span, self.text(name.symbol))
    }

    /// The items that an entry of a scope stands for, which are several if they are overloads.
    pub(super) fn entry_items(&self, name: Symbol, entry: &Entry, index: &Index) -> Vec<ItemId> {
        match &entry.entity {
            Entity::Functions(overloads) => overloads
                .iter()
                .filter_map(|overload| self.callee_item(overload.0, index))
                .collect(),
            Entity::Items(decls) => decls
                .iter()
                .filter_map(|&decl| self.slang_item(decl, name, index))
                .collect(),
            _ if entry.span.is_none() => Vec::new(),
            _ => Vec::from_iter(index.declared_at(entry.span, self.text(name))),
        }
    }

    fn outline(&self, scope: ScopeId, index: &Index, seen: &mut HashSet<ScopeId>) -> Vec<Item> {
        let mut items = Vec::new();
        if !seen.insert(scope) {
            return items;
        }
        for (&name, entry) in &self.scopes.0[scope].entries {
            for id in self.entry_items(name, entry, index) {
                let mut item = index.items[id].clone();
                let inner = match entry.entity {
                    _ if item.kind == ItemKind::Type => None,
                    Entity::Namespace(inner) => Some(inner),
                    Entity::Type(Ty::Struct(id), _) => Some(self.types.structs[id].scope),
                    Entity::Type(Ty::Enum(id), _) => Some(self.types.enums[id].scope),
                    _ => None,
                };
                if let Some(inner) = inner {
                    item.members = self.outline(inner, index, seen);
                }
                items.push(item);
            }
        }
        // The scope into which a variable has pushed the struct of its name.
        if scope == self.root
            && let Some(hidden) = self.scopes.0[scope].parent
        {
            items.extend(self.outline(hidden, index, seen));
        }
        items
    }
}
