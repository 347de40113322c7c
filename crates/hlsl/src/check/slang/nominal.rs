//! Structs, interfaces, enums and archetypes: the types that are known by their declarations.

use glisten_base::limits;
use glisten_ir::Number;

use super::*;

use crate::syntax::slang::Aggregate;

#[derive(Default)]
pub(super) struct Nominals {
    all: HashMap<Ty, Nominal>,
    /// The members that were declared as a `ConstantBuffer` or a `ParameterBlock`, with that type.
    pub buffer_members: HashMap<(StructId, usize), Ty>,
    conjunctions: HashMap<Vec<StructId>, Ty>,
    /// How many lists of bases are being read, one within another.
    pub open_bases: u32,
}

#[derive(Clone, Default)]
pub(super) struct Nominal {
    pub kind: Kind,
    pub decl: Option<DeclId>,
    /// Where its generic parameters are bound.
    pub context: Option<Context>,
    /// The interfaces that it names itself, each with the place of that.
    pub interfaces: Vec<(StructId, Span)>,
    pub members: Vec<DeclId>,
    /// It is or mentions an archetype.
    pub is_abstract: bool,
    /// The type of a field, a base or a constraint is faulty, or depends on a value parameter.
    pub is_partial: bool,
    /// The longest chain of fields and bases that starts here.
    depth: usize,
    /// How many fields it has, with those of the structs in it.
    all_members: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Struct,
    Interface,
    Archetype,
    Closure,
    Enum,
}

impl<'a> Checker<'a> {
    pub(super) fn nominal(&self, ty: Ty) -> Option<&Nominal> {
        self.slang.nominals.all.get(&ty)
    }

    pub(super) fn nominal_mut(&mut self, ty: Ty) -> &mut Nominal {
        self.slang.nominals.all.entry(ty).or_default()
    }

    pub(super) fn decl_of(&self, ty: Ty) -> Option<DeclId> {
        self.nominal(ty)?.decl
    }

    pub(super) fn is_kind(&self, ty: Ty, kind: Kind) -> bool {
        self.nominal(ty).is_some_and(|nominal| nominal.kind == kind)
    }

    pub fn is_interface(&self, ty: Ty) -> bool {
        self.is_kind(ty, Kind::Interface)
    }

    pub(super) fn as_interface(&self, ty: Ty) -> Option<StructId> {
        match ty {
            Ty::Struct(id) if self.is_kind(ty, Kind::Interface) => Some(id),
            _ => None,
        }
    }

    /// Whether nothing but its interfaces is known of a type.
    pub(super) fn is_opaque(&self, ty: Ty) -> bool {
        self.is_kind(ty, Kind::Archetype) || self.is_kind(ty, Kind::Interface)
    }

    pub fn is_abstract(&self, ty: Ty) -> bool {
        match self.types.without_arrays(ty) {
            Ty::Object(id) => self.is_abstract(self.types.objects[id].element),
            other => self
                .nominal(other)
                .is_some_and(|nominal| nominal.is_abstract),
        }
    }

    /// Whether the first walk may lack some of a type's interfaces, and so must leave its uses to the instances.
    pub(super) fn is_vague(&self, ty: Ty) -> bool {
        self.slang.is_checking
            && self
                .nominal(ty)
                .is_some_and(|nominal| nominal.is_partial && nominal.is_abstract)
    }

    pub fn type_has_attribute(&self, ty: Ty, name: &str) -> bool {
        self.decl_of(ty)
            .is_some_and(|decl| self.has_attribute(self.slang.decls[decl].item, name))
    }

    /// A type, with those among its generic arguments and perhaps among its fields, each once.
    pub(super) fn constituents(&self, ty: Ty, with_fields: bool) -> Vec<Ty> {
        let mut found = Vec::new();
        let mut seen = HashSet::default();
        let mut pending = vec![ty];
        while let Some(next) = pending.pop() {
            let next = self.types.without_arrays(next);
            if matches!(next, Ty::Numeric(_)) || !seen.insert(next) {
                continue;
            }
            found.push(next);
            for argument in self.flattened(&self.arguments_of(next)) {
                if let TemplateArgument::Type(inner) = argument {
                    pending.push(inner);
                }
            }
            if let Ty::Struct(id) = next
                && with_fields
            {
                pending.extend(
                    self.types.structs[id]
                        .members
                        .iter()
                        .map(|member| member.ty),
                );
            }
        }
        found
    }

