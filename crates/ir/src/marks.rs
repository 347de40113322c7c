//! Marks: instructions that tell a debugger, or a count of coverage, what the source looked like.
//!
//! A front end adds them only on request, and such a module is only ever run. They are effects, so they keep their
//! order through inlining, and a variable that is marked stays in memory.
//!
//! A mark's *depth* counts the scopes around it, so a variable has gone once a statement of less depth starts, or
//! another scope of its own depth.

use glisten_base::{Span, Symbol};
use glisten_grammar::StorageClass;

use crate::*;

/// The depth of what is declared outside functions.
pub const GLOBAL_DEPTH: u32 = 0;
/// The depth of a function's parameters.
pub const PARAMETER_DEPTH: u32 = 1;

pub fn is_mark(op: Op) -> bool {
    matches!(
        op,
        ops::STATEMENT | ops::SCOPE | ops::DECLARE | ops::ENTER | ops::LEAVE
    )
}

impl Builder<'_> {
    pub fn mark_statement(&mut self, span: Span, depth: u32) {
        let operands = smallvec![Operand::Literal(depth)];
        self.push(Inst::new(ops::STATEMENT, Type::VOID, operands, span));
    }

    pub fn mark_scope(&mut self, depth: u32) {
        let operands = smallvec![Operand::Literal(depth)];
        self.push(Inst::new(ops::SCOPE, Type::VOID, operands, self.span));
    }

    /// `variable` is a pointer to it, or its value. One that holds more than data gets no mark.
    pub fn mark_variable(
        &mut self,
        name: Symbol,
        variable: Value,
        depth: u32,
        type_name: Option<Symbol>,
    ) {
        let ty = self.type_of(variable);
        let held = match self.module.types.as_pointer(ty) {
            None | Some((StorageClass::PhysicalStorageBuffer, _)) => ty,
            Some((
                StorageClass::Function | StorageClass::Private | StorageClass::Workgroup,
                pointee,
            )) => pointee,
            Some(_) => return,
        };
        if is_data(&self.module.types, held) {
            let mut operands: Operands = smallvec![variable.into(), Operand::Literal(depth)];
            operands.extend(type_name.map(Operand::String));
            self.push(Inst {
                name: Some(name),
                ..Inst::new(ops::DECLARE, Type::VOID, operands, self.span)
            });
        }
    }
}

/// Whether a type is made of numbers and device addresses alone.
pub fn is_data(types: &Types, ty: Type) -> bool {
    match types.kind(ty) {
        TypeKind::Numeric(_) => true,
        TypeKind::Pointer { class, .. } => class == StorageClass::PhysicalStorageBuffer,
        TypeKind::Array { element, .. } => is_data(types, element),
        TypeKind::Struct(id) => {
            let mut members = types.structs[id].members.iter();
            members.all(|member| is_data(types, member.ty))
        }
        _ => false,
    }
}

/// Brackets the body of each function that has statements. This must come before any inlining.
pub fn mark_calls(module: &mut Module) {
    for func in module.functions.values_mut() {
        let is_statement = |&id: &InstId| func.insts[id].op == ops::STATEMENT;
        let Some(first) = func.live_insts().find(is_statement) else {
            continue;
        };
        let span = if func.span.is_none() {
            func.insts[first].span
        } else {
            func.span
        };
        let mark = |func: &mut Function, op| {
            let inst = Inst::new(op, Type::VOID, Operands::new(), span);
            let name = func.name;
            Node::Inst(func.insts.push(Inst { name, ..inst }))
        };
        let enter = mark(func, ops::ENTER);
        let body = func.body();
        func.regions[body].nodes.insert(0, enter);
        for region in func.live_regions() {
            if func.regions[region].exit.target == Target::Return {
                let leave = mark(func, ops::LEAVE);
                func.regions[region].nodes.push(leave);
            }
        }
    }
}

pub fn remove_marks(func: &mut Function, is_chosen: impl Fn(&Inst) -> bool) {
    let Function { regions, insts, .. } = func;
    for region in regions.values_mut() {
        region.nodes.retain(|node| match *node {
            Node::Inst(id) => !is_mark(insts[id].op) || !is_chosen(&insts[id]),
            Node::Construct(_) => true,
        });
    }
}
