//! Turns `descriptor_heap` arrays and heap blocks into views of the two heaps of `SPV_EXT_descriptor_heap`.
//!
//! Before: each is a typed global, like any other resource.
//! After: no code uses those globals. Their parts are reached through untyped pointers into a heap.

use glisten_base::{Code, HashMap};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::layout::Major;
use glisten_ir::{
    Decorations, Function, Global, GlobalId, Inst, InstId, Module, Node, Op, Operand, Operands,
    Scalar, Type, TypeKind, Value,
};

use super::heap_layout::{size_of, strided};
use super::{Binding, Shared};
use crate::tree::{ExprId, ExprKind, Layout, Storage, Var};

#[derive(Clone, Copy)]
pub(super) struct View {
    heap: GlobalId,
    /// What lies in the heap, and how many bytes from its start.
    stored: Type,
    /// A constant, or the global that holds it.
    offset: Option<Value>,
}

/// The type of a heap block's global.
pub(super) fn heap_block(shared: &mut Shared, module: &mut Module, var: &Var) -> Type {
    let laid_out = shared.lay_out_in_heap(module, var.ty, &var.qualifiers, Major::Column);
    if let TypeKind::Struct(id) = module.types.kind(laid_out.stored) {
        module.types.structs[id]
            .decorations
            .add(Decoration::Block, &[]);
    }
    shared.heap_blocks.insert(laid_out.seen, laid_out.stored);
    laid_out.seen
}

pub(super) fn redirect(shared: &mut Shared, module: &mut Module) {
    let mut views = HashMap::default();
    let mut heaps = [None; 2];
    let program = shared.program;
    for &id in &program.globals {
        let qualifiers = &program.vars[id].qualifiers;
        let Some(Binding::Pointer(Value::Global(global))) = shared.bindings[id] else {
            continue;
        };
        let ty = module.global_type(global);
        let class = module.globals[global].class;
        let (stored, is_sampler) = match (shared.heap_blocks.get(&ty), module.types.kind(ty)) {
            (Some(&stored), _) => (stored, qualifiers.storage == Storage::SamplerHeap),
            (
                _,
                TypeKind::Array {
                    element, length, ..
                },
            ) if qualifiers.layout(Layout::DescriptorHeap).is_some() => {
                let mut descriptor = element;
                if class != StorageClass::UniformConstant {
                    shared.heap_buffers.insert(element, class);
                    descriptor = module
                        .types
                        .other(Op::TypeBufferEXT, vec![Operand::Literal(class.0)]);
                }
                let stride = match qualifiers.layout(Layout::DescriptorStride) {
                    Some(stride) => module.u32(stride),
                    None => size_of(module, descriptor),
                };
                (
                    strided(module, descriptor, length, stride),
                    module.types.kind(element) == TypeKind::Sampler,
                )
            }
            _ => continue,
        };
        module.globals[global].kept = false;
        let heap = *heaps[usize::from(is_sampler)]
            .get_or_insert_with(|| heap(module, is_sampler, module.globals[global].span));
        views.insert(
            global,
            View {
                heap,
                stored,
                offset: qualifiers.heap_offset.and_then(|id| offset(shared, id)),
            },
        );
    }
    if !views.is_empty() {
        glisten_ir::passes::for_each_function(module, |module, func| {
            rewrite(shared, module, func, &views)
        });
    }
}

fn offset(shared: &Shared, id: ExprId) -> Option<Value> {
    match shared.program.exprs[id].kind {
        ExprKind::Const(constant) => Some(constant.into()),
        ExprKind::Var(var) => match shared.bindings[var]? {
            Binding::Pointer(value) | Binding::Value(value) => Some(value),
        },
        _ => None,
    }
}

fn untyped(module: &mut Module, class: StorageClass) -> Type {
    module
        .types
        .other(Op::TypeUntypedPointerKHR, vec![Operand::Literal(class.0)])
}

fn heap(module: &mut Module, is_sampler: bool, span: glisten_base::Span) -> GlobalId {
    let (name, built_in) = if is_sampler {
        ("sampler_heap", BuiltIn::SamplerHeapEXT)
    } else {
        ("resource_heap", BuiltIn::ResourceHeapEXT)
    };
    let class = StorageClass::UniformConstant;
    let mut decorations = Decorations::default();
    decorations.add(Decoration::BuiltIn, &[built_in.0]);
    let name = Some(module.names.intern(name));
    let ty = untyped(module, class);
    module.globals.push(Global {
        name,
        ty,
        class,
        initializer: None,
        decorations,
        span,
        kept: false,
    })
}

