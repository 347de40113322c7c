//! Resources: their variables, and the handles by which code passes them around.
//!
//! Code that names a resource uses its variable at once. A resource that is stored, passed or chosen becomes a handle,
//! which is plain data, and `resolve_resources` later finds the variable again.

use glisten_base::{Code, HashMap, Span, limits};
use glisten_grammar::{BuiltIn, Decoration, Dim, ImageFormat, StorageClass};
use glisten_ir::{self as ir, GlobalId, Op, Operand, Scalar, Value, ops};

use super::declaration::Declared;
use super::{Checker, Form, Reach, Term};
use crate::bindings::{self, Request};
use crate::layout::{self, Rules};
use crate::predeclared::{Access, ObjectKind, Texture};
use crate::syntax::{Annotations, Attribute, Modifier};
use crate::types::*;
use crate::{Checked, Slot};

#[derive(Default)]
pub(crate) struct Resources {
    /// Each with the variables that take its bindings.
    pub requests: Vec<(Request, Vec<GlobalId>)>,
    /// A set that no `ParameterBlock` takes, though nothing may be in it.
    pub reserved_set: Option<u32>,
    /// The counters that nothing has needed yet, by their buffers. They take bindings in the order of their first use.
    idle_counters: HashMap<GlobalId, Request>,
    /// The variables of the resources in structs and in flattened arrays.
    scattered: Vec<GlobalId>,
    blocks: HashMap<(Ty, u32, bool), ir::Type>,
    counter_block: Option<ir::Type>,
    heaps: HashMap<Ty, GlobalId>,
    /// The variables of the resource heap, of the sampler heap, and of the counters or, in Slang, the combined samplers.
    heap_variables: [Vec<GlobalId>; 3],
}

/// The formats that `vk::image_format` names. Each name is that of SPIR-V in lower case, but for these.
static FORMAT_ALIASES: &[(&str, ImageFormat)] = &[("r11g11b10f", ImageFormat::R11fG11fB10f)];

impl<'a> Checker<'a> {
    pub(super) fn declare_resource(&mut self, declared: &Declared<'a>) -> Checked<Term> {
        let Declared {
            name,
            ty,
            attributes,
            declarator,
            ..
        } = *declared;
        let inner = self.types.without_arrays(ty);
        let is_open = self
            .types
            .as_array(ty)
            .is_some_and(|array| array.length.is_none());
        let class = self
            .types
            .object_kind(inner)
            .map_or('t', ObjectKind::register_class);
        let is_scattered = matches!(inner, Ty::Struct(_))
            || (self.options.bindings.flattens_arrays && inner != ty && !is_open);
        let are_blocks = self.types.without_buffers(inner) != inner;
        let first = self.resources.scattered.len();
        let variables = if is_scattered {
            if are_blocks
                && self
                    .types
                    .as_array(ty)
                    .is_some_and(|array| array.element != inner)
            {
                return self.refuse(
                    name.span,
                    "an array of constant buffers can be flattened only if it has one dimension",
                );
            }
            if is_open
                || (!are_blocks
                    && self
                        .types
                        .holds(ty, &|leaf| self.types.as_resource(leaf).is_none()))
            {
                return self.refuse(
                    name.span,
                    "a global struct that holds resources can hold nothing else, and an array of such needs a length",
                );
            }
            if let Err(message) = limits::DESCRIPTORS.check(self.types.leaf_count(ty)) {
                return self.fail(Code::TooLarge, name.span, message);
            }
            self.scatter(ty, self.text(name.symbol), declared)?;
            self.resources.scattered[first..].to_vec()
        } else {
            let global =
                self.resource_variable(ty, self.text(name.symbol), attributes, name.span)?;
            let is_subpass = matches!(
                self.types.object_kind(inner),
                Some(ObjectKind::Texture(Texture {
                    dim: Dim::SubpassData,
                    ..
                }))
            );
            let is_usable = !is_subpass
                || self
                    .options
                    .stage
                    .is_none_or(|stage| stage == glisten_caps::Stage::Fragment);
            self.b.module.globals[global].kept = self.options.keeps_resources && is_usable;
            vec![global]
        };
        let request = self.request_binding(
            variables.clone(),
            class,
            attributes,
            &declarator.annotations,
            name.span,
        )?;
        self.offer_counters(&variables, request, declared.modifiers, attributes, inner)?;
        let value_type = self.types.without_buffers(ty);
        let form = match variables[..] {
            _ if is_scattered && are_blocks => Form::Blocks(first as u32),
            _ if is_scattered => Form::Descriptors(first as u32),
            [global] if value_type != ty => Form::Pointer(Value::Global(global)),
            _ => Form::Descriptor(variables[0], None),
        };
        Ok(Term::new(value_type, form, name.span))
    }

