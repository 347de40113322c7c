//! Variables outside functions that are no resources: statics, shared memory, constants and the members of blocks.

mod blocks;
mod statics;

use glisten_base::{Code, HashMap, Span, Symbol, limits};
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::{self as ir, ConstId, FuncId, GlobalId, Value};

use super::attributes::Site;
use super::declaration::Declared;
use super::function::Job;
use super::{Checker, Form, Term};
use crate::Checked;
use crate::layout::{self, Cursor, Rules};
use crate::predeclared::ObjectKind;
use crate::scope::{Entity, VariableId};
use crate::syntax::{self, Attribute, ExprId, Modifier, Name};
use crate::types::*;

#[derive(Default)]
pub(crate) struct Globals<'a> {
    /// The variable that holds each constant that is indexed at run time.
    pub tables: HashMap<ConstId, GlobalId>,
    /// The functions that give statics their first values, in order.
    pub initializers: Vec<FuncId>,
    /// Something is `precise`.
    pub is_precise: bool,
    /// The `cbuffer` or `tbuffer` whose members are being declared.
    open: Option<Block<'a>>,
    /// `$Globals`
    loose: Option<Block<'a>>,
    push_constants: Option<Span>,
    /// Each local static with its flag, by the place and the instance of its declaration.
    local_statics: HashMap<(Span, Option<super::template::InstantiationId>), (Term, GlobalId)>,
    /// The attributes that take effect when a variable is used.
    on_use: HashMap<VariableId, &'a [Attribute]>,
}

struct Block<'a> {
    global: GlobalId,
    rules: Rules,
    members: Vec<Member<'a>>,
}

/// What gives a static its first value, where that is no constant.
#[derive(Clone, Copy)]
pub(super) enum Start {
    Expression(ExprId),
    /// That of Slang's which takes no arguments.
    Constructor,
}

impl<'a> Checker<'a> {
    pub fn add_global(
        &mut self,
        class: StorageClass,
        ty: ir::Type,
        name: Option<Symbol>,
        span: Span,
    ) -> GlobalId {
        let id = self.b.module.add_global(class, ty);
        self.b.module.globals[id].name = name;
        self.b.module.globals[id].span = span;
        id
    }

    fn add_variable(&mut self, class: StorageClass, ty: Ty, name: Name) -> Checked<GlobalId> {
        self.require_storable(ty, name)?;
        let lowered = self.lower(ty);
        let global = self.add_global(class, lowered, Some(name.symbol), name.span);
        if self.is_relaxed(ty) {
            self.b.module.globals[global]
                .decorations
                .add(Decoration::RelaxedPrecision, &[]);
        }
        Ok(global)
    }

    pub(super) fn use_variable(&mut self, id: VariableId) {
        if let Some(&attributes) = self.globals.on_use.get(&id) {
            _ = self.note_extensions(attributes);
        }
    }

