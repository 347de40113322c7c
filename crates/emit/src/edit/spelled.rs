//! How the IR holds what only a source language has: templates, names of types, and semantics.

use glisten_grammar::Decoration;
use glisten_ir::*;

/// `constant, value`: says what a derived specialization constant is.
pub const DEFINE: Op = Op::SpecConstantOp;
/// The op of a pure instruction that a pass spells itself.
pub const FORMULA: Op = Op::CopyObject;
/// `buffer, offset`: a place in one of HLSL's byte-addressed buffers.
pub const BYTE_ADDRESS: Op = Op::PtrAccessChain;

/// The op of a type that stands for unused bytes. Its literals are their count, and the size of the member before.
pub const PADDING: Op = Op::Nop;

/// An instruction with its template. A spelled instruction has values, and then that text.
pub fn spelled(b: &mut Builder, op: Op, ty: Type, template: &str, values: &[Value]) -> Value {
    let text = Operand::Text(b.module.names.intern(template));
    b.inst(
        op,
        ty,
        values
            .iter()
            .map(|&value| value.into())
            .chain([text])
            .collect(),
    )
}

pub fn template<'a>(module: &'a Module, inst: &Inst) -> Option<&'a str> {
    if let Some(&Operand::Text(text)) = inst.args.last() {
        Some(&module.names[text])
    } else {
        None
    }
}

/// A type that is only a name in the language. Its parts, if it has any, are `component`s.
pub fn named_type(module: &mut Module, name: &str, component: Type) -> Type {
    let name = module.names.intern(name);
    module.types.other(
        ops::INTRINSIC,
        vec![Operand::Type(component), Operand::Text(name)],
    )
}

pub fn type_name(module: &Module, ty: Type) -> Option<&str> {
    let TypeKind::Other(id) = module.types.kind(ty) else {
        return None;
    };
    if let [_, Operand::Text(name)] = module.types.others[id].args[..] {
        Some(&module.names[name])
    } else {
        None
    }
}

/// Records a built-in's name in the language.
pub fn set_semantic(module: &mut Module, decorations: &mut Decorations, name: &str) {
    let args = smallvec![Operand::Text(module.names.intern(name))];
    decorations.0.push(Attribute {
        kind: Decoration::UserSemantic,
        args,
    });
}

pub fn semantic<'a>(module: &'a Module, decorations: &Decorations) -> Option<&'a str> {
    if let [Operand::Text(name)] = decorations.get(Decoration::UserSemantic)? {
        Some(&module.names[*name])
    } else {
        None
    }
}
