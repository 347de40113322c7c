//! The uses that a module makes of features, each of which some target may lack.

use glisten_caps::Need;
use glisten_grammar::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel, GroupOperation, ImageOperands, Kind,
    MemoryModel, StorageClass,
};

use glisten_ir::{Descriptor, Image, Op, Scalar};

/// What a requirement is looked up by. It holds no id, so it means the same in every module.
///
/// An instruction is exactly one of the four kinds of op. The types that it handles are feature uses of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FeatureUse {
    /// The stage of an entry point.
    Model(ExecutionModel),
    Mode(ExecutionMode),
    MemoryModel(MemoryModel),
    /// Any scalar but `bool` and those of 32 bits, alone or in a vector or matrix.
    Scalar(Scalar, Usage),
    /// A matrix of anything but `f32`.
    Matrix(Scalar),
    Image(Image),
    /// A type that the IR knows only by its op, such as a ray query.
    Type(Op),
    /// A global variable that is no built-in, or a pointer to physical storage. A `BufferBlock` counts as a
    /// `StorageBuffer`.
    Storage(StorageClass),
    /// An array of descriptors.
    Descriptors {
        kind: Descriptor,
        sized: bool,
    },
    /// A value that is decorated `NonUniform`, and what kind of descriptor it picks, if it picks one.
    NonUniform(Option<Descriptor>),
    /// A built-in variable that is accessed, and whether it is an `Input` or an `Output`.
    BuiltIn(BuiltIn, StorageClass),
    /// Any decoration but `BuiltIn`.
    Decoration(Decoration),
    /// An op and the component type of its first operand or, if that has none, of its result.
    Op(Op, Option<Scalar>),
    /// An op whose first operand is an image, a sampled image or (`ImageTexelPointer`) a pointer to an image.
    ImageOp(Op, Image, ImageOperands),
    /// An atomic op, and the type and class of the memory that it works on.
    AtomicOp(Op, Scalar, StorageClass),
    /// A reduction or scan, and the component type of its result.
    GroupOp(Op, GroupOperation, Scalar),
    /// Any other enumerant among the operands of an instruction or decoration: one value, or one bit.
    Enumerant(Kind, u32),
    /// A vendor's variant of some op or type, which only SPIR-V has.
    Variant(Need),
}

/// What is done with a value, which decides what its 8- and 16-bit parts need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    Computed,
    /// Only loaded, stored, copied or converted to another width.
    Moved,
    /// Part of a global variable.
    Stored(StorageClass),
}
