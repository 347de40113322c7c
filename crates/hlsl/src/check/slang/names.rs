//! Entering the names of modules, looking them up, and giving a declaration its meaning.

use glisten_base::limits;

use super::*;
use crate::scope::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Visibility {
    Private,
    Internal,
    Public,
}

pub(super) enum Found {
    Nothing,
    /// A local variable, a generic parameter or something predeclared.
    Entity(Entity),
    Hits(Vec<Hit>),
}

/// How much further away a name is for each scope that lies between.
const SCOPE_DISTANCE: u32 = 1 << 10;

impl<'a> Checker<'a> {
    pub(super) fn declare_modules(&mut self) {
        let program = &self.tree.program;
        self.enter_items(&program.prelude, None, None);
        self.slang.has_operators = false;
        for _ in &program.modules {
            let scope = self.scopes.open(Some(self.root));
            self.slang.module_scopes.push(scope);
        }
        let mut namespaces = HashMap::default();
        for (index, module) in program.modules.iter().enumerate() {
            let mut imported: Vec<usize> =
                module.imports.iter().map(|import| import.module).collect();
            let mut next = 0;
            while let Some(&other) = imported.get(next) {
                next += 1;
                for import in &program.modules[other].imports {
                    if import.is_exported && !imported.contains(&import.module) {
                        imported.push(import.module);
                    }
                }
            }
            let scope = self.slang.module_scopes[index];
            self.scopes.0[scope].imports = imported
                .iter()
                .map(|&other| self.slang.module_scopes[other])
                .collect();
            self.in_scope(scope, |this| {
                this.enter_namespace(&module.items, &[], &mut namespaces)
            });
        }
        // The parts of a namespace in all modules see each other.
        for scopes in namespaces.values() {
            for &scope in scopes {
                self.scopes.0[scope]
                    .imports
                    .extend(scopes.iter().filter(|&&other| other != scope));
            }
        }
        for decl in self.slang.unchecked.clone() {
            self.use_namespace_of(decl);
        }
    }

    fn enter_namespace(
        &mut self,
        items: &'a [Item],
        path: &[Symbol],
        namespaces: &mut HashMap<Vec<Symbol>, Vec<ScopeId>>,
    ) {
        for decl in self.enter_items(items, None, None) {
            self.slang.unchecked.push(decl);
            let item = self.slang.decls[decl].item;
            let ItemKind::Namespace(members) = &item.kind else {
                continue;
            };
            let path = [path, &[item.name.symbol]].concat();
            let parts = namespaces.entry(path.clone()).or_default();
            let known = parts
                .iter()
                .copied()
                .find(|&part| self.scopes.0[part].parent == Some(self.at.scope));
            let scope = known.unwrap_or_else(|| self.scopes.open(Some(self.at.scope)));
            if known.is_none() {
                parts.push(scope);
            }
            self.slang.meanings.insert(
                (decl, Vec::new()),
                Progress::Done(Meaning::Namespace(scope)),
            );
            self.in_scope(scope, |this| {
                this.enter_namespace(members, &path, namespaces)
            });
        }
    }

    pub(super) fn use_namespace_of(&mut self, decl: DeclId) {
        let Decl { item, context, .. } = self.slang.decls[decl];
        let ItemKind::Using(path) = item.kind else {
            return;
        };
        let Ok(term) = self.within(context, |this| this.expression(path)) else {
            return;
        };
        let Some(&Named::Namespace(scope)) = term.as_named() else {
            self.report(Code::Declaration.error(term.span, "this is not a namespace"));
            return;
        };
        let parts = self.scopes.0[scope].imports.clone();
        self.scopes.0[context.scope]
            .imports
            .extend(parts.into_iter().chain([scope]));
    }

