//! `abortEXT`, whose message is a struct of the format's bytes and the values.

use glisten_ir::layout::{Major, Packing, round_up};
use glisten_ir::{self as ir, ConstKind, TypeKind};

use super::*;

pub fn abort(this: &mut Lowering, call: &Call) -> Option<Value> {
    let mut bytes = match call.args.first().map(|&arg| this.program.exprs[arg].kind) {
        Some(ExprKind::String(format)) => this.program.name(format).as_bytes().to_vec(),
        _ => Vec::new(),
    };
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    let words = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| Operand::Literal(u32::from_le_bytes(word)))
        .collect();
    let [text, stored_text] =
        [false, true].map(|is_stored| text_type(this.b.module, bytes.len(), is_stored));
    let mut parts = vec![
        this.b
            .module
            .constant(text, ConstKind::Other(Op::ConstantDataKHR, words))
            .into(),
    ];
    let mut stored = ir::Struct {
        members: vec![member(stored_text, 0)],
        ..Default::default()
    };
    let mut end = bytes.len() as u64;
    for (&value, ty) in call.values.iter().zip(call.types).skip(1) {
        let shape = ty.shape()?;
        let shape = if shape.scalar == Scalar::Bool {
            shape.with(Scalar::U32)
        } else {
            shape
        };
        let extent = Packing::Scalar.numeric(shape, Major::Column);
        let offset = round_up(end, extent.align);
        let mut member = member(shape.ty(), offset);
        if shape.is_matrix() {
            let stride = Packing::Scalar.matrix_stride(shape, Major::Column);
            member.decorations.add(Decoration::ColMajor, &[]);
            member
                .decorations
                .add(Decoration::MatrixStride, &[stride as u32]);
        }
        stored.members.push(member);
        parts.push(this.convert_to(value, shape.ty()));
        end = offset + extent.size;
    }
    let types: Vec<Type> = parts.iter().map(|&part| this.b.type_of(part)).collect();
    let plain = this.b.module.types.tuple(&types);
    let stored = this.b.module.types.add_struct(stored);
    let message = this.b.op(Op::CompositeConstruct, plain, &parts);
    Some(this.b.inst(
        call.op,
        Type::VOID,
        [Operand::Type(stored), message.into()][..].into(),
    ))
}

fn member(ty: Type, offset: u64) -> ir::Member {
    let mut decorations = Decorations::default();
    decorations.add(Decoration::Offset, &[offset as u32]);
    ir::Member {
        name: None,
        ty,
        decorations,
    }
}

fn text_type(module: &mut ir::Module, length: usize, is_stored: bool) -> Type {
    let mut decorations = Decorations::default();
    decorations.add(Decoration::UTFEncodedKHR, &[]);
    if is_stored {
        decorations.add(Decoration::ArrayStride, &[1]);
    }
    let args = vec![Operand::Type(Type::I8), module.u32(length as u32).into()];
    let array = module.types.others.intern(ir::OtherType {
        op: Op::TypeArray,
        args,
        decorations,
    });
    module.types.intern(TypeKind::Other(array))
}
