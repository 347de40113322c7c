//! Builds a function in one pass. Equal pure values are shared, and each is put outside as many loops
//! as its operands allow.

mod bytes;
mod fuse;
mod half;
mod scalar;
mod vector;
mod wide;

use glisten_base::{HashMap, SideTable};

use crate::*;

/// How many blocks back a value may move. One that leaves a loop is live in all of the loop's blocks, so without
/// a bound, allocating registers for a long loop takes quadratic time.
const FARTHEST_HOIST: u32 = 512;

pub struct Builder {
    func: Function,
    isa: Isa,
    /// `None` after a terminator.
    current: Option<BlockId>,
    known: HashMap<Inst, Val>,
    known_lanes: HashMap<Lanes, u32>,
    /// `None` for a value that is in no block.
    homes: SideTable<Val, Option<BlockId>>,
    places: SideTable<BlockId, Place>,
    /// The dominators of the current block, from the entry down to itself.
    dominators: Vec<BlockId>,
    /// For each open loop, outermost first: the block before it, if values may move there.
    preheaders: Vec<Option<BlockId>>,
    /// The position of the latest block at which a task resumes.
    resumed_at: u32,
}

#[derive(Clone, Copy, Default)]
struct Place {
    position: u32,
    depth: u32,
    /// Until the block is started: that of its predecessors so far.
    dominator: Option<BlockId>,
}

impl Builder {
    pub fn new(isa: Isa) -> Builder {
        let mut builder = Builder {
            func: Function::default(),
            isa,
            current: None,
            known: HashMap::default(),
            known_lanes: HashMap::default(),
            homes: SideTable::default(),
            places: SideTable::default(),
            dominators: Vec::new(),
            preheaders: Vec::new(),
            resumed_at: 0,
        };
        let entry = builder.block();
        builder.start(entry);
        builder
    }

    pub fn func(&self) -> &Function {
        &self.func
    }

    pub fn finish(self) -> Function {
        self.func
    }

    pub fn ty(&self, value: Val) -> Ty {
        self.func.insts[value].ty
    }

    pub fn current(&self) -> Option<BlockId> {
        self.current
    }

    /// A block that is cold if the current one is.
    pub fn block(&mut self) -> BlockId {
        let cold = self.is_cold();
        self.func.blocks.push(Block {
            cold,
            ..Block::default()
        })
    }

    pub fn is_cold(&self) -> bool {
        self.current
            .is_some_and(|block| self.func.blocks[block].cold)
    }

    pub fn set_cold(&mut self, block: BlockId, cold: bool) {
        self.func.blocks[block].cold = cold;
    }

    pub fn param(&mut self, block: BlockId, ty: Ty) -> Val {
        let value = self.func.insts.push(Inst {
            op: Op::Param,
            ty,
            args: Args::new(),
        });
        self.homes[value] = Some(block);
        self.func.blocks[block].params.push(value);
        value
    }

    /// Goes on in a block whose forward edges have all been made.
    pub fn start(&mut self, block: BlockId) {
        debug_assert!(self.current.is_none());
        let dominator = self.places[block].dominator;
        let depth = dominator.map_or(0, |dominator| self.places[dominator].depth + 1);
        self.places[block] = Place {
            position: self.func.order.len() as u32,
            depth,
            dominator,
        };
        self.func.order.push(block);
        self.current = Some(block);
        self.dominators.resize(depth as usize + 1, block);
        self.dominators[depth as usize] = block;
        let mut above = dominator;
        while let Some(ancestor) = above.filter(|&ancestor| !self.dominates(ancestor)) {
            self.dominators[self.places[ancestor].depth as usize] = ancestor;
            above = self.places[ancestor].dominator;
        }
    }

    fn dominates(&self, block: BlockId) -> bool {
        self.dominators.get(self.places[block].depth as usize) == Some(&block)
    }

    fn end(&mut self, terminator: Terminator) -> BlockId {
        let from = self.current.take().expect("a block is open");
        for &next in terminator
            .successors()
            .iter()
            .filter(|&&next| self.places[next].position == 0)
            .collect::<Vec<_>>()
        {
            let mut common = self.places[next].dominator.unwrap_or(from);
            while !self.dominates(common) {
                common = self.places[common]
                    .dominator
                    .expect("the entry dominates every block");
            }
            self.places[next].dominator = Some(common);
        }
        self.func.blocks[from].end = terminator;
        from
    }

