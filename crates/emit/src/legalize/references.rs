//! Turns pointers into device memory into plain addresses.
//!
//! All blocks of one type in device memory count as one array of buffers, whose index is the address. The passes
//! that lay buffers out then serve them too, and no type refers to itself.
//!
//! After: there is no pointer of the class `PhysicalStorageBuffer`. An address is a 64-bit integer, or in GLSL two
//! words if the shader has no other use for such integers.

use glisten_base::{HashMap, Span};
use glisten_caps::formula;
use glisten_grammar::{Decoration, MemoryAccess, StorageClass};
use glisten_ir::layout::Placed;
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::shader::{Shader, Subscript};
use crate::support::Legal;

pub const MATRIX_ACCESSES: [Op; 6] = [
    Op::CooperativeMatrixLoadKHR,
    Op::CooperativeMatrixStoreKHR,
    Op::CooperativeMatrixLoadNV,
    Op::CooperativeMatrixStoreNV,
    Op::CooperativeMatrixLoadTensorNV,
    Op::CooperativeMatrixStoreTensorNV,
];

pub fn index_by_address(shader: &mut Shader) -> Legal {
    let Some(span) = first_use(shader) else {
        return Ok(());
    };
    let mut arrays = Arrays::default();
    rewrite_all(&mut shader.module, |b, id| {
        arrays.redirect(b, id);
        Ok(Edit::Keep)
    })?;
    for array in arrays.0.into_values() {
        let align = array.bound.unwrap_or(array.widest).max(1);
        shader
            .subscripts
            .insert(array.global, Subscript::Address { align });
    }
    let module = &mut shader.module;
    remove_dead_code(module);
    rewrite_all(module, |b, id| Ok(add_offsets(b, id)))?;

    let converts = live_instructions(module)
        .any(|(_, inst)| matches!(inst.op, Op::ConvertPtrToU | Op::ConvertUToPtr));
    let support = &mut shader.support;
    let address =
        if support.language == Language::Glsl && !converts && !support.has(formula![int64]) {
            support.require(
                formula![(GL EXT_buffer_reference_uvec2)],
                span,
                "a buffer reference",
            )?;
            Type::vector(Scalar::U32, 2)
        } else {
            support.require(formula![int64], span, "a buffer reference")?;
            Type::U64
        };
    retype(module, address);
    rewrite_all(module, |b, id| Ok(convert(b, id)))
}

fn referent(module: &Module, ty: Type) -> Option<Type> {
    match module.types.as_pointer(ty)? {
        (StorageClass::PhysicalStorageBuffer, held) => Some(held),
        _ => None,
    }
}

fn first_use(shader: &Shader) -> Option<Span> {
    let module = &shader.module;
    let is_reference = |ty| referent(module, ty).is_some();
    if !module.types.interned().any(|(ty, _)| is_reference(ty)) {
        return None;
    }
    let has_one = |ty| is_reference(ty) || holds(module, pointee(module, ty), &is_reference);
    let globals = shader
        .declared_globals()
        .into_iter()
        .map(|id| &module.globals[id]);
    let globals = globals.map(|global| (global.ty, global.span));
    let insts = live_instructions(module).flat_map(|(func, inst)| {
        let types = inst.values().map(|value| module.type_of(func, value));
        types.chain([inst.ty]).map(|ty| (ty, inst.span))
    });
    let (_, span) = insts.chain(globals).find(|&(ty, _)| has_one(ty))?;
    Some(span)
}

/// What stands for the blocks of one type.
struct Array {
    global: GlobalId,
    /// The least alignment that an access states although its offset would allow more.
    bound: Option<u32>,
    /// The greatest that any states.
    widest: u32,
}

/// By the type that the pointers point to.
#[derive(Default)]
struct Arrays(HashMap<Type, Array>);

impl Arrays {
    /// Makes an access through a pointer into device memory one to an element of its array.
    fn redirect(&mut self, b: &mut Builder, id: InstId) {
        let inst = b.func.insts[id].clone();
        let is_plain = matches!(inst.op, Op::Load | Op::Store);
        if !is_plain && !ops::is_atomic(inst.op) && !MATRIX_ACCESSES.contains(&inst.op) {
            return;
        }
        let (address, mut indices) = path(&b.func, inst.value(0));
        let Some(held) = referent(b.module, b.type_of(address)) else {
            return;
        };
        let array = self.0.entry(held).or_insert_with(|| Array {
            global: declare(b.module, held, inst.span),
            bound: None,
            widest: 0,
        });
        if let [mask, align, ..] = inst.literals().collect::<Vec<_>>()[..]
            && mask & MemoryAccess::Aligned.0 != 0
        {
            array.widest = array.widest.max(align);
            if offset_bits(b.module, held, &indices).is_multiple_of(2 * u64::from(align)) {
                array.bound = Some(array.bound.map_or(align, |bound| bound.min(align)));
            }
        } else if let Some(scalar) = b.pointee(inst.value(0)).1.component() {
            array.widest = array.widest.max(scalar.bytes());
        }
        if b.module.types.as_struct(held).is_none() {
            indices.insert(0, b.uint(0));
        }
        indices.insert(0, address);
        let pointer = b.access(Value::Global(array.global), &indices);
        let args = &mut b.func.insts[id].args;
        args[0] = pointer.into();
        if is_plain {
            args.truncate(1 + usize::from(inst.op == Op::Store));
        }
    }
}

