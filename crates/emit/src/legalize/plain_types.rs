//! Takes offsets and strides out of the types of values.
//!
//! After: types that differ only in layout are one type, except behind pointers into buffers.

use glisten_base::{HashMap, HashSet};
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::*;

use crate::edit::array_of;
use crate::shader::Shader;
use crate::support::Legal;

pub fn strip_layouts(shader: &mut Shader) -> Legal {
    let module = &mut shader.module;
    let mut plain = PlainTypes::new(module);
    for id in module.globals.ids() {
        module.globals[id].ty = plain.of(module, module.globals[id].ty);
        module.globals[id].initializer = module.globals[id]
            .initializer
            .map(|value| plain.constant(module, value));
    }
    passes::for_each_function(module, |module, func| {
        func.result = plain.of(module, func.result);
        for inst in func.insts.values_mut() {
            inst.ty = plain.of(module, inst.ty);
        }
        func.map_uses(|value| {
            value
                .as_const()
                .map_or(value, |id| plain.constant(module, id).into())
        });
    });
    Ok(())
}

pub fn is_buffer(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PushConstant
            | StorageClass::ShaderRecordBufferKHR
    )
}

pub struct PlainTypes {
    known: HashMap<Type, Type>,
    /// The blocks of inputs and outputs, whose offsets are those of transform feedback.
    interface: HashSet<Type>,
}

impl PlainTypes {
    pub fn new(module: &Module) -> Self {
        let outputs = module
            .globals
            .ids()
            .filter(|&id| module.globals[id].class == StorageClass::Output);
        let interface = outputs.map(|id| module.element_type(id)).collect();
        PlainTypes {
            known: HashMap::default(),
            interface,
        }
    }

    pub fn of(&mut self, module: &mut Module, ty: Type) -> Type {
        if let Some(&plain) = self.known.get(&ty) {
            return plain;
        }
        let plain = match module.types.kind(ty) {
            TypeKind::Array {
                element, length, ..
            } => {
                let element = self.of(module, element);
                array_of(module, element, length)
            }
            TypeKind::Pointer { class, pointee, .. }
                if !is_buffer(class) && class != StorageClass::PhysicalStorageBuffer =>
            {
                let pointee = self.of(module, pointee);
                module.types.pointer(class, pointee)
            }
            TypeKind::Struct(id) if !self.interface.contains(&ty) => self.structure(module, id),
            _ => ty,
        };
        self.known.insert(ty, plain);
        plain
    }

    fn structure(&mut self, module: &mut Module, id: StructId) -> Type {
        let is_laid_out = |definition: &Struct| {
            definition
                .members
                .iter()
                .any(|member| member.decorations.has(Decoration::Offset))
        };
        let mut definition = module.types.structs[id].clone();
        for member in &mut definition.members {
            member.ty = self.of(module, member.ty);
        }
        if !is_laid_out(&definition) {
            module.types.structs[id] = definition;
            return module.types.intern(TypeKind::Struct(id));
        }
        definition.decorations = Decorations::default();
        for member in &mut definition.members {
            member
                .decorations
                .0
                .retain(|decoration| decoration.kind == Decoration::RelaxedPrecision);
        }
        let fields = |definition: &Struct| {
            definition
                .members
                .iter()
                .map(|member| (member.name, member.ty))
                .collect::<Vec<_>>()
        };
        let twin = module.types.structs.iter().find(|(_, other)| {
            other.name == definition.name
                && other.decorations.0.is_empty()
                && !is_laid_out(other)
                && fields(other) == fields(&definition)
        });
        match twin.map(|twin| twin.0) {
            Some(twin) => module.types.intern(TypeKind::Struct(twin)),
            None => module.types.add_struct(definition),
        }
    }

    fn constant(&mut self, module: &mut Module, id: ConstId) -> ConstId {
        let ty = self.of(module, module.consts[id].ty);
        if ty == module.consts[id].ty {
            return id;
        }
        let kind = match module.consts[id].kind.clone() {
            ConstKind::Composite(parts) => ConstKind::Composite(
                parts
                    .iter()
                    .map(|&part| self.constant(module, part))
                    .collect(),
            ),
            kind => kind,
        };
        module.constant(ty, kind)
    }
}
