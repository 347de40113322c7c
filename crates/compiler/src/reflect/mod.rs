//! Describes a module's interface.

mod description;
mod pipeline;

use std::collections::BTreeMap;

pub use description::*;
use glisten_base::{Diagnostic, Id, SideTable, Symbol};
use glisten_caps::{Atom, Stage};
use glisten_emit::{self as emit, SlotApi, SlotMap};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::layout::Placed;
use glisten_ir::{
    self as ir, Class, ConstId, ConstKind, Decorations, Descriptor, GlobalId, Member, Module,
    Operand, Type, TypeKind, Value, ops,
};
pub use pipeline::reflect_pipeline;

/// `version` is the minor version of SPIR-V against which requirements are stated.
pub fn reflect(module: &Module, version: u8, map: &SlotMap) -> Result<Reflection, Diagnostic> {
    describe(module, version, map, all_slots(&[module], map).remove(0))
}

/// For each module, its slots in each API. One for which the map has no room is left out.
fn all_slots(modules: &[&Module], map: &SlotMap) -> Vec<Vec<(SlotApi, emit::Slots)>> {
    let mut all = vec![Vec::new(); modules.len()];
    for api in SlotApi::ALL {
        if api == SlotApi::Vulkan && !map.changes(api) {
            continue;
        }
        let assigned = emit::Slots::assign(modules, api, map).unwrap_or_default();
        for (own, slots) in all.iter_mut().zip(assigned) {
            own.push((api, slots));
        }
    }
    all
}

fn describe(
    module: &Module,
    version: u8,
    map: &SlotMap,
    slots: Vec<(SlotApi, emit::Slots)>,
) -> Result<Reflection, Diagnostic> {
    let mut reflector = Reflector {
        module,
        map,
        used: module.globals_used_by(module.live_functions()),
        slots,
        referents: Vec::new(),
    };
    let mut resources = Vec::new();
    let mut push_constants = Vec::new();
    for (id, global) in module.globals.iter() {
        match global.class {
            StorageClass::UniformConstant
            | StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::AtomicCounter => resources.push(id),
            StorageClass::PushConstant => push_constants.push(id),
            _ => {}
        }
    }
    resources.sort_by_key(|&id| module.globals[id].set_and_binding());
    Ok(Reflection {
        entry_points: module
            .entry_points
            .iter()
            .map(|entry| reflector.entry_point(entry))
            .collect(),
        resources: resources.iter().map(|&id| reflector.resource(id)).collect(),
        push_constants: push_constants
            .iter()
            .map(|&id| reflector.resource(id))
            .collect(),
        references: reflector.references(),
        host_buffer: reflector.slots(|api, slots| {
            matches!(
                api,
                SlotApi::Direct3d11 | SlotApi::Direct3d12 | SlotApi::Metal
            )
            .then(|| slot(slots.host))
        }),
        specialization_constants: reflector.constants(),
        requirements: requirements(module, version)?,
    })
}

fn requirements(module: &Module, version: u8) -> Result<Requirements, Diagnostic> {
    let named = crate::declared::declared_profile(module, version)?.named;
    let header = &module.header;
    let capabilities = named.iter().filter_map(Atom::as_capability);
    let capabilities = capabilities.chain(header.foreign_capabilities.iter().copied());
    let extensions = named
        .iter()
        .filter_map(Atom::as_extension)
        .map(|extension| extension.name().into());
    let foreign_extensions = header
        .foreign_extensions
        .iter()
        .map(|&name| module.names[name].into());
    Ok(Requirements {
        spirv: format!("1.{version}"),
        capabilities: capabilities.map(enumerant).collect(),
        extensions: extensions.chain(foreign_extensions).collect(),
    })
}

const QUALIFIERS: [(&str, Decoration); 8] = [
    ("row_major", Decoration::RowMajor),
    ("readonly", Decoration::NonWritable),
    ("writeonly", Decoration::NonReadable),
    ("flat", Decoration::Flat),
    ("noperspective", Decoration::NoPerspective),
    ("centroid", Decoration::Centroid),
    ("sample", Decoration::Sample),
    ("patch", Decoration::Patch),
];

fn slot(slot: emit::Slot) -> Slot {
    Slot {
        range: slot.range,
        space: slot.space,
        index: slot.index,
        sampler: None,
    }
}

/// An enumerant as SPIR-V spells it.
fn enumerant(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}

struct Reflector<'a> {
    module: &'a Module,
    used: SideTable<GlobalId, bool>,
    map: &'a SlotMap,
    slots: Vec<(SlotApi, emit::Slots)>,
    /// What the buffer references that have been met point to.
    referents: Vec<Type>,
}

