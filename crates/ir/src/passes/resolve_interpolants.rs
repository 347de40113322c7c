//! Finds the input behind each value that a fragment shader interpolates anew, or reads at one vertex.
//!
//! Before: valid IR, inlined and simplified so that the operand of each [`ops::INTERPOLANT`] is a load of an input, or
//! is made of parts of such.
//! After: the op is gone. An input that is read at a vertex is an array of three, and its other loads read the first.

use glisten_base::{Code, Diagnostic};
use glisten_grammar::{Decoration, StorageClass};

use crate::*;

pub fn resolve_interpolants(module: &mut Module) -> Result<(), Diagnostic> {
    let mut per_vertex = Vec::new();
    for id in module.live_functions() {
        module.with_function(id, |module, func| {
            let mut replacements = func.insts.table(None);
            for region in func.live_regions() {
                for node in std::mem::take(&mut func.regions[region].nodes) {
                    match node {
                        Node::Inst(id) if func.insts[id].op == ops::INTERPOLANT => {
                            let request = func.insts[id].clone();
                            let mut tracer = Tracer { module, func, region, request: &request, per_vertex: &mut per_vertex };
                            let message = "this must be an input of the shader, or a part of one, that has not been changed";
                            replacements[id] = Some(tracer.remake(request.value(0)).ok_or_else(|| Code::Argument.error(request.span, message))?);
                        }
                        _ => func.regions[region].nodes.push(node),
                    }
                }
            }
            func.replace_uses(&replacements);
            Ok(())
        })?;
    }
    for global in per_vertex {
        make_per_vertex(module, global);
    }
    Ok(())
}

struct Tracer<'a> {
    module: &'a mut Module,
    func: &'a mut Function,
    region: RegionId,
    request: &'a Inst,
    per_vertex: &'a mut Vec<GlobalId>,
}

impl Tracer<'_> {
    fn push(&mut self, inst: Inst) -> Value {
        let id = self.func.insts.push(inst);
        self.func.regions[self.region].nodes.push(Node::Inst(id));
        Value::Inst(id)
    }

    /// Computes a value again, from inputs that are read as the request asks.
    fn remake(&mut self, value: Value) -> Option<Value> {
        let Value::Inst(id) = value else {
            return Some(value);
        };
        let mut inst = self.func.insts[id].clone();
        match inst.op {
            Op::CompositeExtract
            | Op::CompositeConstruct
            | Op::VectorShuffle
            | Op::CopyObject
            | Op::INotEqual
            | Op::FConvert => {
                for arg in &mut inst.args {
                    if let Operand::Value(part) = arg {
                        *part = self.remake(*part)?;
                    }
                }
                Some(self.push(inst))
            }
            Op::Load => match inst.value(0) {
                Value::Global(global)
                    if self.module.globals[global].class == StorageClass::Input =>
                {
                    Some(self.read(Value::Global(global), global, inst.ty))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn read(&mut self, pointer: Value, global: GlobalId, ty: Type) -> Value {
        let op = Op(self.request.literal(1));
        let span = self.request.span;
        let mut args = operands(&[pointer]);
        args.extend(self.request.args[2..].iter().copied());
        if op == Op::AccessChain {
            if !self.per_vertex.contains(&global) {
                self.per_vertex.push(global);
            }
            let part = self.module.types.pointer(StorageClass::Input, ty);
            let pointer = self.push(Inst::new(op, part, args, span));
            return self.push(Inst::new(Op::Load, ty, operands(&[pointer]), span));
        }
        // Only scalars and vectors can be interpolated.
        let is_composite = ty.shape().is_none_or(Shape::is_matrix);
        let count = match self.module.part_count(ty) {
            Some(count) if is_composite => count,
            _ => return self.push(Inst::new(op, ty, args, span)),
        };
        let mut parts = Vec::new();
        for index in 0..count {
            let part = self
                .module
                .types
                .part(ty, index)
                .expect("it is a composite");
            let chain = operands(&[pointer, self.module.u32(index).into()]);
            let to_part = self.module.types.pointer(StorageClass::Input, part);
            let inner = self.push(Inst::new(Op::AccessChain, to_part, chain, span));
            parts.push(self.read(inner, global, part));
        }
        self.push(Inst::new(
            Op::CompositeConstruct,
            ty,
            operands(&parts),
            span,
        ))
    }
}

fn make_per_vertex(module: &mut Module, global: GlobalId) {
    let to_vertex = module.globals[global].ty;
    let array = TypeKind::Array {
        element: module.global_type(global),
        length: Some(module.u32(3)),
        stride: None,
    };
    let array = module.types.intern(array);
    module.globals[global].ty = module.types.pointer(StorageClass::Input, array);
    module.globals[global]
        .decorations
        .add(Decoration::PerVertexKHR, &[]);
    let chain = operands(&[Value::Global(global), module.u32(0).into()]);
    super::for_each_function(module, |_, func| {
        for region in func.live_regions() {
            for node in std::mem::take(&mut func.regions[region].nodes) {
                if let Node::Inst(id) = node
                    && func.insts[id].op == Op::Load
                    && func.insts[id].args[0] == chain[0]
                {
                    let first = func.insts.push(Inst::new(
                        Op::AccessChain,
                        to_vertex,
                        chain.clone(),
                        func.insts[id].span,
                    ));
                    func.regions[region].nodes.push(Node::Inst(first));
                    func.insts[id].args[0] = Value::Inst(first).into();
                }
                func.regions[region].nodes.push(node);
            }
        }
    });
}
