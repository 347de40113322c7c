//! Variables outside functions that are no resources: statics, shared memory, constants and the members of blocks.

use glisten_base::{Code, HashMap, Span, Symbol};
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
        let constant = self.b.module.spec_constant(id, default);
        self.b.module.const_names.insert(constant, name.symbol);
        if self.options.keeps_resources {
            self.b.module.kept_consts.push(constant);
        }
        Ok(Term::value(ty, constant.into(), name.span))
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

    pub(super) fn declare_static(&mut self, declared: &Declared<'a>) -> Checked<()> {
        let (term, initializer) = self.static_term(declared)?;
        self.note_static(declared.name, &term);
        let id = self.declare_variable(declared.name, term)?;
        self.queue_initializer(id, initializer);
        Ok(())
    }

    fn queue_initializer(&mut self, id: VariableId, initializer: Option<Start>) {
        if let Some(initializer) = initializer
            && !self.is_in_abstract_scope()
        {
            let func = self.enqueue(Job::Initializer(id, initializer, self.at));
            self.globals.initializers.push(func);
        }
    }

    pub(super) fn initialize(&mut self, id: VariableId, start: Start) -> Checked<()> {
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
    pub(super) fn declare_static_member(&mut self, declared: &Declared<'a>) -> Checked<()> {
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
    fn define_static_member(&mut self, declared: &Declared<'a>) -> Checked<()> {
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
    pub(super) fn declare_local_static(&mut self, declared: &Declared<'a>) -> Checked<()> {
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

    /// The class of a block that is not bound to a descriptor, if the attributes ask for one.
    fn unbound_class(&mut self, attributes: &'a [Attribute]) -> Checked<Option<StorageClass>> {
        let record = self
            .attribute(attributes, "vk::shader_record_ext")
            .or(self.attribute(attributes, "vk::shader_record_nv"));
        let Some(attribute) = self.attribute(attributes, "vk::push_constant").or(record) else {
            return Ok(None);
        };
        let span = attribute.name.span;
        if self.attribute(attributes, "vk::binding").is_some() {
            return self.fail(
                Code::Attribute,
                span,
                "such a block cannot have a `vk::binding`",
            );
        }
        if record.is_some() {
            return Ok(Some(StorageClass::ShaderRecordBufferKHR));
        }
        if let Some(earlier) = self.globals.push_constants.replace(span) {
            let error =
                Code::Attribute.error(span, "a shader can have only one block of push constants");
            return Err(self.report(error.note(earlier, "the other block")));
        }
        Ok(Some(StorageClass::PushConstant))
    }

    fn unbound_block(
        &mut self,
        attributes: &'a [Attribute],
        name: Name,
        ty: Ty,
    ) -> Checked<Option<Term>> {
        let Some(class) = self.unbound_class(attributes)? else {
            return Ok(None);
        };
        let ty = self.types.without_buffers(ty);
        let Ty::Struct(id) = ty else {
            return self.fail(Code::Attribute, name.span, "such a block must be a struct");
        };
        self.require_layout(ty, self.default_major(), name.span)?;
        let block = self.block_type(id, Rules::for_storage(self.options.packing), class);
        let global = self.add_global(class, block, Some(name.symbol), name.span);
        self.b.module.globals[global].kept = self.options.keeps_resources;
        Ok(Some(Term::new(
            ty,
            Form::Pointer(Value::Global(global)),
            name.span,
        )))
    }

    /// Fails unless a type can be laid out in a block.
    pub fn require_layout(&mut self, ty: Ty, major: syntax::Major, span: Span) -> Checked<()> {
        self.require_data(ty, span)?;
        if self.is_slang() {
            self.admit_all_variants(ty, span)?;
        }
        if layout::holds_unplaceable_matrix(&self.types, ty, major) {
            return self.refuse(
                span,
                "a matrix of integers or bools in a buffer must be `row_major`",
            );
        }
        Ok(())
    }

    /// A struct as a block that is only read.
    pub(super) fn block_type(
        &mut self,
        id: StructId,
        rules: Rules,
        class: StorageClass,
    ) -> ir::Type {
        let mut block = self
            .layouts
            .structure(&mut self.types, self.b.module, id, rules);
        block.decorations.add(Decoration::Block, &[]);
        if class == StorageClass::StorageBuffer {
            for member in &mut block.members {
                member.decorations.add(Decoration::NonWritable, &[]);
            }
        }
        self.b.module.types.add_struct(block)
    }

    fn open_block(
        &mut self,
        class: StorageClass,
        rules: Rules,
        name: Symbol,
        span: Span,
    ) -> Block<'a> {
        let mut block = ir::Struct {
            name: Some(name),
            ..Default::default()
        };
        block.decorations.add(Decoration::Block, &[]);
        let ty = self.b.module.types.add_struct(block);
        let global = self.add_global(class, ty, Some(name), span);
        self.b.module.globals[global].kept = self.options.keeps_resources;
        Block {
            global,
            rules,
            members: Vec::new(),
        }
    }

    pub(super) fn declare_buffer(&mut self, buffer: &'a syntax::Buffer) -> Checked<()> {
        _ = self.check_attributes(&buffer.attributes, Site::Global);
        let packing = self.options.packing;
        let unbound = self.unbound_class(&buffer.attributes).unwrap_or_default();
        let (class, rules) = match unbound {
            Some(class) => (class, Rules::for_storage(packing)),
            None if buffer.is_texture => (
                StorageClass::StorageBuffer,
                Rules::for_texture_buffers(packing),
            ),
            None => (StorageClass::Uniform, Rules::for_constants(packing)),
        };
        let block = self.open_block(class, rules, buffer.name.symbol, buffer.name.span);
        let outer = self.globals.open.replace(block);
        self.namespace_members(&buffer.members);
        let block = std::mem::replace(&mut self.globals.open, outer).expect("the block is open");
        // As in DXC, a buffer comes after the resources in it, and one without uniforms is nothing.
        self.b.module.globals[block.global].kept &= !block.members.is_empty();
        if unbound.is_none() && !block.members.is_empty() {
            let register_class = if buffer.is_texture { 't' } else { 'b' };
            _ = self.request_binding(
                vec![block.global],
                register_class,
                &buffer.attributes,
                &buffer.annotations,
                buffer.name.span,
            );
        }
        self.close_block(block, false)
    }

    /// A member of the open buffer, or else of `$Globals`.
    fn declare_uniform(&mut self, declared: &Declared<'a>) -> Checked<Term> {
        let Declared {
            name,
            ty,
            major,
            attributes,
            declarator,
            ..
        } = *declared;
        let text = self.text(name.symbol);
        let mut ty = ty;
        if let Some(attribute) = self.attribute(attributes, "vk::binding") {
            return self.fail(
                Code::Attribute,
                attribute.name.span,
                format!("`{text}` is a member of a block, and so has no binding of its own"),
            );
        }
        if let Some(initializer) = declarator.initializer {
            ty = self
                .without_code(|this| this.initial_value(ty, initializer))?
                .ty;
            let message = format!(
                "`{text}` is a uniform, so its initializer is ignored; write `static` if it is a constant"
            );
            self.report(Code::Declaration.warning(name.span, message));
        }
        self.require_storable(ty, name)?;
        self.require_layout(ty, major, name.span)?;
        let mut offset = declarator
            .annotations
            .pack_offset
            .or(self.attribute_number(attributes, "vk::offset")?);
        let is_loose = self.globals.open.is_none();
        if is_loose {
            let mut slots = declarator
                .annotations
                .registers
                .iter()
                .filter_map(|register| register.slot);
            offset = slots
                .find(|slot| slot.0 == 'c')
                .map(|slot| slot.1.saturating_mul(16))
                .or(offset);
        }
        let mut block = match self
            .globals
            .open
            .take()
            .or_else(|| self.globals.loose.take())
        {
            Some(block) => block,
            None => {
                let symbol = self.b.module.names.intern("$Globals");
                let block = self.open_block(
                    StorageClass::Uniform,
                    Rules::for_constants(self.options.packing),
                    symbol,
                    name.span,
                );
                self.request_globals_binding(block.global, name.span);
                block
            }
        };
        let member = Member {
            major,
            offset,
            ..Member::plain(Some(name), ty)
        };
        let stored = self
            .layouts
            .lower(&mut self.types, self.b.module, ty, block.rules, major);
        let pointer = self
            .b
            .module
            .types
            .pointer(self.b.module.globals[block.global].class, stored);
        let form = Form::BlockMember(block.global, block.members.len() as u32, pointer);
        block.members.push(member);
        *if is_loose {
            &mut self.globals.loose
        } else {
            &mut self.globals.open
        } = Some(block);
        Ok(Term::new(ty, form, name.span))
    }

    pub(super) fn finish_loose_uniforms(&mut self) {
        if let Some(block) = self.globals.loose.take() {
            _ = self.close_block(block, true);
        }
    }

    /// Places the members. In `$Globals`, those without a register follow all those with one.
    fn close_block(&mut self, block: Block<'a>, places_fixed_first: bool) -> Checked<()> {
        let Block {
            global,
            rules,
            members,
        } = block;
        let mut order: Vec<usize> = (0..members.len()).collect();
        if places_fixed_first {
            order.sort_by_key(|&index| members[index].offset.unwrap_or(u32::MAX));
        }
        let mut cursor = Cursor::new(rules);
        let mut offsets = vec![0; members.len()];
        for &index in &order {
            offsets[index] = cursor.place(&self.types, &members[index]);
        }
        let mut lowered = Vec::new();
        for (declared, &offset) in members.iter().zip(&offsets) {
            let mut member = self
                .layouts
                .member(&mut self.types, self.b.module, declared, rules);
            self.layouts.set_offset(declared, &mut member, offset);
            if self.b.module.globals[global].class == StorageClass::StorageBuffer {
                member.decorations.add(Decoration::NonWritable, &[]);
            }
            lowered.push(member);
        }
        if let ir::TypeKind::Struct(id) =
            self.b.module.types.kind(self.b.module.global_type(global))
        {
            self.b.module.types.structs[id].members = lowered;
        }
        if let Err(message) = glisten_base::limits::BLOCK_BYTES.check(cursor.end) {
            return self.fail(Code::TooLarge, self.b.module.globals[global].span, message);
        }
        order.sort_by_key(|&index| offsets[index]);
        for pair in order.windows(2) {
            let first = &members[pair[0]];
            if offsets[pair[0]] + layout::extent(&self.types, first.ty, rules, first.major).size
                > offsets[pair[1]]
                && let (Some(first), Some(second)) = (first.name, members[pair[1]].name)
            {
                return self.fail(
                    Code::Layout,
                    second.span,
                    format!(
                        "`{}` overlaps `{}`",
                        self.text(second.symbol),
                        self.text(first.symbol)
                    ),
                );
            }
        }
        Ok(())
    }
}
