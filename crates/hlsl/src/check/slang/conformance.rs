//! What a type has beyond its own members: extensions, and the interfaces that it conforms to.
//!
//! An interface's members are declared again for each type that conforms, in a *view*: a scope in which `This` is that
//! type. A call of a requirement then *forwards* to whichever member of the type takes the same arguments, and a
//! conformance holds if each such call can be made. So the rules for witnesses are those for calls.

use super::nominal::Kind;
use super::*;
use crate::predeclared::ObjectKind;
use crate::syntax::slang::Relation;

type View = (ScopeId, Rc<[DeclId]>);

#[derive(Default)]
pub(super) struct Conformances {
    pub extensions: Vec<DeclId>,
    facets: HashMap<Ty, Rc<Facets>>,
    /// The instance of each extension for each type that it applies to.
    applied: HashMap<(DeclId, Ty), Applied>,
    /// The one type of each extension without parameters, once that is known.
    targets: HashMap<DeclId, Ty>,
    views: HashMap<(StructId, Ty), View>,
    /// The associated types of archetypes and of interfaces.
    associated: HashMap<(Ty, Symbol), Ty>,
    pub satisfied: HashSet<(DeclId, Vec<TemplateArgument>)>,
    /// The generics whose constraints are yet to be checked, each with the context that binds its parameters.
    pub postponed: Vec<(DeclId, Context, Span)>,
    /// From what to what a constraint promises a conversion, and whether that is implicit.
    pub conversions: Vec<(Ty, Ty, bool)>,
    /// The optional constraints on archetypes, and those of them that an `is` has shown to hold here.
    pub optional: Vec<(Ty, StructId)>,
    proofs: Vec<(Ty, StructId)>,
    /// The extension that each scope of members comes from.
    pub origins: HashMap<ScopeId, DeclId>,
    /// The types whose facets are being gathered.
    open: Vec<Ty>,
}

#[derive(Clone)]
pub(super) struct Applied {
    pub scope: ScopeId,
    pub members: Rc<[DeclId]>,
    pub interfaces: Vec<(StructId, Span)>,
}

#[derive(Clone, Default)]
pub(super) struct Facets {
    /// The scope of each extension that applies, with its distance.
    pub extensions: Vec<(ScopeId, u32)>,
    /// With all that those inherit.
    pub interfaces: Vec<StructId>,
}

const BASE_DISTANCE: u32 = 8;
const VIEW_DISTANCE: u32 = 256;

impl<'a> Checker<'a> {
    pub(super) fn add_interface(&mut self, ty: Ty, interface: StructId, span: Span) {
        self.nominal_mut(ty).interfaces.push((interface, span));
        self.slang.conformances.facets.remove(&ty);
    }

    /// Makes an optional constraint hold, if there is one, until the branch that tests it ends.
    pub(super) fn prove_optional(&mut self, archetype: Ty, interface: StructId) -> bool {
        let optional = &self.slang.conformances.optional;
        let is_there = optional
            .iter()
            .any(|&(ty, bound)| ty == archetype && self.inherited(bound).contains(&interface));
        if is_there {
            self.add_interface(archetype, interface, Span::NONE);
            self.slang.conformances.proofs.push((archetype, interface));
        }
        is_there
    }

    pub fn proof_count(&self) -> usize {
        self.slang.conformances.proofs.len()
    }

    pub fn forget_proofs(&mut self, first: usize) {
        for (archetype, interface) in self.slang.conformances.proofs.split_off(first) {
            self.nominal_mut(archetype)
                .interfaces
                .retain(|known| known.0 != interface);
            self.slang.conformances.facets.remove(&archetype);
        }
    }

    pub(super) fn is_subtype(&mut self, ty: Ty, of: Ty) -> bool {
        match (ty, of) {
            _ if ty == of => true,
            (_, Ty::Struct(id)) if self.is_kind(of, Kind::Interface) => {
                match self.nominal(of).filter(|nominal| nominal.decl.is_none()) {
                    Some(conjunction) => conjunction
                        .interfaces
                        .clone()
                        .into_iter()
                        .all(|(part, _)| self.is_subtype(ty, Ty::Struct(part))),
                    None => {
                        self.decl_of(of) == self.library("__IAny")
                            || self.facets(ty).interfaces.contains(&id)
                    }
                }
            }
            (Ty::Struct(derived), Ty::Struct(base)) => {
                self.types.path_to_base(derived, base).is_some()
            }
            _ => false,
        }
    }

