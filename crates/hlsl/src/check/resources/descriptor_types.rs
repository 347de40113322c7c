//! The IR types of descriptors: images with their formats, and the blocks of buffers.

use super::*;

/// The formats that `vk::image_format` names. Each name is that of SPIR-V in lower case, but for these.
static FORMAT_ALIASES: &[(&str, ImageFormat)] = &[("r11g11b10f", ImageFormat::R11fG11fB10f)];

impl<'a> Checker<'a> {
    pub(super) fn descriptor_type(&mut self, instance: Instance) -> (StorageClass, ir::Type) {
        let packing = self.options.packing;
        let kind = match (instance.class.kind, instance.element) {
            (ObjectKind::Texture(texture), texel) => {
                let image = ir::TypeKind::Image(self.image(texture, texel));
                if texture.is_combined {
                    ir::TypeKind::SampledImage(self.b.module.types.intern(image))
                } else {
                    image
                }
            }
            (ObjectKind::Sampler | ObjectKind::ComparisonSampler, _) => ir::TypeKind::Sampler,
            (ObjectKind::AccelerationStructure, _) => {
                return (
                    StorageClass::UniformConstant,
                    self.b
                        .module
                        .types
                        .other(Op::TypeAccelerationStructureKHR, Vec::new()),
                );
            }
            (ObjectKind::ConstantBuffer, Ty::Struct(id)) => {
                return (
                    StorageClass::Uniform,
                    self.block_type(id, Rules::for_constants(packing), StorageClass::Uniform),
                );
            }
            (ObjectKind::TextureBuffer, Ty::Struct(id)) => {
                let class = StorageClass::StorageBuffer;
                return (
                    class,
                    self.block_type(id, Rules::for_texture_buffers(packing), class),
                );
            }
            _ => return (StorageClass::StorageBuffer, self.buffer_block(instance)),
        };
        (
            StorageClass::UniformConstant,
            self.b.module.types.intern(kind),
        )
    }

    pub fn element_stride(&self, buffer: Instance) -> u32 {
        let rules = buffer.rules(Rules::for_storage(self.options.packing));
        rules.stride(layout::extent(
            &self.types,
            buffer.element,
            rules,
            buffer.major(),
        )) as u32
    }

    fn buffer_block(&mut self, instance: Instance) -> ir::Type {
        let is_read_only = instance.class.kind.access() == Access::Read;
        if let Some(&known) =
            self.resources
                .blocks
                .get(&(instance.element, instance.number, is_read_only))
        {
            return known;
        }
        let (element, rules) = match instance.element {
            Ty::Void => (Ty::UINT, Rules::Natural),
            element => (
                element,
                instance.rules(Rules::for_storage(self.options.packing)),
            ),
        };
        let elements = Member {
            major: instance.major(),
            ..Member::plain(None, self.types.array(element, None))
        };
        let mut member = self
            .layouts
            .member(&mut self.types, self.b.module, &elements, rules);
        member.decorations.add(Decoration::Offset, &[0]);
        if is_read_only {
            member.decorations.add(Decoration::NonWritable, &[]);
        }
        let name = format!("type.{}.{}", instance.class.name, self.spell(element));
        let block = self.add_block(&name, member);
        self.resources
            .blocks
            .insert((instance.element, instance.number, is_read_only), block);
        block
    }

    pub(super) fn counter_block(&mut self) -> ir::Type {
        if let Some(known) = self.resources.counter_block {
            return known;
        }
        let mut member = ir::Member {
            name: Some(self.b.module.names.intern("counter")),
            ty: ir::Type::I32,
            decorations: Default::default(),
        };
        member.decorations.add(Decoration::Offset, &[0]);
        let block = self.add_block("type.ACSBuffer.counter", member);
        *self.resources.counter_block.insert(block)
    }

    fn add_block(&mut self, name: &str, member: ir::Member) -> ir::Type {
        let mut block = ir::Struct {
            name: Some(self.b.module.names.intern(name)),
            members: vec![member],
            ..Default::default()
        };
        block.decorations.add(Decoration::Block, &[]);
        self.b.module.types.add_struct(block)
    }