/// The bits that the offset of a part may have.
fn offset_bits(module: &Module, whole: Type, indices: &[Value]) -> u64 {
    let mut placed = Placed::new(whole);
    let mut bits = 0;
    for &index in indices {
        let Some((part, offset)) = placed.part(module, module.as_u32(index).unwrap_or(1)) else {
            break;
        };
        placed = part;
        bits |= offset;
    }
    bits
}

fn declare(module: &mut Module, held: Type, span: Span) -> GlobalId {
    let mut block = held;
    if module.types.as_struct(held).is_none() {
        let mut value = member(module, "value", held);
        value.decorations.add(Decoration::Offset, &[0]);
        block = add_struct(module, "Reference", vec![value]);
    }
    let array = array_of(module, block, None);
    let global = module.add_global(StorageClass::StorageBuffer, array);
    module.globals[global].span = span;
    global
}

/// A pointer to a part that is still there is used as a value, and so is computed.
fn add_offsets(b: &mut Builder, id: InstId) -> Edit {
    let inst = b.func.insts[id].clone();
    if inst.op != Op::AccessChain || referent(b.module, inst.ty).is_none() {
        return Edit::Keep;
    }
    let mut placed = Placed::new(b.pointee(inst.value(0)).1);
    let mut address = b.op(Op::ConvertPtrToU, Type::U64, &[inst.value(0)]);
    for index in inst.values().skip(1) {
        let constant = b.module.as_u32(index);
        let (part, offset) = placed
            .part(b.module, constant.unwrap_or(1))
            .expect("the index names a part");
        placed = part;
        let mut offset = b.module.number(Number::new(Scalar::U64, offset)).into();
        if constant.is_none() {
            let index = b.cast(index, Scalar::U64);
            offset = b.op(Op::IMul, Type::U64, &[index, offset]);
        }
        address = b.op(Op::IAdd, Type::U64, &[address, offset]);
    }
    Edit::Replace(b.op(Op::ConvertUToPtr, inst.ty, &[address]))
}

/// Puts `address` in the place of each pointer into device memory.
fn retype(module: &mut Module, address: Type) {
    for id in module.types.structs.ids() {
        for index in 0..module.types.structs[id].members.len() {
            let own = module.types.structs[id].members[index].ty;
            module.types.structs[id].members[index].ty = with_addresses(module, own, address);
        }
    }
    for id in module.globals.ids() {
        module.globals[id].ty = with_addresses(module, module.globals[id].ty, address);
        let initializer = module.globals[id].initializer;
        module.globals[id].initializer =
            initializer.map(|id| retyped_constant(module, id, address));
    }
    passes::for_each_function(module, |module, func| {
        func.result = with_addresses(module, func.result, address);
        for inst in func.insts.values_mut() {
            inst.ty = with_addresses(module, inst.ty, address);
        }
        func.map_uses(|value| match value {
            Value::Const(id) => retyped_constant(module, id, address).into(),
            _ => value,
        });
    });
}

fn with_addresses(module: &mut Module, ty: Type, address: Type) -> Type {
    let mut kind = module.types.kind(ty);
    match &mut kind {
        TypeKind::Pointer {
            class: StorageClass::PhysicalStorageBuffer,
            ..
        } => return address,
        TypeKind::Pointer { pointee: inner, .. } | TypeKind::Array { element: inner, .. } => {
            *inner = with_addresses(module, *inner, address);
        }
        _ => return ty,
    }
    module.types.intern(kind)
}

fn retyped_constant(module: &mut Module, id: ConstId, address: Type) -> ConstId {
    let Const { ty: own, mut kind } = module.consts[id].clone();
    let ty = with_addresses(module, own, address);
    match &mut kind {
        ConstKind::Null => return module.zero(ty),
        ConstKind::Composite(parts) if own.shape().is_none() => {
            for part in parts {
                *part = retyped_constant(module, *part, address);
            }
        }
        ConstKind::Undef => {}
        _ => return id,
    }
    module.constant(ty, kind)
}

fn convert(b: &mut Builder, id: InstId) -> Edit {
    let inst = b.func.insts[id].clone();
    match (inst.op, inst.ty.component()) {
        (Op::Bitcast, _) if b.type_of(inst.value(0)) == inst.ty => Edit::Replace(inst.value(0)),
        (Op::ConvertPtrToU | Op::ConvertUToPtr, Some(scalar)) => {
            let unsigned = b.shape_of(inst.value(0)).scalar.unsigned();
            let value = b.cast(inst.value(0), unsigned);
            Edit::Replace(b.cast(value, scalar))
        }
        _ => Edit::Keep,
    }
}
