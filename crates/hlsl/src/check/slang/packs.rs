//! Packs and tuples. A tuple is the library's struct whose one field is a pack.

use super::*;

impl<'a> Checker<'a> {
    pub(super) fn names_pack(&self, name: Symbol) -> bool {
        match self.scopes.find(self.at.scope, name, u32::MAX) {
            Some(Entity::Variable(id)) => self.variables[id].as_pack().is_some(),
            _ => false,
        }
    }

    /// The types that the syntax of a type stands for, if it is a pack.
    pub(super) fn pack_of_types(&mut self, id: ExprId) -> Checked<Option<Vec<Ty>>> {
        let may_be_pack = match &self.tree.exprs[id].kind {
            ExprKind::Path(path) => self.names_pack(path.last.name.symbol),
            kind => matches!(
                kind,
                ExprKind::Call(..) | ExprKind::Slang(Operation::Expand(..))
            ),
        };
        if !may_be_pack {
            return Ok(None);
        }
        let term = self.without_code(|this| this.expression(id))?;
        term.as_pack()
            .map(|elements| {
                elements
                    .iter()
                    .map(|element| self.type_of_term(element))
                    .collect()
            })
            .transpose()
    }

    fn tuple_types(&self, ty: Ty) -> Option<Vec<TemplateArgument>> {
        self.library_arguments(ty, "Tuple")
            .map(|arguments| self.flattened(arguments))
    }

    /// The elements of a pack, of a tuple, or of a tuple's type.
    fn pack_elements(&mut self, term: &Term) -> Checked<Vec<Term>> {
        if let Some(elements) = term.as_pack() {
            return Ok(elements.to_vec());
        }
        let Some(types) = self.tuple_types(term.as_type().unwrap_or(term.ty)) else {
            return self.fail(Code::TypeMismatch, term.span, "expected a pack or a tuple");
        };
        let element = |(index, argument)| match argument {
            TemplateArgument::Type(ty) if term.as_type().is_some() => {
                Ok(Term::of_type(ty, term.span))
            }
            _ => self.field(term, index),
        };
        types.into_iter().enumerate().map(element).collect()
    }

    pub(super) fn expand(
        &mut self,
        pattern: ExprId,
        packs: &[ExprId],
        span: Span,
    ) -> Checked<Term> {
        let mut lists = Vec::new();
        for &pack in packs {
            let term = self.expression(pack)?;
            lists.push(self.pack_elements(&term)?);
        }
        let Some(length) = lists.first().map(Vec::len) else {
            return self.fail(Code::Argument, span, "`expand` needs an `each` in it");
        };
        if lists.iter().any(|list| list.len() != length) {
            return self.fail(
                Code::Argument,
                span,
                "the packs in this `expand` differ in length",
            );
        }
        let mut results = Vec::new();
        for index in 0..length {
            let outer = self.slang.flow.elements.len();
            self.slang.flow.elements.extend(
                packs
                    .iter()
                    .zip(&lists)
                    .map(|(&pack, list)| (pack, list[index].clone())),
            );
            let result = self.expression(pattern);
            self.slang.flow.elements.truncate(outer);
            let result = result?;
            results.push(
                if self.tree.exprs[pattern].has_effects && result.as_named().is_none() {
                    self.snapshot(&result)?
                } else {
                    result
                },
            );
        }
        Ok(Term::named(Named::Pack(results), span))
    }

    pub(super) fn each(&mut self, pack: ExprId, span: Span) -> Checked<Term> {
        match self
            .slang
            .flow
            .elements
            .iter()
            .rfind(|current| current.0 == pack)
        {
            Some((_, element)) => Ok(element.clone()),
            None => self.fail(Code::Argument, span, "`each` can stand only in an `expand`"),
        }
    }

    pub(super) fn pack_element(&mut self, pack: &[Term], index: &Term) -> Checked<Term> {
        let at = self.constant_integer(index)?;
        match usize::try_from(at).ok().and_then(|at| pack.get(at)) {
            Some(element) => Ok(element.clone()),
            None if self.is_in_abstract_scope() => Err(Reported),
            None => self.fail(
                Code::Index,
                index.span,
                format!("the pack has no element {at}"),
            ),
        }
    }