    /// Returns the block that was ended.
    pub fn jump(&mut self, to: BlockId, args: &[Val]) -> BlockId {
        self.end(Terminator::Jump(to, args.into()))
    }

    /// Gives the jump that ends `from` one more argument.
    pub fn add_jump_arg(&mut self, from: BlockId, arg: Val) {
        let Terminator::Jump(_, args) = &mut self.func.blocks[from].end else {
            unreachable!("the block ends in a jump")
        };
        args.push(arg);
    }

    /// Ends the block with a branch to two new ones: for an integer that is not zero, and for zero.
    pub fn branch(&mut self, condition: Val) -> [BlockId; 2] {
        let (test, args) = self.test_of(condition);
        let blocks = [self.block(), self.block()];
        self.end(Terminator::Branch(test, args, blocks));
        blocks
    }

    pub fn ret(&mut self) {
        self.end(Terminator::Return);
    }

    /// Lets the other tasks run. Values stay valid, but each one used later costs a place in the frame.
    pub fn suspend(&mut self) {
        let next = self.block();
        self.end(Terminator::Suspend(next));
        self.start(next);
        self.resumed_at = self.places[next].position;
    }

    /// Jumps to a new loop header, and returns it with its parameters.
    pub fn begin_loop(&mut self, initial: &[Val], suspends: bool) -> (BlockId, Vec<Val>) {
        let header = self.block();
        let params = initial
            .iter()
            .map(|&value| self.param(header, self.ty(value)))
            .collect();
        let before = self.jump(header, initial);
        self.preheaders.push((!suspends).then_some(before));
        self.start(header);
        (header, params)
    }

    pub fn end_loop(&mut self) {
        self.preheaders.pop();
    }

    fn position(&self, value: Val) -> u32 {
        self.homes[value].map_or(0, |home| self.places[home].position)
    }

    fn push(&mut self, inst: Inst, block: Option<BlockId>) -> Val {
        let value = self.func.insts.push(inst);
        self.homes[value] = block;
        if let Some(block) = block {
            self.func.blocks[block].insts.push(value);
        }
        value
    }

    /// An instruction that runs exactly here.
    fn pinned(&mut self, op: Op, ty: Ty, args: Args) -> Val {
        self.push(
            Inst { op, ty, args },
            Some(self.current.expect("a block is open")),
        )
    }

    fn pure(&mut self, op: Op, ty: Ty, args: &[Val]) -> Val {
        let inst = Inst {
            op,
            ty,
            args: args.into(),
        };
        // Computing a value again is cheaper than keeping it across a suspension.
        let is_usable =
            |home: BlockId| self.dominates(home) && self.places[home].position >= self.resumed_at;
        if let Some(&known) = self
            .known
            .get(&inst)
            .filter(|&&known| self.homes[known].is_none_or(is_usable))
        {
            return known;
        }
        let earliest = (self.func.order.len() as u32).saturating_sub(FARTHEST_HOIST);
        let ready = args
            .iter()
            .map(|&arg| self.position(arg))
            .fold(earliest, u32::max);
        let is_cold = self.is_cold();
        let outside =
            self.preheaders.iter().rev().map_while(|&block| {
                block.filter(|&b| !is_cold && self.places[b].position >= ready)
            });
        let block = if op.is_placeless() {
            None
        } else {
            outside.last().or(self.current)
        };
        let value = self.push(inst.clone(), block);
        self.known.insert(inst, value);
        value
    }

    pub fn context(&mut self) -> Val {
        self.pure(Op::Context, Ty::Int, &[])
    }

    pub fn frame(&mut self) -> Val {
        self.pure(Op::Frame, Ty::Int, &[])
    }

    /// The operands `first`, then those of an address.
    fn with_address(&self, first: &[Val], mut address: Address) -> (Args, Mode) {
        let constant = address.index.and_then(|index| self.func.as_int(index));
        let folded = constant.and_then(|index| {
            (index as i64)
                .checked_mul(address.scale.into())?
                .checked_add(address.offset.into())
        });
        if let Some(offset) = folded.and_then(|offset| i32::try_from(offset).ok()) {
            address.index = None;
            address.offset = offset;
        }
        let args = first
            .iter()
            .copied()
            .chain([address.base])
            .chain(address.index)
            .collect();
        (
            args,
            Mode {
                scale: address.index.map_or(0, |_| address.scale),
                offset: address.offset,
            },
        )
    }

