//! Keeps values in a task's frame instead of in registers.

use glisten_base::{HashMap, SideTable};

use crate::*;

/// Hands out the bytes of a frame that the program itself does not address.
pub(crate) struct FrameSlots {
    pub used_bytes: u32,
    pub vector_bytes: u32,
}

/// The place of one value in the frame.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    access: Access,
    mode: Mode,
}

impl FrameSlots {
    pub fn add(&mut self, ty: Ty) -> Slot {
        let (access, bytes) = match ty {
            Ty::Int => (Access::Int(Width::W64), 8),
            _ => (Access::Vector, self.vector_bytes),
        };
        let offset = self.used_bytes.next_multiple_of(bytes);
        self.used_bytes = offset + bytes;
        let mode = Mode {
            scale: 0,
            offset: offset as i32,
        };
        Slot { access, mode }
    }
}

impl Slot {
    pub fn load(self, ty: Ty, frame: Val) -> Inst {
        let op = Op::Load {
            access: self.access,
            mode: self.mode,
            fixed: false,
        };
        Inst {
            op,
            ty,
            args: [frame][..].into(),
        }
    }

    pub fn store(self, value: Val, frame: Val) -> Inst {
        Inst {
            op: Op::Store(self.access, self.mode),
            ty: Ty::None,
            args: [value, frame][..].into(),
        }
    }
}

pub(crate) fn frame_pointer(func: &mut Function) -> Val {
    func.insts.push(Inst {
        op: Op::Frame,
        ty: Ty::Int,
        args: Args::new(),
    })
}

/// Stores each of `values` where it is defined, and loads it in each other block that uses it.
pub(crate) fn spill(func: &mut Function, mut values: Vec<Val>, frame_slots: &mut FrameSlots) {
    if values.is_empty() {
        return;
    }
    // Vectors first, which leaves no gaps.
    values.sort_by_key(|&value| func.insts[value].ty == Ty::Int);
    let mut slots = func.insts.table(None);
    for value in values {
        slots[value] = Some(frame_slots.add(func.insts[value].ty));
    }
    let frame = frame_pointer(func);
    for id in func.order.clone() {
        let mut block = std::mem::take(&mut func.blocks[id]);
        let mut rewriter = Rewriter {
            func,
            slots: &slots,
            frame,
            at_hand: HashMap::default(),
            insts: Vec::new(),
        };
        for &param in &block.params {
            rewriter.defined(param);
        }
        for &value in &block.insts {
            let args = rewriter.func.insts[value].args.clone();
            rewriter.func.insts[value].args =
                args.into_iter().map(|arg| rewriter.used(arg)).collect();
            rewriter.insts.push(value);
            rewriter.defined(value);
        }
        for arg in block.end.args_mut() {
            *arg = rewriter.used(*arg);
        }
        block.insts = rewriter.insts;
        func.blocks[id] = block;
    }
}

struct Rewriter<'a> {
    func: &'a mut Function,
    slots: &'a SideTable<Val, Option<Slot>>,
    frame: Val,
    /// What this block has already defined or loaded.
    at_hand: HashMap<Val, Val>,
    insts: Vec<Val>,
}

impl Rewriter<'_> {
    fn add(&mut self, inst: Inst) -> Val {
        let value = self.func.insts.push(inst);
        self.insts.push(value);
        value
    }

    fn defined(&mut self, value: Val) {
        if let Some(slot) = self.slots[value] {
            self.add(slot.store(value, self.frame));
            self.at_hand.insert(value, value);
        }
    }

    fn used(&mut self, value: Val) -> Val {
        let Some(slot) = self.slots[value] else {
            return value;
        };
        if let Some(&known) = self.at_hand.get(&value) {
            return known;
        }
        let loaded = self.add(slot.load(self.func.insts[value].ty, self.frame));
        self.at_hand.insert(value, loaded);
        loaded
    }
}
