//! Functions, regions and constructs, whose shape stays as it is.

use glisten_ir::*;

use super::pointer::{Pointer, Space};
use super::variables::constant_locals;
use super::{Leaves, Lowered, Lowering};
use crate::carrier;

impl Lowering<'_, '_> {
    pub(super) fn function(&mut self, is_entry: bool) -> Lowered<()> {
        let source = self.source;
        source.for_each_use(|value| {
            if let Some(inst) = value.as_inst() {
                self.uses[inst] += 1;
            }
        });
        let types = [source.result]
            .into_iter()
            .chain(source.params().iter().map(|&param| source.insts[param].ty));
        let signature = types
            .map(|ty| self.variables.add_own(self.s, ty))
            .collect::<Lowered<Vec<u32>>>()?;
        for (&param, &memory) in source.params().iter().zip(&signature[1..]) {
            self.values[param] =
                self.load(&Pointer::to_own(self.s, memory, source.insts[param].ty))?;
        }
        self.signatures.insert(self.id, signature);
        self.declare_locals()?;
        if is_entry {
            let initializers = self.variables.initializers(&self.s.module());
            for (id, constant) in initializers {
                let pointer = self.variables.global(self.s, id)?;
                self.store_constant(&pointer, constant)?;
            }
        }
        self.region(source.body())
    }

    /// A local that only ever holds one constant becomes a table that all invocations read.
    fn declare_locals(&mut self) -> Lowered<()> {
        let Lowering { source, s, .. } = *self;
        let constants = constant_locals(source);
        for &local in &source.locals {
            s.folder().b.span = source.insts[local].span;
            let pointer = s.module().types.as_pointer(source.insts[local].ty);
            let (_, ty) = pointer.expect("a variable is a pointer");
            self.pointers[local] = Some(match constants[local] {
                Some(constant) => {
                    Pointer::new(s, Space::Table, self.variables.table(s, constant)?, ty)
                }
                None => Pointer::to_own(s, self.variables.add_own(s, ty)?, ty),
            });
        }
        Ok(())
    }

    pub(super) fn call(&mut self, inst: &Inst, callee: FuncId) -> Lowered<Leaves> {
        let signature = self.signatures[&callee].clone();
        for (arg, &memory) in inst.values().zip(&signature[1..]) {
            let leaves = self.leaves(arg)?;
            self.store(&Pointer::to_own(self.s, memory, self.type_of(arg)), &leaves)?;
        }
        self.s.inst(
            Op::FunctionCall,
            Type::VOID,
            smallvec![Operand::Func(callee)],
        );
        self.load(&Pointer::to_own(self.s, signature[0], inst.ty))
    }

    fn region(&mut self, id: RegionId) -> Lowered<()> {
        let source = self.source;
        let mark = self.s.folder().mark();
        let nodes = &source.regions[id].nodes;
        for (at, &node) in nodes.iter().enumerate() {
            match node {
                Node::Inst(inst) if self.starts_long_copy(inst, &nodes[at + 1..]) => {
                    self.copied_from[inst] = Some(self.pointer(source.insts[inst].value(0))?);
                }
                Node::Inst(inst) if self.continues_long_copy(inst)? => {}
                Node::Inst(inst) => {
                    self.s.folder().b.span = source.insts[inst].span;
                    self.inst(inst)?;
                }
                Node::Construct(construct) => self.construct(construct)?,
            }
        }
        let exit = &source.regions[id].exit;
        let mut args = Leaves::new();
        for &arg in &exit.args {
            args.extend(self.leaves(arg)?);
        }
        if exit.target == Target::Return {
            self.store(
                &Pointer::to_own(self.s, self.signatures[&self.id][0], source.result),
                &args,
            )?;
            self.s.folder().b.exit(Target::Return, &[]);
        } else {
            self.s.folder().b.exit(self.targets[exit.target], &args);
        }
        self.s.folder().leave(mark);
        Ok(())
    }

    fn construct(&mut self, id: ConstructId) -> Lowered<()> {
        let source = self.source;
        let Construct {
            kind, arms, span, ..
        } = &source.constructs[id];
        self.s.folder().b.span = *span;
        let mut kind = kind.clone();
        if let Some(selector) = kind.selector_mut() {
            *selector = self.word(*selector)?.part.value;
        }
        let mut initial = SmallVec::<[Leaves; 2]>::new();
        for &param in arms.iter().flat_map(|&arm| &source.regions[arm].params) {
            initial.push(
                source.insts[param]
                    .values()
                    .next()
                    .map_or(Ok(Leaves::new()), |value| self.leaves(value))?,
            );
        }
        let new = self.s.folder().b.open(kind);
        let mut initial = initial.into_iter();
        for (index, &arm) in arms.iter().enumerate() {
            let target = Target::Enter(self.s.folder().b.arm(new, index));
            self.map_target(Target::Enter(arm), target, &mut initial)?;
        }
        self.map_target(Target::After(id), Target::After(new), &mut initial)?;
        for (index, &arm) in arms.iter().enumerate() {
            self.s.folder().b.enter(index);
            self.region(arm)?;
        }
        self.s.folder().b.close();
        Ok(())
    }

    /// Gives the new target one parameter for each leaf of the old one's.
    fn map_target(
        &mut self,
        old: Target,
        new: Target,
        initial: &mut impl Iterator<Item = Leaves>,
    ) -> Lowered<()> {
        self.targets[old] = new;
        for &param in self.source.params_of(old) {
            let types = self.s.leaf_types(self.source.insts[param].ty)?;
            let initial = initial.next().unwrap_or_default();
            let func = &mut self.s.folder().b.func;
            let add = |(index, scalar)| {
                Value::Inst(func.add_param(
                    new,
                    Type::scalar(carrier(scalar)),
                    initial.get(index).copied(),
                ))
            };
            self.values[param] = types.into_iter().enumerate().map(add).collect();
        }
        Ok(())
    }
}