    pub fn load(&mut self, access: Access, address: Address) -> Val {
        let (args, mode) = self.with_address(&[], address);
        self.pinned(
            Op::Load {
                access,
                mode,
                fixed: false,
            },
            access_type(access),
            args,
        )
    }

    /// Each four lanes from their own address.
    pub fn load_quads(&mut self, addresses: &[Address]) -> Val {
        let first = self.load(Access::Quad(0), addresses[0]);
        (1..)
            .zip(&addresses[1..])
            .fold(first, |others, (quad, &address)| {
                let (args, mode) = self.with_address(&[others], address);
                self.pinned(
                    Op::Load {
                        access: Access::Quad(quad),
                        mode,
                        fixed: false,
                    },
                    Ty::Vector,
                    args,
                )
            })
    }

    /// Loads from memory that does not change. The address must be valid wherever its operands are.
    pub fn load_fixed(&mut self, access: Access, address: Address) -> Val {
        let (args, mode) = self.with_address(&[], address);
        self.pure(
            Op::Load {
                access,
                mode,
                fixed: true,
            },
            access_type(access),
            &args,
        )
    }

    /// Loads a vector or a mask that [`Self::store`] wrote.
    pub fn reload(&mut self, ty: Ty, address: Address) -> Val {
        let (args, mode) = self.with_address(&[], address);
        self.pinned(
            Op::Load {
                access: Access::Vector,
                mode,
                fixed: false,
            },
            ty,
            args,
        )
    }

    /// The word at each index in the lanes of the mask, and zero in the others, which may read at index 0.
    /// Indices are unsigned. If they are `small`, they are below 2³¹.
    pub fn gather(&mut self, mask: Val, mut address: Address, small: bool) -> Val {
        const SIGN: u32 = 1 << 31;
        let indices = address.index.expect("a gather has indices");
        if !self.isa.gathers_fast() {
            let zero = self.words(0);
            address.index = Some(self.blend(mask, indices, zero));
            let (args, mode) = self.with_address(&[], address);
            let words = self.pinned(Op::LoadLanes(mode), Ty::Vector, args);
            return self.blend(mask, words, zero);
        } else if !small {
            let bias = u64::from(SIGN) * u64::from(address.scale);
            address.base = self.scalar_with(IntOp::Add, Width::W64, address.base, bias);
            address.index = Some(self.binary_with(VectorOp::Xor, indices, SIGN));
        }
        let (args, mode) = self.with_address(&[mask], address);
        self.pinned(Op::Gather(mode), Ty::Vector, args)
    }

    pub fn store(&mut self, access: Access, value: Val, address: Address) {
        let (args, mode) = self.with_address(&[value], address);
        self.pinned(Op::Store(access, mode), Ty::None, args);
    }

    /// Neither reads nor writes the memory of the other lanes.
    pub fn store_masked(&mut self, value: Val, mask: Val, address: Address) {
        if self.func.as_splat(mask) == Some(u32::MAX) {
            return self.store(Access::Vector, value, address);
        }
        let (args, mode) = self.with_address(&[value, mask], address);
        self.pinned(Op::StoreMasked(mode), Ty::None, args);
    }

    pub fn atomic_add(&mut self, width: Width, value: Val, address: Address) -> Val {
        let (args, mode) = self.with_address(&[value], address);
        self.pinned(Op::AtomicAdd(width, mode), Ty::Int, args)
    }

    pub fn compare_exchange(
        &mut self,
        width: Width,
        expected: Val,
        value: Val,
        address: Address,
    ) -> Val {
        let (args, mode) = self.with_address(&[expected, value], address);
        self.pinned(Op::CompareExchange(width, mode), Ty::Int, args)
    }

    pub fn fence(&mut self) {
        self.pinned(Op::Fence, Ty::None, Args::new());
    }

    pub fn call(&mut self, function: u32) {
        self.pinned(Op::Call(function), Ty::None, Args::new());
    }

    pub fn call_host(&mut self, function: Val, integer: Val, pointer: Val) {
        self.pinned(
            Op::CallHost,
            Ty::None,
            [integer, pointer, function][..].into(),
        );
    }
}

fn access_type(access: Access) -> Ty {
    if let Access::Int(_) = access {
        Ty::Int
    } else {
        Ty::Vector
    }
}
