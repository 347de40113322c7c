//! What a name yields, alone or after a dot, and the places that are not simply in memory.

use super::super::record::Owner;
use super::expression::Usage;
use super::names::Found;
use super::nominal::Kind;
use super::*;
use crate::intrinsics;
use crate::syntax::{Path, Segment, StatementKind};

impl<'a> Checker<'a> {
    pub(super) fn path_term(&mut self, path: &'a Path, usage: Usage) -> Checked<Term> {
        let segment = &path.last;
        let name = segment.name;
        let text = self.text(name.symbol);
        if text == "This"
            && let Some(ty) = self.this_type()
        {
            return Ok(Term::of_type(ty, name.span));
        }
        let scope = if path.is_rooted {
            self.current_module()
                .map_or(self.root, |module| self.slang.module_scopes[module])
        } else {
            self.at.scope
        };
        let is_intrinsic = usage == Usage::Callee && intrinsics::find_in_slang(text).is_some();
        match self.in_scope(scope, |this| this.look_up(name, usage == Usage::Type))? {
            Found::Hits(hits) if !is_intrinsic || self.is_function(hits[0].decl) => {
                let has_owner = |hit: &Hit| self.slang.decls[hit.decl].owner.is_some();
                let receiver = if hits.iter().any(has_owner) {
                    self.frame.this.clone()
                } else {
                    None
                };
                self.term_of_hits(hits, receiver.as_ref(), name, Some(segment))
            }
            Found::Entity(Entity::Generic(generic)) => {
                let arguments = self.stated_arguments(segment)?.unwrap_or_default();
                let major = match segment.arguments.as_deref() {
                    Some(&[syntax::Argument::Value(element), ..]) => self.stated_major(element),
                    _ => None,
                };
                Ok(Term::of_type(
                    self.built_in_type(generic, &arguments, major, path.span)?,
                    path.span,
                ))
            }
            Found::Entity(Entity::Type(ty, _)) => Ok(Term::of_type(ty, path.span)),
            Found::Entity(Entity::Variable(id))
                if is_intrinsic && matches!(self.variables[id].ty, Ty::Numeric(_)) =>
            {
                self.callees(Vec::new(), None, name, Some(segment))
            }
            Found::Entity(entity) => self.entity_term(entity, path),
            _ if is_intrinsic => self.callees(Vec::new(), None, name, Some(segment)),
            _ => self.not_declared(path),
        }
    }

    fn not_declared<T>(&mut self, path: &Path) -> Checked<T> {
        let text = self.text(path.last.name.symbol);
        match crate::predeclared::missing_in_slang(text) {
            Some(feature) => self.refuse(
                path.span,
                format!("`{text}` is not supported: glisten has no {feature}"),
            ),
            None => self.undeclared(path),
        }
    }

    fn callees(
        &mut self,
        hits: Vec<Hit>,
        receiver: Option<&Term>,
        name: Name,
        segment: Option<&'a Segment>,
    ) -> Checked<Term> {
        let stated = segment
            .map(|segment| self.stated_arguments(segment))
            .transpose()?
            .flatten();
        Ok(Term::named(
            Named::Callees(Callees {
                name,
                hits,
                receiver: receiver.cloned(),
                stated,
                may_be_built_in: true,
            }),
            name.span,
        ))
    }

