//! Describes a module's interface as JSON. `docs/reflection.md` has the format, which only ever grows.

use glisten_base::{Diagnostic, SideTable, Symbol};
use glisten_caps::{Atom, AtomSet};
use glisten_emit::{Language, Slot, Slots};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::layout::Placed;

use glisten_ir::*;
use serde_json::{Value as Json, json};

/// `version` is the minor version of SPIR-V against which requirements are stated.
pub fn reflect(module: &Module, version: u8) -> Result<Json, Diagnostic> {
    let profile = crate::declared::declared_profile(module, version)?;
    let slots = SLOT_TARGETS.map(|(name, language, atom)| {
        (
            name,
            language,
            Slots::assign(module, language, &AtomSet::closure([atom])),
        )
    });
    let reflector = Reflector {
        module,
        used: module.globals_used_by(module.live_functions()),
        slots,
    };
    let of_class = |classes: &[StorageClass]| {
        module
            .globals
            .ids()
            .filter(|&id| classes.contains(&module.globals[id].class))
            .collect::<Vec<_>>()
    };
    let mut resources = of_class(&[
        StorageClass::UniformConstant,
        StorageClass::Uniform,
        StorageClass::StorageBuffer,
        StorageClass::AtomicCounter,
    ]);
    resources.sort_by_key(|&id| module.globals[id].set_and_binding());
    let capabilities = profile
        .named
        .iter()
        .filter_map(Atom::as_capability)
        .chain(module.header.foreign_capabilities.iter().copied());
    let extensions = profile
        .named
        .iter()
        .filter_map(Atom::as_extension)
        .map(|extension| extension.name());
    let foreign_extensions = module
        .header
        .foreign_extensions
        .iter()
        .map(|&name| &module.names[name]);
    Ok(json!({
        "entry_points": module.entry_points.iter().map(|entry| reflector.entry_point(entry)).collect::<Json>(),
        "resources": resources.iter().map(|&id| reflector.resource(id)).collect::<Json>(),
        "push_constants": of_class(&[StorageClass::PushConstant]).iter().map(|&id| reflector.resource(id)).collect::<Json>(),
        "host_buffer": reflector.slots(|language, slots| {
            matches!(language, Language::Hlsl | Language::Msl).then(|| slot(language, slots.host))
        }),
        "specialization_constants": reflector.constants(),
        "requirements": {
            "spirv": format!("1.{version}"),
            "capabilities": capabilities.map(enumerant).collect::<Json>(),
            "extensions": extensions.map(Json::from).chain(foreign_extensions.map(Json::from)).collect::<Json>(),
        },
    }))
}

/// The APIs that number resources in their own way: the key of each, its language, and a version that numbers so.
const SLOT_TARGETS: [(&str, Language, Atom); 5] = [
    ("opengl", Language::Glsl, Atom::glsl_450),
    ("hlsl", Language::Hlsl, Atom::sm_5_1),
    ("hlsl_5_0", Language::Hlsl, Atom::sm_5_0),
    ("msl", Language::Msl, Atom::metal),
    ("wgsl", Language::Wgsl, Atom::wgsl),
];

fn slot(language: Language, slot: Slot) -> Json {
    json!({ "range": slot.class.range(language), "space": slot.space, "index": slot.index })
}

/// An enumerant as SPIR-V spells it.
fn enumerant(value: impl std::fmt::Debug) -> Json {
    format!("{value:?}").into()
}

/// Sets a key that is left out where it does not apply.
fn add(object: &mut Json, key: &str, value: Option<impl Into<Json>>) {
    if let Some(value) = value {
        object[key] = value.into();
    }
}

