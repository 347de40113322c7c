//! What each instruction does to the facts of a frame, and what is wrong with it under them.

use glisten_base::{Span, Symbol};
use glisten_grammar::{GroupOperation, Kind};

use super::causes::{Step, Traced};
use super::fact::{Fact, Leaf, Origin, State};
use super::frame::{Frame, is_own_memory};
use super::program::Fault;
use super::sources::{self, descriptor_indices};
use super::walk::Level;
use crate::ops::is_derivative;
use crate::ops::{Effect, ResultScope, Scope};
use crate::*;

/// A longer array is one fact for all its elements.
const MAX_PARTS: u32 = 64;

/// Part of one of the invocation's own variables.
pub(super) struct Place {
    slot: usize,
    name: Option<Symbol>,
    ty: Type,
    /// `None` for an index that is no constant.
    path: Vec<Option<u32>>,
    /// That of the indices.
    level: Traced,
}

impl Frame<'_, '_> {
    pub(super) fn instruction(&mut self, id: InstId, control: Traced) {
        let inst = &self.func.insts[id];
        let now = self.now();
        self.check(id, control);
        let path = || inst.literals().map(Some).collect::<Vec<_>>();
        let fact = match inst.op {
            Op::Load => self.load(inst, inst.value(0), now),
            Op::Store => {
                return self.store(inst.value(0), self.value(inst.value(1)), inst.span, now);
            }
            Op::CopyMemory => {
                let fact = self.load(inst, inst.value(1), now);
                return self.store(inst.value(0), fact, inst.span, now);
            }
            Op::DemoteToHelperInvocation => return self.depart(),
            Op::FunctionCall => self.call(inst, control, now),
            Op::CopyObject | Op::CopyLogical => self.value(inst.value(0)),
            Op::CompositeExtract => self.read(
                &self.value(inst.value(0)),
                self.type_of(inst.value(0)),
                &path(),
                now,
            ),
            Op::CompositeInsert => self.written(
                &self.value(inst.value(1)),
                inst.ty,
                &path(),
                &self.value(inst.value(0)),
                now,
            ),
            Op::CompositeConstruct | Op::VectorShuffle => self.assembled(inst, now),
            _ => self.computed(inst, now),
        };
        let fact = match inst.name {
            Some(name) => self.after(&fact, Step::Assigned(name), inst.span),
            None => fact,
        };
        self.define(id, fact);
    }

    pub(super) fn define(&mut self, id: InstId, fact: Fact) {
        self.values[id] = fact;
        self.note_descriptor(id);
    }

    /// Vulkan asks for no decoration on a descriptor that is the same throughout a subgroup.
    pub(super) fn note_descriptor(&mut self, id: InstId) {
        let inst = &self.func.insts[id];
        if self.values[id].any(|leaf| leaf.descriptor.scope() < Scope::Subgroup)
            && self.module.types.is_handle(inst.ty)
        {
            let indices =
                descriptor_indices(self.module, self.func, inst).filter_map(Value::as_inst);
            let diverging = indices.filter(|&index| {
                self.values[index].any(|leaf| leaf.level.scope() < Scope::Subgroup)
            });
            self.context.non_uniform.extend(diverging.chain([id]));
        }
    }

    fn check(&mut self, id: InstId, control: Traced) {
        let inst = &self.func.insts[id];
        let module = self.module;
        let is_barrier = inst.op == Op::ControlBarrier
            && module.as_u32(inst.value(0)) == Some(glisten_grammar::Scope::Workgroup.0);
        if is_barrier && control.scope() < Scope::Workgroup {
            self.context
                .found(Fault::Barrier, inst.span, Some(id), control);
        } else if is_derivative(inst.op) && control.scope() < Scope::Quad {
            self.context
                .found(Fault::Derivative(inst.op), inst.span, Some(id), control);
        }
        // Vulkan looks for the decoration where a handle is used for something other than a handle.
        if module.types.is_handle(inst.ty) || inst.op == Op::FunctionCall {
            return;
        }
        let is_stored = |index| inst.op == Op::Store && index == 1;
        for operand in inst
            .values()
            .enumerate()
            .filter(|&(index, _)| !is_stored(index))
            .filter_map(|(_, value)| value.as_inst())
        {
            let handle = &self.func.insts[operand];
            let descriptor = self.values[operand].summary(Origin::MIXED).descriptor;
            if descriptor.scope() < Scope::Subgroup
                && module.types.is_handle(handle.ty)
                && !handle.flags.has(Flags::NON_UNIFORM)
            {
                self.context
                    .found(Fault::Undecorated(operand), inst.span, Some(id), descriptor);
            }
        }
    }

