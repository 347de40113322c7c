//! Collects what each resource and counter asks of its binding, and decorates them when all are known.

use super::*;

impl<'a> Checker<'a> {
    pub(in crate::check) fn request_binding(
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

    pub(in crate::check) fn request_globals_binding(&mut self, global: GlobalId, span: Span) {
        let request = Request {
            class: 'b',
            span,
            ..Request::at(self.options.bindings.globals)
        };
        self.resources.requests.push((request, vec![global]));
    }

    /// Applies what a declaration says of all its variables. A counter waits for its first use, unless it must be there.
    pub(in crate::check) fn offer_counters(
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

    pub(super) fn has_counter(&self, buffer: GlobalId) -> bool {
        let counter = ir::passes::counter_of(buffer);
        let module = &*self.b.module;
        glisten_base::Id::index(counter) < module.globals.len()
            && Some(module.element_type(counter)) == self.resources.counter_block
    }

    pub(super) fn need_counter(&mut self, buffer: GlobalId) {
        let Some(request) = self.resources.idle_counters.remove(&buffer) else {
            return;
        };
        let counter = ir::passes::counter_of(buffer);
        self.b.module.globals[counter].kept = self.b.module.globals[buffer].kept;
        self.resources.requests.push((request, vec![counter]));
    }

    /// A counter that nothing needs is no resource, and so must take no slot. It stays as an unused private variable.
    fn retire_idle_counters(&mut self) {
        let class = glisten_grammar::StorageClass::Private;
        for buffer in std::mem::take(&mut self.resources.idle_counters).into_keys() {
            let ty = self.b.module.types.pointer(class, ir::Type::I32);
            let counter = &mut self.b.module.globals[ir::passes::counter_of(buffer)];
            counter.class = class;
            counter.ty = ty;
            counter.decorations = Default::default();
        }
    }

    pub(in crate::check) fn bind_resources(&mut self) {
        self.retire_idle_counters();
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
}