    pub(super) fn declare_global(&mut self, declared: &Declared<'a>) -> Checked<()> {
        let Declared {
            name,
            ty,
            modifiers,
            attributes,
            declarator,
            ..
        } = *declared;
        if let Some(scope) = self.qualifying_scope(&declarator.path)? {
            return self.in_scope(scope, |this| this.define_static_member(declared));
        }
        self.check_attributes(attributes, Site::Global)?;
        let has = |this: &Self, name| this.attribute(attributes, name);
        let is_static = modifiers.has(Modifier::Static);
        let counter_binding = has(self, "vk::counter_binding");
        if let Some(attribute) = counter_binding
            && !self
                .types
                .object_kind(self.types.without_arrays(ty))
                .is_some_and(ObjectKind::has_counter)
        {
            return self.fail(
                Code::Attribute,
                attribute.name.span,
                "`vk::counter_binding` applies only to a buffer that has a counter",
            );
        }
        let is_subpass = self
            .types
            .as_object(self.types.without_arrays(ty))
            .is_some_and(|instance| instance.class.name.starts_with("Subpass"));
        if let Some(attribute) = has(self, "vk::input_attachment_index")
            && !is_subpass
        {
            return self.fail(
                Code::Attribute,
                attribute.name.span,
                "`vk::input_attachment_index` applies only to a subpass input",
            );
        }
        let term = if let Some(attribute) =
            has(self, "vk::ext_builtin_input").or(has(self, "vk::ext_builtin_output"))
        {
            self.inline_built_in(declared, attribute)?
        } else if has(self, "vk::constant_id").is_some() {
            self.specialization_constant(declared)?
        } else if let Some(class) = self.attribute_number(attributes, "vk::ext_storage_class")? {
            let global = self.add_variable(StorageClass(class), ty, name)?;
            self.b.module.globals[global].decorations = self.inline_decorations(attributes)?;
            Term::variable(ty, Value::Global(global), name.span)
        } else if modifiers.has(Modifier::GroupShared) {
            // DXC leaves room for it in the buffer that it stands in.
            if self.globals.open.is_some() {
                self.declare_uniform(declared)?;
            }
            Term::variable(
                ty,
                Value::Global(self.add_variable(StorageClass::Workgroup, ty, name)?),
                name.span,
            )
        } else if is_static || ty == Ty::String {
            if is_subpass {
                return self.fail(
                    Code::Qualifier,
                    name.span,
                    "a subpass input cannot be static",
                );
            }
            return self.declare_static(declared);
        } else if let Some(term) = self.unbound_block(attributes, name, ty)? {
            term
        } else if self.types.holds_resource(ty) || self.types.without_buffers(ty) != ty {
            self.declare_resource(declared)?
        } else {
            self.declare_uniform(declared)?
        };
        let id = self.declare_variable(name, term)?;
        if !attributes.is_empty() {
            self.globals.on_use.insert(id, attributes);
        }
        Ok(())
    }

    fn inline_built_in(
        &mut self,
        declared: &Declared<'a>,
        attribute: &'a Attribute,
    ) -> Checked<Term> {
        let Declared {
            name,
            ty,
            modifiers,
            ..
        } = *declared;
        let is_input = self.is_attribute(attribute, "vk::ext_builtin_input");
        if !modifiers.has(Modifier::Static) || (is_input && !modifiers.has(Modifier::Const)) {
            let wanted = if is_input { "static const" } else { "static" };
            return self.fail(
                Code::Qualifier,
                name.span,
                format!("a variable for this built-in must be `{wanted}`"),
            );
        }
        self.require_storable(ty, name)?;
        let argument = self.attribute_argument(attribute, 0)?;
        let built_in = glisten_grammar::BuiltIn(self.evaluate_u32(argument)?);
        let class = if is_input {
            StorageClass::Input
        } else {
            StorageClass::Output
        };
        let global = self.declare_inline_built_in(built_in, class, ty, attribute.name.span)?;
        Ok(Term {
            ty,
            form: Form::Pointer(Value::Global(global)),
            is_writable: !is_input,
            span: name.span,
        })
    }

    fn specialization_constant(&mut self, declared: &Declared<'a>) -> Checked<Term> {
        let Declared {
            name,
            ty,
            attributes,
            ..
        } = *declared;
        if declared.modifiers.has(Modifier::Static) {
            return self.fail(
                Code::Qualifier,
                name.span,
                "a specialization constant cannot be static",
            );
        }
        if ![Ty::BOOL, Ty::INT, Ty::UINT, Ty::FLOAT].contains(&ty) {
            return self.fail(
                Code::Declaration,
                name.span,
                "a specialization constant must be a `bool`, `int`, `uint` or `float`",
            );
        }
        let Some(initializer) = declared.declarator.initializer else {
            return self.fail(
                Code::Declaration,
                name.span,
                "a specialization constant needs a default value",
            );
        };
        let id = self.attribute_number(attributes, "vk::constant_id")?;
        let value = self.without_code(|this| this.initial_value(ty, initializer))?;
        let Some(default) = value.as_const().and_then(|id| self.b.module.as_number(id)) else {
            return self.fail(
                Code::NotConstant,
                value.span,
                "the default of a specialization constant must be a plain constant",
            );
        };
        let constant = self.add_specialization_constant(id, default, name);
        Ok(Term::value(ty, constant.into(), name.span))
    }

    pub(super) fn add_specialization_constant(
        &mut self,
        id: Option<u32>,
        default: ir::Number,
        name: Name,
    ) -> ConstId {
        let constant = self.b.module.spec_constant(id, default);
        self.b.module.const_names.insert(constant, name.symbol);
        if self.options.keeps_resources {
            self.b.module.kept_consts.push(constant);
        }
        constant
    }
}