fn rewrite(
    shared: &mut Shared,
    module: &mut Module,
    func: &mut Function,
    views: &HashMap<GlobalId, View>,
) {
    let view_of = |value| {
        if let Value::Global(global) = value {
            views.get(&global).copied()
        } else {
            None
        }
    };
    // What each untyped pointer points to.
    let mut pointees = HashMap::default();
    for region in func.live_regions() {
        let mut nodes = Vec::new();
        for node in std::mem::take(&mut func.regions[region].nodes) {
            if let Node::Inst(id) = node {
                let inst = func.insts[id].clone();
                let first = inst.values().next();
                match (
                    inst.op,
                    first.and_then(view_of),
                    first.and_then(|first| pointees.get(&first).copied()),
                ) {
                    (Op::AccessChain, Some(view), _) => {
                        let pointee = enter_heap(shared, module, func, id, view, &mut nodes);
                        pointees.extend(pointee.map(|pointee| (Value::Inst(id), pointee)));
                    }
                    (Op::AccessChain, None, None) => {
                        let base = module.types.as_pointer(module.type_of(func, inst.value(0)));
                        if let Some((class, _)) = base {
                            move_to(module, &mut func.insts[id], class);
                        }
                    }
                    (Op::ImageTexelPointer, _, Some(image)) => {
                        let changed = &mut func.insts[id];
                        changed.op = Op::UntypedImageTexelPointerEXT;
                        changed.ty = untyped(module, StorageClass::Image);
                        changed.args.insert(0, Operand::Type(image));
                    }
                    (Op::Load, None, Some(ty))
                        if !matches!(
                            module.types.kind(ty),
                            TypeKind::Struct(_) | TypeKind::Array { .. }
                        ) => {}
                    _ if inst
                        .values()
                        .any(|value| view_of(value).is_some() || pointees.contains_key(&value)) =>
                    {
                        let message = "a part of a descriptor heap cannot be copied whole";
                        shared
                            .diagnostics
                            .push(Code::Unsupported.error(inst.span, message));
                    }
                    _ => {}
                }
            }
            nodes.push(node);
        }
        func.regions[region].nodes = nodes;
    }
}

fn move_to(module: &mut Module, chain: &mut Inst, class: StorageClass) {
    if let Some((_, pointee)) = module
        .types
        .as_pointer(chain.ty)
        .filter(|&(own, _)| own != class)
    {
        chain.ty = module.types.pointer(class, pointee);
    }
}

/// Rewrites an access chain into a view. Returns what it points to if that is in the heap itself.
fn enter_heap(
    shared: &Shared,
    module: &mut Module,
    func: &mut Function,
    id: InstId,
    view: View,
    nodes: &mut Vec<Node>,
) -> Option<Type> {
    let chain = func.insts[id].clone();
    let pointer = untyped(module, StorageClass::UniformConstant);
    let (_, mut ty) = module
        .types
        .as_pointer(module.type_of(func, chain.value(0)))?;
    let mut depth = 1;
    while depth < chain.args.len() && !shared.heap_buffers.contains_key(&ty) {
        ty = module
            .types
            .part(ty, module.as_u32(chain.value(depth)).unwrap_or(0))?;
        depth += 1;
    }
    let mut before = |op, ty, args: Operands| {
        let id = func.insts.push(Inst {
            op,
            ty,
            args,
            ..chain.clone()
        });
        nodes.push(Node::Inst(id));
        Operand::from(Value::Inst(id))
    };
    let mut base = Operand::from(Value::Global(view.heap));
    if let Some(offset) = view.offset {
        let offset = match offset {
            Value::Global(global) => before(
                Op::Load,
                module.global_type(global),
                [offset.into()][..].into(),
            ),
            constant => constant.into(),
        };
        let bytes = module.types.intern(TypeKind::Array {
            element: Type::scalar(Scalar::U8),
            length: None,
            stride: Some(1),
        });
        base = before(
            Op::UntypedAccessChainKHR,
            pointer,
            [Operand::Type(bytes), base, offset][..].into(),
        );
    }
    let args: Operands = [Operand::Type(view.stored), base]
        .iter()
        .chain(&chain.args[1..depth])
        .copied()
        .collect();
    let Some(&class) = shared.heap_buffers.get(&ty) else {
        func.insts[id] = Inst {
            op: Op::UntypedAccessChainKHR,
            ty: pointer,
            args,
            ..chain
        };
        return Some(ty);
    };
    let descriptor = before(Op::UntypedAccessChainKHR, pointer, args);
    let buffer = before(
        Op::BufferPointerEXT,
        module.types.pointer(class, ty),
        [descriptor][..].into(),
    );
    func.insts[id].args = [buffer]
        .iter()
        .chain(&chain.args[depth..])
        .copied()
        .collect();
    move_to(module, &mut func.insts[id], class);
    None
}
