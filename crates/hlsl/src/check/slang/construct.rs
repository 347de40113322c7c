//! Constructors and lists in braces.
//!
//! Either is first taken as a call of a declared constructor, then as one argument for each part, and last as in C: the
//! items fill the scalars in order, and what is left over gets its default.

use std::collections::VecDeque;

use super::names::Visibility;
use super::nominal::Kind;
use super::*;

impl<'a> Checker<'a> {
    fn constructors(&mut self, ty: Ty, span: Span) -> Checked<Option<Callees>> {
        let Some(symbol) = self.names.get("__init") else {
            return Ok(None);
        };
        let name = Name { symbol, span };
        let hits = self.find_members(ty, symbol);
        let hits = self.visible(hits, name)?;
        Ok((!hits.is_empty()).then_some(Callees {
            name,
            hits,
            receiver: None,
            stated: None,
            may_be_built_in: false,
        }))
    }

    fn declared_constructor(
        &mut self,
        ty: Ty,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Option<Term>> {
        let Some(callees) = self.constructors(ty, span)? else {
            return Ok(None);
        };
        let Some(best) = self.choose_callee(&callees, arguments, span)? else {
            return Ok(None);
        };
        // What a built-in type can do by itself, it does, unless a constructor takes the arguments as they are.
        if !matches!(ty, Ty::Struct(_))
            && best.cost > 0
            && self
                .attempt(|this| this.construct_implicitly(ty, arguments, span))?
                .is_some()
        {
            return Ok(None);
        }
        if self.is_kind(ty, Kind::Interface) {
            return self.fail(
                Code::Constructor,
                span,
                format!("the interface `{}` cannot be constructed", self.spell(ty)),
            );
        }
        self.pin(callees.name.symbol, best.function);
        self.invoke(best.function, None, arguments, span).map(Some)
    }

    /// `Type(arguments)`
    pub(super) fn construct_value(
        &mut self,
        ty: Ty,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Term> {
        let ty = self.types.without_buffers(ty);
        if let [only] = arguments
            && only.ty == ty
            && only.as_named().is_none()
            && self.pinned_constructor().is_none()
            && !self.has_copy_constructor(ty)
        {
            return self.snapshot(only);
        }
        if ty == Ty::Void {
            return Ok(Term::void(span));
        }
        if let [only] = arguments
            && self.is_optional_of(ty, only.ty)
        {
            return self.make_optional(only, ty);
        }
        match self.declared_constructor(ty, arguments, span)? {
            Some(made) => Ok(made),
            None => self.construct_implicitly(ty, arguments, span),
        }
    }

    fn pinned_constructor(&self) -> Option<&'a Item> {
        self.pinned(self.names.get("__init")?)
    }

    fn has_copy_constructor(&mut self, ty: Ty) -> bool {
        let (Ty::Struct(id), Some(symbol)) = (ty, self.names.get("__init")) else {
            return false;
        };
        let hits: Vec<Hit> = self
            .entered(self.types.structs[id].scope, symbol, 0)
            .collect();
        hits.into_iter().any(|hit| {
            let generics = &self.slang.decls[hit.decl].item.generics;
            if !generics.parameters.is_empty() {
                return false;
            }
            match self.meaning(hit.decl, &[], Span::NONE) {
                Ok(Meaning::Function(function)) => self.callable(function).declared == [ty],
                _ => false,
            }
        })
    }

    /// `Generic(arguments)`, whose constructors or fields tell its generic arguments.
    pub(super) fn construct_generic(
        &mut self,
        decl: DeclId,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Term> {
        let mut deduction = self.deduction(decl, None);
        if let ItemKind::Struct(aggregate) = &self.slang.decls[decl].item.kind {
            let mut fields = arguments.iter();
            for member in &aggregate.members {
                match &member.kind {
                    ItemKind::Function(syntax, _)
                        if self.text(member.name.symbol) == "__init"
                            && syntax.parameters.len() == arguments.len() =>
                    {
                        self.deduce_from_call(&mut deduction, syntax, arguments)
                    }
                    ItemKind::Variable(variables) if !member.modifiers.has(Modifier::Static) => {
                        if let (syntax::TypeKind::Expr(pattern), Some(argument)) =
                            (&variables.ty.kind, fields.next())
                        {
                            self.unify(
                                &mut deduction,
                                *pattern,
                                TemplateArgument::Type(argument.ty),
                            );
                        }
                    }
                    _ => {}
                }
            }
        }
        let complete = self.complete_arguments(decl, &deduction.found, span)?;
        let Meaning::Type(ty) = self.meaning(decl, &complete, span)? else {
            return Err(Reported);
        };
        self.construct_value(ty, arguments, span)
    }

    /// An explicit conversion that is none of the built-in ones.
    pub(super) fn construct_for_cast(&mut self, term: &Term, to: Ty) -> Checked<Term> {
        let is_zero = term
            .as_const()
            .and_then(|id| self.b.module.as_number(id))
            .is_some_and(|number| number.bits == 0);
        let arguments = std::slice::from_ref(term);
        if let Some(made) = self.declared_constructor(to, arguments, term.span)? {
            return Ok(made);
        }
        match to {
            Ty::Struct(_) | Ty::Array(_) if is_zero && !self.is_opaque(to) => {
                self.default_value(to, term.span)
            }
            Ty::Struct(id) if self.takes_members(to) => self.memberwise(id, arguments, term.span),
            _ => self.cannot_convert(term.ty, to, term.span),
        }
    }

    /// Whether a struct has no constructor of its own with parameters, and so is made of its members.
    fn takes_members(&self, ty: Ty) -> bool {
        let Ty::Struct(id) = ty else {
            return false;
        };
        let has_parameters = |hit: Hit| match &self.slang.decls[hit.decl].item.kind {
            ItemKind::Function(syntax, _) => !syntax.parameters.is_empty(),
            _ => false,
        };
        !self.is_opaque(ty)
            && self.names.get("__init").is_none_or(|name| {
                !self
                    .entered(self.types.structs[id].scope, name, 0)
                    .any(has_parameters)
            })
    }

    /// What a type makes of arguments without a declared constructor.
    pub(super) fn construct_implicitly(
        &mut self,
        ty: Ty,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Term> {
        match (ty, arguments) {
            (_, [only]) if only.as_named().is_some() => self.coerce(only, ty, Cast::Implicit),
            (Ty::Struct(_), [only])
                if self.coercion_cost(only, ty)?.is_some()
                    || self
                        .slang
                        .conformances
                        .conversions
                        .contains(&(only.ty, ty, false)) =>
            {
                self.coerce(only, ty, Cast::Explicit)
            }
            (Ty::Struct(id), _) if self.takes_members(ty) => self.memberwise(id, arguments, span),
            (Ty::Struct(_), _) if self.is_some_number(ty) => Err(Reported),
            // Generic code may ask for the default of any type.
            (Ty::Struct(_), []) if self.is_opaque(ty) || self.is_in_instance() => {
                self.zero_term(ty, span)
            }
            (Ty::Struct(_), _) => match self.constructors(ty, span)? {
                Some(callees) => self.no_callee(&callees, arguments, span),
                None => self.fail(
                    Code::Constructor,
                    span,
                    format!("`{}` has no constructor", self.spell(ty)),
                ),
            },
            (_, []) => self.default_value(ty, span),
            (Ty::Array(_), _) => self.list_value(ty, arguments, span),
            (Ty::Numeric(numeric), _)
                if arguments.len() > 1 || self.only_fills(&arguments[0], numeric) =>
            {
                self.construct_numeric(numeric, arguments, span)
            }
            (_, [only]) => self
                .coerce(only, ty, Cast::Explicit)
                .and_then(|made| self.snapshot(&made)),
            _ => self.fail(
                Code::Constructor,
                span,
                format!("`{}` takes one argument", self.spell(ty)),
            ),
        }
    }

    pub fn is_in_instance(&self) -> bool {
        !self.slang.is_checking && self.at.instantiation.is_some()
    }

    fn only_fills(&self, term: &Term, to: Numeric) -> bool {
        self.types
            .numeric(term.ty)
            .is_some_and(|own| own.count() == to.count() && !own.shape.converts_to(to.shape))
    }

    fn construct_numeric(&mut self, ty: Numeric, arguments: &[Term], span: Span) -> Checked<Term> {
        let mut items = Vec::new();
        for argument in arguments {
            if self.is_some_number(argument.ty) {
                return Err(Reported);
            }
            self.numeric(argument)?;
            items.push(self.loaded(argument)?);
        }
        let given: u32 = items
            .iter()
            .map(|item| self.types.leaf_count(item.ty))
            .sum();
        match (ty.shape, &mut items[..]) {
            (Shape::Matrix(rows, columns), items)
                if items.len() == rows.into() && given != ty.count().into() =>
            {
                for item in items {
                    *item = self.coerce(
                        item,
                        ty.base.shaped(Shape::Vector(columns)).ty(),
                        Cast::Implicit,
                    )?;
                }
            }
            // slangc takes the scalar in `float4(xy, 1)` for two components.
            (Shape::Vector(4), [first, second]) if given == 3 => {
                for item in [first, second] {
                    *item = self.coerce(item, ty.base.vector(2).ty(), Cast::Implicit)?;
                }
            }
            _ => {}
        }
        self.construct_from(ty.ty(), items, span)
    }

    pub(super) fn zero_term(&mut self, ty: Ty, span: Span) -> Checked<Term> {
        if ty == Ty::Void || self.types.is_open_array(ty) {
            return self.fail(
                Code::Constructor,
                span,
                format!("`{}` has no default", self.spell(ty)),
            );
        }
        let lowered = self.lower(ty);
        Ok(Term::value(ty, self.b.module.zero(lowered).into(), span))
    }

    /// The constructor without parameters that a type declares, if it has one.
    pub(super) fn default_constructed(&mut self, ty: Ty, span: Span) -> Checked<Option<Term>> {
        if !matches!(ty, Ty::Struct(_)) || self.is_kind(ty, Kind::Interface) {
            return Ok(None);
        }
        let Some(Some(callees)) = self.attempt(|this| this.constructors(ty, span))? else {
            return Ok(None);
        };
        match self.choose_callee(&callees, &[], span)? {
            // `this = {}` in that constructor means the members' defaults.
            Some(best) if self.slang.flow.function != Some(best.function) => {
                self.invoke(best.function, None, &[], span).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// What a variable without an initializer starts as, if its type has a constructor for that.
    pub fn implicitly_constructed(&mut self, ty: Ty, span: Span) -> Checked<Option<Term>> {
        self.generated(|this| this.default_constructed(ty, span))
    }

    /// The value of `{}`.
    pub(super) fn default_value(&mut self, ty: Ty, span: Span) -> Checked<Term> {
        if let Some(made) = self.default_constructed(ty, span)? {
            return Ok(made);
        }
        match ty {
            Ty::Struct(id) if self.is_kind(ty, Kind::Struct) => {
                self.initial_fields(id, &[], true, span)
            }
            _ => self.default_element(ty, span),
        }
    }

    /// An element that a list leaves out. As in slangc, neither its own constructor runs nor that of its base.
    fn default_element(&mut self, ty: Ty, span: Span) -> Checked<Term> {
        match (ty, self.types.as_array(ty)) {
            (Ty::Struct(id), _) if self.is_kind(ty, Kind::Struct) => {
                let base = self
                    .base_struct(ty)
                    .map(|base| self.default_element(base, span))
                    .transpose()?;
                self.initial_fields(id, &[base], true, span)
            }
            (
                _,
                Some(Array {
                    element,
                    length: Some(length @ 1..),
                }),
            ) if matches!(self.types.without_arrays(ty), Ty::Struct(_)) => {
                self.require_few_scalars(ty, span)?;
                let each = self.default_element(element, span)?;
                let parts = vec![self.load(&each)?; length as usize];
                let lowered = self.lower(ty);
                Ok(Term::value(ty, self.construct(lowered, &parts), span))
            }
            _ => self.zero_term(ty, span),
        }
    }

    /// The declaration of each field. A base and the parts of a pack have none.
    fn field_decls(&mut self, id: StructId) -> Checked<Vec<Option<DeclId>>> {
        let mut decls = vec![None; self.types.structs[id].fields.len()];
        let nominal = self.nominal(Ty::Struct(id)).cloned().unwrap_or_default();
        if nominal.is_partial {
            return Err(Reported);
        }
        for member in nominal.members {
            if let Some(&Progress::Done(Meaning::Field(_, index, None))) =
                self.slang.meanings.get(&(member, Vec::new()))
            {
                decls[index] = Some(member);
            }
        }
        Ok(decls)
    }

    fn field_initializer(&self, decl: Option<DeclId>) -> Option<ExprId> {
        let ItemKind::Variable(variables) = &self.slang.decls[decl?].item.kind else {
            return None;
        };
        variables.declarators[0].initializer
    }

    /// A struct of the values that are given for its fields. The others get their initializers, which may name earlier
    /// fields, and else their defaults or zeros.
    pub(super) fn initial_fields(
        &mut self,
        id: StructId,
        given: &[Option<Term>],
        has_defaults: bool,
        span: Span,
    ) -> Checked<Term> {
        let ty = Ty::Struct(id);
        let decls = self.field_decls(id)?;
        let scope = self.scopes.open(Some(self.types.structs[id].scope));
        let mut values = Vec::new();
        for (index, decl) in decls.into_iter().enumerate() {
            let wanted = self.types.structs[id].fields[index].ty;
            let value = match (given.get(index), self.field_initializer(decl).zip(decl)) {
                (Some(Some(value)), _) => value.clone(),
                (_, Some((initializer, decl))) => self.within(
                    Context {
                        scope,
                        ..self.slang.decls[decl].context
                    },
                    |this| this.default_argument(wanted, initializer),
                )?,
                _ if has_defaults || matches!(self.types.without_arrays(wanted), Ty::Struct(_)) => {
                    self.generated(|this| this.default_value(wanted, span))?
                }
                _ => self.zero_term(wanted, span)?,
            };
            let value = Term::value(wanted, self.convert(&value, wanted, Cast::Implicit)?, span);
            if let Some(decl) = decl {
                self.in_scope(scope, |this| {
                    this.declare_variable(this.slang.decls[decl].item.name, value.clone())
                })?;
            }
            values.push(value);
        }
        self.struct_of(ty, values, span)
    }

    pub(super) fn struct_of(&mut self, ty: Ty, fields: Vec<Term>, span: Span) -> Checked<Term> {
        if matches!(ty, Ty::Struct(id) if self.types.structs[id].fields.iter().any(|field| field.bits.is_some()))
        {
            return self.construct_from(ty, fields, span);
        }
        let parts = fields
            .iter()
            .map(|field| self.load(field))
            .collect::<Checked<Vec<Value>>>()?;
        let lowered = self.lower(ty);
        Ok(Term::value(ty, self.construct(lowered, &parts), span))
    }

    fn memberwise(&mut self, id: StructId, arguments: &[Term], span: Span) -> Checked<Term> {
        let mut items = VecDeque::from(arguments.to_vec());
        let made = self.read_struct(id, &mut items, true, span);
        self.all_read(made?, &items)
    }

    fn all_read(&mut self, made: Term, left: &VecDeque<Term>) -> Checked<Term> {
        match left.front() {
            Some(extra) => self.fail(
                Code::Constructor,
                extra.span,
                format!("too many items for `{}`", self.spell(made.ty)),
            ),
            None => Ok(made),
        }
    }

    /// `{items}`, as a value of a type.
    pub(super) fn list_value(&mut self, ty: Ty, items: &[Term], span: Span) -> Checked<Term> {
        if items.is_empty()
            && self
                .types
                .as_array(ty)
                .is_none_or(|array| array.length.is_some())
        {
            return self.default_value(ty, span);
        }
        if !matches!(ty, Ty::Array(_))
            && let Some(made) = self.declared_constructor(ty, items, span)?
        {
            return Ok(made);
        }
        if let [only] = items
            && only.ty == ty
            && only.as_named().is_none()
        {
            return self.snapshot(only);
        }
        // Each pair of braces is tried before it is read, so those that say nothing are dropped first.
        if let (Ty::Numeric(_), [only]) = (ty, items)
            && let Some(Named::List(inner)) = only.as_named()
            && let [sole] = &inner[..]
            && let Some(Named::List(_)) = sole.as_named()
        {
            return self.list_value(ty, inner, span);
        }
        let is_call = match ty {
            Ty::Struct(_) => !self.takes_members(ty),
            Ty::Array(_) => false,
            _ => self
                .attempt(|this| this.construct_implicitly(ty, items, span))?
                .is_some(),
        };
        if is_call {
            return self.construct_implicitly(ty, items, span);
        }
        let mut items = VecDeque::from(items.to_vec());
        let made = self.read_aggregate(ty, &mut items, true, span)?;
        self.all_read(made, &items)
    }

    /// Takes as many items as a value needs.
    fn read_value(&mut self, ty: Ty, items: &mut VecDeque<Term>, span: Span) -> Checked<Term> {
        let Some(next) = items.front().cloned() else {
            return self.default_value(ty, span);
        };
        let is_scalar = |ty| matches!(ty, Ty::Numeric(own) if own.shape == Shape::Scalar);
        let is_aggregate = self.takes_members(ty) || self.elements_of(ty).is_some();
        if !is_aggregate
            || next.as_named().is_some()
            || (!is_scalar(next.ty) && self.coercion_cost(&next, ty)?.is_some())
        {
            items.pop_front();
            return self.coerce(&next, ty, Cast::Implicit);
        }
        self.read_aggregate(ty, items, false, span)
    }

    fn read_aggregate(
        &mut self,
        ty: Ty,
        items: &mut VecDeque<Term>,
        is_whole: bool,
        span: Span,
    ) -> Checked<Term> {
        if let Ty::Struct(id) = ty {
            return self.read_struct(id, items, is_whole, span);
        }
        let Some(Array { element, length }) = self.elements_of(ty) else {
            return self.read_value(ty, items, span);
        };
        self.require_few_scalars(ty, span)?;
        let mut parts = Vec::new();
        while length.map_or(!items.is_empty(), |length| parts.len() < length as usize) {
            let left = items.len();
            let part = if items.is_empty() {
                self.default_element(element, span)?
            } else {
                self.read_value(element, items, span)?
            };
            if length.is_none() && items.len() == left {
                break;
            }
            parts.push(self.load(&part)?);
        }
        let ty = if length.is_none() {
            self.types.array(element, Some(parts.len() as u32))
        } else {
            ty
        };
        let lowered = self.lower(ty);
        Ok(Term::value(ty, self.construct(lowered, &parts), span))
    }

    /// The fields that take an item. A bit-field takes none, and one that is less visible than its struct keeps its
    /// initializer.
    fn open_fields(&mut self, id: StructId) -> Checked<Vec<usize>> {
        let decls = self.field_decls(id)?;
        let level = self
            .decl_of(Ty::Struct(id))
            .map_or(Visibility::Public, |decl| self.visibility(decl));
        let has_visible = decls
            .iter()
            .flatten()
            .any(|&decl| self.visibility(decl) >= level);
        let is_closed = |decl: Option<DeclId>| {
            decl.is_some_and(|own| {
                (!self.is_visible(own) || (has_visible && self.visibility(own) < level))
                    && self.field_initializer(decl).is_some()
            })
        };
        let fields = &self.types.structs[id].fields;
        Ok((0..decls.len())
            .filter(|&index| !is_closed(decls[index]) && fields[index].bits.is_none())
            .collect())
    }

    fn read_struct(
        &mut self,
        id: StructId,
        items: &mut VecDeque<Term>,
        is_whole: bool,
        span: Span,
    ) -> Checked<Term> {
        let open = self.open_fields(id)?;
        let fields = self.types.structs[id].fields.clone();
        let mut is_one_each = is_whole && items.len() <= open.len();
        for (item, &index) in items.iter().zip(&open) {
            is_one_each = is_one_each && self.coercion_cost(item, fields[index].ty)?.is_some();
        }
        let decls = self.field_decls(id)?;
        is_one_each &= open
            .iter()
            .skip(items.len())
            .all(|&index| self.field_initializer(decls[index]).is_some());
        let mut given = vec![None; fields.len()];
        for index in open {
            if items.is_empty() {
                break;
            }
            if let Some(decl) = decls[index] {
                self.visible(
                    vec![Hit { decl, distance: 0 }],
                    Name {
                        span,
                        ..self.slang.decls[decl].item.name
                    },
                )?;
            }
            given[index] = if is_one_each {
                items.pop_front()
            } else {
                Some(self.read_value(fields[index].ty, items, span)?)
            };
        }
        self.initial_fields(id, &given, true, span)
    }
}
