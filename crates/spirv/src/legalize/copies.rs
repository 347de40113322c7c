//! Before SPIR-V 1.4 there is no `CopyLogical`, so a value changes its layout part by part.

use glisten_base::{Code, Diagnostic, Span};
use glisten_ir::*;

pub(super) fn copy_by_parts(module: &mut Module, func: &mut Function) -> Result<(), Diagnostic> {
    for region in func.live_regions() {
        let mut nodes = Vec::new();
        for node in func.regions[region].nodes.clone() {
            if let Node::Inst(id) = node
                && func.insts[id].op == Op::CopyLogical
            {
                let Inst { ty, span, .. } = func.insts[id];
                let value = func.insts[id].value(0);
                let mut copy = Copy {
                    module,
                    func,
                    nodes: &mut nodes,
                    span,
                };
                let parts = copy.parts(value, ty)?;
                func.insts[id].op = Op::CompositeConstruct;
                func.insts[id].args = parts;
            }
            nodes.push(node);
        }
        func.regions[region].nodes = nodes;
    }
    Ok(())
}

struct Copy<'a> {
    module: &'a Module,
    func: &'a mut Function,
    nodes: &'a mut Vec<Node>,
    span: Span,
}

impl Copy<'_> {
    /// The parts of `value`, in the types that they have in `to`.
    fn parts(&mut self, value: Value, to: Type) -> Result<Operands, Diagnostic> {
        let Some(count) = self.module.part_count(to) else {
            let message = "before SPIR-V 1.4, an array sized by a specialization constant cannot be copied whole to or from a block";
            return Err(Code::Capability.error(self.span, message));
        };
        let from = self.module.type_of(self.func, value);
        let mut parts = Operands::new();
        for index in 0..count {
            let [own, wanted] =
                [from, to].map(|ty| self.module.types.part(ty, index).expect("the types match"));
            let mut part = self.push(
                Op::CompositeExtract,
                own,
                smallvec![value.into(), Operand::Literal(index)],
            );
            if own != wanted {
                let inner = self.parts(part, wanted)?;
                part = self.push(Op::CompositeConstruct, wanted, inner);
            }
            parts.push(part.into());
        }
        Ok(parts)
    }

    fn push(&mut self, op: Op, ty: Type, args: Operands) -> Value {
        let id = self.func.insts.push(Inst::new(op, ty, args, self.span));
        self.nodes.push(Node::Inst(id));
        Value::Inst(id)
    }
}
