//! Lambdas, and functions that are passed by name. Each is a struct of what it captures, with an `operator()`.

use super::nominal::Kind;
use super::*;

impl<'a> Checker<'a> {
    fn closure_type(&mut self, span: Span) -> StructId {
        let name = self.b.module.names.intern("lambda");
        self.new_nominal(Kind::Closure, Some(name), span)
    }

    fn conform_to_function(
        &mut self,
        closure: StructId,
        function: FunctionId,
        span: Span,
    ) -> Checked<()> {
        let types = [self.functions.all[function].result]
            .into_iter()
            .chain(self.callable(function).declared.iter().copied());
        let arguments: Vec<_> = types.map(TemplateArgument::Type).collect();
        if let Ty::Struct(interface) = self.library_type("IFunc", &arguments, span)? {
            self.add_interface(Ty::Struct(closure), interface, span);
        }
        Ok(())
    }

    /// It captures by value each local variable whose name its body has, and `this`.
    pub(super) fn lambda(
        &mut self,
        item: &'a Item,
        mentioned: &[Symbol],
        span: Span,
    ) -> Checked<Term> {
        let id = self.closure_type(span);
        let ty = Ty::Struct(id);
        let mut captured: Vec<(Option<Name>, Term)> = self
            .frame
            .this
            .iter()
            .map(|this| (None, this.clone()))
            .collect();
        for &symbol in mentioned {
            let Some(Entity::Variable(variable)) =
                self.scopes.find(self.at.scope, symbol, u32::MAX)
            else {
                continue;
            };
            let term = &self.variables[variable];
            let is_shared = matches!(term.form, Form::Pointer(Value::Global(_)));
            if self.frame.owns(variable) && term.as_const().is_none() && !is_shared {
                let elements = term
                    .as_pack()
                    .map_or_else(|| vec![term.clone()], <[Term]>::to_vec);
                let span =
                    self.scopes
                        .declaration_of(self.at.scope, symbol, &Entity::Variable(variable));
                captured.extend(
                    elements
                        .into_iter()
                        .filter(|element| {
                            element.as_named().is_none() && element.as_const().is_none()
                        })
                        .map(|element| (Some(Name { symbol, span }), element)),
                );
            }
        }
        for (name, term) in &captured {
            self.add_member(id, Member::plain(*name, term.ty));
        }
        let closure =
            self.struct_of(ty, captured.into_iter().map(|pair| pair.1).collect(), span)?;
        let decl = self.in_scope(self.types.structs[id].scope, |this| {
            this.enter_items(std::slice::from_ref(item), Some(ty), None)
        })[0];
        let Meaning::Function(function) = self.meaning(decl, &[], span)? else {
            unreachable!("a lambda is a function")
        };
        self.functions.all[function].result = self.lambda_result(function, &closure)?;
        self.conform_to_function(id, function, span)?;
        Ok(closure)
    }

    /// Visits the body without code. Its first `return` tells the result.
    fn lambda_result(&mut self, function: FunctionId, closure: &Term) -> Checked<Ty> {
        let signature = &self.functions.all[function];
        let context = signature.context;
        let syntax = signature.syntax;
        let parameters = signature.parameters.clone();
        let frame = self.frame.nested();
        let frame = std::mem::replace(&mut self.frame, frame);
        let flow = self.slang.flow.enter_lambda();
        let outcome = self.without_code(|this| {
            this.within(context, |this| {
                let arguments: Vec<Term> = parameters
                    .iter()
                    .map(|parameter| this.local(parameter.ty, None))
                    .collect();
                this.enter_body(function, Some(closure.clone()), &arguments)?;
                this.statements(syntax.body.as_ref().map_or(&[], |body| &body.statements));
                Ok(())
            })
        });
        self.frame = frame;
        let inner = std::mem::replace(&mut self.slang.flow, flow);
        outcome.and(inner.inferred_result())
    }

    pub(super) fn declare_captures(&mut self, closure: &Term) -> Checked<()> {
        let Ty::Struct(id) = closure.ty else {
            return Ok(());
        };
        self.frame.this = None;
        let names: Vec<Option<Name>> = self.types.structs[id]
            .members
            .iter()
            .map(|member| member.name)
            .collect();
        let mut index = 0;
        for group in names.chunk_by(|a, b| a.map(|name| name.symbol) == b.map(|name| name.symbol)) {
            let mut fields = (index..index + group.len())
                .map(|field| self.field(closure, field))
                .collect::<Checked<Vec<Term>>>()?;
            index += group.len();
            let Some(name) = group[0] else {
                self.frame.this = fields.pop();
                continue;
            };
            let is_pack = self.names_pack(name.symbol);
            self.declare_variable(
                name,
                if is_pack {
                    Term::named(Named::Pack(fields), name.span)
                } else {
                    fields.remove(0)
                },
            )?;
        }
        self.at.scope = self.scopes.open_block(self.at.scope);
        Ok(())
    }

    /// The name of a function that is an argument becomes a value that calls it.
    pub(super) fn as_function_value(&mut self, term: Term) -> Checked<Term> {
        let (Some(Named::Callees(callees)), Some(symbol)) = (
            term.as_named(),
            self.library("IFunc").and(self.names.get("operator()")),
        ) else {
            return Ok(term);
        };
        let stated = callees.stated.as_deref().unwrap_or_default();
        let name = Name {
            symbol,
            span: term.span,
        };
        let id = self.closure_type(term.span);
        for &Hit { decl, .. } in &callees.hits {
            let Meaning::Function(function) = self.instance(decl, stated, term.span)? else {
                continue;
            };
            // A call of the value deduces the generic arguments again, and a default would hide that it cannot.
            let parameters = &self.slang.decls[decl].item.generics.parameters;
            if self.functions.all[function].owner.is_some()
                || parameters
                    .iter()
                    .any(|parameter| parameter.default.is_some())
            {
                return self.refuse(
                    term.span,
                    "a method, or a generic with defaults, cannot be passed by its name; pass a lambda that calls it",
                );
            }
            self.in_scope(self.types.structs[id].scope, |this| {
                this.enter_name(name, decl)
            });
            self.conform_to_function(id, function, term.span)?;
        }
        self.zero_term(Ty::Struct(id), term.span)
    }
}