    /// Declares items in the current scope, without looking into them.
    pub(super) fn enter_items(
        &mut self,
        items: &'a [Item],
        owner: Option<Ty>,
        interface: Option<StructId>,
    ) -> Vec<DeclId> {
        let module = self.current_module();
        let mut decls = Vec::new();
        for item in items {
            let declared = Decl {
                item,
                context: self.at,
                module,
                owner,
                interface,
                enumerator: None,
            };
            let decl = self.slang.decls.push(declared);
            decls.push(decl);
            self.enter_name(item.name, decl);
            match &item.kind {
                ItemKind::Extension(..) => self.slang.conformances.extensions.push(decl),
                ItemKind::Function(..) if module.is_some() => {
                    self.slang.has_operators |= self.text(item.name.symbol).starts_with("operator")
                }
                ItemKind::Enum(_, cases) if self.is_unscoped(item) => {
                    for &(name, _) in cases {
                        let case = self.slang.decls.push(Decl {
                            enumerator: Some((decl, name.symbol)),
                            ..declared
                        });
                        self.enter_name(name, case);
                    }
                }
                _ => {}
            }
        }
        decls
    }

    fn is_unscoped(&self, item: &'a Item) -> bool {
        let is_default = self
            .options
            .slang
            .as_ref()
            .is_some_and(|options| options.has_unscoped_enums);
        self.has_attribute(item, "UnscopedEnum")
            || (is_default && !self.has_attribute(item, "ScopedEnum"))
    }

    pub(super) fn has_attribute(&self, item: &'a Item, name: &str) -> bool {
        self.attribute(&item.attributes, name).is_some()
    }

    pub(super) fn enter_name(&mut self, name: Name, decl: DeclId) {
        if self.text(name.symbol).is_empty() {
            return;
        }
        let first = Entry {
            entity: Entity::Items(Default::default()),
            span: name.span,
            position: 0,
        };
        let entry = self.scopes.0[self.at.scope]
            .entries
            .entry(name.symbol)
            .or_insert(first);
        let earlier = entry.span;
        if let Entity::Items(decls) = &mut entry.entity {
            let kinds = decls.first().map(|&other| {
                (
                    &self.slang.decls[other].item.kind,
                    &self.slang.decls[decl].item.kind,
                )
            });
            let is_linked = decls
                .iter()
                .chain([&decl])
                .any(|&each| self.slang.decls[each].item.modifiers.has(Modifier::Extern));
            let may_share = kinds.is_none_or(|kinds| {
                matches!(
                    kinds,
                    (ItemKind::Function(..), ItemKind::Function(..))
                        | (ItemKind::Property(..), ItemKind::Property(..))
                        | (ItemKind::Namespace(_), ItemKind::Namespace(_))
                )
            });
            if may_share || is_linked {
                decls.push(decl);
                return;
            }
        }
        let error = Code::Redeclared.error(
            name.span,
            format!("`{}` is already declared", self.text(name.symbol)),
        );
        self.report(error.note(earlier, "the earlier declaration"));
    }

    pub(super) fn current_module(&self) -> Option<usize> {
        self.scopes.enclosing(self.at.scope).find_map(|scope| {
            self.slang
                .module_scopes
                .iter()
                .position(|&own| own == scope)
        })
    }

