//! Turns `descriptor_heap` arrays into views of the two heaps of `SPV_EXT_descriptor_heap`.
//!
//! Before: each such array is a typed global, like any other array of resources.
//! After: no code uses those globals. An element is reached through an untyped pointer into a heap.

use glisten_base::{Diagnostic, HashMap};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::{
    Attribute, ConstKind, Decorations, Function, Global, GlobalId, Inst, Module, Node, Op, Operand,
    OtherType, Type, TypeKind, Value, smallvec,
};

use super::{Binding, Shared};
use crate::tree::Layout;

#[derive(Clone, Copy)]
struct View {
    heap: GlobalId,
    /// An array of descriptors, with their stride.
    array: Type,
    /// For an array of blocks: a pointer to one of them.
    block: Option<Type>,
}

pub(super) fn redirect(shared: &mut Shared, module: &mut Module) {
    let (mut views, mut heaps) = (HashMap::default(), [None; 2]);
    for &id in &shared.program.globals {
        let qualifiers = &shared.program.vars[id].qualifiers;
        if let (Some(_), Some(Binding::Pointer(Value::Global(global)))) =
            (qualifiers.layout(Layout::DescriptorHeap), shared.bindings[id])
        {
            module.globals[global].kept = false;
            views.extend(
                view(module, global, qualifiers.layout(Layout::DescriptorStride), &mut heaps)
                    .map(|view| (global, view)),
            );
        }
    }
    for id in module.functions.ids().filter(|_| !views.is_empty()) {
        module.with_function(id, |module, func| rewrite(module, func, &views, shared.diagnostics));
    }
}

fn untyped(module: &mut Module, class: StorageClass) -> Type {
    module.types.other(Op::TypeUntypedPointerKHR, vec![Operand::Literal(class.0)])
}

fn view(
    module: &mut Module,
    global: GlobalId,
    stride: Option<u32>,
    heaps: &mut [Option<GlobalId>; 2],
) -> Option<View> {
    let TypeKind::Array { element, length, .. } = module.types.kind(module.global_type(global)) else {
        return None;
    };
    let (class, span) = (module.globals[global].class, module.globals[global].span);
    let block = (class != StorageClass::UniformConstant).then(|| module.types.pointer(class, element));
    let descriptor =
        block.map_or(element, |_| module.types.other(Op::TypeBufferEXT, vec![Operand::Literal(class.0)]));
    let stride = match stride {
        Some(stride) => module.u32(stride),
        None => module
            .constant(Type::U32, ConstKind::Other(Op::ConstantSizeOfEXT, [Operand::Type(descriptor)].into())),
    };
    let array = module.types.others.intern(OtherType {
        op: if length.is_some() { Op::TypeArray } else { Op::TypeRuntimeArray },
        args: [Operand::Type(descriptor)].into_iter().chain(length.map(Operand::from)).collect(),
        decorations: glisten_ir::Attributes(vec![Attribute {
            kind: Decoration::ArrayStrideIdEXT,
            args: smallvec![stride.into()],
        }]),
    });
    let is_sampler = module.types.kind(element) == TypeKind::Sampler;
    let heap = *heaps[usize::from(is_sampler)].get_or_insert_with(|| {
        let (name, built_in) = if is_sampler {
            ("sampler_heap", BuiltIn::SamplerHeapEXT)
        } else {
            ("resource_heap", BuiltIn::ResourceHeapEXT)
        };
        let (class, mut decorations) = (StorageClass::UniformConstant, Decorations::default());
        decorations.add(Decoration::BuiltIn, &[built_in.0]);
        let (name, ty) = (Some(module.names.intern(name)), untyped(module, class));
        module.globals.push(Global { name, ty, class, initializer: None, decorations, span, kept: false })
    });
    Some(View { heap, array: module.types.intern(TypeKind::Other(array)), block })
}

fn rewrite(
    module: &mut Module,
    func: &mut Function,
    views: &HashMap<GlobalId, View>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let (pointer, texel) =
        (untyped(module, StorageClass::UniformConstant), untyped(module, StorageClass::Image));
    let view_of = |value| if let Value::Global(global) = value { views.get(&global).copied() } else { None };
    // The image type behind each untyped pointer.
    let mut images = HashMap::default();
    for region in func.live_regions() {
        let mut nodes = Vec::new();
        for node in std::mem::take(&mut func.regions[region].nodes) {
            if let Node::Inst(id) = node {
                let inst = func.insts[id].clone();
                let first = inst.values().next();
                match (inst.op, first.and_then(view_of), first.and_then(|first| images.get(&first).copied()))
                {
                    (Op::AccessChain, Some(View { heap, array, block }), _) => {
                        let args = smallvec![Operand::Type(array), Value::Global(heap).into(), inst.args[1]];
                        let element =
                            Inst { op: Op::UntypedAccessChainKHR, ty: pointer, args, ..inst.clone() };
                        if let Some(block) = block {
                            let element = func.insts.push(element);
                            let args = smallvec![Value::Inst(element).into()];
                            let buffer = func.insts.push(Inst {
                                op: Op::BufferPointerEXT,
                                ty: block,
                                args,
                                ..inst.clone()
                            });
                            nodes.extend([element, buffer].map(Node::Inst));
                            func.insts[id].args[1] = Value::Inst(buffer).into();
                            func.insts[id].args.remove(0);
                        } else {
                            images.extend(
                                module.types.as_pointer(inst.ty).map(|(_, image)| (Value::Inst(id), image)),
                            );
                            func.insts[id] = element;
                        }
                    }
                    (Op::ImageTexelPointer, _, Some(image)) => {
                        let changed = &mut func.insts[id];
                        (changed.op, changed.ty) = (Op::UntypedImageTexelPointerEXT, texel);
                        changed.args.insert(0, Operand::Type(image));
                    }
                    (Op::Load, None, _) => {}
                    _ if inst
                        .values()
                        .any(|value| view_of(value).is_some() || images.contains_key(&value)) =>
                    {
                        diagnostics.push(Diagnostic::error(
                            inst.span,
                            "a resource in a descriptor heap cannot be passed to a function",
                        ));
                    }
                    _ => {}
                }
            }
            nodes.push(node);
        }
        func.regions[region].nodes = nodes;
    }
}