    /// A value that is used for more than a copy, as one leaf.
    pub(super) fn consume(&mut self, value: Value, span: Span) -> Leaf {
        let fact = self.value(value);
        self.require_set(&fact, span);
        Leaf {
            state: State::Set,
            read: None,
            ..fact.summary(Origin::MIXED)
        }
    }

    fn require_set(&mut self, fact: &Fact, span: Span) {
        let mut state = State::Set;
        let mut read = None;
        fact.for_each_leaf(&mut |leaf| {
            if leaf.state > state {
                state = leaf.state;
                read = leaf.read;
            }
        });
        if state != State::Set {
            let fault = Fault::Uninitialized {
                name: read.map(|read| read.1),
                state,
                is_whole: fact.summary(Origin::MIXED).state != State::Set,
            };
            self.context.found(
                fault,
                read.map_or(span, |read| read.0),
                None,
                Traced::UNIFORM,
            );
        }
    }

    fn type_of(&self, value: Value) -> Type {
        self.module.type_of(self.func, value)
    }

    fn part_count(&self, ty: Type) -> Option<usize> {
        let count = self.module.part_count(ty).filter(|&count| count > 0);
        count
            .filter(|&count| count <= MAX_PARTS || self.module.types.as_struct(ty).is_some())
            .map(|count| count as usize)
    }

    pub(super) fn place(&self, pointer: Value) -> Option<Place> {
        let mut root = pointer;
        let mut path = Vec::new();
        while let Some(chain) = root
            .as_inst()
            .map(|id| &self.func.insts[id])
            .filter(|inst| ops::is_chain(inst.op))
        {
            path.splice(
                ..0,
                chain
                    .values()
                    .skip(1)
                    .map(|index| self.module.as_u32(index)),
            );
            root = chain.value(0);
        }
        let (slot, name) = match root {
            Value::Inst(id) => (self.slots[id]?, self.func.insts[id].name),
            Value::Global(id) => (
                self.globals.binary_search(&id).ok()?,
                self.module.globals[id].name,
            ),
            Value::Const(_) => return None,
        };
        let ty = self.module.types.as_pointer(self.type_of(root))?.1;
        let level = self.value(pointer).summary(Origin::MIXED).level;
        Some(Place {
            slot,
            name: name.filter(|&name| !self.module.names[name].is_empty()),
            ty,
            path,
            level,
        })
    }

    fn read(&self, whole: &Fact, ty: Type, path: &[Option<u32>], now: Origin) -> Fact {
        let [first, rest @ ..] = path else {
            return whole.clone();
        };
        let inner = self
            .module
            .types
            .part(ty, first.unwrap_or(0))
            .unwrap_or(Type::VOID);
        let part = match (first, whole) {
            (Some(index), _) => whole.part(*index as usize),
            (None, Fact::Whole(leaf)) => Fact::Whole(Leaf {
                origin: now,
                ..*leaf
            }),
            // Any element may be meant, so it counts as set if one is.
            (None, Fact::Parts(parts)) => {
                let mut either = |a: Leaf, b: Leaf| Leaf {
                    state: a.state.min(b.state),
                    ..a.join(b)
                };
                let any = parts[1..]
                    .iter()
                    .fold(parts[0].clone(), |any, part| any.zip(part, &mut either));
                any.made_at(now)
            }
        };
        self.read(&part, inner, rest, now)
    }

    /// `whole` with `value` at the end of `path`.
    fn written(
        &self,
        whole: &Fact,
        ty: Type,
        path: &[Option<u32>],
        value: &Fact,
        now: Origin,
    ) -> Fact {
        let [first, rest @ ..] = path else {
            return value.clone();
        };
        let inner = self
            .module
            .types
            .part(ty, first.unwrap_or(0))
            .unwrap_or(Type::VOID);
        if let (Some(index), Some(count)) = (*first, self.part_count(ty)) {
            let part = |at| {
                if at == index as usize {
                    self.written(&whole.part(at), inner, rest, value, now)
                } else {
                    whole.part(at)
                }
            };
            return Fact::Parts((0..count).map(part).collect());
        }
        // Each element may or may not be the one, and is trusted to be set if any is. One fact with the
        // shape of an element then serves them all.
        let old = self.read(whole, ty, &[None], now);
        let new = old.zip(
            &self.written(&old, inner, rest, value, now),
            &mut |old, new| Leaf {
                state: old.state.min(new.state),
                ..old.join(new)
            },
        );
        let count = self.part_count(ty).unwrap_or(1);
        Fact::Parts(vec![new; count].into()).made_at(now)
    }