    pub fn is_in_abstract_scope(&self) -> bool {
        !self.slang.abstract_scopes.is_empty()
            && self
                .scopes
                .enclosing(self.at.scope)
                .any(|scope| self.slang.abstract_scopes.contains(&scope))
    }

    /// The generic arguments of a type, if it is an instance of one of the standard library's.
    pub(super) fn library_arguments(&self, ty: Ty, name: &str) -> Option<&[TemplateArgument]> {
        match ty {
            Ty::Struct(id)
                if self.decl_of(ty).is_some() && self.decl_of(ty) == self.library(name) =>
            {
                Some(&self.types.structs[id].arguments)
            }
            _ => None,
        }
    }

    /// A struct without fields, which is complete at once.
    pub(super) fn new_nominal(&mut self, kind: Kind, name: Option<Symbol>, span: Span) -> StructId {
        let id = self.new_struct(name, span);
        self.types.structs[id].state = Definition::Complete;
        let nominal = Nominal {
            kind,
            context: Some(self.at),
            is_abstract: kind == Kind::Archetype || self.is_in_abstract_scope(),
            ..Nominal::default()
        };
        self.slang.nominals.all.insert(Ty::Struct(id), nominal);
        id
    }

    pub(super) fn archetype(&mut self, name: Name) -> Ty {
        Ty::Struct(self.new_nominal(Kind::Archetype, Some(name.symbol), name.span))
    }

    /// The interface that is all of some others, as `A & B` is.
    pub(super) fn conjunction(&mut self, mut parts: Vec<StructId>, span: Span) -> Ty {
        parts.sort_unstable();
        parts.dedup();
        if let [only] = parts[..] {
            return Ty::Struct(only);
        }
        if let Some(&known) = self.slang.nominals.conjunctions.get(&parts) {
            return known;
        }
        let spelled: Vec<String> = parts
            .iter()
            .map(|&part| self.spell(Ty::Struct(part)))
            .collect();
        let name = self
            .b
            .module
            .names
            .intern(&format!("({})", spelled.join(" & ")));
        let id = self.in_scope(self.root, |this| {
            this.new_nominal(Kind::Interface, Some(name), span)
        });
        let ty = Ty::Struct(id);
        self.nominal_mut(ty).is_abstract =
            parts.iter().any(|&part| self.is_abstract(Ty::Struct(part)));
        self.nominal_mut(ty).interfaces = parts.iter().map(|&part| (part, span)).collect();
        self.slang.nominals.conjunctions.insert(parts, ty);
        self.add_existential_fields(id, None);
        ty
    }

    /// The type is known by its name before its bases and fields are read, since they may mention it.
    pub(super) fn define_nominal(
        &mut self,
        decl: DeclId,
        arguments: &[TemplateArgument],
        aggregate: &'a Aggregate,
    ) -> Checked<Ty> {
        let item = self.slang.decls[decl].item;
        let is_interface = matches!(item.kind, ItemKind::Interface(_));
        let id = self.new_nominal(
            if is_interface {
                Kind::Interface
            } else {
                Kind::Struct
            },
            Some(item.name.symbol),
            item.name.span,
        );
        let ty = Ty::Struct(id);
        self.types.structs[id].arguments = arguments.to_vec();
        self.nominal_mut(ty).decl = Some(decl);
        self.slang.meanings.insert(
            (decl, arguments.to_vec()),
            Progress::Done(Meaning::Type(ty)),
        );
        if is_interface {
            let size = self.attribute_number(&item.attributes, "anyValueSize")?;
            self.add_existential_fields(id, size);
            self.add_bases(ty, &aggregate.bases);
            return self.measure(id);
        }
        let scope = self.types.structs[id].scope;
        self.types.structs[id].state = Definition::Pending;
        self.slang.selves.insert(scope, ty);
        let members = self.in_scope(scope, |this| {
            this.enter_items(&aggregate.members, Some(ty), None)
        });
        self.nominal_mut(ty).members = members.clone();
        self.add_bases(ty, &aggregate.bases);
        for member in members {
            if self.is_field(member) {
                _ = self.meaning(member, &[], item.name.span);
            }
        }
        self.types.structs[id].state = Definition::Complete;
        self.measure(id)
    }

