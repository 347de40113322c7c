//! Copies of large arrays and structs, as loops. Loading every scalar before storing any would keep
//! thousands of values live.

use glisten_ir::ops::Effect;
use glisten_ir::*;

use super::pointer::{Pointer, Space};
use super::{Lowered, Lowering};

/// The most scalars that are copied without a loop.
const SHORT: u32 = 64;

impl Lowering<'_, '_> {
    /// Whether a load's large value goes straight to a store, so that it can stay where it is until then.
    pub(super) fn starts_long_copy(&self, id: InstId, following: &[Node]) -> bool {
        let source = self.source;
        let mut carrier = id;
        if source.insts[id].op != Op::Load
            || self.s.module().leaf_count(source.insts[id].ty) <= SHORT
        {
            return false;
        }
        for next in following.iter().map_while(|node| {
            if let Node::Inst(next) = node {
                Some(*next)
            } else {
                None
            }
        }) {
            let inst = &source.insts[next];
            let takes =
                inst.values().next_back() == Some(Value::Inst(carrier)) && self.uses[carrier] == 1;
            match inst.op {
                Op::Store => {
                    return self.uses[carrier] == 1 && inst.value(1) == Value::Inst(carrier);
                }
                Op::CopyLogical if takes => carrier = next,
                op if ops::row(op).effect <= Effect::Reads => {}
                _ => break,
            }
        }
        false
    }

    /// Handles an instruction that takes the value of such a load, or that copies memory itself.
    pub(super) fn continues_long_copy(&mut self, id: InstId) -> Lowered<bool> {
        let inst = &self.source.insts[id];
        let origin = |index: usize| self.copied_from[inst.value(index).as_inst()?].clone();
        let from = match inst.op {
            Op::CopyLogical => {
                self.copied_from[id] = origin(0);
                return Ok(self.copied_from[id].is_some());
            }
            Op::Store => origin(1),
            Op::CopyMemory => Some(self.pointer(inst.value(1))?),
            _ => None,
        };
        let Some(from) = from else { return Ok(false) };
        self.s.folder().b.span = inst.span;
        let to = self.pointer(inst.value(0))?;
        self.copy(&to, &from).map(|()| true)
    }

    /// A large constant is copied from a table.
    pub(super) fn store_constant(&mut self, to: &Pointer, constant: ConstId) -> Lowered<()> {
        let ty = to.placed.ty;
        if to.space == Space::Table {
            // It already holds the one constant that is ever stored.
            Ok(())
        } else if self.s.module().leaf_count(ty) > SHORT {
            let table = Pointer::new(
                self.s,
                Space::Table,
                self.variables.table(self.s, constant)?,
                ty,
            );
            self.copy(to, &table)
        } else {
            let leaves = self.s.constant_leaves(constant)?;
            self.store(to, &leaves)
        }
    }

    fn copy(&mut self, to: &Pointer, from: &Pointer) -> Lowered<()> {
        let ty = to.placed.ty;
        if self.s.module().leaf_count(ty) <= SHORT {
            let leaves = self.load(from)?;
            return self.store(to, &leaves);
        }
        let count = self
            .s
            .module()
            .part_count(ty)
            .ok_or_else(|| self.s.unsupported("copying a run-time array"))?;
        let copy_part = |this: &mut Self, index: Value| {
            let index = this.s.word(Scalar::U32, index);
            let to = this.step_by(to.clone(), index)?;
            let from = this.step_by(from.clone(), index)?;
            this.copy(&to, &from)
        };
        if self.s.module().types.as_struct(ty).is_some() {
            for index in 0..count {
                copy_part(self, self.s.u32(index).part.value)?;
            }
            return Ok(());
        }
        let zero = self.s.u32(0).part.value;
        let mark = self.s.folder().mark();
        let id = self.s.folder().b.open(ConstructKind::Loop);
        let [body, continuing] =
            [0, 1].map(|index| Target::Enter(self.s.folder().b.arm(id, index)));
        let index = Value::Inst(
            self.s
                .folder()
                .b
                .func
                .add_param(body, Type::U32, Some(zero)),
        );
        self.s.folder().b.enter(0);
        let more = self
            .s
            .word(Scalar::U32, index)
            .lt(i64::from(count))
            .part
            .value;
        self.s
            .folder()
            .b
            .exit_if(more, false, Target::After(id), &[]);
        copy_part(self, index)?;
        self.s.folder().b.exit(continuing, &[]);
        self.s.folder().leave(mark);
        self.s.folder().b.enter(1);
        let next = (self.s.word(Scalar::U32, index) + 1).part.value;
        self.s.folder().b.exit(body, &[next]);
        self.s.folder().leave(mark);
        self.s.folder().b.close();
        Ok(())
    }
}