    /// A tuple of values, or the type of one.
    pub(super) fn tuple_of(&mut self, items: Vec<Term>, span: Span) -> Checked<Term> {
        let are_types = !items.is_empty() && items.iter().all(|item| item.as_type().is_some());
        let types: Vec<_> = items
            .iter()
            .map(|item| TemplateArgument::Type(item.as_type().unwrap_or(item.ty)))
            .collect();
        let ty = self.library_type("Tuple", &types, span)?;
        if are_types {
            Ok(Term::of_type(ty, span))
        } else {
            self.struct_of(ty, items, span)
        }
    }

    /// `_0`, or `_2_1`.
    pub(super) fn tuple_swizzle(&mut self, whole: &Term, name: Name) -> Checked<Option<Term>> {
        let (Some(types), Some(text)) = (
            self.tuple_types(whole.ty),
            self.text(name.symbol).strip_prefix('_'),
        ) else {
            return Ok(None);
        };
        let Some(picks) = text
            .split('_')
            .map(|pick| pick.parse().ok())
            .collect::<Option<Vec<usize>>>()
        else {
            return Ok(None);
        };
        if picks.iter().any(|&pick| pick >= types.len()) {
            return if self.is_abstract(whole.ty) {
                Err(Reported)
            } else {
                Ok(None)
            };
        }
        let mut places = picks
            .iter()
            .map(|&pick| self.field(whole, pick))
            .collect::<Checked<Vec<Term>>>()?;
        if places.len() == 1 {
            return Ok(places.pop());
        }
        let picked: Vec<_> = picks.iter().map(|&pick| types[pick]).collect();
        let ty = self.library_type("Tuple", &picked, name.span)?;
        Ok(Some(Term::indirect(
            ty,
            Indirect::Gathered(places),
            whole.is_writable,
            name.span,
        )))
    }

    /// The functions that take a pack whole.
    pub(super) fn pack_function(
        &mut self,
        callee: ExprId,
        arguments: &[ExprId],
        span: Span,
    ) -> Checked<Option<Term>> {
        let (ExprKind::Path(path), Some(&first)) =
            (&self.tree.exprs[callee].kind, arguments.first())
        else {
            return Ok(None);
        };
        let name = self.text(path.last.name.symbol);
        if !matches!(
            name,
            "countof"
                | "nonempty"
                | "__first"
                | "__last"
                | "__trimFirst"
                | "__trimLast"
                | "__packBranch"
        ) {
            return Ok(None);
        }
        let operand = self.expression(first)?;
        if name == "countof"
            && let Some(Array {
                length: Some(length),
                ..
            }) = self.elements_of(operand.as_type().unwrap_or(operand.ty))
        {
            return Ok(Some(self.int_term(length as usize, span)));
        }
        let elements = self.pack_elements(&operand)?;
        // The archetypes of a pack do not tell its length.
        let is_abstract = self.is_in_abstract_scope();
        let rest = match (name, &elements[..], &arguments[1..]) {
            ("countof" | "nonempty" | "__packBranch", ..) if is_abstract => return Err(Reported),
            ("countof", _, []) => return Ok(Some(self.int_term(elements.len(), span))),
            ("nonempty", _, []) => return Ok(Some(self.truth_term(!elements.is_empty(), span))),
            ("__packBranch", [], &[chosen, _]) | ("__packBranch", _, &[_, chosen]) => {
                return self.expression(chosen).map(Some);
            }
            ("__first", [element, ..], []) | ("__last", [.., element], []) => {
                return Ok(Some(element.clone()));
            }
            ("__trimFirst", [_, rest @ ..], [])
            | ("__trimLast", [rest @ .., _], [])
            | ("__trimFirst" | "__trimLast", rest @ [], []) => rest.to_vec(),
            (_, [], []) if is_abstract => return Err(Reported),
            (_, [], []) => {
                return self.fail(
                    Code::Argument,
                    span,
                    format!("`{name}` needs a pack that is not empty"),
                );
            }
            _ => {
                return self.fail(
                    Code::Argument,
                    span,
                    format!("`{name}` does not take these arguments"),
                );
            }
        };
        if operand.as_pack().is_some() {
            Ok(Some(Term::named(Named::Pack(rest), span)))
        } else {
            self.tuple_of(rest, span).map(Some)
        }
    }
}