    pub(in crate::check) fn check_texel_type(
        &mut self,
        ty: Ty,
        texture: Texture,
        span: Span,
    ) -> Checked<()> {
        self.require_data(ty, span)?;
        let first = self.texel_base(ty);
        let is_mixed = self.types.holds(ty, &|leaf| {
            self.types.numeric(leaf).is_none_or(|own| own.base != first)
        });
        let (span, is_nested) = match ty {
            Ty::Struct(id) if texture.access == Access::Read && texture.dim != Dim::SubpassData => {
                let definition = &self.types.structs[id];
                (
                    definition.span,
                    definition
                        .members
                        .iter()
                        .any(|member| self.types.numeric(member.ty).is_none()),
                )
            }
            _ => (span, self.types.numeric(ty).is_none()),
        };
        if is_mixed || is_nested || !(1..=4).contains(&self.types.leaf_count(ty)) {
            let message = format!(
                "`{}` cannot be the type of these texels, which are up to four scalars of one type",
                self.spell(ty)
            );
            return self.fail(Code::Argument, span, message);
        }
        if first == Base::Double {
            return self.refuse(span, "Vulkan has no images of `double`");
        }
        Ok(())
    }

    pub fn texel_base(&self, ty: Ty) -> Base {
        match ty {
            Ty::Struct(id) => self.types.structs[id]
                .members
                .first()
                .map_or(Base::Float, |member| self.texel_base(member.ty)),
            _ => self
                .types
                .numeric(ty)
                .map_or(Base::Float, |numeric| numeric.base),
        }
    }

    /// As in DXC, a storage image or a buffer has the format that its texel type suggests.
    fn image(&self, texture: Texture, texel: Ty) -> ir::Image {
        let base = self.texel_base(texel);
        let scalar = match base.scalar() {
            Scalar::F16 => Scalar::F32,
            Scalar::I16 => Scalar::I32,
            Scalar::U16 | Scalar::Bool => Scalar::U32,
            other => other,
        };
        let mut format = ImageFormat(0);
        // slangc does so only for integers.
        if (texture.access != Access::Read || texture.dim == Dim::Buffer)
            && !(self.is_slang() && (base.is_float() || texture.access == Access::Read))
        {
            let channels = ["", "R", "Rg", "Rgb", "Rgba"][self.types.leaf_count(texel) as usize];
            let bits = if base.is_minimum_precision() || base == Base::WideHalf {
                16
            } else {
                base.bits()
            };
            let suffix = if base.is_float() {
                "f"
            } else if scalar.is_signed() {
                "i"
            } else {
                "ui"
            };
            format = ImageFormat(
                glisten_grammar::Kind::ImageFormat
                    .enumerant_named(&format!("{channels}{bits}{suffix}"))
                    .map_or(0, |row| row.value),
            );
        }
        ir::Image {
            texel: scalar,
            dim: texture.dim,
            depth: 2,
            arrayed: texture.is_arrayed,
            multisampled: texture.is_multisampled,
            storage: texture.access != Access::Read || texture.dim == Dim::SubpassData,
            format,
        }
    }

    pub(super) fn stated_format(
        &mut self,
        attributes: &'a [Attribute],
        texel: Scalar,
        span: Span,
    ) -> Checked<Option<ImageFormat>> {
        let Some((name, place)) = self.attribute_text(attributes, "vk::image_format")? else {
            return Ok(None);
        };
        let rows = glisten_grammar::Kind::ImageFormat.enumerants();
        let alias = FORMAT_ALIASES
            .iter()
            .find(|alias| alias.0 == name)
            .and_then(|alias| alias.1.info());
        let Some(row) = alias.or(rows.iter().find(|row| row.name.eq_ignore_ascii_case(name)))
        else {
            return self.fail(
                Code::Attribute,
                place,
                format!("`{name}` is not an image format"),
            );
        };
        let wanted = match row.name {
            _ if row.value == 0 => texel,
            name if name.ends_with("64ui") => Scalar::U64,
            name if name.ends_with("64i") => Scalar::I64,
            name if name.ends_with("ui") => Scalar::U32,
            name if name.ends_with('i') => Scalar::I32,
            _ => Scalar::F32,
        };
        if wanted != texel {
            return self.fail(
                Code::Attribute,
                span,
                format!("the format `{name}` does not fit the type of the texels"),
            );
        }
        Ok(Some(ImageFormat(row.value)))
    }
}