    /// What a place holds, before any mark of its having been read.
    fn contents(&self, place: &Place, now: Origin) -> Fact {
        let fact = self.read(&self.memory[place.slot], place.ty, &place.path, now);
        fact.map(now, &mut |leaf, _| Leaf {
            level: leaf.level.meet(place.level),
            ..leaf
        })
    }

    pub(super) fn load(&mut self, inst: &Inst, pointer: Value, now: Origin) -> Fact {
        if let Some(place) = self.place(pointer) {
            let here = place.name.map(|name| (inst.span, name));
            let mut mark = |leaf: Leaf, _| Leaf {
                read: if leaf.state == State::Set {
                    None
                } else {
                    leaf.read.or(here)
                },
                state: self.state_here(&leaf),
                ..leaf
            };
            return self.contents(&place, now).map(now, &mut mark);
        }
        let module = self.module;
        let func = self.func;
        let flat_axes = self.analysis.flat_axes;
        let address = self.value(pointer).summary(now);
        let global = if let Value::Global(id) = self.func.root_pointer(pointer) {
            Some(id)
        } else {
            None
        };
        let descriptor = if self.module.types.is_handle(inst.ty) {
            address.descriptor
        } else {
            Traced::UNIFORM
        };
        let mut read = |scope, origin| {
            let source = self
                .analysis
                .causes
                .source(scope, Step::Read(global), inst.span);
            Fact::Whole(Leaf {
                descriptor,
                ..Leaf::new(address.level.meet(source), origin)
            })
        };
        let usual = sources::memory(module, func, pointer);
        let Some(flat) = global.and_then(|id| sources::along_flat_axis(&module.globals[id])) else {
            return read(usual, now);
        };
        let along = |axis: usize| {
            if flat_axes.get(axis) == Some(&true) {
                flat
            } else {
                usual
            }
        };
        if let Value::Global(_) = pointer {
            return Fact::Parts(
                (0..3)
                    .map(|axis| read(along(axis), now.part(axis)))
                    .collect(),
            );
        }
        let axis = func
            .defined_by(pointer, Op::AccessChain)
            .and_then(|chain| module.as_u32(chain.values().nth(1)?));
        read(axis.map_or(usual, |axis| along(axis as usize)), now)
    }

    pub(super) fn store(&mut self, pointer: Value, value: Fact, span: Span, now: Origin) {
        let place = self.place(pointer);
        // What leaves the invocation is used. A struct may have members that nobody reads.
        let class = self.module.types.as_pointer(self.type_of(pointer));
        if !is_own_memory(self.module, self.type_of(pointer)) {
            let is_numeric = class.is_some_and(|(_, ty)| ty.shape().is_some());
            self.require_set(
                &if is_numeric {
                    value.clone()
                } else {
                    Fact::Whole(value.summary(now))
                },
                span,
            );
        }
        let Some(place) = place else { return };
        let value = place.name.map_or_else(
            || value.clone(),
            |name| self.after(&value, Step::Assigned(name), span),
        );
        // A variable that gets back its own unset part, as in `v.xy = ...`, has not been read.
        let mut adjust = |leaf: Leaf, _| Leaf {
            level: leaf.level.meet(place.level),
            read: leaf.read.filter(|read| Some(read.1) != place.name),
            ..leaf
        };
        let whole = self.written(
            &self.memory[place.slot],
            place.ty,
            &place.path,
            &value.map(now, &mut adjust),
            now,
        );
        self.memory.set(place.slot, whole);
    }

    fn assembled(&mut self, inst: &Inst, now: Origin) -> Fact {
        let is_vector = inst.ty.shape().is_some_and(Shape::is_vector);
        let mut parts = Vec::new();
        for value in inst.values() {
            match self
                .type_of(value)
                .shape()
                .filter(|shape| is_vector && shape.is_vector())
            {
                Some(shape) => {
                    parts.extend((0..shape.rows.into()).map(|index| self.value(value).part(index)))
                }
                None => parts.push(self.value(value)),
            }
        }
        if inst.op == Op::VectorShuffle {
            parts = inst
                .literals()
                .map(|index| parts.get(index as usize).unwrap_or(&parts[0]).clone())
                .collect();
        }
        if self.part_count(inst.ty) == Some(parts.len()) {
            Fact::Parts(parts.into())
        } else {
            self.computed(inst, now)
        }
    }

