//! Turns variables into views of the two heaps of `SPV_EXT_descriptor_heap`.
//!
//! Before: each is a typed global, like any other resource, and code reaches it only by access chains.
//! After: no code uses those globals. Their parts are reached through untyped pointers into a heap.

use glisten_base::{Code, Diagnostic, HashMap, Span};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};

use crate::*;

#[derive(Default)]
pub struct Heaps {
    /// The blocks that descriptors in a heap lead to.
    pub buffers: HashMap<Type, StorageClass>,
    views: HashMap<GlobalId, View>,
    /// The heaps of resources and of samplers.
    variables: [Option<GlobalId>; 2],
}

#[derive(Clone, Copy)]
struct View {
    heap: GlobalId,
    /// What lies in the heap, and how many bytes from its start.
    stored: Type,
    /// A constant, or the global that holds it.
    offset: Option<Value>,
}

impl Heaps {
    pub fn add_view(
        &mut self,
        module: &mut Module,
        global: GlobalId,
        stored: Type,
        is_sampler: bool,
        offset: Option<Value>,
    ) {
        module.globals[global].kept = false;
        let heap = *self.variables[usize::from(is_sampler)]
            .get_or_insert_with(|| heap(module, is_sampler, module.globals[global].span));
        self.views.insert(
            global,
            View {
                heap,
                stored,
                offset,
            },
        );
    }

    /// A global that is an array of resources. By default its descriptors lie side by side.
    pub fn add_array(
        &mut self,
        module: &mut Module,
        global: GlobalId,
        stride: Option<u32>,
        offset: Option<Value>,
    ) {
        let TypeKind::Array {
            element, length, ..
        } = module.types.kind(module.global_type(global))
        else {
            return;
        };
        let class = module.globals[global].class;
        let mut descriptor = element;
        if class != StorageClass::UniformConstant {
            self.buffers.insert(element, class);
            descriptor = module
                .types
                .other(Op::TypeBufferEXT, vec![Operand::Literal(class.0)]);
        }
        let stride = match stride {
            Some(stride) => module.u32(stride),
            None => size_of(module, descriptor),
        };
        let stored = strided(module, descriptor, length, stride);
        let is_sampler = module.types.kind(element) == TypeKind::Sampler;
        self.add_view(module, global, stored, is_sampler, offset);
    }

    /// Gives an error for each use that a heap cannot serve.
    pub fn redirect(&self, module: &mut Module) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        if !self.views.is_empty() {
            super::for_each_function(module, |module, func| {
                rewrite(self, module, func, &mut errors)
            });
        }
        errors
    }
}

pub fn size_of(module: &mut Module, descriptor: Type) -> ConstId {
    module.constant(
        Type::U32,
        ConstKind::Other(Op::ConstantSizeOfEXT, [Operand::Type(descriptor)].into()),
    )
}

/// An array whose stride is any constant.
pub fn strided(
    module: &mut Module,
    element: Type,
    length: Option<ConstId>,
    stride: ConstId,
) -> Type {
    let array = module.types.others.intern(OtherType {
        op: if length.is_some() {
            Op::TypeArray
        } else {
            Op::TypeRuntimeArray
        },
        args: [Operand::Type(element)]
            .into_iter()
            .chain(length.map(Operand::from))
            .collect(),
        decorations: Attributes(vec![Attribute {
            kind: Decoration::ArrayStrideIdEXT,
            args: smallvec![stride.into()],
        }]),
    });
    module.types.intern(TypeKind::Other(array))
}

fn untyped(module: &mut Module, class: StorageClass) -> Type {
    module
        .types
        .other(Op::TypeUntypedPointerKHR, vec![Operand::Literal(class.0)])
}

fn heap(module: &mut Module, is_sampler: bool, span: Span) -> GlobalId {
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

fn rewrite(heaps: &Heaps, module: &mut Module, func: &mut Function, errors: &mut Vec<Diagnostic>) {
    let view_of = |value| {
        if let Value::Global(global) = value {
            heaps.views.get(&global).copied()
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
                        let pointee = enter_heap(heaps, module, func, id, view, &mut nodes);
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
                        errors.push(Code::Unsupported.error(inst.span, message));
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
    heaps: &Heaps,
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
    while depth < chain.args.len() && !heaps.buffers.contains_key(&ty) {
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
    let Some(&class) = heaps.buffers.get(&ty) else {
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