    pub(super) fn entered(
        &self,
        scope: ScopeId,
        name: Symbol,
        distance: u32,
    ) -> impl Iterator<Item = Hit> + use<'_> {
        let decls = match self.scopes.0[scope].entries.get(&name) {
            Some(Entry {
                entity: Entity::Items(decls),
                ..
            }) => &decls[..],
            _ => &[],
        };
        decls.iter().map(move |&decl| Hit { decl, distance })
    }

    /// What a scope and those that it imports have for a name.
    pub(super) fn hits_in(&self, scope: ScopeId, name: Symbol) -> Vec<Hit> {
        let mut hits: Vec<Hit> = self.entered(scope, name, 0).collect();
        for &import in &self.scopes.0[scope].imports {
            for hit in self.entered(import, name, 1) {
                if hits.iter().all(|known| known.decl != hit.decl) {
                    hits.push(hit);
                }
            }
        }
        hits
    }

    pub(super) fn is_function(&self, decl: DeclId) -> bool {
        matches!(self.slang.decls[decl].item.kind, ItemKind::Function(..))
    }

    fn is_value(&self, decl: DeclId) -> bool {
        matches!(
            self.slang.decls[decl].item.kind,
            ItemKind::Function(..)
                | ItemKind::Variable(_)
                | ItemKind::Property(..)
                | ItemKind::Shorthand(_)
        )
    }

    /// Functions overload those of the scopes around them. Anything else hides what is further out.
    pub(super) fn look_up(&mut self, name: Name, wants_type: bool) -> Checked<Found> {
        let mut found: Vec<Hit> = Vec::new();
        let mut hidden = Vec::new();
        let mut next = Some(self.at.scope);
        let mut distance = 0;
        while let Some(scope) = next {
            next = self.scopes.0[scope].parent;
            distance += SCOPE_DISTANCE;
            match self.scopes.0[scope]
                .entries
                .get(&name.symbol)
                .map(|entry| &entry.entity)
            {
                None | Some(Entity::Items(_)) => {}
                Some(&Entity::Variable(id))
                    if wants_type && self.variables[id].as_named().is_none() => {}
                Some(entity) if found.is_empty() => {
                    return Ok(self.found(name, entity.clone(), scope));
                }
                Some(_) => break,
            }
            if let Some(&Ty::Enum(id)) = self.slang.selves.get(&scope)
                && let Ok(Meaning::Variable(enumerator)) =
                    self.scoped_variable(self.types.enums[id].scope, name.symbol)
                && found.is_empty()
            {
                let cases = self.types.enums[id].scope;
                return Ok(self.found(name, Entity::Variable(enumerator), cases));
            }
            let mut hits = match self.slang.selves.get(&scope) {
                Some(&ty) => self.find_members(ty, name.symbol),
                None => self.hits_in(scope, name.symbol),
            };
            hits.retain(|hit| !(wants_type && self.is_value(hit.decl)));
            hidden.extend(hits.extract_if(.., |hit| !self.is_visible(hit.decl)));
            let are_functions = hits.iter().all(|hit| self.is_function(hit.decl));
            if are_functions || found.is_empty() {
                found.extend(hits.iter().map(|hit| Hit {
                    distance: distance + hit.distance,
                    ..*hit
                }));
            }
            if !are_functions {
                break;
            }
        }
        if found.is_empty() {
            self.visible(hidden, name)?;
            return Ok(self
                .predeclared(name.symbol)
                .map_or(Found::Nothing, |entity| self.found(name, entity, self.root)));
        }
        Ok(Found::Hits(found))
    }

    fn found(&mut self, name: Name, entity: Entity, scope: ScopeId) -> Found {
        self.note_entity(name, &entity, scope);
        Found::Entity(entity)
    }

    /// The standard library's declaration of a name, if that part has been read.
    pub(super) fn library(&self, name: &str) -> Option<DeclId> {
        self.entered(self.root, self.names.get(name)?, 0)
            .next()
            .map(|hit| hit.decl)
    }

    pub(super) fn visibility(&self, decl: DeclId) -> Visibility {
        let Decl {
            item,
            module,
            interface,
            owner,
            ..
        } = self.slang.decls[decl];
        let stated = [
            (Modifier::Public, Visibility::Public),
            (Modifier::Internal, Visibility::Internal),
            (Modifier::Private, Visibility::Private),
        ];
        if let Some(&(_, visibility)) = stated.iter().find(|entry| item.modifiers.has(entry.0)) {
            return visibility;
        }
        let Some(module) = module.map(|index| &self.tree.program.modules[index]) else {
            return Visibility::Public;
        };
        if !module.controls_access
            || interface.is_some()
            || matches!(item.kind, ItemKind::Namespace(_))
        {
            return Visibility::Public;
        }
        // Since 2026 a member is as visible as its type.
        match owner.and_then(|owner| self.decl_of(owner)) {
            Some(outer) if module.version >= 2026 => {
                self.visibility(outer).max(Visibility::Internal)
            }
            _ => Visibility::Internal,
        }
    }

    pub(super) fn is_visible(&self, decl: DeclId) -> bool {
        let Decl {
            module,
            owner,
            context,
            ..
        } = self.slang.decls[decl];
        // An extension lends its members only to the modules that import it. An instance may be made for any other.
        if self.slang.is_checking
            && self.slang.conformances.origins.contains_key(&context.scope)
            && let (Some(home), Some(current)) = (module, self.current_module())
        {
            let [home, current] = [home, current].map(|module| self.slang.module_scopes[module]);
            if home != current && !self.scopes.0[current].imports.contains(&home) {
                return false;
            }
        }
        match (self.visibility(decl), owner) {
            (Visibility::Public, _) => true,
            (Visibility::Private, Some(owner)) => {
                let item_of = |ty| {
                    self.decl_of(ty)
                        .map(|decl| std::ptr::from_ref(self.slang.decls[decl].item))
                };
                let mut selves = self
                    .scopes
                    .enclosing(self.at.scope)
                    .filter_map(|scope| self.slang.selves.get(&scope));
                selves.any(|&ty| {
                    ty == owner || (item_of(ty).is_some() && item_of(ty) == item_of(owner))
                })
            }
            _ => module == self.current_module(),
        }
    }

    /// Fails if there are hits, but none is visible from here.
    pub(super) fn visible(&mut self, mut hits: Vec<Hit>, name: Name) -> Checked<Vec<Hit>> {
        let first = hits.first().copied();
        hits.retain(|hit| self.is_visible(hit.decl));
        let (Some(Hit { decl, .. }), []) = (first, &hits[..]) else {
            return Ok(hits);
        };
        let extent = if self.visibility(decl) == Visibility::Private {
            "private to its type"
        } else {
            "internal to its module, or in one that is not imported here"
        };
        let error = Code::Undeclared.error(
            name.span,
            format!("`{}` is {extent}", self.text(name.symbol)),
        );
        Err(self.report(error.note(self.slang.decls[decl].item.name.span, "it is declared here")))
    }

    pub(super) fn this_type(&self) -> Option<Ty> {
        self.scopes
            .enclosing(self.at.scope)
            .find_map(|scope| self.slang.selves.get(&scope).copied())
    }

    /// Works a meaning out on its first use. The arguments are complete, and meet the constraints.
    pub(super) fn meaning(
        &mut self,
        decl: DeclId,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<Meaning> {
        let key = (decl, arguments.to_vec());
        let Decl { item, context, .. } = self.slang.decls[decl];
        match self.slang.meanings.get(&key) {
            Some(&Progress::Done(meaning)) => return Ok(meaning),
            Some(Progress::Failed) => return Err(Reported),
            Some(Progress::Working) => {
                return self.fail(
                    Code::Recursion,
                    span,
                    format!("`{}` depends on itself", self.text(item.name.symbol)),
                );
            }
            None => {}
        }
        if !limits::NESTING.allows(self.slang.open_meanings + 1) {
            return self.muted(false, |this| {
                this.fail(Code::TooLarge, span, limits::NESTING)
            });
        }
        let context = if arguments.is_empty() {
            context
        } else {
            self.instance_context(decl, arguments, span)?
        };
        // An error in the signature of a generic function only rules that instance out.
        let is_muted = self.messages.is_muted
            && !arguments.is_empty()
            && matches!(item.kind, ItemKind::Function(..) | ItemKind::Property(..));
        self.slang.meanings.insert(key.clone(), Progress::Working);
        self.slang.open_meanings += 1;
        let outcome = self.aside(context, |this| {
            this.muted(is_muted, |this| this.work_out(decl, arguments))
        });
        self.slang.open_meanings -= 1;
        match outcome {
            Err(Reported) if is_muted => self.slang.meanings.remove(&key),
            _ => self
                .slang
                .meanings
                .insert(key, outcome.map_or(Progress::Failed, Progress::Done)),
        };
        outcome
    }

    /// Visits a declaration in the middle of some other code.
    pub(super) fn aside<T>(&mut self, context: Context, check: impl FnOnce(&mut Self) -> T) -> T {
        let this = self.frame.this.take();
        let result = self.within(context, |this| {
            this.generated(|this| this.without_code(check))
        });
        self.frame.this = this;
        result
    }

    fn work_out(&mut self, decl: DeclId, arguments: &[TemplateArgument]) -> Checked<Meaning> {
        let Decl {
            item,
            enumerator,
            interface,
            ..
        } = self.slang.decls[decl];
        if let Some((enumeration, name)) = enumerator {
            let Meaning::Type(Ty::Enum(id)) = self.meaning(enumeration, &[], item.name.span)?
            else {
                return Err(Reported);
            };
            return self.scoped_variable(self.types.enums[id].scope, name);
        }
        if item.modifiers.has(Modifier::Extern)
            && let Some(exported) = self.link_time_definition(decl)?
        {
            return self.meaning(exported, arguments, item.name.span);
        }
        match &item.kind {
            ItemKind::Struct(aggregate) => self
                .define_nominal(decl, arguments, aggregate)
                .map(Meaning::Type),
            ItemKind::Interface(aggregate) => self
                .define_nominal(decl, arguments, aggregate)
                .map(Meaning::Type),
            ItemKind::Enum(bases, cases) => self
                .define_enum(decl, arguments, bases, cases)
                .map(Meaning::Type),
            &ItemKind::Alias(ty, _) => self.declared_type(ty).map(Meaning::Type),
            &ItemKind::Associated(default) => {
                self.associated_type(decl, default).map(Meaning::Type)
            }
            ItemKind::Function(syntax, _) | ItemKind::Property(syntax, _) => self
                .slang_signature(decl, syntax, arguments)
                .map(Meaning::Function),
            ItemKind::Variable(variables)
                if interface.is_some() && variables.declarators[0].initializer.is_none() =>
            {
                self.required_constant(decl, variables)
            }
            ItemKind::Variable(variables) => self.define_variable(decl, variables),
            _ => self.fail(
                Code::Declaration,
                item.name.span,
                "this cannot be declared here",
            ),
        }
    }

    pub(super) fn scoped_variable(&self, scope: ScopeId, name: Symbol) -> Checked<Meaning> {
        match self.scopes.0[scope].entries.get(&name) {
            Some(&Entry {
                entity: Entity::Variable(id),
                ..
            }) => Ok(Meaning::Variable(id)),
            _ => Err(Reported),
        }
    }

    /// The `export` in any module that stands for an `extern` type or constant. A function is matched when it is called.
    fn link_time_definition(&mut self, decl: DeclId) -> Checked<Option<DeclId>> {
        let item = self.slang.decls[decl].item;
        match self.exports(decl)[..] {
            _ if self.is_function(decl) => Ok(None),
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [_, second, ..] => self.fail(
                Code::Link,
                self.slang.decls[second].item.name.span,
                format!("`{}` is exported twice", self.text(item.name.symbol)),
            ),
        }
    }

    pub(super) fn exports(&self, decl: DeclId) -> Vec<DeclId> {
        let name = self.slang.decls[decl].item.name.symbol;
        let is_export = |other: &Decl| {
            other.item.name.symbol == name
                && other.owner.is_none()
                && other.item.modifiers.has(Modifier::Export)
        };
        self.slang
            .decls
            .iter()
            .filter(|&(id, other)| id != decl && is_export(other))
            .map(|(id, _)| id)
            .collect()
    }
}