    pub(super) fn computed(&mut self, inst: &Inst, now: Origin) -> Fact {
        let row = ops::row(inst.op);
        // These pick one operand, or that of one invocation, and the others may well be unset.
        let picks = matches!(
            inst.op,
            Op::Select | Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast
        );
        let is_vector = |value: Value| self.type_of(value).shape().is_some_and(Shape::is_vector);
        let split = inst
            .values()
            .any(|value| is_vector(value) && matches!(self.value(value), Fact::Parts(_)));
        if let Some(shape) = inst
            .ty
            .shape()
            .filter(|shape| split && !picks && row.componentwise && shape.is_vector())
        {
            // Each component goes its own way, and one that is unset matters only if it is used in the end.
            let component = |index| {
                let leaves = inst.values().map(|value| {
                    if is_vector(value) {
                        self.value(value).part(index)
                    } else {
                        self.value(value)
                    }
                });
                let both = |a: Leaf, b: Leaf| Leaf {
                    state: a.state.max(b.state),
                    ..a.join(b)
                };
                let leaf = leaves
                    .map(|fact| fact.summary(now))
                    .reduce(both)
                    .expect("an operand is split");
                Fact::Whole(Leaf {
                    origin: now.part(index),
                    ..leaf
                })
            };
            return Fact::Parts((0..shape.rows.into()).map(component).collect());
        }

        let mut result = Leaf::new(Traced::UNIFORM, now);
        for value in inst.values() {
            let operand = if picks {
                self.value(value).summary(now)
            } else {
                self.consume(value, inst.span)
            };
            result.level = result.level.meet(operand.level);
            result.descriptor = result.descriptor.meet(operand.descriptor);
        }
        for index in descriptor_indices(self.module, self.func, inst) {
            result.descriptor = result.descriptor.meet(self.value(index).summary(now).level);
        }
        match (self.module.types.is_handle(inst.ty), inst.op) {
            (true, Op::Select) => {
                result.descriptor = result
                    .descriptor
                    .meet(self.value(inst.value(0)).summary(now).level)
            }
            (true, _) => {}
            (false, _) => result.descriptor = Traced::UNIFORM,
        }
        if let Some(scope) = self.own_scope(inst, result.level.scope()) {
            result.level = self
                .analysis
                .causes
                .source(scope, Step::Result(inst.op), inst.span);
        }
        if row.effect == Effect::Writes {
            let differing =
                self.analysis
                    .causes
                    .source(Scope::Invocation, Step::Result(inst.op), inst.span);
            let pointers: Vec<_> = inst
                .values()
                .filter(|&value| self.place(value).is_some())
                .collect();
            for pointer in pointers {
                self.store(
                    pointer,
                    Fact::Whole(Leaf::new(differing, now.part(0))),
                    inst.span,
                    now,
                )
            }
        }
        Fact::Whole(result)
    }

    /// The scope of a result that does not follow from the scope of its operands.
    fn own_scope(&self, inst: &Inst, operands: Scope) -> Option<Scope> {
        let ResultScope::Always(scope) = ops::row(inst.op).scope else {
            return None;
        };
        let takes_operation = inst
            .op
            .info()
            .is_some_and(|info| matches!(info.inputs(), [_, (Kind::GroupOperation, _), ..]));
        let image = || self.module.types.as_image(self.type_of(inst.value(0)));
        match inst.op {
            // Counting all the bits of a value involves no other invocation.
            _ if takes_operation && inst.literal(1) == GroupOperation::Reduce.0 => {
                (inst.op != Op::GroupNonUniformBallotBitCount).then_some(Scope::Subgroup)
            }
            Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformBroadcastFirst
            | Op::GroupNonUniformAll
            | Op::GroupNonUniformAny
            | Op::GroupNonUniformShuffle
            | Op::GroupNonUniformQuadBroadcast
                if operands >= scope =>
            {
                None
            }
            Op::ImageRead
                if image().is_some_and(|image| image.dim != glisten_grammar::Dim::SubpassData) =>
            {
                None
            }
            _ if self.module.types.is_handle(inst.ty) => None,
            _ => Some(scope),
        }
    }
}