    /// Whether an archetype may be one of the built-in scalars or an enum, so that its instances are checked as such.
    pub(super) fn is_some_number(&mut self, ty: Ty) -> bool {
        self.is_kind(ty, Kind::Archetype)
            && (self.is_vague(ty)
                || ["__BuiltinType", "__EnumType"].into_iter().any(|name| {
                    self.library_interface(name)
                        .is_some_and(|id| self.is_subtype(ty, Ty::Struct(id)))
                }))
    }

    fn library_interface(&mut self, name: &str) -> Option<StructId> {
        match self.meaning(self.library(name)?, &[], Span::NONE) {
            Ok(Meaning::Type(Ty::Struct(id))) => Some(id),
            _ => None,
        }
    }

    /// The library's interfaces that a type has by its nature. Extensions in the library build on these.
    fn innate_interfaces(&self, ty: Ty) -> Vec<&'static str> {
        match (ty, self.types.object_kind(ty)) {
            (Ty::Enum(_), _) => vec!["__EnumType"],
            (Ty::Numeric(Numeric { base, shape }), _) => {
                let [scalar, any_shape] = match base {
                    Base::Bool => ["__BuiltinLogicalType", "__Logical"],
                    _ if base.is_float() => ["__BuiltinFloatingPointType", "__Float"],
                    _ => ["__BuiltinIntegerType", "__Integer"],
                };
                let mut names = vec![any_shape];
                if shape == Shape::Scalar {
                    names.push(scalar);
                }
                if shape == Shape::Scalar && base.scalar().is_signed() {
                    names.push("__BuiltinSignedArithmeticType");
                }
                names
            }
            (_, Some(kind)) if kind.is_resource() || kind == ObjectKind::ConstantBuffer => {
                vec!["IOpaqueDescriptor"]
            }
            _ => Vec::new(),
        }
    }

    /// Adds an interface and then its bases, each once.
    fn add_inherited(&self, interface: StructId, interfaces: &mut Vec<StructId>) {
        let mut seen: HashSet<StructId> = interfaces.iter().copied().collect();
        let mut pending = vec![interface];
        while let Some(next) = pending.pop() {
            if !seen.insert(next) {
                continue;
            }
            interfaces.push(next);
            if let Some(nominal) = self.nominal(Ty::Struct(next)) {
                pending.extend(nominal.interfaces.iter().rev().map(|base| base.0));
            }
        }
    }

    pub(super) fn inherited(&self, interface: StructId) -> Vec<StructId> {
        let mut interfaces = Vec::new();
        self.add_inherited(interface, &mut interfaces);
        interfaces
    }

    /// An extension may apply because of a conformance that another gives, so they are tried until none is added.
    pub(super) fn facets(&mut self, ty: Ty) -> Rc<Facets> {
        if let Some(known) = self.slang.conformances.facets.get(&ty) {
            return known.clone();
        }
        let mut facets = Facets::default();
        let mut direct: Vec<StructId> = self.as_interface(ty).into_iter().collect();
        direct.extend(
            self.nominal(ty)
                .into_iter()
                .flat_map(|nominal| &nominal.interfaces)
                .map(|pair| pair.0),
        );
        for name in self.innate_interfaces(ty) {
            direct.extend(self.library_interface(name));
        }
        if let Some(base) = self.base_struct(ty) {
            direct.extend(&self.facets(base).interfaces);
        }
        for interface in direct {
            self.add_inherited(interface, &mut facets.interfaces);
        }
        self.slang.conformances.open.push(ty);
        let mut waiting = self.slang.conformances.extensions.clone();
        loop {
            self.slang
                .conformances
                .facets
                .insert(ty, Rc::new(facets.clone()));
            let known = facets.interfaces.len();
            for extension in std::mem::take(&mut waiting) {
                let Some(applied) = self.try_extension(extension, ty) else {
                    waiting.push(extension);
                    continue;
                };
                facets
                    .extensions
                    .push((applied.scope, self.extension_distance(extension)));
                for (interface, _) in applied.interfaces {
                    self.add_inherited(interface, &mut facets.interfaces);
                }
            }
            if facets.interfaces.len() == known {
                break;
            }
        }
        self.slang.conformances.open.pop();
        let facets = Rc::new(facets);
        // While bases are being read, not all conformances are declared yet.
        if self.slang.nominals.open_bases > 0 {
            self.slang.conformances.facets.remove(&ty);
        } else {
            self.slang.conformances.facets.insert(ty, facets.clone());
        }
        facets
    }

    /// The more types an extension could apply to, the later its members are chosen.
    fn extension_distance(&self, extension: DeclId) -> u32 {
        let Decl { item, module, .. } = self.slang.decls[extension];
        let is_blanket = match item.kind {
            ItemKind::Extension(target, _) => match &self.tree.exprs[target].kind {
                ExprKind::Path(path) => path.as_name().is_some(),
                _ => false,
            },
            _ => false,
        };
        let generality = if item.generics.parameters.is_empty() {
            1
        } else {
            2 + u32::from(is_blanket)
        };
        generality + 3 * u32::from(module.is_none())
    }

    fn try_extension(&mut self, extension: DeclId, ty: Ty) -> Option<Applied> {
        let only_type = self.slang.conformances.targets.get(&extension);
        if only_type.is_some_and(|&only| only != ty) {
            return None;
        }
        if let Some(known) = self.slang.conformances.applied.get(&(extension, ty)) {
            return Some(known.clone());
        }
        let item = self.slang.decls[extension].item;
        let ItemKind::Extension(target, _) = item.kind else {
            return None;
        };
        // Each attempt may ask for the facets of a larger type.
        if self.slang.conformances.open.len() > 32 {
            return None;
        }
        let mut deduction = self.deduction(extension, None);
        if !item.generics.parameters.is_empty() {
            self.unify(&mut deduction, target, TemplateArgument::Type(ty));
            if deduction.found.iter().all(Option::is_none) {
                return None;
            }
            self.deduce_from_constraints(&mut deduction);
        }
        let span = self.span_of(target);
        let matched = self.attempt(|this| {
            let arguments = this.complete_arguments(extension, &deduction.found, span)?;
            let extended = this.beside(extension, |this| {
                for (parameter, &argument) in item.generics.parameters.iter().zip(&arguments) {
                    this.bind_parameter(parameter, &mut { argument }, span)?;
                }
                this.declared_type(target)
            })?;
            if item.generics.parameters.is_empty() {
                this.slang.conformances.targets.insert(extension, extended);
            }
            Ok((extended == ty).then_some(arguments))
        });
        let arguments = matched.ok()???;
        let context = if arguments.is_empty() {
            self.slang.decls[extension].context
        } else {
            self.instance_context(extension, &arguments, span).ok()?
        };
        Some(self.apply_extension(extension, ty, context))
    }

    pub(super) fn apply_extension(
        &mut self,
        extension: DeclId,
        ty: Ty,
        context: Context,
    ) -> Applied {
        if let Some(known) = self.slang.conformances.applied.get(&(extension, ty)) {
            return known.clone();
        }
        let ItemKind::Extension(_, aggregate) = &self.slang.decls[extension].item.kind else {
            unreachable!("it is an extension")
        };
        let scope = self.scopes.open(Some(context.scope));
        self.slang.selves.insert(scope, ty);
        let members = self.within(Context { scope, ..context }, |this| {
            this.enter_items(&aggregate.members, Some(ty), None)
        });
        self.slang.conformances.origins.insert(scope, extension);
        let mut applied = Applied {
            scope,
            members: members.into(),
            interfaces: Vec::new(),
        };
        self.slang
            .conformances
            .applied
            .insert((extension, ty), applied.clone());
        for (base, span) in self.aside(Context { scope, ..context }, |this| {
            this.muted(false, |this| this.base_types(&aggregate.bases))
        }) {
            match self.as_interface(base) {
                Some(interface) => applied.interfaces.push((interface, span)),
                None => {
                    _ = self.report(
                        Code::Declaration.error(span, "an extension can add only interfaces"),
                    )
                }
            }
        }
        self.slang
            .conformances
            .applied
            .insert((extension, ty), applied.clone());
        applied
    }

    /// The scope and the members that an interface has for one type.
    pub(super) fn view(&mut self, interface: StructId, ty: Ty) -> (ScopeId, Rc<[DeclId]>) {
        if let Some(known) = self.slang.conformances.views.get(&(interface, ty)) {
            return known.clone();
        }
        let nominal = self
            .nominal(Ty::Struct(interface))
            .expect("an interface is nominal");
        let context = nominal.context.expect("an interface has a context");
        let items = match nominal.decl.map(|decl| &self.slang.decls[decl].item.kind) {
            Some(ItemKind::Interface(aggregate)) => &aggregate.members[..],
            _ => &[],
        };
        let scope = self.scopes.open(Some(context.scope));
        self.slang.selves.insert(scope, ty);
        if self.is_abstract(ty) {
            self.slang.abstract_scopes.insert(scope);
        }
        let members = self.within(Context { scope, ..context }, |this| {
            this.enter_items(items, Some(ty), Some(interface))
        });
        let view: (ScopeId, Rc<[DeclId]>) = (scope, members.into());
        self.slang
            .conformances
            .views
            .insert((interface, ty), view.clone());
        view
    }

    pub(super) fn has_default(&self, item: &Item) -> bool {
        match &item.kind {
            ItemKind::Function(function, _) => function.body.is_some(),
            ItemKind::Property(_, accessors) => {
                accessors.iter().any(|accessor| accessor.body.is_some())
            }
            ItemKind::Associated(default) => default.is_some(),
            ItemKind::Variable(variables) => variables.declarators[0].initializer.is_some(),
            _ => true,
        }
    }

    /// All that a type has for a name, the nearest first.
    pub(super) fn all_members(&mut self, ty: Ty, name: Symbol) -> Vec<Hit> {
        let mut hits = Vec::new();
        if let Ty::Struct(id) = ty {
            hits.extend(self.entered(self.types.structs[id].scope, name, 0));
        }
        let is_settled = hits.first().is_some_and(|hit| {
            !matches!(
                self.slang.decls[hit.decl].item.kind,
                ItemKind::Function(..) | ItemKind::Property(..)
            )
        });
        if is_settled {
            return hits;
        }
        let facets = if self.tree.program.lent.contains(&name) {
            self.facets(ty)
        } else {
            Rc::default()
        };
        for &(scope, distance) in &facets.extensions {
            hits.extend(self.entered(scope, name, distance));
        }
        if let Some(base) = self.base_struct(ty)
            && self.text(name) != "__init"
        {
            let inherited = self
                .all_members(base, name)
                .into_iter()
                .filter(|hit| self.slang.decls[hit.decl].interface.is_none());
            hits.extend(inherited.map(|hit| Hit {
                distance: hit.distance + BASE_DISTANCE,
                ..hit
            }));
        }
        for &interface in &facets.interfaces {
            let (scope, _) = self.view(interface, ty);
            if self.entered(scope, name, 0).next().is_none() {
                continue;
            }
            // An interface is nearer than those that it inherits from.
            let heirs = facets
                .interfaces
                .iter()
                .filter(|&&other| self.inherited(other).contains(&interface))
                .count();
            hits.extend(self.entered(scope, name, VIEW_DISTANCE + heirs as u32));
        }
        hits.sort_by_key(|hit| hit.distance);
        hits
    }

    /// The same, without the bare requirements that the type itself meets, unless a generic's definition chose one.
    pub(super) fn find_members(&mut self, ty: Ty, name: Symbol) -> Vec<Hit> {
        let mut hits = self.all_members(ty, name);
        let pinned = self.pinned(name);
        hits.retain(|hit| {
            let Decl {
                item, interface, ..
            } = self.slang.decls[hit.decl];
            interface.is_none()
                || self.is_opaque(ty)
                || self.has_default(item)
                || pinned.is_some_and(|pinned| std::ptr::eq(pinned, item))
        });
        hits
    }

    /// An associated type as a view sees it, where the owner has not defined it.
    pub(super) fn associated_type(&mut self, decl: DeclId, default: Option<ExprId>) -> Checked<Ty> {
        let Decl {
            item,
            owner,
            interface,
            ..
        } = self.slang.decls[decl];
        let (Some(owner), Some(_)) = (owner, interface) else {
            return self.fail(
                Code::Declaration,
                item.name.span,
                "only an interface can have an associated type",
            );
        };
        if !self.is_opaque(owner) {
            return default.map_or(Err(Reported), |default| self.declared_type(default));
        }
        let key = (owner, item.name.symbol);
        if let Some(&known) = self.slang.conformances.associated.get(&key) {
            return Ok(known);
        }
        let requirements: Vec<DeclId> = self
            .all_members(owner, item.name.symbol)
            .iter()
            .map(|hit| hit.decl)
            .collect();
        let name = self.b.module.names.intern(&format!(
            "{}.{}",
            self.spell(owner),
            self.text(item.name.symbol)
        ));
        let archetype = self.archetype(Name {
            symbol: name,
            ..item.name
        });
        self.slang.conformances.associated.insert(key, archetype);
        for &requirement in &requirements {
            self.slang.meanings.insert(
                (requirement, Vec::new()),
                Progress::Done(Meaning::Type(archetype)),
            );
        }
        for requirement in requirements
            .iter()
            .copied()
            .chain(self.further_constraints(owner))
        {
            let Decl {
                item: own, context, ..
            } = self.slang.decls[requirement];
            for constraint in &own.generics.constraints {
                let is_about_it = own.name.symbol == item.name.symbol
                    || self.mentions(constraint.subject, item.name.symbol)
                    || matches!(constraint.relation, Relation::Equals(other) if self.mentions(other, item.name.symbol));
                if is_about_it {
                    _ = self.within(context, |this| this.assume(constraint));
                }
            }
        }
        // What a value of an interface gives out is of an interface too: that of the constraints.
        if self.is_kind(owner, Kind::Interface)
            && self.slang.conformances.associated[&key] == archetype
        {
            let parts = self
                .nominal_mut(archetype)
                .interfaces
                .iter()
                .map(|pair| pair.0)
                .collect();
            let existential = self.conjunction(parts, item.name.span);
            self.identify(archetype, existential);
        }
        Ok(self.slang.conformances.associated[&key])
    }

    /// The constraints that stand alone in the interfaces of a type.
    fn further_constraints(&mut self, ty: Ty) -> Vec<DeclId> {
        let mut found = Vec::new();
        for &interface in &self.facets(ty).interfaces {
            let (_, members) = self.view(interface, ty);
            found.extend(members.iter().filter(|&&member| {
                self.text(self.slang.decls[member].item.name.symbol)
                    .is_empty()
            }));
        }
        found
    }

    /// Whether a name is part of a path such as `a.b.c`.
    fn mentions(&self, id: ExprId, name: Symbol) -> bool {
        match &self.tree.exprs[id].kind {
            ExprKind::Path(path) => path.last.name.symbol == name,
            ExprKind::Member(whole, path) => {
                path.last.name.symbol == name || self.mentions(*whole, name)
            }
            _ => false,
        }
    }

    /// An archetype that is an associated type turns out to be another type.
    pub(super) fn identify(&mut self, archetype: Ty, same: Ty) {
        if self.is_kind(same, Kind::Archetype) {
            for (interface, span) in self.nominal_mut(archetype).interfaces.clone() {
                self.add_interface(same, interface, span);
            }
        }
        for known in self.slang.conformances.associated.values_mut() {
            if *known == archetype {
                *known = same;
            }
        }
        for progress in self.slang.meanings.values_mut() {
            if matches!(progress, Progress::Done(Meaning::Type(ty)) if *ty == archetype) {
                *progress = Progress::Done(Meaning::Type(same));
            }
        }
    }
}
