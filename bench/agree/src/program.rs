//! A shader with its inputs, and what it means for two of its results to be the same.

use crate::types::Scalar;

pub const GROUPS: u32 = 3;
/// The binding of the one uniform block. The others hold storage blocks.
pub const UNIFORM_BINDING: usize = 4;
pub const BINDINGS: usize = 5;

/// The bytes at each binding.
pub type Memory = [Vec<u8>; BINDINGS];

#[derive(Clone)]
pub struct Program {
    pub seed: u64,
    pub source: String,
    pub memory: Memory,
    pub push_constants: Vec<u8>,
    pub specialization: Vec<Specialized>,
    /// Whether the result depends on the size of a subgroup.
    pub uses_subgroups: bool,
    /// Whether it keeps to the types and operations that HLSL has.
    pub suits_hlsl: bool,
    pub(crate) outputs: Vec<Output>,
}

/// The value that a specialization constant is given.
#[derive(Clone, Copy)]
pub struct Specialized {
    pub id: u32,
    pub bits: u64,
    pub(crate) scalar: Scalar,
}

impl Specialized {
    pub fn bytes(&self) -> usize {
        self.scalar.bytes()
    }
}

/// A scalar that the shader may write.
#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub binding: usize,
    pub offset: usize,
    pub scalar: Scalar,
    /// How far a float may be from the true value, relative to that or to 1, whichever is more.
    pub tolerance: f64,
}

impl Output {
    fn bits(&self, memory: &Memory) -> u64 {
        let bytes = &memory[self.binding][self.offset..][..self.scalar.bytes()];
        bytes
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }
}

impl Program {
    /// The first output that differs by more than both results may be off.
    pub fn difference(&self, expected: &Memory, found: &Memory) -> Option<String> {
        self.outputs.iter().find_map(|output| {
            let [a, b] = [expected, found].map(|memory| output.bits(memory));
            let values = match output.scalar.float(a).zip(output.scalar.float(b)) {
                Some((a, b)) if (a - b).abs() <= 2.0 * output.tolerance * a.abs().max(1.0) => {
                    return None;
                }
                Some((a, b)) => format!("{b} for {a}"),
                None if a == b => return None,
                None => format!("{b:#x} for {a:#x}"),
            };
            Some(format!(
                "{values} at byte {} of binding {}",
                output.offset, output.binding
            ))
        })
    }
}