    pub(super) fn term_of_hits(
        &mut self,
        hits: Vec<Hit>,
        receiver: Option<&Term>,
        name: Name,
        segment: Option<&'a Segment>,
    ) -> Checked<Term> {
        let span = name.span;
        self.note_hits(name, &hits);
        let Hit { decl, distance } = hits[0];
        if self.is_function(decl) {
            return self.callees(hits, receiver, name, segment);
        }
        let Decl {
            item,
            context,
            enumerator,
            ..
        } = self.slang.decls[decl];
        if let Some(rival) = hits
            .get(1)
            .filter(|other| other.distance == distance)
            .map(|other| self.slang.decls[other.decl])
            && rival.interface.is_none()
            && !matches!(item.kind, ItemKind::Namespace(_))
            && ![item, rival.item]
                .iter()
                .any(|item| item.modifiers.has(Modifier::Extern))
        {
            let error =
                Code::Redeclared.error(span, format!("`{}` is ambiguous", self.text(name.symbol)));
            return Err(self.report(
                error
                    .note(item.name.span, "it may mean this")
                    .note(rival.item.name.span, "or this"),
            ));
        }
        self.note_use(item, span);
        if let ItemKind::Shorthand(member) = item.kind {
            return self.within(context, |this| this.expression(member));
        }
        let stated = segment
            .map(|segment| self.stated_arguments(segment))
            .transpose()?
            .flatten();
        let meaning = match stated {
            Some(_) if item.generics.parameters.is_empty() => {
                return self.fail(
                    Code::Argument,
                    span,
                    format!("`{}` is not generic", self.text(name.symbol)),
                );
            }
            Some(stated) => self.instance(decl, &stated, span)?,
            None if item.generics.parameters.is_empty() || enumerator.is_some() => {
                self.meaning(decl, &[], span)?
            }
            None => {
                return Ok(self.own_instance(decl).map_or_else(
                    || Term::named(Named::Generic(decl), span),
                    |ty| Term::of_type(ty, span),
                ));
            }
        };
        match meaning {
            Meaning::Type(ty) => Ok(Term::of_type(ty, span)),
            Meaning::Namespace(scope) => Ok(Term::named(Named::Namespace(scope), span)),
            Meaning::Variable(id) => self.entity_term(Entity::Variable(id), &Path::of(name)),
            Meaning::Bound(node, ty) => {
                self.note_type(ty, false, span);
                Ok(self.bound_term(node, ty, None, None, span))
            }
            Meaning::Function(header) => self.accessor_place(header, receiver, Vec::new(), span),
            Meaning::Field(owner, first, count) => {
                let Some(receiver) = receiver else {
                    return self.fail(
                        Code::Undeclared,
                        span,
                        format!("the field `{}` needs an object", self.text(name.symbol)),
                    );
                };
                let whole = self.upcast(receiver, owner)?;
                let Some(count) = count else {
                    return self.field(&whole, first);
                };
                let fields = (first..first + count)
                    .map(|index| self.field(&whole, index))
                    .collect::<Checked<_>>()?;
                Ok(Term::named(Named::Pack(fields), span))
            }
        }
    }

    /// Within a generic type, its name alone stands for the instance.
    fn own_instance(&self, decl: DeclId) -> Option<Ty> {
        let mut selves = self
            .scopes
            .enclosing(self.at.scope)
            .filter_map(|scope| self.slang.selves.get(&scope).copied());
        selves.find(|&ty| self.decl_of(ty) == Some(decl))
    }

    pub(super) fn member_expression(
        &mut self,
        whole: ExprId,
        path: &'a Path,
        usage: Usage,
    ) -> Checked<Term> {
        let whole = self.expression(whole)?;
        let segment = &path.last;
        let name = segment.name;
        let (hits, receiver, what) = match whole.as_named() {
            None => return self.member_of_value(&whole, segment, usage),
            Some(&Named::Namespace(scope)) => {
                self.note_dot(whole.span, name, Owner::Scope(scope));
                (
                    self.hits_in(scope, name.symbol),
                    None,
                    "this namespace".into(),
                )
            }
            Some(_) => {
                let ty = self.type_of_term(&whole)?;
                self.note_dot(whole.span, name, Owner::Type(ty));
                if let Ty::Enum(id) = ty
                    && let Some(entry) = self.scopes.0[self.types.enums[id].scope]
                        .entries
                        .get(&name.symbol)
                {
                    let entity = entry.entity.clone();
                    self.note_declaration(name, entry.span);
                    return self.entity_term(entity, path);
                }
                if self.text(name.symbol) == "This" {
                    return Ok(Term::of_type(ty, name.span));
                }
                if self.is_vague(ty) && self.is_opaque(ty) {
                    return Err(Reported);
                }
                if self.types.object_kind(ty) == Some(crate::predeclared::ObjectKind::HitObject) {
                    let made = self.local(ty, None);
                    return self.callees(Vec::new(), Some(&made), name, Some(segment));
                }
                // `Base::f()` in a method calls that on `this`.
                let receiver = self
                    .frame
                    .this
                    .clone()
                    .filter(|this| self.is_subtype(this.ty, ty) && !self.is_opaque(ty));
                (
                    self.find_members(ty, name.symbol),
                    receiver,
                    format!("`{}`", self.spell(ty)),
                )
            }
        };
        let hits = self.visible(hits, name)?;
        if hits.is_empty() {
            return self.no_member(&what, name, &[]);
        }
        let term = self.term_of_hits(hits, receiver.as_ref(), name, Some(segment))?;
        Ok(match term.as_named() {
            Some(Named::Callees(callees)) => Term::named(
                Named::Callees(Callees {
                    may_be_built_in: false,
                    ..callees.clone()
                }),
                term.span,
            ),
            _ => term,
        })
    }

    fn no_member<T>(&mut self, what: &str, name: Name, scopes: &[ScopeId]) -> Checked<T> {
        let text = self.text(name.symbol);
        match crate::predeclared::missing_in_slang(text) {
            Some(feature) => self.refuse(
                name.span,
                format!("`{text}` is not supported: glisten has no {feature}"),
            ),
            None => {
                let mut error =
                    Code::NoMember.error(name.span, format!("{what} has no member `{text}`"));
                if let Some(other) = self.nearest_name(text, scopes, std::iter::empty()) {
                    error = error.suggest(name.span, other);
                }
                Err(self.report(error))
            }
        }
    }