    /// Applies what a declaration says of all its variables. A counter waits for its first use, unless it must be there.
    pub(super) fn offer_counters(
        &mut self,
        variables: &[GlobalId],
        request: Request,
        modifiers: crate::syntax::Modifiers,
        attributes: &'a [Attribute],
        ty: Ty,
    ) -> Checked<()> {
        let counter_binding = self.attribute_number(attributes, "vk::counter_binding")?;
        for &global in variables {
            if modifiers.has(Modifier::Coherent) {
                self.b.module.globals[global]
                    .decorations
                    .add(Decoration::Coherent, &[]);
            }
            if self.has_counter(global) {
                let counter = Request {
                    binding: counter_binding,
                    set: request.set,
                    span: request.span,
                    ..Request::at(None)
                };
                self.resources.idle_counters.insert(global, counter);
            }
            if matches!(
                self.types.object_kind(ty),
                Some(ObjectKind::Append | ObjectKind::Consume)
            ) {
                self.need_counter(global);
            }
        }
        Ok(())
    }

    fn scatter(&mut self, ty: Ty, name: &str, declared: &Declared<'a>) -> Checked<()> {
        if let Ty::Struct(id) = ty {
            for member in self.types.structs[id].members.clone() {
                let own = member.name.map_or("", |name| self.text(name.symbol));
                let attributes = if member.attributes.is_empty() {
                    declared.attributes
                } else {
                    member.attributes
                };
                self.scatter(
                    member.ty,
                    &format!("{name}.{own}"),
                    &Declared {
                        attributes,
                        ..*declared
                    },
                )?;
            }
        } else if let Some(array) = self.types.as_array(ty) {
            for index in 0..array.length.unwrap_or(0) {
                self.scatter(array.element, &format!("{name}[{index}]"), declared)?;
            }
        } else {
            let global =
                self.resource_variable(ty, name, declared.attributes, declared.name.span)?;
            self.resources.scattered.push(global);
        }
        Ok(())
    }

    /// The variable of a resource or of an array of them. That of its counter follows it.
    pub(super) fn resource_variable(
        &mut self,
        ty: Ty,
        name: &str,
        attributes: &'a [Attribute],
        span: Span,
    ) -> Checked<GlobalId> {
        let Some(instance) = self.types.as_object(self.types.without_arrays(ty)) else {
            unreachable!("a resource is an object")
        };
        if !matches!(instance.class.kind, ObjectKind::Texture(_)) && instance.element != Ty::Void {
            self.require_layout(instance.element, instance.major(), span)?;
        }
        let (class, mut element) = self.descriptor_type(instance);
        let mut decorations = self.inline_decorations(attributes)?;
        if let ir::TypeKind::Image(mut image) = self.b.module.types.kind(element) {
            if let Some(format) = self.stated_format(attributes, image.texel, span)? {
                image.format = format;
                element = self.b.module.types.intern(ir::TypeKind::Image(image));
            }
            if image.dim == Dim::SubpassData {
                match self.attribute_number(attributes, "vk::input_attachment_index")? {
                    Some(index) => decorations.add(Decoration::InputAttachmentIndex, &[index]),
                    None => {
                        _ = self.report(Code::Attribute.warning(
                            span,
                            "Vulkan needs a `vk::input_attachment_index` on a subpass input",
                        ))
                    }
                }
            } else if !image.storage
                && image.dim != Dim::Buffer
                && self
                    .attribute(attributes, "vk::combinedImageSampler")
                    .is_some()
            {
                element = self
                    .b
                    .module
                    .types
                    .intern(ir::TypeKind::SampledImage(element));
            }
            if self.is_relaxed(instance.element) {
                decorations.add(Decoration::RelaxedPrecision, &[]);
            }
        }
        let symbol = self.b.module.names.intern(name);
        let whole = self.arrays_of(ty, element);
        let global = self.add_global(class, whole, Some(symbol), span);
        self.b.module.globals[global].decorations = decorations;
        if instance.class.kind.has_counter() {
            let block = self.counter_block();
            let whole = self.arrays_of(ty, block);
            let symbol = self.b.module.names.intern(&format!("counter.var.{name}"));
            self.add_global(class, whole, Some(symbol), span);
        }
        Ok(global)
    }

