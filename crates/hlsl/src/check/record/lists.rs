//! Lists what each function can see, and what may follow each dot.

use glisten_base::{HashMap, HashSet, Span};
use glisten_index::{Index, ItemId, ItemKind};

use super::{Owner, Record};
use crate::check::Checker;
use crate::editing::{Members, Places};
use crate::scope::ScopeId;
use crate::types::Ty;

impl Checker<'_> {
    pub(super) fn places(&mut self, record: &Record, index: &Index) -> Places {
        let mut places = Places {
            is_slang: self.is_slang(),
            has_16_bit_types: self.options.has_16_bit_types,
            ..Places::default()
        };
        let mut owners = HashMap::default();
        for &(gap, owner) in &record.dots {
            let members = *owners.entry(owner).or_insert_with(|| {
                places.members.push(self.members_of(owner));
                places.members.len() - 1
            });
            places.dots.push((gap, members));
        }
        let mut seen = HashSet::default();
        for id in self.functions.all.ids() {
            let function = &self.functions.all[id];
            let scope = function.context.scope;
            if let Some(body) = &function.syntax.body
                && seen.insert(body.span)
            {
                places.bodies.push((body.span, self.scopes_in_sight(scope)));
            }
        }
        places.outermost = self.scopes_in_sight(self.outermost_scope());
        let in_sight = places.bodies.iter().map(|body| &body.1);
        let of_owners = places.members.iter().map(|members| &members.scopes);
        for &scope in in_sight.chain(of_owners).flatten().chain(&places.outermost) {
            let entry = places.scopes.entry(scope);
            entry.or_insert_with(|| self.items_in(scope, index));
        }
        places.locals = self.locals(index);
        places
    }

    fn items_in(&self, scope: ScopeId, index: &Index) -> Vec<ItemId> {
        let mut items = Vec::new();
        for (&name, entry) in &self.scopes.0[scope].entries {
            items.extend(self.entry_items(name, entry, index));
        }
        items.sort_by_key(|&item| index.items[item].span.start);
        items
    }

    /// Innermost first, and without blocks.
    fn scopes_in_sight(&mut self, scope: ScopeId) -> Vec<ScopeId> {
        let mut scopes = Vec::new();
        for around in self.scopes.enclosing(scope).collect::<Vec<_>>() {
            match self.self_type(around) {
                Some(ty) => scopes.extend(self.slang_member_scopes(ty)),
                None if self.scopes.0[around].is_block => {}
                None => scopes.extend(self.scopes.with_imports(around)),
            }
        }
        scopes
    }

    fn members_of(&mut self, owner: Owner) -> Members {
        let mut members = Members::default();
        let ty = match owner {
            Owner::Scope(scope) => {
                members.scopes = self.scopes.with_imports(scope);
                return members;
            }
            Owner::Value(ty) => {
                members.object = self.types.object_kind(ty);
                if let Ty::Numeric(numeric) = ty {
                    members.numeric = Some(numeric);
                }
                ty
            }
            Owner::Type(ty) => {
                if let Ty::Enum(id) = ty {
                    members.scopes.push(self.types.enums[id].scope);
                }
                ty
            }
        };
        if self.is_slang() {
            members.scopes.extend(self.slang_member_scopes(ty));
        } else if let Ty::Struct(id) = ty {
            members.scopes = self.scopes.with_imports(self.types.structs[id].scope);
        }
        members
    }

    /// Each parameter and local, with the text in which it can be seen.
    fn locals(&self, index: &Index) -> Vec<(Span, ItemId)> {
        let mut extents = index.bodies.clone();
        extents.extend(self.tree.notes.iter().flat_map(|notes| &notes.blocks));
        extents.sort_by_key(|extent| extent.start);
        let mut ids = Vec::new();
        for scope in self.scopes.0.ids() {
            if self.scopes.0[scope].is_block {
                ids.extend(self.items_in(scope, index));
            }
        }
        let items = index.items.iter();
        let parameters = items.filter(|(_, item)| item.kind == ItemKind::Parameter);
        ids.extend(parameters.map(|(id, _)| id));
        ids.sort_by_key(|&id| (index.items[id].span.start, id));
        ids.dedup();
        let with_reach = |id: ItemId| {
            let name = index.items[id].span;
            let before = extents.partition_point(|extent| extent.start < name.start);
            let around = extents[..before]
                .iter()
                .rfind(|extent| name.end <= extent.end)?;
            Some((name.to(*around), id))
        };
        ids.into_iter().filter_map(with_reach).collect()
    }
}