struct Reflector<'a> {
    module: &'a Module,
    used: SideTable<GlobalId, bool>,
    slots: [(&'static str, Language, Slots); 5],
}

impl Reflector<'_> {
    fn slots(&self, describe: impl Fn(Language, &Slots) -> Option<Json>) -> Json {
        let entry = |(name, language, slots): &(&str, Language, Slots)| {
            Some((name.to_string(), describe(*language, slots)?))
        };
        Json::Object(self.slots.iter().filter_map(entry).collect())
    }
    fn name(&self, name: Option<Symbol>) -> Option<&str> {
        name.map(|name| &self.module.names[name])
            .filter(|name| !name.is_empty())
    }

    fn entry_point(&self, entry: &EntryPoint) -> Json {
        let module = self.module;
        let used = module.globals_used_by(module.call_order([entry.function]));
        let variables = |class| {
            let belongs = |id: &GlobalId| {
                module.globals[*id].class == class && (used[*id] || entry.interface.contains(id))
            };
            module
                .globals
                .ids()
                .filter(belongs)
                .map(|id| self.varying(id, used[id]))
                .collect::<Json>()
        };
        let operand = |operand: &Operand| match *operand {
            Operand::Value(Value::Const(id)) => self.default_value(id),
            _ => operand.as_literal().into(),
        };
        let mode = |mode: &Attribute<_>| json!({ "name": enumerant(mode.kind), "operands": mode.args.iter().map(operand).collect::<Json>() });
        let mut object = json!({ "name": &module.names[entry.name], "stage": entry.stage.name() });
        add(
            &mut object,
            "workgroup_size",
            entry
                .workgroup_size
                .map(|size| size.map(|id| self.default_value(id))),
        );
        add(
            &mut object,
            "workgroup_size_ids",
            entry
                .workgroup_size
                .map(|size| size.map(|id| self.spec_id(id))),
        );
        object["modes"] = entry.modes.0.iter().map(mode).collect();
        object["inputs"] = variables(StorageClass::Input);
        object["outputs"] = variables(StorageClass::Output);
        object
    }

    fn varying(&self, id: GlobalId, used: bool) -> Json {
        let global = &self.module.globals[id];
        let mut object = json!({ "name": self.name(global.name), "used": used });
        self.decorations(&mut object, &global.decorations);
        self.shape(&mut object, self.module.global_type(id));
        object
    }

    fn resource(&self, id: GlobalId) -> Json {
        let module = self.module;
        let global = &self.module.globals[id];
        let whole = module.global_type(id);
        let class = module.effective_class(id);
        let element = module.types.without_arrays(whole);
        let mut object =
            json!({ "name": self.name(global.name), "kind": self.kind(id), "used": self.used[id] });
        add(
            &mut object,
            "set",
            global.set_and_binding().map(|place| place.0),
        );
        self.decorations(&mut object, &global.decorations);
        self.shape(&mut object, whole);
        if class != StorageClass::UniformConstant && module.types.as_struct(element).is_some() {
            object["size"] = Placed::new(element).layout(module).size.into();
        }
        object["slots"] = self.slots(|language, slots| {
            let mut place = slot(language, slots.resources[id]?);
            add(
                &mut place,
                "sampler",
                slots.samplers[id].map(|sampler| slot(language, sampler)),
            );
            Some(place)
        });
        object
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

    fn decorations(&self, object: &mut Json, decorations: &Decorations) {
        use Decoration as D;
        let numbers = [
            ("binding", D::Binding),
            ("location", D::Location),
            ("component", D::Component),
            ("index", D::Index),
            ("input_attachment_index", D::InputAttachmentIndex),
            ("offset", D::Offset),
            ("matrix_stride", D::MatrixStride),
        ];
        for (key, kind) in numbers {
            add(object, key, decorations.literal(kind));
        }
        add(
            object,
            "built_in",
            decorations.literal(D::BuiltIn).map(BuiltIn).map(enumerant),
        );
        let flags = [
            ("row_major", D::RowMajor),
            ("readonly", D::NonWritable),
            ("writeonly", D::NonReadable),
            ("flat", D::Flat),
            ("noperspective", D::NoPerspective),
            ("centroid", D::Centroid),
            ("sample", D::Sample),
            ("patch", D::Patch),
        ];
        for (key, kind) in flags {
            add(object, key, decorations.has(kind).then_some(true));
        }
    }

    /// Adds the keys that describe a type.
    fn shape(&self, object: &mut Json, mut ty: Type) {
        let types = &self.module.types;
        let mut dimensions = Vec::new();
        while let TypeKind::Array {
            element,
            length,
            stride,
        } = types.kind(ty)
        {
            let mut dimension = json!({ "length": length.map(|id| self.default_value(id)) });
            add(
                &mut dimension,
                "length_id",
                length.and_then(|id| self.spec_id(id)),
            );
            add(&mut dimension, "stride", stride);
            dimensions.push(dimension);
            ty = element;
        }
        object["type"] = self.type_name(ty).into();
        add(
            object,
            "array",
            (!dimensions.is_empty()).then_some(dimensions),
        );
        add(
            object,
            "image",
            types.as_image(ty).map(|image| {
                json!({
                    "dimension": enumerant(image.dim),
                    "arrayed": image.arrayed,
                    "multisampled": image.multisampled,
                    "depth": image.depth == 1,
                    "texel": self.type_name(Type::scalar(image.texel)),
                    "format": enumerant(image.format),
                })
            }),
        );
        add(
            object,
            "members",
            types.as_struct(ty).map(|definition| {
                definition
                    .members
                    .iter()
                    .map(|member| self.member(member))
                    .collect::<Json>()
            }),
        );
        add(
            object,
            "points_to",
            types
                .as_pointer(ty)
                .map(|(_, pointee)| self.type_name(pointee)),
        );
    }

    fn member(&self, member: &Member) -> Json {
        let mut object = json!({ "name": self.name(member.name) });
        self.decorations(&mut object, &member.decorations);
        add(
            &mut object,
            "size",
            member
                .decorations
                .has(Decoration::Offset)
                .then(|| Placed::of_member(member).layout(self.module).size),
        );
        self.shape(&mut object, member.ty);
        object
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

    fn constants(&self) -> Json {
        let module = self.module;
        let all = (0..module.consts.items().len()).map(<ConstId as glisten_base::Id>::new);
        let mut constants: Vec<_> = all.filter_map(|id| Some((self.spec_id(id)?, id))).collect();
        constants.sort_unstable();
        let describe = |(spec_id, id): (u32, ConstId)| {
            json!({
                "id": spec_id,
                "name": self.name(module.const_names.get(&id).copied()),
                "type": self.type_name(module.consts[id].ty),
                "default": self.default_value(id),
            })
        };
        constants.into_iter().map(describe).collect()
    }

    fn spec_id(&self, id: ConstId) -> Option<u32> {
        if let ConstKind::Spec { id, .. } = self.module.consts[id].kind {
            id
        } else {
            None
        }
    }

    fn default_value(&self, id: ConstId) -> Json {
        self.module
            .default_number(id)
            .map_or(Json::Null, |number| match number.scalar.class() {
                Class::Bool => (number.bits != 0).into(),
                Class::Signed => number.signed().into(),
                Class::Unsigned => number.bits.into(),
                Class::Float => number.as_f64().into(),
            })
    }
}