impl Reflector<'_> {
    fn slots(&self, describe: impl Fn(SlotApi, &emit::Slots) -> Option<Slot>) -> Slots {
        let all = self.slots.iter();
        all.filter_map(|(api, slots)| Some((api.key(), describe(*api, slots)?)))
            .collect()
    }

    fn name(&self, name: Option<Symbol>) -> Option<&str> {
        name.map(|name| &self.module.names[name])
            .filter(|name| !name.is_empty())
    }

    fn entry_point(&mut self, entry: &ir::EntryPoint) -> EntryPoint {
        let module = self.module;
        let used = module.globals_used_by(module.call_order([entry.function]));
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        for (id, global) in module.globals.iter() {
            let list = match global.class {
                StorageClass::Input => &mut inputs,
                StorageClass::Output => &mut outputs,
                _ => continue,
            };
            if used[id] || entry.interface.contains(&id) {
                let is_attribute =
                    entry.stage == Stage::Vertex && global.class == StorageClass::Input;
                let semantic = match global.decorations.literal(Decoration::Location) {
                    Some(location) if is_attribute => Some(
                        self.map
                            .semantic(location)
                            .map_or_else(|| format!("TEXCOORD{location}"), String::from),
                    ),
                    _ => None,
                };
                list.push(Variable {
                    used: Some(used[id]),
                    semantic,
                    ..self.variable(global.name, &global.decorations, module.global_type(id))
                });
            }
        }
        let operand = |operand: &Operand| match *operand {
            Operand::Value(Value::Const(id)) => self.default_value(id),
            _ => Some(Number::Unsigned(operand.as_literal()?.into())),
        };
        let modes = entry.modes.0.iter().map(|mode| Mode {
            name: enumerant(mode.kind),
            operands: mode.args.iter().map(operand).collect(),
        });
        EntryPoint {
            name: module.names[entry.name].into(),
            stage: entry.stage,
            workgroup_size: entry
                .workgroup_size
                .map(|size| size.map(|id| self.default_count(id))),
            workgroup_size_ids: entry
                .workgroup_size
                .map(|size| size.map(|id| self.spec_id(id))),
            modes: modes.collect(),
            inputs,
            outputs,
        }
    }

    fn resource(&mut self, id: GlobalId) -> Variable {
        let module = self.module;
        let global = &module.globals[id];
        let element = module.element_type(id);
        let is_block = global.class != StorageClass::UniformConstant
            && module.types.as_struct(element).is_some();
        let slots = self.slots(|_, slots| {
            Some(Slot {
                sampler: slots.samplers[id].map(|sampler| slot(sampler).into()),
                ..slot(slots.resources[id]?)
            })
        });
        Variable {
            kind: Some(self.kind(id)),
            used: Some(self.used[id]),
            set: global.set_and_binding().map(|(set, _)| set),
            size: is_block.then(|| Placed::new(element).layout(module).size),
            slots: Some(slots),
            ..self.variable(global.name, &global.decorations, module.global_type(id))
        }
    }

    /// A block may point to further ones, or to itself.
    fn references(&mut self) -> Vec<Variable> {
        let mut blocks = Vec::new();
        while let Some(&ty) = self.referents.get(blocks.len()) {
            blocks.push(Variable {
                size: Some(Placed::new(ty).layout(self.module).size),
                ..self.variable(None, &Decorations::default(), ty)
            });
        }
        blocks
    }

    /// Vulkan's descriptor type, where there is one.
    fn kind(&self, id: GlobalId) -> &'static str {
        let module = self.module;
        match (module.descriptor_kind(id), module.globals[id].class) {
            (Some(Descriptor::UniformBuffer), _) => "uniform_buffer",
            (Some(Descriptor::StorageBuffer), _) => "storage_buffer",
            (Some(Descriptor::InputAttachment), _) => "input_attachment",
            (Some(Descriptor::StorageTexelBuffer), _) => "storage_texel_buffer",
            (Some(Descriptor::UniformTexelBuffer), _) => "uniform_texel_buffer",
            (Some(Descriptor::StorageImage), _) => "storage_image",
            (Some(Descriptor::CombinedImageSampler), _) => "combined_image_sampler",
            (Some(Descriptor::SampledImage), _) => "sampled_image",
            (Some(Descriptor::Sampler), _) => "sampler",
            (Some(Descriptor::AccelerationStructure), _) => "acceleration_structure",
            (_, StorageClass::PushConstant) => "push_constant",
            (_, StorageClass::AtomicCounter) => "atomic_counter",
            _ if matches!(
                module.types.kind(module.element_type(id)),
                TypeKind::Other(_)
            ) =>
            {
                "other"
            }
            _ => "uniform",
        }
    }

    fn variable(
        &mut self,
        name: Option<Symbol>,
        decorations: &Decorations,
        mut ty: Type,
    ) -> Variable {
        let types = &self.module.types;
        let mut array = Vec::new();
        while let TypeKind::Array {
            element,
            length,
            stride,
        } = types.kind(ty)
        {
            array.push(Dimension {
                length: length.and_then(|id| self.default_count(id)),
                length_id: length.and_then(|id| self.spec_id(id)),
                stride,
            });
            ty = element;
        }
        let image = types.as_image(ty).map(|image| Image {
            dimension: enumerant(image.dim),
            arrayed: image.arrayed,
            multisampled: image.multisampled,
            depth: image.depth == 1,
            texel: self.type_name(Type::scalar(image.texel)),
            format: enumerant(image.format),
        });
        let members = types.as_struct(ty).map(|definition| {
            definition
                .members
                .iter()
                .map(|member| self.member(member))
                .collect()
        });
        let pointee = types.as_pointer(ty).map(|(_, pointee)| pointee);
        let qualifiers = QUALIFIERS
            .into_iter()
            .filter(|&(_, kind)| decorations.has(kind));
        Variable {
            name: self.name(name).map(String::from),
            binding: decorations.literal(Decoration::Binding),
            location: decorations.literal(Decoration::Location),
            component: decorations.literal(Decoration::Component),
            index: decorations.literal(Decoration::Index),
            input_attachment_index: decorations.literal(Decoration::InputAttachmentIndex),
            offset: decorations.literal(Decoration::Offset),
            matrix_stride: decorations.literal(Decoration::MatrixStride),
            built_in: decorations
                .literal(Decoration::BuiltIn)
                .map(BuiltIn)
                .map(enumerant),
            qualifiers: qualifiers.map(|(name, _)| name).collect(),
            type_name: self.type_name(ty),
            array,
            image,
            members,
            points_to: pointee.map(|pointee| self.type_name(pointee)),
            reference: pointee.map(|pointee| self.reference_to(pointee)),
            ..Variable::default()
        }
    }

    fn reference_to(&mut self, pointee: Type) -> usize {
        if let Some(index) = self.referents.iter().position(|&known| known == pointee) {
            return index;
        }
        self.referents.push(pointee);
        self.referents.len() - 1
    }

    fn member(&mut self, member: &Member) -> Variable {
        let is_in_memory = member.decorations.has(Decoration::Offset);
        Variable {
            size: is_in_memory.then(|| Placed::of_member(member).layout(self.module).size),
            ..self.variable(member.name, &member.decorations, member.ty)
        }
    }

    fn type_name(&self, ty: Type) -> String {
        let types = &self.module.types;
        match types.kind(ty) {
            TypeKind::Numeric(shape) => return glisten_glsl::spell_numeric(shape),
            TypeKind::Struct(id) => self.name(types.structs[id].name).unwrap_or("struct"),
            TypeKind::Other(id) => ops::name(types.others[id].op)
                .map_or("other", |name| name.trim_start_matches("Type")),
            TypeKind::Void => "void",
            TypeKind::Array { .. } => "array",
            TypeKind::Pointer { .. } => "pointer",
            TypeKind::Image(_) => "image",
            TypeKind::Sampler => "sampler",
            TypeKind::SampledImage(_) => "sampled_image",
        }
        .into()
    }

    /// Several constants may have one id, as a workgroup's size and the constant that it is named by do.
    fn constants(&self) -> Vec<SpecializationConstant> {
        let module = self.module;
        let mut by_id = BTreeMap::<u32, SpecializationConstant>::new();
        for constant in (0..module.consts.items().len()).map(ConstId::new) {
            let Some(id) = self.spec_id(constant) else {
                continue;
            };
            let name = self.name(module.const_names.get(&constant).copied());
            if by_id
                .get(&id)
                .is_none_or(|known| known.name.is_none() && name.is_some())
            {
                let description = SpecializationConstant {
                    id,
                    name: name.map(String::from),
                    type_name: self.type_name(module.consts[constant].ty),
                    default: self.default_value(constant),
                };
                by_id.insert(id, description);
            }
        }
        by_id.into_values().collect()
    }

    fn spec_id(&self, id: ConstId) -> Option<u32> {
        match self.module.consts[id].kind {
            ConstKind::Spec { id, .. } => id,
            _ => None,
        }
    }

    fn default_count(&self, id: ConstId) -> Option<u32> {
        self.module.default_number(id)?.bits.try_into().ok()
    }

    fn default_value(&self, id: ConstId) -> Option<Number> {
        let number = self.module.default_number(id)?;
        Some(match number.scalar.class() {
            Class::Bool => Number::Bool(number.bits != 0),
            Class::Signed => Number::Signed(number.signed()),
            Class::Unsigned => Number::Unsigned(number.bits),
            Class::Float => Number::Float(number.as_f64()),
        })
    }
}