    fn member_of_value(
        &mut self,
        whole: &Term,
        segment: &'a Segment,
        usage: Usage,
    ) -> Checked<Term> {
        let name = segment.name;
        self.note_dot(whole.span, name, Owner::Value(whole.ty));
        let hits = self.find_members(whole.ty, name.symbol);
        let hits = self.visible(hits, name)?;
        if hits.is_empty() && self.can_dereference(whole.ty) {
            let target = self.dereference(whole)?;
            return self.member_of_value(&target, segment, usage);
        }
        let is_built_in = !matches!(whole.ty, Ty::Struct(_));
        let Some(first) = hits.first() else {
            return if usage == Usage::Callee && is_built_in {
                self.callees(hits, Some(whole), name, Some(segment))
            } else {
                let part = self.built_in_member(whole, name);
                self.noting_part(name, part)
            };
        };
        // A value of an interface's type tells which type a constant is asked of.
        let decl = self.slang.decls[first.decl];
        if self.is_kind(whole.ty, Kind::Interface)
            && matches!(decl.item.kind, ItemKind::Variable(_))
            && whole.unboxed().ty != whole.ty
        {
            return self.member_of_value(whole.unboxed(), segment, usage);
        }
        self.term_of_hits(hits, Some(whole), name, Some(segment))
    }

    /// A swizzle, or a member that HLSL gives a resource.
    pub(super) fn built_in_member(&mut self, whole: &Term, name: Name) -> Checked<Term> {
        if let Some(picked) = self.tuple_swizzle(whole, name)? {
            return Ok(picked);
        }
        if self.is_some_number(whole.ty) || self.is_vague(whole.ty) {
            return Err(Reported);
        }
        if matches!(whole.ty, Ty::Struct(_) | Ty::Enum(_)) {
            let scopes = match whole.ty {
                Ty::Struct(id) => vec![self.types.structs[id].scope],
                _ => Vec::new(),
            };
            return self.no_member(&format!("`{}`", self.spell(whole.ty)), name, &scopes);
        }
        self.predeclared_member(whole, name)
    }

    pub(super) fn slang_subscript(
        &mut self,
        whole: &Term,
        indices: &[Term],
        span: Span,
    ) -> Checked<Term> {
        let hits = self
            .names
            .get("operator[]")
            .map_or(Vec::new(), |symbol| self.find_members(whole.ty, symbol));
        self.subscript_among(hits, whole, indices, span)
    }

    pub(super) fn subscript_among(
        &mut self,
        hits: Vec<Hit>,
        whole: &Term,
        indices: &[Term],
        span: Span,
    ) -> Checked<Term> {
        if !hits.is_empty()
            && let Some(symbol) = self.names.get("operator[]")
        {
            let name = Name { symbol, span };
            let callees = Callees {
                name,
                hits: self.visible(hits, name)?,
                receiver: Some(whole.clone()),
                stated: None,
                may_be_built_in: false,
            };
            match self.choose_callee(&callees, indices, span)? {
                Some(best) => {
                    self.pin(symbol, best.function);
                    if self.is_function(self.callable(best.function).decl) {
                        return self.invoke(best.function, Some(whole), indices, span);
                    }
                    let indices = indices
                        .iter()
                        .map(|index| self.snapshot(index))
                        .collect::<Checked<_>>()?;
                    return self.accessor_place(best.function, Some(whole), indices, span);
                }
                None if matches!(whole.ty, Ty::Struct(_)) => {
                    return self.no_callee(&callees, indices, span);
                }
                None => {}
            }
        }
        let [index] = indices else {
            return self.fail(
                Code::Index,
                span,
                format!("`{}` takes one index", self.spell(whole.ty)),
            );
        };
        if self.is_some_number(index.ty) {
            return Err(Reported);
        }
        if let Some(pack) = whole.as_pack() {
            return self.pack_element(pack, index);
        }
        if self.pointee_type(whole.ty).is_some() {
            let moved = self.offset_pointer(whole, index, span)?;
            return self.dereference(&moved);
        }
        if self.handle_target(whole.ty).is_some() {
            let resource = self.dereference(whole)?;
            return self.slang_subscript(&resource, indices, span);
        }
        match self.types.as_array(whole.ty) {
            Some(Array {
                element,
                length: Some(0),
            }) => Ok(self.local(element, None)),
            Some(Array {
                element,
                length: None,
            }) if self.slang.is_checking && !self.types.holds_resource(element) => {
                Ok(self.local(element, None))
            }
            _ => self.subscript(whole, index, span),
        }
    }

