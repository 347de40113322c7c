//! Slang's declarations and members, for an editor's index.

use glisten_base::Sources;
use glisten_index::{self as index, Index, ItemId, ItemKind as Kind};

use super::super::record::Instances;
use super::*;

impl<'a> Checker<'a> {
    /// A name may stand for any function that a lookup finds, until a call chooses. Otherwise the nearest counts.
    #[inline]
    pub(super) fn note_hits(&mut self, name: Name, hits: &[Hit]) {
        if self.record.is_none() {
            return;
        }
        for (number, hit) in hits.iter().enumerate() {
            if number == 0 || self.is_function(hits[0].decl) {
                self.note_declaration(name, self.place_of(hit.decl));
            }
        }
    }

    fn place_of(&self, decl: DeclId) -> Span {
        let Decl {
            item, enumerator, ..
        } = self.slang.decls[decl];
        let case = match (&item.kind, enumerator) {
            (ItemKind::Enum(_, cases), Some((_, symbol))) => {
                cases.iter().find(|case| case.0.symbol == symbol)
            }
            _ => None,
        };
        case.map_or(item.name, |case| case.0).span
    }

    pub fn slang_item(&self, decl: DeclId, name: Symbol, index: &Index) -> Option<ItemId> {
        index.declared_at(self.place_of(decl), self.text(name))
    }

    pub fn add_slang_items(&self, index: &mut Index, instances: &Instances, sources: &Sources) {
        let mut seen = HashSet::default();
        for (id, decl) in self.slang.decls.iter() {
            let item = decl.item;
            let name = self.text(item.name.symbol);
            if name.is_empty() || !seen.insert(std::ptr::from_ref(item)) {
                continue;
            }
            let parameters = item.generics.parameters.iter();
            let parameters: Vec<_> = parameters.map(|own| self.text(own.name.symbol)).collect();
            let generic = match parameters[..] {
                [] => name.into(),
                _ => format!("{name}<{}>", parameters.join(", ")),
            };
            let (kind, declaration) = match &item.kind {
                ItemKind::Struct(_) => (Kind::Struct, format!("struct {generic}")),
                ItemKind::Interface(_) => (Kind::Interface, format!("interface {generic}")),
                ItemKind::Enum(..) => (Kind::Enum, format!("enum {generic}")),
                ItemKind::Namespace(_) => (Kind::Namespace, format!("namespace {name}")),
                ItemKind::Associated(_) => (Kind::Type, format!("associatedtype {name}")),
                &ItemKind::Alias(ty, _) => {
                    let ty = sources.text(self.span_of(ty));
                    (Kind::Type, format!("typealias {generic} = {ty}"))
                }
                ItemKind::Property(header, _) if !name.starts_with("operator") => {
                    let ty = sources.text(header.result.span);
                    (Kind::Member, format!("property {ty} {name}"))
                }
                ItemKind::Function(syntax, _) => {
                    self.add_function(syntax, index, instances, sources);
                    continue;
                }
                ItemKind::Variable(variables) => {
                    index.add(self.slang_variable_item(id, sources.text(variables.ty.span)));
                    continue;
                }
                _ => continue,
            };
            index.add(index::Item::new(name, kind, declaration, item.name.span));
        }
    }

    fn slang_variable_item(&self, decl: DeclId, stated: &str) -> index::Item {
        let Name { symbol, span } = self.slang.decls[decl].item.name;
        let ty = match self.slang.meanings.get(&(decl, Vec::new())) {
            Some(&Progress::Done(Meaning::Variable(id))) => {
                return self.variable_item(symbol, &self.variables[id], span);
            }
            Some(&Progress::Done(Meaning::Field(owner, number, None))) => {
                self.spell(self.types.structs[owner].fields[number].ty)
            }
            _ => stated.into(),
        };
        let kind = if self.is_field(decl) {
            Kind::Member
        } else {
            Kind::Variable
        };
        let name = self.text(symbol);
        index::Item::new(name, kind, format!("{ty} {name}"), span)
    }

    /// Ties the declarations that Slang matches by name.
    pub fn tie_slang_items(&mut self, index: &mut Index) {
        let mut namespaces = Vec::new();
        for decl in self.slang.decls.ids() {
            let Decl {
                item,
                owner,
                interface,
                context,
                ..
            } = self.slang.decls[decl];
            let name = item.name.symbol;
            let mut group = vec![decl];
            if let (Some(owner), Some(_)) = (owner, interface) {
                let members = self.muted(true, |this| {
                    this.without_code(|this| this.all_members(owner, name))
                });
                group.extend(members.iter().map(|hit| hit.decl));
            }
            if item.modifiers.has(Modifier::Extern) {
                group.extend(self.exports(decl));
            }
            // A prototype, or a variant for some target.
            if matches!(item.kind, ItemKind::Function(..))
                && (!self.has_default(item) || !item.attributes.is_empty())
            {
                group.extend(self.entered(context.scope, name, 0).map(|hit| hit.decl));
            }
            let items = group.iter();
            let items = items.filter_map(|&decl| self.slang_item(decl, name, index));
            let items: Vec<_> = items.collect();
            if matches!(item.kind, ItemKind::Namespace(_)) {
                namespaces.extend(items);
            } else {
                index.tie_namesakes(items);
            }
        }
        index.tie_namesakes(namespaces);
    }

    pub fn slang_outline(&self, index: &Index) -> Vec<index::Item> {
        let modules = self.tree.program.modules.iter();
        modules
            .flat_map(|module| self.outline_of(&module.items, index))
            .collect()
    }

    fn outline_of(&self, items: &[Item], index: &Index) -> Vec<index::Item> {
        let known = |name: Name| {
            let id = index.declared_at(name.span, self.text(name.symbol))?;
            Some(index.items[id].clone())
        };
        let mut outline = Vec::new();
        for item in items {
            let members = match &item.kind {
                ItemKind::Struct(aggregate)
                | ItemKind::Interface(aggregate)
                | ItemKind::Extension(_, aggregate) => self.outline_of(&aggregate.members, index),
                ItemKind::Namespace(members) => self.outline_of(members, index),
                ItemKind::Enum(_, cases) => cases.iter().filter_map(|case| known(case.0)).collect(),
                _ => Vec::new(),
            };
            match known(item.name) {
                Some(own) => outline.push(index::Item { members, ..own }),
                None => outline.extend(members),
            }
        }
        outline
    }

    pub fn outermost_scope(&self) -> ScopeId {
        let first = self.slang.module_scopes.first();
        first.copied().unwrap_or(self.root)
    }

    /// What `This` is in a scope of members.
    pub fn self_type(&self, scope: ScopeId) -> Option<Ty> {
        self.slang.selves.get(&scope).copied()
    }

    /// The scopes of a type's own members, and of those that its extensions, bases and interfaces lend it.
    pub fn slang_member_scopes(&mut self, ty: Ty) -> Vec<ScopeId> {
        let mut scopes = Vec::new();
        for ty in std::iter::successors(Some(ty), |&ty| self.base_struct(ty)).collect::<Vec<_>>() {
            if let Ty::Struct(id) = ty {
                scopes.push(self.types.structs[id].scope);
            }
            let facets = self.muted(true, |this| this.without_code(|this| this.facets(ty)));
            scopes.extend(facets.extensions.iter().map(|extension| extension.0));
            for &interface in &facets.interfaces {
                scopes.push(self.view(interface, ty).0);
            }
        }
        scopes
    }
}