    /// An IR type in the dimensions of `ty`.
    fn arrays_of(&mut self, ty: Ty, element: ir::Type) -> ir::Type {
        let Ty::Array(id) = ty else { return element };
        let array = self.types.arrays[id];
        let inner = self.arrays_of(array.element, element);
        array_type(self.b.module, inner, array.length, None)
    }

    fn descriptor_type(&mut self, instance: Instance) -> (StorageClass, ir::Type) {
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

    fn counter_block(&mut self) -> ir::Type {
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

    pub(super) fn check_texel_type(&mut self, ty: Ty, texture: Texture, span: Span) -> Checked<()> {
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

    fn stated_format(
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
        let wanted = match () {
            _ if row.value == 0 => texel,
            _ if row.name.ends_with("64ui") => Scalar::U64,
            _ if row.name.ends_with("64i") => Scalar::I64,
            _ if row.name.ends_with("ui") => Scalar::U32,
            _ if row.name.ends_with('i') => Scalar::I32,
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

    pub(super) fn request_binding(
        &mut self,
        variables: Vec<GlobalId>,
        class: char,
        attributes: &'a [Attribute],
        annotations: &Annotations,
        span: Span,
    ) -> Checked<Request> {
        let mut request = Request {
            class,
            count: variables.len() as u32,
            span,
            ..Request::default()
        };
        let stage = self
            .options
            .stage
            .and_then(|stage| crate::options::STAGES.iter().find(|row| row.0 == stage));
        let is_for_stage = |profile| stage.is_some_and(|row| self.text(profile).starts_with(row.1));
        let registers = &annotations.registers;
        let register = registers
            .iter()
            .find(|own| own.profile.is_some_and(is_for_stage))
            .or(registers.iter().find(|own| own.profile.is_none()));
        if let Some(register) = register {
            request.register = register.slot;
            request.set = register.space;
            let is_struct = variables.first().is_some_and(|first| {
                self.resources.scattered.last() == variables.last()
                    && self.resources.scattered.contains(first)
            });
            if register.slot.is_some_and(|slot| slot.0 != class) && !is_struct {
                return self.fail(
                    Code::Layout,
                    register.span,
                    format!("this resource takes a register that starts with `{class}`"),
                );
            }
        }
        if let Some(attribute) = self.attribute(attributes, "vk::binding") {
            request.binding = self.attribute_number(attributes, "vk::binding")?;
            request.set = attribute
                .arguments
                .get(1)
                .map(|&set| self.evaluate_u32(set))
                .transpose()?;
        }
        // The two halves of a combined sampler must stay together under any shift.
        request.is_shifted_as_texture = self
            .attribute(attributes, "vk::combinedImageSampler")
            .is_some();
        self.resources.requests.push((request, variables));
        Ok(request)
    }

    pub(super) fn request_globals_binding(&mut self, global: GlobalId, span: Span) {
        let request = Request {
            class: 'b',
            span,
            ..Request::at(self.options.bindings.globals)
        };
        self.resources.requests.push((request, vec![global]));
    }

    fn has_counter(&self, buffer: GlobalId) -> bool {
        let counter = ir::passes::counter_of(buffer);
        let module = &*self.b.module;
        glisten_base::Id::index(counter) < module.globals.len()
            && Some(module.element_type(counter)) == self.resources.counter_block
    }

    fn need_counter(&mut self, buffer: GlobalId) {
        let Some(request) = self.resources.idle_counters.remove(&buffer) else {
            return;
        };
        let counter = ir::passes::counter_of(buffer);
        self.b.module.globals[counter].kept = self.b.module.globals[buffer].kept;
        self.resources.requests.push((request, vec![counter]));
    }

    pub(super) fn bind_resources(&mut self) {
        let mut requests = std::mem::take(&mut self.resources.requests);
        let options = &self.options.bindings;
        let heaps = std::mem::take(&mut self.resources.heap_variables);
        let free_set = bindings::assign_sets(
            requests.iter_mut().map(|pair| &mut pair.0).collect(),
            self.resources.reserved_set,
            options,
        );
        let heap_slots = match &self.options.slang {
            Some(slang) => [2, 0, 1].map(|binding| {
                Some(Slot {
                    set: slang.bindless_set.unwrap_or(free_set),
                    binding,
                })
            }),
            None => [
                options.resource_heap,
                options.sampler_heap,
                options.counter_heap,
            ],
        };
        for (variables, slot) in heaps.into_iter().zip(heap_slots) {
            if !variables.is_empty() {
                requests.push((Request::at(slot), variables));
            }
        }
        let slots = match bindings::assign(
            &requests.iter().map(|pair| pair.0).collect::<Vec<_>>(),
            options,
        ) {
            Ok(slots) => slots,
            Err(error) => {
                self.report(*error);
                return;
            }
        };
        for ((request, variables), Slot { set, binding }) in requests.into_iter().zip(slots) {
            for (index, global) in (0..).zip(variables) {
                // The views of a heap share one binding.
                let binding = binding.saturating_add(index.min(request.count.max(1) - 1));
                let decorations = &mut self.b.module.globals[global].decorations;
                decorations.add(Decoration::DescriptorSet, &[set]);
                decorations.add(Decoration::Binding, &[binding]);
            }
        }
    }

    /// An element of a descriptor heap, as a resource of some type. A struct is in a constant buffer.
    pub(super) fn heap_resource(&mut self, element: &Term, ty: Ty) -> Checked<Term> {
        let index = self.load(element)?;
        let descriptor = match (ty, crate::predeclared::generic("ConstantBuffer")) {
            (Ty::Struct(_), Some(crate::predeclared::Generic::Object(class))) => {
                self.require_data(ty, element.span)?;
                self.types.object(class, ty, 0)
            }
            _ if self.types.as_resource(ty).is_some() => ty,
            _ => return self.cannot_convert(element.ty, ty, element.span),
        };
        let global = match self.resources.heaps.get(&ty) {
            Some(&known) => known,
            None => {
                let is_sampler = self
                    .types
                    .object_kind(ty)
                    .is_some_and(ObjectKind::is_sampler);
                let heap = self.types.array(descriptor, None);
                let name = if is_sampler {
                    "SamplerDescriptorHeap"
                } else {
                    "ResourceDescriptorHeap"
                };
                let global = self.resource_variable(heap, name, &[], element.span)?;
                let is_combined = matches!(self.types.object_kind(ty), Some(ObjectKind::Texture(texture)) if texture.is_combined);
                if !self.has_capability("spvDescriptorHeapEXT") {
                    let heap = if is_combined {
                        2
                    } else {
                        usize::from(is_sampler)
                    };
                    self.resources.heap_variables[heap].push(global);
                } else if is_combined
                    || self.types.object_kind(ty) == Some(ObjectKind::AccelerationStructure)
                {
                    let message = format!(
                        "a `{}` in a heap of `spvDescriptorHeapEXT` is not supported",
                        self.spell(ty)
                    );
                    return self.refuse(element.span, message);
                } else {
                    let decorations = &mut self.b.module.globals[global].decorations;
                    decorations.add(Decoration::BuiltIn, &[BuiltIn::ResourceHeapEXT.0]);
                }
                if self.has_counter(global) && !self.is_slang() {
                    self.resources.heap_variables[2].push(ir::passes::counter_of(global));
                }
                self.resources.heaps.insert(ty, global);
                global
            }
        };
        let form = if descriptor == ty {
            Form::Descriptor(global, Some(index))
        } else {
            Form::Pointer(self.b.access(Value::Global(global), &[index]))
        };
        Ok(Term::new(ty, form, element.span))
    }

    pub(super) fn scattered_block(&self, index: u32) -> Form {
        Form::Pointer(Value::Global(self.resources.scattered[index as usize]))
    }

    pub(super) fn descriptors(&self, ty: Ty, first: u32) -> Form {
        match self.types.as_resource(ty) {
            Some(_) => Form::Descriptor(self.resources.scattered[first as usize], None),
            None => Form::Descriptors(first),
        }
    }

    /// The index, through all dimensions, of an element of an array that is itself at `outer`.
    pub(super) fn descriptor_index(
        &mut self,
        outer: Option<Value>,
        length: Option<u32>,
        index: Value,
    ) -> Value {
        let index = self.bitcast(index, ir::Type::U32);
        let Some(outer) = outer else { return index };
        let start = self.with_number(Op::IMul, outer, length.unwrap_or(1).into());
        self.alike(Op::IAdd, &[start, index])
    }

    pub(super) fn handles(&mut self, ty: Ty, global: GlobalId, index: Option<Value>) -> Value {
        if let Some(Array {
            element,
            length: Some(length),
        }) = self.types.as_array(ty)
        {
            let mut parts = Vec::new();
            for at in 0..length {
                let at = self.uint(at);
                let inner = self.descriptor_index(index, Some(length), at);
                parts.push(self.handles(element, global, Some(inner)));
            }
            let lowered = self.lower(ty);
            return self.construct(lowered, &parts);
        }
        let may_count = !self.is_slang()
            || ["IncrementCounter", "DecrementCounter"]
                .iter()
                .any(|name| self.names.get(name).is_some());
        if self.reach != Reach::Unreached && may_count {
            self.need_counter(global);
        }
        let id = self
            .b
            .op(ops::RESOURCE_ID, ir::Type::U32, &[Value::Global(global)]);
        let index = index.unwrap_or_else(|| self.uint(0));
        self.construct(HANDLE, &[id, index])
    }

    pub(super) fn scattered_handles(&mut self, ty: Ty, first: u32) -> Value {
        let mut scalars = Vec::new();
        for at in first..first + self.types.leaf_count(ty) {
            let handle = self.handles(Ty::Void, self.resources.scattered[at as usize], None);
            scalars.extend(self.parts(handle));
        }
        let lowered = self.lower(ty);
        self.assemble(lowered, &mut scalars.into_iter())
    }

    /// An element of an array without a length, which is known by the handle of its first.
    pub(super) fn offset_handle(
        &mut self,
        first: Value,
        ty: Ty,
        index: Value,
        span: Span,
    ) -> Checked<Term> {
        let id = self.extract(first, 0);
        let index = self.bitcast(index, ir::Type::U32);
        Ok(Term::value(ty, self.construct(HANDLE, &[id, index]), span))
    }

    /// A pointer to a resource's descriptor.
    pub fn descriptor(&mut self, resource: &Term) -> Checked<Value> {
        let instance = self
            .types
            .as_resource(resource.ty)
            .expect("the term is a resource");
        if instance.class.kind.access() == Access::Ordered {
            self.require_stage(
                &[glisten_caps::Stage::Fragment],
                "a rasterizer-ordered view",
                resource.span,
            )?;
            self.interface.needs.interlock = true;
        }
        let (class, ty) = self.descriptor_type(instance);
        self.resource_pointer(resource, class, ty, false)
    }

    pub fn counter(&mut self, buffer: &Term) -> Checked<Value> {
        if let Form::Descriptor(global, _) = buffer.form
            && self.reach != Reach::Unreached
        {
            self.need_counter(global);
        }
        let block = self.counter_block();
        self.resource_pointer(buffer, StorageClass::StorageBuffer, block, true)
    }

    fn resource_pointer(
        &mut self,
        resource: &Term,
        class: StorageClass,
        ty: ir::Type,
        is_counter: bool,
    ) -> Checked<Value> {
        let (which, index) = match resource.form {
            Form::Descriptor(own, index) => {
                let global = if is_counter {
                    ir::passes::counter_of(own)
                } else {
                    own
                };
                let module = &*self.b.module;
                let whole = module.global_type(global);
                let element = if index.is_some() {
                    module.types.part(whole, 0)
                } else {
                    Some(whole)
                };
                if element.is_some_and(|element| {
                    element == ty
                        || !matches!(
                            module.types.kind(element),
                            ir::TypeKind::Array { .. } | ir::TypeKind::SampledImage(_)
                        )
                }) {
                    return Ok(self.b.access(Value::Global(global), index.as_slice()));
                }
                (Value::Global(own), index.unwrap_or_else(|| self.uint(0)))
            }
            _ => {
                let handle = self.load(resource)?;
                (self.extract(handle, 0), self.extract(handle, 1))
            }
        };
        let pointer = self.b.module.types.pointer(class, ty);
        Ok(self.b.inst(
            ops::RESOURCE,
            pointer,
            ir::smallvec![
                which.into(),
                index.into(),
                Operand::Literal(is_counter.into())
            ],
        ))
    }
}
