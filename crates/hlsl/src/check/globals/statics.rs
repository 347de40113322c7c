//! Statics of namespaces, structs and functions, and the code that gives them their first values.

use super::*;

impl<'a> Checker<'a> {
    pub(in crate::check) fn declare_static(&mut self, declared: &Declared<'a>) -> Checked<()> {
        let (term, initializer) = self.static_term(declared)?;
        self.note_static(declared.name, &term);
        let id = self.declare_variable(declared.name, term)?;
        self.queue_initializer(id, initializer);
        Ok(())
    }

    /// A static's constant, or its variable and the initializer that must yet be run.
    fn static_term(&mut self, declared: &Declared<'a>) -> Checked<(Term, Option<Start>)> {
        let Declared {
            name,
            modifiers,
            declarator,
            ..
        } = *declared;
        let mut ty = self.types.without_buffers(declared.ty);
        if ty == Ty::String {
            let Some(initializer) = declarator.initializer else {
                return self.fail(Code::Declaration, name.span, "a string needs a value");
            };
            self.evaluate_string(initializer)?;
            return Ok((self.expression(initializer)?, None));
        }
        let mut constant = None;
        if let Some(initializer) = declarator.initializer {
            let first = self.without_code(|this| this.initial_value(ty, initializer))?;
            ty = first.ty;
            constant = first.as_const();
            if constant.is_some() && modifiers.has(Modifier::Const) {
                return Ok((first, None));
            }
        }
        let global = self.add_variable(StorageClass::Private, ty, name)?;
        let lowered = self.lower(ty);
        let is_opaque = self.types.holds(ty, &|leaf| {
            self.is_ray_query(leaf) || matches!(leaf, Ty::Spirv(_))
        });
        if !is_opaque && (constant.is_some() || declarator.initializer.is_none()) {
            self.b.module.globals[global].initializer =
                Some(constant.unwrap_or_else(|| self.b.module.zero(lowered)));
        }
        let term = Term {
            ty,
            form: Form::Pointer(Value::Global(global)),
            is_writable: !modifiers.has(Modifier::Const),
            span: name.span,
        };
        let start = match declarator.initializer {
            Some(initializer) => constant.is_none().then_some(Start::Expression(initializer)),
            None if self.is_slang() && !is_opaque => {
                let made = self.without_code(|this| this.implicitly_constructed(ty, name.span))?;
                made.map(|_| Start::Constructor)
            }
            None => None,
        };
        Ok((term, start))
    }

    fn queue_initializer(&mut self, id: VariableId, initializer: Option<Start>) {
        if let Some(initializer) = initializer
            && !self.is_in_abstract_scope()
        {
            let func = self.enqueue(Job::Initializer(id, initializer, self.at));
            self.globals.initializers.push(func);
        }
    }

    pub(in crate::check) fn initialize(&mut self, id: VariableId, start: Start) -> Checked<()> {
        let place = Term {
            is_writable: true,
            ..self.variables[id].clone()
        };
        let value = match start {
            Start::Expression(initializer) => self.initial_value(place.ty, initializer)?,
            Start::Constructor => match self.implicitly_constructed(place.ty, place.span)? {
                Some(made) => made,
                None => return Ok(()),
            },
        };
        self.assign(&place, &value).map(drop)
    }

    /// A static in a struct. If the struct is an instance, its value may stand outside the template.
    pub(in crate::check) fn declare_static_member(
        &mut self,
        declared: &Declared<'a>,
    ) -> Checked<()> {
        if declared.declarator.initializer.is_some() || self.at.instantiation.is_none() {
            return self.declare_static(declared);
        }
        for (declaration, context) in self.definitions_outside(self.at.scope, declared.name) {
            if let syntax::Declaration::Variables(variables) = declaration {
                let defined = Declared {
                    declarator: &variables.declarators[0],
                    ..*declared
                };
                let (term, initializer) =
                    self.within(context, |this| this.static_term(&defined))?;
                let id = self.declare_variable(declared.name, term)?;
                self.within(context, |this| this.queue_initializer(id, initializer));
                return Ok(());
            }
        }
        if declared.modifiers.has(Modifier::Const) {
            return self.fail(
                Code::Declaration,
                declared.name.span,
                "this constant is never given a value",
            );
        }
        self.declare_static(declared)
    }

    /// `const int S::n = 1;`
    pub(super) fn define_static_member(&mut self, declared: &Declared<'a>) -> Checked<()> {
        let name = declared.name;
        let Some(Entity::Variable(id)) =
            self.scopes
                .find_member(self.at.scope, name.symbol, u32::MAX)
        else {
            return self.fail(
                Code::NoMember,
                name.span,
                "this definition matches no static member",
            );
        };
        self.note_redeclaration(name, self.at.scope);
        if declared.declarator.initializer.is_some() {
            let (term, initializer) = self.static_term(declared)?;
            self.variables[id] = term;
            self.queue_initializer(id, initializer);
        }
        Ok(())
    }

    /// A local static gets its value when control first passes its declaration.
    pub(in crate::check) fn declare_local_static(
        &mut self,
        declared: &Declared<'a>,
    ) -> Checked<()> {
        let key = (declared.name.span, self.at.instantiation);
        let (mut term, initializer) = self.static_term(declared)?;
        let new_flag = self
            .b
            .module
            .add_global(StorageClass::Private, ir::Type::BOOL);
        self.b.module.globals[new_flag].initializer = Some(self.b.module.bool(true));
        // A body may be lowered more than once. The names in one use of a macro share a span.
        let (known, is_first) = self
            .globals
            .local_statics
            .entry(key)
            .or_insert((term.clone(), new_flag))
            .clone();
        let name_of = |term: &Term| {
            if let Form::Pointer(Value::Global(global)) = term.form {
                self.b.module.globals[global].name
            } else {
                None
            }
        };
        let is_same =
            name_of(&known).is_some() && name_of(&known) == name_of(&term) && known.ty == term.ty;
        let is_first = Value::Global(if is_same { is_first } else { new_flag });
        if is_same {
            term = known;
        }
        let id = self.declare_variable(declared.name, term)?;
        let Some(initializer) = initializer else {
            return Ok(());
        };
        let condition = self.b.load(is_first);
        self.when(condition, |this| {
            let done = this.b.module.bool(false);
            this.b.store(is_first, done.into());
            this.initialize(id, initializer)
        })
    }
}
