//! Resources: their variables, and the handles by which code passes them around.
//!
//! Code that names a resource uses its variable at once. A resource that is stored, passed or chosen becomes a handle,
//! which is plain data, and `resolve_resources` later finds the variable again.

mod binding;
mod descriptor_types;
mod handles;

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
        let is_open = self.types.is_open_array(ty);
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
}