    fn accessor_place(
        &mut self,
        header: FunctionId,
        receiver: Option<&Term>,
        indices: Vec<Term>,
        span: Span,
    ) -> Checked<Term> {
        if let Some(place) = self.referred_place(header, receiver, &indices, span)? {
            return Ok(place);
        }
        let mut is_writable = false;
        if let Some(setter) = self.accessor(header, "set")? {
            is_writable = !self.callable(setter).is_mutating
                || receiver.is_none_or(|receiver| receiver.is_writable);
        }
        Ok(Term::indirect(
            self.functions.all[header].result,
            Indirect::Accessor(header, receiver.cloned(), indices),
            is_writable,
            span,
        ))
    }

    /// The place that a `ref` accessor returns. Its body is visited here, since no function can return a place.
    fn referred_place(
        &mut self,
        header: FunctionId,
        receiver: Option<&Term>,
        indices: &[Term],
        span: Span,
    ) -> Checked<Option<Term>> {
        let (Some(function), None) = (self.accessor(header, "ref")?, self.accessor(header, "set")?)
        else {
            return Ok(None);
        };
        let signature = &self.functions.all[function];
        let context = signature.context;
        let result = signature.result;
        let parameters = signature.parameters.clone();
        if self.slang.is_checking {
            return Ok(Some(self.local(result, None)));
        }
        let Some((last, earlier)) = signature
            .syntax
            .body
            .as_ref()
            .and_then(|body| body.statements.split_last())
        else {
            return self.refuse(span, "a `ref` accessor without a body cannot be called");
        };
        let is_straight = earlier.iter().all(|statement| {
            matches!(
                statement.kind,
                StatementKind::Declaration(_) | StatementKind::Expr(_)
            )
        });
        let place = match &last.kind {
            StatementKind::Return(Some(place)) if is_straight => place,
            _ => {
                let message = "a `ref` accessor must run straight to its one `return`";
                return self.refuse(span, message);
            }
        };
        let arguments = indices
            .iter()
            .zip(&parameters)
            .map(|(index, parameter)| self.coerce(index, parameter.ty, Cast::Implicit))
            .collect::<Checked<Vec<_>>>()?;
        let outer = self.frame.this.take();
        let place = self.deeper(span, |this| {
            this.within(context, |this| {
                this.enter_body(function, receiver.cloned(), &arguments)?;
                this.statements(earlier);
                this.expression(*place)
            })
        });
        self.frame.this = outer;
        place.map(Some)
    }

    pub fn load_indirect(&mut self, term: &Term, indirect: &Indirect) -> Checked<Value> {
        let value = match indirect {
            Indirect::Accessor(header, receiver, indices) => {
                let Some(getter) = self
                    .accessor(*header, "get")?
                    .or(self.accessor(*header, "ref")?)
                else {
                    return self.fail(Code::NoMember, term.span, "this has no `get`");
                };
                self.invoke(getter, receiver.as_ref(), indices, term.span)?
            }
            Indirect::Member(whole, index) => {
                let whole = self.loaded(whole)?;
                self.struct_member(&whole, *index)?
            }
            Indirect::Boxed(inner) => self.wrap(inner, term.ty)?,
            Indirect::Address(place) => self.device_address(place, term.ty)?,
            Indirect::Bound(..) => self.gather_bound(term)?,
            Indirect::Gathered(places) => self.struct_of(term.ty, places.clone(), term.span)?,
        };
        self.load(&value)
    }

    pub fn store_indirect(
        &mut self,
        term: &Term,
        indirect: &Indirect,
        value: Value,
    ) -> Checked<()> {
        let source = Term::value(term.ty, value, term.span);
        match indirect {
            Indirect::Accessor(header, receiver, indices) => {
                let setter = self.accessor(*header, "set")?.expect("the place is writable");
                self.invoke(setter, receiver.as_ref(), &[&indices[..], &[source]].concat(), term.span).map(drop)
            }
            Indirect::Member(whole, index) => self.through_pointer(whole, |this, whole| {
                let member = this.struct_member(whole, *index)?;
                this.store(&member, value)
            }),
            Indirect::Gathered(places) => {
                for (place, part) in places.iter().zip(self.parts(value)) {
                    self.store(place, part)?;
                }
                Ok(())
            }
            _ => self.refuse(
                term.span,
                "this parameter keeps the type of its argument, and so cannot be given another value; copy it to a variable",
            ),
        }
    }

    /// A member of a struct that has no pointer, unless that is only a value.
    pub fn indirect_member(&mut self, whole: &Term, index: u32, ty: Ty) -> Option<Term> {
        if let Some(&Indirect::Bound(node, data, outer)) = whole.as_indirect() {
            return Some(self.bound_member(node, index, ty, data, outer, whole.span));
        }
        whole
            .is_writable
            .then(|| Term::indirect(ty, Indirect::Member(whole.clone(), index), true, whole.span))
    }
}
