//! The vector CFG: blocks of SSA instructions over integers, vectors and lane masks.

use glisten_base::{Arena, id_type};
use smallvec::SmallVec;

id_type! {
    /// An instruction, and its result.
    pub struct Val;
    pub struct BlockId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    None,
    /// 64 bits. An op on 32 bits clears the upper half.
    Int,
    /// Lanes of 32 bits, or for the ops that say so, half as many of 64.
    Vector,
    /// One bit for each lane of a vector.
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    W8 = 1,
    W16 = 2,
    W32 = 4,
    W64 = 8,
}

/// Shift counts are taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    NotEqual,
    Below,
    NotBelow,
    BelowOrEqual,
    Above,
    Less,
    NotLess,
    LessOrEqual,
    Greater,
}

impl Relation {
    pub fn negated(self) -> Relation {
        use Relation::*;
        [
            NotEqual,
            Equal,
            NotBelow,
            Below,
            Above,
            BelowOrEqual,
            NotLess,
            Less,
            Greater,
            LessOrEqual,
        ][self as usize]
    }

    /// With the operands exchanged.
    pub fn swapped(self) -> Relation {
        use Relation::*;
        [
            Equal,
            NotEqual,
            Above,
            BelowOrEqual,
            NotBelow,
            Below,
            Greater,
            LessOrEqual,
            NotLess,
            Less,
        ][self as usize]
    }
}

/// A comparison of two integers: `Below` and `Above` are unsigned, `Less` and `Greater` signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    pub relation: Relation,
    pub width: Width,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Nearest,
    Down,
    Up,
    TowardZero,
}

/// Ops on two vectors. `F` stands for `f32` lanes and `D` for `f64`. The bitwise ops take masks too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    /// `!a & b`
    AndNot,
    /// Counts are below the lane's width.
    Shl,
    Shr,
    Sar,
    /// Only for a back end with mask registers.
    RotateLeft,
    MinSigned,
    MinUnsigned,
    MaxSigned,
    MaxUnsigned,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// `if a < b { a } else { b }`
    FMin,
    FMax,
    /// These six give masks.
    Equal,
    Greater,
    FEqual,
    FNotEqual,
    FLess,
    FLessOrEqual,
    /// Each lane takes the lane of `b` that `a` names, modulo the number of lanes.
    Permute,
    /// Within each four lanes, interleaves the first two of `a` and `b`, or the last two. From lower and
    /// upper words this makes 64-bit lanes.
    JoinFirst,
    JoinSecond,
    /// The reverse: within each four lanes, the even or the odd lanes of `a`, then those of `b`.
    LowerWords,
    UpperWords,
    /// Each byte takes the byte of `a`, among the same four lanes, that the constant `b` names. [`ZERO_BYTE`] names zero.
    ShuffleBytes,
    /// On both halves of each lane, by a constant count.
    Shl16,
    Sar16,
    /// The sum of the products of the lower halves and of the upper halves, taken as signed numbers.
    MulAddHalves,
    Add64,
    Sub64,
    Shl64,
    Shr64,
    /// The full products of the lower words of 64-bit lanes.
    MulUnsigned64,
    MulSigned64,
    DAdd,
    DSub,
    DMul,
    DDiv,
    DMin,
    DMax,
    /// These three give 64-bit lanes of all ones or all zeros.
    DEqual,
    DLess,
    DLessOrEqual,
}

pub const ZERO_BYTE: u8 = 0x80;

impl VectorOp {
    pub fn gives_mask(self) -> bool {
        use VectorOp::*;
        matches!(
            self,
            Equal | Greater | FEqual | FNotEqual | FLess | FLessOrEqual
        )
    }

    pub fn is_commutative(self) -> bool {
        use VectorOp::*;
        matches!(
            self,
            Add | Mul
                | And
                | Or
                | Xor
                | MinSigned
                | MinUnsigned
                | MaxSigned
                | MaxUnsigned
                | FAdd
                | FMul
                | Equal
                | FEqual
                | FNotEqual
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Abs,
    FSqrt,
    DSqrt,
    FRound(Rounding),
    DRound(Rounding),
    SignedToFloat,
    /// Truncates. Out of range, it gives `i32::MIN`.
    FloatToSigned,
    /// The four lanes with this number, as the first four.
    Quad(u8),
    /// From 16-bit integers, *packed* into the lower half of a vector, to zero-extended lanes.
    Unpack,
    /// The reverse, for lanes whose upper halves are clear. Like the next two, not for the portable back end.
    Pack,
    /// Between `f32` lanes and packed `f16`s.
    FloatToPacked,
    PackedToFloat,
    /// Between the `f32` lanes of the lower half of a vector, and `f64` lanes.
    FloatToDouble,
    DoubleToFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// A zero-extended integer.
    Int(Width),
    Vector,
    /// The four lanes with this number. A load of any but the first takes the other lanes from a vector
    /// before its address.
    Quad(u8),
    /// One word, into every lane.
    Splat,
}

/// `base + index * scale + offset`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub base: Val,
    pub index: Option<Val>,
    /// 1, 2, 4 or 8.
    pub scale: u8,
    pub offset: i32,
}

impl Address {
    pub fn at(base: Val, offset: u32) -> Address {
        Address {
            base,
            index: None,
            scale: 1,
            offset: offset as i32,
        }
    }

    pub fn indexed(self, index: Val, scale: u8) -> Address {
        Address {
            index: Some(index),
            scale,
            ..self
        }
    }

