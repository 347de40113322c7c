//! Turns the views of descriptor heaps into arrays of resources, as GLSL declares them.
//!
//! After: there is no untyped pointer.

use glisten_base::HashMap;
use glisten_caps::formula;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::*;

use crate::edit::*;
use crate::shader::{Shader, Subscript};
use crate::support::{Legal, refuse};

/// One descriptor of a heap.
struct Element {
    descriptor: Type,
    stride: Option<u32>,
    index: Value,
}

pub fn view_heaps(shader: &mut Shader) -> Legal {
    let module = &mut shader.module;
    if !module
        .types
        .interned()
        .any(|(ty, _)| is_untyped(module, ty))
    {
        return Ok(());
    }
    let mut views = HashMap::default();
    rewrite_all(module, |b, id| {
        let inst = b.func.insts[id].clone();
        let chain = match (inst.op, inst.values().next()) {
            (Op::UntypedAccessChainKHR, _) => &inst,
            (Op::BufferPointerEXT, Some(Value::Inst(chain))) => &b.func.insts[chain],
            _ => return Ok(Edit::Keep),
        };
        let Some(element) = element_of(b.module, chain) else {
            return Ok(Edit::Keep);
        };
        let (class, held) = match b.module.types.as_pointer(inst.ty) {
            Some(block) => block,
            None if is_other(b.module, element.descriptor, Op::TypeBufferEXT) => {
                return Ok(Edit::Remove);
            }
            None => (StorageClass::UniformConstant, element.descriptor),
        };
        let key = (class, held, element.stride);
        let view = *views.entry(key).or_insert_with(|| {
            let array = b.module.types.intern(TypeKind::Array {
                element: held,
                length: None,
                stride: None,
            });
            let view = add_global(b.module, "heap", class, array);
            b.module.globals[view].span = inst.span;
            view
        });
        b.func.insts[id] = Inst {
            op: Op::AccessChain,
            ty: b.module.types.pointer(class, held),
            args: [Value::Global(view).into(), element.index.into()][..].into(),
            ..inst
        };
        Ok(Edit::Keep)
    })?;
    remove_dead_code(module);
    let is_left = |func: &Function, inst: &Inst| {
        inst.values()
            .any(|value| is_untyped(module, module.type_of(func, value)))
    };
    if let Some((_, inst)) = live_instructions(module).find(|(func, inst)| is_left(func, inst)) {
        return refuse(
            inst.span,
            "an untyped pointer to anything but an element of a descriptor heap",
        );
    }
    for ((.., stride), view) in views {
        let span = shader.module.globals[view].span;
        shader.support.require(
            formula![(GL EXT_nonuniform_qualifier)],
            span,
            "a descriptor heap",
        )?;
        shader.subscripts.insert(view, Subscript::Heap { stride });
    }
    Ok(())
}

fn is_other(module: &Module, ty: Type, op: Op) -> bool {
    matches!(module.types.kind(ty), TypeKind::Other(id) if module.types.others[id].op == op)
}

fn is_untyped(module: &Module, ty: Type) -> bool {
    is_other(module, ty, Op::TypeUntypedPointerKHR)
}

/// For a chain that indexes a heap from its start.
fn element_of(module: &Module, chain: &Inst) -> Option<Element> {
    let [
        Operand::Type(array),
        Operand::Value(Value::Global(heap)),
        Operand::Value(index),
    ] = chain.args[..]
    else {
        return None;
    };
    let TypeKind::Other(array) = module.types.kind(array) else {
        return None;
    };
    let array = &module.types.others[array];
    let [Operand::Type(descriptor)] = array.args[..] else {
        return None;
    };
    let attribute = array
        .decorations
        .0
        .iter()
        .find(|it| it.kind == Decoration::ArrayStrideIdEXT)?;
    let Operand::Value(Value::Const(stride)) = *attribute.args.first()? else {
        return None;
    };
    let stride = match &module.consts[stride].kind {
        ConstKind::Other(Op::ConstantSizeOfEXT, args)
            if args[..] == [Operand::Type(descriptor)] =>
        {
            None
        }
        _ => Some(module.as_u32(Value::Const(stride))?),
    };
    let is_heap = module.globals[heap].decorations.has(Decoration::BuiltIn);
    is_heap.then_some(Element {
        descriptor,
        stride,
        index,
    })
}
