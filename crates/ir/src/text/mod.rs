//! The IR as text, for tests and for people. Printing then parsing gives the same IR, but for spans and
//! the header's notes on the source.
//!
//! ```text
//! spec @count = 4u +SpecId(#0)
//! struct $Data +Block { values: [u32 stride 4] +Offset(#0) }
//! global @data: *StorageBuffer $Data +DescriptorSet(#0) +Binding(#0)
//! entry GLCompute "main" @main size(64u, 1u, 1u)
//!
//! fn @main() {
//!   var %spare: f32x3
//!   %sum: u32 = loop 'a (%i: u32 = 0u) {
//!     %done: bool = ULessThanEqual @count, %i
//!     if %done {
//!       break 'a %i
//!     }
//!     continue
//!   } continuing {
//!     %1: u32 = IAdd %i, 1u
//!     repeat %1
//!   }
//!   %2: *StorageBuffer u32 = AccessChain @data, 0, 0
//!   Store %2, %sum
//! }
//! ```
//!
//! - Types: `f32`, `f32x3`, `f32x3x4` (rows, then columns), `[T; 4u]`, `[T]`, `$Struct`, `*Class T`,
//!   `sampler`, `image<f32 2D Rgba8 arrayed storage>`, `sampled<image<..>>`, `type<TypeRayQueryKHR>`.
//! - Constants: `1`, `1u`, `1.0`, `true`, and for any type `u8(1)`, `f32(0x7fc00000)`, `u32x2(1u, 2u)`,
//!   `T(null)`, `T(undef)` and `T(IAdd @count, 1u)`.
//! - Other operands: literals `#3`, enumerants by name, `"text"`, and `@"text"!` for a string with an id.
//! - Constructs: `block`, `if`, `loop`, `switch %x { case 1, 2 {..} case default {..} }`.
//! - Exits: `break`, `continue`, `repeat`, `fall`, `return`, `unreachable`. Without a label they go to the
//!   innermost construct. A region without an exit breaks or returns.
//! - A name ends before `.2` and the like, and a number is no name.

mod lexer;
mod parse;
mod print;

pub use parse::parse;