    pub fn plus(self, bytes: u32) -> Address {
        Address {
            offset: self.offset.wrapping_add(bytes as i32),
            ..self
        }
    }
}

/// An address without its base and index, which are an instruction's last operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    /// 0 without an index.
    pub scale: u8,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These four are in no block: each use makes what it needs of them.
    Int(u64),
    /// An index into the function's constants. A mask's lanes are 0 or all ones.
    Lanes(u32),
    Context,
    Frame,

    Param,
    Scalar(IntOp, Width),
    /// 1 or 0.
    Compare(Test),
    /// `a, b, yes, no`
    Select(Test),
    TrailingZeros,
    FirstLane,
    /// The first or the second two lanes, as one integer.
    Pair(u8),
    /// A mask as the low bits of an integer.
    MaskBits,
    Splat,
    Binary(VectorOp),
    Unary(UnaryOp),
    /// `a * b + c`, rounded once.
    Fma {
        wide: bool,
        negate_product: bool,
        negate_addend: bool,
    },
    /// Any bitwise function of three vectors, by its truth table. Only for a back end with mask registers.
    Ternary(u8),
    /// `mask, yes, no`
    Blend,
    /// If `fixed`, the memory does not change while the task runs.
    Load {
        access: Access,
        mode: Mode,
        fixed: bool,
    },
    /// `mask, address`, with a vector of signed indices. Other lanes are zero and are not read. Only for a CPU that
    /// gathers fast.
    Gather(Mode),
    /// `address`, with a vector of unsigned indices: one load for each lane.
    LoadLanes(Mode),
    /// `value, address`
    Store(Access, Mode),
    /// `value, mask, address`
    StoreMasked(Mode),
    /// `value, address`; gives the old value.
    AtomicAdd(Width, Mode),
    /// `expected, value, address`; gives the old value.
    CompareExchange(Width, Mode),
    /// Other threads see all accesses before it happen before all those after it.
    Fence,
    /// Of another function of the program, by index. Values pass through the frame.
    Call(u32),
    /// `integer, pointer, function`. The program finds the function's address in memory, so that its code has none.
    CallHost,
}

impl Op {
    pub fn is_placeless(self) -> bool {
        matches!(self, Op::Int(_) | Op::Lanes(_) | Op::Context | Op::Frame)
    }

    pub fn has_effect(self) -> bool {
        use Op::*;
        matches!(
            self,
            Store(..)
                | StoreMasked(_)
                | AtomicAdd(..)
                | CompareExchange(..)
                | Fence
                | Call(_)
                | CallHost
        )
    }
}

pub type Args = SmallVec<[Val; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    pub args: Args,
}

#[derive(Clone, Debug, Default, Hash)]
pub enum Terminator {
    Jump(BlockId, Vec<Val>),
    /// To the first block if the test holds. Neither block has another predecessor.
    Branch(Test, [Val; 2], [BlockId; 2]),
    #[default]
    Return,
    Suspend(BlockId),
    /// To the first block when the task starts, and later to the one that it suspended for.
    Resume(Vec<BlockId>),
}

impl Terminator {
    pub fn successors(&self) -> &[BlockId] {
        match self {
            Terminator::Jump(block, _) | Terminator::Suspend(block) => std::slice::from_ref(block),
            Terminator::Branch(_, _, blocks) => blocks,
            Terminator::Resume(blocks) => blocks,
            Terminator::Return => &[],
        }
    }

    pub fn args(&self) -> &[Val] {
        match self {
            Terminator::Jump(_, args) => args,
            Terminator::Branch(_, args, _) => args,
            _ => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Val] {
        match self {
            Terminator::Jump(_, args) => args,
            Terminator::Branch(_, args, _) => args,
            _ => &mut [],
        }
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Block {
    pub params: Vec<Val>,
    pub insts: Vec<Val>,
    pub end: Terminator,
    /// Rarely run, and so kept out of the way.
    pub cold: bool,
}

pub type Lanes = SmallVec<[u32; 16]>;

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub insts: Arena<Val, Inst>,
    pub blocks: Arena<BlockId, Block>,
    /// The entry first; every edge but a loop's goes forward.
    pub order: Vec<BlockId>,
    pub constants: Vec<Lanes>,
}

impl Function {
    pub fn as_int(&self, value: Val) -> Option<u64> {
        if let Op::Int(bits) = self.insts[value].op {
            Some(bits)
        } else {
            None
        }
    }

    pub fn as_lanes(&self, value: Val) -> Option<&[u32]> {
        if let Op::Lanes(index) = self.insts[value].op {
            Some(&self.constants[index as usize])
        } else {
            None
        }
    }

    pub fn is_same_in_all_lanes(&self, value: Val) -> bool {
        match &self.insts[value] {
            Inst {
                op:
                    Op::Splat
                    | Op::Load {
                        access: Access::Splat,
                        ..
                    },
                ..
            } => true,
            Inst {
                op: Op::Binary(VectorOp::And),
                args,
                ..
            } if self.as_splat(args[1]).is_some() => self.is_same_in_all_lanes(args[0]),
            _ => self.as_splat(value).is_some(),
        }
    }

    /// The word in every lane of a constant.
    pub fn as_splat(&self, value: Val) -> Option<u32> {
        self.as_lanes(value)
            .filter(|lanes| lanes.iter().all(|&lane| lane == lanes[0]))
            .map(|lanes| lanes[0])
    }
}