    pub(super) fn is_field(&self, decl: DeclId) -> bool {
        let Decl { item, owner, .. } = self.slang.decls[decl];
        owner.is_some()
            && matches!(item.kind, ItemKind::Variable(_))
            && !item.modifiers.has(Modifier::Static)
    }

    /// The types after a colon. Their constraints wait, since they may ask for the conformances that these declare.
    pub(super) fn base_types(&mut self, bases: &[ExprId]) -> Vec<(Ty, Span)> {
        self.slang.nominals.open_bases += 1;
        let types = bases
            .iter()
            .filter_map(|&base| Some((self.declared_type(base).ok()?, self.span_of(base))))
            .collect();
        self.slang.nominals.open_bases -= 1;
        types
    }

    fn add_bases(&mut self, ty: Ty, bases: &[ExprId]) {
        let types = self.base_types(bases);
        self.nominal_mut(ty).is_partial |= types.len() < bases.len();
        for (base, span) in types {
            let is_first = matches!(ty, Ty::Struct(id) if self.types.structs[id].fields.is_empty());
            let complaint = match (ty, base) {
                _ if base == ty || self.inherits(base, ty) => {
                    "a type cannot inherit from itself".into()
                }
                (_, Ty::Struct(id)) if self.is_kind(base, Kind::Interface) => {
                    self.add_interface(ty, id, span);
                    continue;
                }
                (Ty::Struct(id), Ty::Struct(_)) if self.is_kind(base, Kind::Struct) && is_first => {
                    self.types.structs[id].bases += 1;
                    self.add_member(id, Member::plain(None, base));
                    continue;
                }
                _ => format!("`{}` cannot be a base here", self.spell(base)),
            };
            self.report(Code::Declaration.error(span, complaint));
        }
    }

    fn inherits(&self, ty: Ty, from: Ty) -> bool {
        let by_interfaces = match (ty, self.as_interface(from)) {
            (Ty::Struct(id), Some(base)) => self.inherited(id).contains(&base),
            _ => false,
        };
        by_interfaces || self.contains(ty, from)
    }

    fn contains(&self, ty: Ty, part: Ty) -> bool {
        let mut seen = HashSet::default();
        let mut pending = vec![ty];
        while let Some(next) = pending.pop() {
            match self.types.without_arrays(next) {
                found if found == part => return true,
                Ty::Struct(id) if seen.insert(id) => {
                    pending.extend(
                        self.types.structs[id]
                            .members
                            .iter()
                            .map(|member| member.ty),
                    );
                }
                _ => {}
            }
        }
        false
    }

    /// Works out how deep and how large a type is from its parts, and holds it to the limits.
    fn measure(&mut self, id: StructId) -> Checked<Ty> {
        let ty = Ty::Struct(id);
        let definition = &self.types.structs[id];
        let mut depth = 1;
        let mut members = definition.fields.len();
        for field in &definition.fields {
            if let Some(part) = self.nominal(self.types.without_arrays(field.ty)) {
                depth = depth.max(part.depth + 1);
                members += part.all_members;
            }
        }
        for (interface, _) in &self.slang.nominals.all[&ty].interfaces {
            depth = depth.max(self.slang.nominals.all[&Ty::Struct(*interface)].depth + 1);
        }
        let span = definition.span;
        for (limit, count) in [(limits::NESTING, depth), (limits::TYPE_MEMBERS, members)] {
            if !limit.allows(count) {
                return self.fail(Code::TooLarge, span, limit);
            }
        }
        let nominal = self.nominal_mut(ty);
        nominal.depth = depth;
        nominal.all_members = members;
        Ok(ty)
    }

    pub(super) fn base_struct(&self, ty: Ty) -> Option<Ty> {
        let Ty::Struct(id) = ty else {
            return None;
        };
        let definition = &self.types.structs[id];
        definition.fields[..definition.bases]
            .first()
            .map(|field| field.ty)
    }

    pub(super) fn add_member(&mut self, id: StructId, member: Member<'a>) {
        super::super::structs::push_member(&mut self.types.structs[id], member, None);
    }

