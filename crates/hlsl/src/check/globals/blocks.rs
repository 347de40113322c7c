//! Blocks of uniforms: `cbuffer`, `tbuffer`, `$Globals`, push constants and shader records.

use super::*;

impl<'a> Checker<'a> {
    pub(in crate::check) fn declare_buffer(&mut self, buffer: &'a syntax::Buffer) -> Checked<()> {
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
    pub(super) fn declare_uniform(&mut self, declared: &Declared<'a>) -> Checked<Term> {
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
        if is_loose {
            self.globals.loose = Some(block);
        } else {
            self.globals.open = Some(block);
        }
        Ok(Term::new(ty, form, name.span))
    }

    pub(in crate::check) fn finish_loose_uniforms(&mut self) {
        if let Some(block) = self.globals.loose.take() {
            _ = self.close_block(block, true);
        }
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
        if let Err(message) = limits::BLOCK_BYTES.check(cursor.end) {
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

    pub(super) fn unbound_block(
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

    /// A struct as a block that is only read.
    pub(in crate::check) fn block_type(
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

    /// Fails unless a type can lie in a buffer.
    pub fn require_data(&mut self, ty: Ty, span: Span) -> Checked<()> {
        self.require_complete(ty, span)?;
        let is_data = |leaf| {
            self.types.numeric(leaf).is_some()
                || self.types.object_kind(leaf) == Some(ObjectKind::Pointer)
        };
        if self.types.holds(ty, &|leaf| !is_data(leaf)) {
            return self.fail(
                Code::OpaqueType,
                span,
                format!(
                    "`{}` cannot be stored in a buffer or passed between stages",
                    self.spell(ty)
                ),
            );
        }
        if !limits::BLOCK_BYTES
            .allows(layout::extent(&self.types, ty, Rules::Std140, syntax::Major::Column).size)
        {
            return self.fail(Code::TooLarge, span, limits::BLOCK_BYTES);
        }
        Ok(())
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
}
