//! How code reaches a descriptor: through its variable, through a heap, or by a handle.

use super::*;

impl Checker<'_> {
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

    /// An element of a descriptor heap, as a resource of some type. A struct is in a constant buffer.
    pub(in crate::check) fn heap_resource(&mut self, element: &Term, ty: Ty) -> Checked<Term> {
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
            None => self.add_heap_view(ty, descriptor, element.span)?,
        };
        let form = if descriptor == ty {
            Form::Descriptor(global, Some(index))
        } else {
            Form::Pointer(self.b.access(Value::Global(global), &[index]))
        };
        Ok(Term::new(ty, form, element.span))
    }

    /// The variable through which a heap is seen as an array of one type.
    fn add_heap_view(&mut self, ty: Ty, descriptor: Ty, span: Span) -> Checked<GlobalId> {
        let kind = self.types.object_kind(ty);
        let is_sampler = kind.is_some_and(ObjectKind::is_sampler);
        let is_combined = matches!(kind, Some(ObjectKind::Texture(texture)) if texture.is_combined);
        let name = if is_sampler {
            "SamplerDescriptorHeap"
        } else {
            "ResourceDescriptorHeap"
        };
        let array = self.types.array(descriptor, None);
        let global = self.resource_variable(array, name, &[], span)?;
        if !self.has_capability("spvDescriptorHeapEXT") {
            let heap = if is_combined {
                2
            } else {
                usize::from(is_sampler)
            };
            self.resources.heap_variables[heap].push(global);
        } else if is_combined || kind == Some(ObjectKind::AccelerationStructure) {
            let message = format!(
                "a `{}` in a heap of `spvDescriptorHeapEXT` is not supported",
                self.spell(ty)
            );
            return self.refuse(span, message);
        } else {
            let decorations = &mut self.b.module.globals[global].decorations;
            decorations.add(Decoration::BuiltIn, &[BuiltIn::ResourceHeapEXT.0]);
        }
        if self.has_counter(global) && !self.is_slang() {
            self.resources.heap_variables[2].push(ir::passes::counter_of(global));
        }
        self.resources.heaps.insert(ty, global);
        Ok(global)
    }

    pub(in crate::check) fn scattered_block(&self, index: u32) -> Form {
        Form::Pointer(Value::Global(self.resources.scattered[index as usize]))
    }

    pub(in crate::check) fn descriptors(&self, ty: Ty, first: u32) -> Form {
        match self.types.as_resource(ty) {
            Some(_) => Form::Descriptor(self.resources.scattered[first as usize], None),
            None => Form::Descriptors(first),
        }
    }

    /// The index, through all dimensions, of an element of an array that is itself at `outer`.
    pub(in crate::check) fn descriptor_index(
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

    pub(in crate::check) fn handles(
        &mut self,
        ty: Ty,
        global: GlobalId,
        index: Option<Value>,
    ) -> Value {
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

    pub(in crate::check) fn scattered_handles(&mut self, ty: Ty, first: u32) -> Value {
        let mut scalars = Vec::new();
        for at in first..first + self.types.leaf_count(ty) {
            let handle = self.handles(Ty::Void, self.resources.scattered[at as usize], None);
            scalars.extend(self.parts(handle));
        }
        let lowered = self.lower(ty);
        self.assemble(lowered, &mut scalars.into_iter())
    }

    /// An element of an array without a length, which is known by the handle of its first.
    pub(in crate::check) fn offset_handle(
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
}