    /// A field whose type is a pack is as many fields.
    pub(super) fn define_field(
        &mut self,
        decl: DeclId,
        variables: &'a syntax::Variables,
    ) -> Checked<Meaning> {
        let Decl {
            item,
            owner,
            context,
            ..
        } = self.slang.decls[decl];
        let id = match owner {
            Some(Ty::Struct(id)) if self.types.structs[id].scope == context.scope => id,
            _ => {
                let message = "only a struct can have a field; declare a `property`";
                return self.fail(Code::Declaration, item.name.span, message);
            }
        };
        let first = self.types.structs[id].fields.len();
        let last = self.types.structs[id]
            .fields
            .last()
            .and_then(|field| self.types.as_array(field.ty));
        if last.is_some_and(|array| {
            array.length.is_none()
                && !self.types.holds_resource(array.element)
                && !self.is_abstract(array.element)
        }) {
            return self.fail(
                Code::ArraySize,
                item.name.span,
                "no field can follow an array without a length",
            );
        }
        let added = self.add_fields(id, variables);
        self.nominal_mut(Ty::Struct(id)).is_partial |= added.is_err();
        Ok(Meaning::Field(id, first, added?))
    }

    fn add_fields(
        &mut self,
        id: StructId,
        variables: &'a syntax::Variables,
    ) -> Checked<Option<usize>> {
        if let syntax::TypeKind::Expr(ty) = variables.ty.kind
            && let Some(types) = self.pack_of_types(ty)?
        {
            for &ty in &types {
                self.add_member(id, Member::plain(None, ty));
            }
            return Ok(Some(types.len()));
        }
        let declared = self.declared_variable(variables)?;
        let ty = self.types.without_buffers(declared.ty);
        if self.contains(ty, Ty::Struct(id)) {
            let message = format!("`{}` would contain itself", self.spell(Ty::Struct(id)));
            let definition = &self.types.structs[id];
            // The definition of a generic may be right for other arguments.
            let span = if definition.arguments.is_empty() {
                definition.span
            } else {
                declared.name.span
            };
            return self.fail(Code::Recursion, span, message);
        }
        if ty != declared.ty {
            self.slang
                .nominals
                .buffer_members
                .insert((id, self.types.structs[id].members.len()), declared.ty);
        }
        let scratch = self.scopes.open(Some(self.at.scope));
        self.in_scope(scratch, |this| this.add_field(id, &declared))?;
        Ok(None)
    }

    pub(super) fn define_enum(
        &mut self,
        decl: DeclId,
        arguments: &[TemplateArgument],
        bases: &[ExprId],
        cases: &[(Name, Option<ExprId>)],
    ) -> Checked<Ty> {
        let item = self.slang.decls[decl].item;
        let scope = self.scopes.open(Some(self.at.scope));
        let id = self.types.enums.push(Enum {
            name: Some(item.name.symbol),
            base: Base::Int,
            is_scoped: false,
            scope,
        });
        let ty = Ty::Enum(id);
        *self.nominal_mut(ty) = Nominal {
            kind: Kind::Enum,
            decl: Some(decl),
            context: Some(self.at),
            ..Nominal::default()
        };
        self.slang.meanings.insert(
            (decl, arguments.to_vec()),
            Progress::Done(Meaning::Type(ty)),
        );
        for (base, span) in self.base_types(bases) {
            match (base, self.as_interface(base)) {
                (_, Some(interface)) => self.add_interface(ty, interface, span),
                (Ty::Numeric(own), _) if own.shape == Shape::Scalar && !own.base.is_float() => {
                    self.types.enums[id].base = own.base
                }
                _ if self.is_some_number(base) => {}
                _ => {
                    return self.fail(Code::Declaration, span, "an enum's type must be an integer");
                }
            }
        }
        let are_flags = self.has_attribute(item, "Flags");
        let mut next = i128::from(are_flags);
        for &(name, stated) in cases {
            self.in_scope(scope, |this| {
                let Ok(value) = stated.map_or(Ok(next), |stated| this.evaluate_integer(stated))
                else {
                    return this.declare_faulty(name);
                };
                next = if are_flags {
                    (value << 1).max(1) & i128::from(u64::MAX)
                } else {
                    value + 1
                };
                let constant = this.b.module.number(Number::int(
                    this.types.enums[id].base.scalar(),
                    value as i64,
                ));
                _ = this.declare_variable(name, Term::value(ty, constant.into(), name.span));
            });
        }
        Ok(ty)
    }
}
