//! The terms for a shader parameter and its parts, which follow the tree of nodes that says where each part went.

use super::parameters::Node;
use super::*;

impl Checker<'_> {
    pub fn bound_term(
        &mut self,
        node: NodeId,
        ty: Ty,
        data: Option<Value>,
        index: Option<Value>,
        span: Span,
    ) -> Term {
        match (&self.slang.parameters.nodes[node], data) {
            (Node::Data, Some(pointer)) => Term::new(ty, Form::Pointer(pointer), span),
            (Node::Data, None) => self.zero_term(ty, span).unwrap_or(Term::void(span)),
            (&Node::Resource(global), _) => Term::new(ty, Form::Descriptor(global, index), span),
            (&Node::Block(global, member, inner), _) => {
                let path: Vec<Value> = index
                    .into_iter()
                    .chain(member.map(|member| self.uint(member)))
                    .collect();
                let data = global.map(|global| self.b.access(Value::Global(global), &path));
                self.bound_term(inner, ty, data, index, span)
            }
            (Node::Struct(_) | Node::Array(_), _) => {
                Term::indirect(ty, Indirect::Bound(node, data, index), false, span)
            }
        }
    }

    pub(super) fn bound_member(
        &mut self,
        node: NodeId,
        member: u32,
        ty: Ty,
        data: Option<Value>,
        index: Option<Value>,
        span: Span,
    ) -> Term {
        let Node::Struct(members) = &self.slang.parameters.nodes[node] else {
            unreachable!("the node of a struct has members")
        };
        let (inner, position) = members[member as usize];
        let position = position.map(|position| self.uint(position));
        let data = data
            .zip(position)
            .map(|(pointer, position)| self.chain(pointer, position));
        self.bound_term(inner, ty, data, index, span)
    }

    /// An element of an array, if that is a parameter with descriptors.
    pub fn bound_element(&mut self, whole: &Term, at: Value) -> Option<Term> {
        let (&Indirect::Bound(node, data, outer), array) =
            (whole.as_indirect()?, self.types.as_array(whole.ty)?)
        else {
            return None;
        };
        let Node::Array(inner) = self.slang.parameters.nodes[node] else {
            return None;
        };
        let data = data.map(|pointer| self.chain(pointer, at));
        let index = self.descriptor_index(outer, array.length, at);
        Some(self.bound_term(inner, array.element, data, Some(index), whole.span))
    }

    pub(super) fn gather_bound(&mut self, whole: &Term) -> Checked<Term> {
        self.require_few_scalars(whole.ty, whole.span)?;
        let count = match (whole.ty, self.types.as_array(whole.ty)) {
            (Ty::Struct(id), _) => self.types.structs[id].members.len() as u32,
            (
                _,
                Some(Array {
                    length: Some(length),
                    ..
                }),
            ) => length,
            _ => {
                return self.fail(
                    Code::ArraySize,
                    whole.span,
                    "an array without a length cannot be used whole",
                );
            }
        };
        let mut parts = Vec::new();
        for index in 0..count {
            let at = self.uint(index);
            let part = match self.bound_element(whole, at) {
                Some(element) => element,
                None => self.struct_member(whole, index)?,
            };
            parts.push(self.load(&part)?);
        }
        let lowered = self.lower(whole.ty);
        Ok(Term::value(
            whole.ty,
            self.construct(lowered, &parts),
            whole.span,
        ))
    }
}
