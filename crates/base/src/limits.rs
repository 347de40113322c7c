//! Every size past which glisten refuses an input. `docs/limits.md` lists them, and a test holds it to this table.
//!
//! Budgets that only steer an optimization are not limits, and stand beside their passes.

use std::fmt;

/// Displays as the error for an input that is past it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// What is counted, as a plural.
    pub what: &'static str,
    pub most: u64,
}

macro_rules! limits {
    ($($(#[$reason:meta])* $name:ident $what:literal $most:expr;)*) => {
        $($(#[$reason])* pub const $name: Limit = Limit { what: $what, most: $most };)*

        pub const ALL: &[Limit] = &[$($name),*];
    };
}

limits! {
    /// Spans are 32 bits wide.
    SOURCE_BYTES "bytes of source, with includes" u32::MAX as u64;
    INCLUDE_DEPTH "nested includes" 200;
    /// Files that each include the next twice would take hours to fill the source.
    INCLUDES "includes" 1 << 16;
    MACRO_TOKENS "tokens made by macros" 1 << 23;
    /// Each level takes a few frames of the stack in each pass. SPIR-V allows 1,023 nested constructs, and one of
    /// them can take two in the IR.
    NESTING "levels of nesting" 2048;
    /// Structs that each hold the last twice grow exponentially, and so would every walk over them.
    TYPE_MEMBERS "members in a struct, with those of the structs in it" 1 << 16;
    /// Offsets are 32 bits wide in SPIR-V.
    BLOCK_BYTES "bytes in a block" u32::MAX as u64;
    INSTANTIATION_DEPTH "templates that are instantiated one within another" 512;
    INSTANTIATIONS "instances of templates" 1 << 16;
    /// Each becomes a case of a switch.
    CHOSEN_RESOURCES "resource variables that one use may choose from at run time" 256;
    OWN_CAPABILITIES "capabilities declared by one shader" 128;

    /// SPIR-V holds the count in 16 bits.
    INSTRUCTION_WORDS "words in a SPIR-V instruction" 0xffff;
    /// One of SPIR-V's universal limits.
    IDS "ids in a SPIR-V module" 1 << 22;
    INLINED_INSTRUCTIONS "instructions in a function whose calls must be inlined" 1 << 21;
    /// Each becomes a case of a switch. WebGPU's default limits are far lower.
    INDEXED_RESOURCES "resources under a run-time index, in a language without such arrays" 128;

    INVOCATIONS "invocations in a workgroup" 4096;
    /// Leaves room to saturate offsets in 32 bits.
    BUFFER_BYTES "bytes in a buffer or image" (1 << 32) - (1 << 12);
    IMAGE_LEVELS "levels in an image" 16;
    DESCRIPTORS "descriptors in a set" 1 << 20;
    /// A memory's index has one byte for its set.
    DESCRIPTOR_SETS "descriptor sets" 250;
    SHARED_BYTES "bytes of workgroup memory and constant tables" 1 << 26;
    INVOCATION_BYTES "bytes of private and function variables in an invocation" 1 << 20;
    WORKGROUP_OWN_BYTES "bytes of private and function variables in a workgroup" 1 << 27;
    VALUE_SCALARS "scalars in a value that is loaded or stored whole" 1 << 16;
    PRINTED_BYTES "bytes printed in a dispatch" 1 << 26;

    HIT_ATTRIBUTE_WORDS "scalars in the attributes of a hit" 32;
    /// Each takes some of its thread's stack. Vulkan lets rays recurse 31 deep, and callable shaders any deeper.
    NESTED_SHADERS "shaders of a ray tracing pipeline that run within one another" 256;
    VARYING_SCALARS "scalars in an input or output that is drawn with" 1 << 12;
    PATCH_VERTICES "vertices in a patch" 32;
    GEOMETRY_INVOCATIONS "invocations of a geometry shader for one primitive" 127;
    EMITTED_VERTICES "vertices that an invocation of a geometry shader may emit" 1024;
    EMITTED_SCALARS "scalars that an invocation of a geometry shader may emit" 1 << 15;
    MESH_OUTPUTS "vertices or primitives in the output of a mesh shader" 1024;
    FRAME_SIDE "pixels along a side of a framebuffer" 1 << 14;
    FRAME_BYTES "bytes in the samples of a picture" 1 << 32;

    DEBUGGER_MESSAGE_BYTES "bytes in a message of the debugger" 1 << 26;
    /// It also bounds how deeply one nests.
    WATCHED_BYTES "bytes in an expression for the debugger" 1024;

    SCRIPT_BUFFER_BYTES "bytes in a buffer of a script" 1 << 30;
    SCRIPT_STRUCT_NUMBERS "numbers in a struct of a script" 1 << 20;
    SCRIPT_REPEATS "nested repeats in a script" 64;
    /// Libraries that each use the last twice would double them.
    SCRIPT_SHADER_GROUPS "shader groups in a pipeline of a script" 1 << 16;
    SCRIPT_GRID_CELLS "cells in a grid of a script" 1 << 22;
}

impl Limit {
    #[inline]
    pub fn allows(self, count: impl TryInto<u64>) -> bool {
        count.try_into().is_ok_and(|count| count <= self.most)
    }

    /// Fails with the message.
    pub fn check(self, count: impl TryInto<u64>) -> Result<(), String> {
        if self.allows(count) {
            Ok(())
        } else {
            Err(self.into())
        }
    }

    /// The greatest count as people write it: `65,535` or `64 MiB`.
    pub fn spelled(self) -> String {
        let is_whole = |&(shift, _): &(u32, &str)| {
            self.what.starts_with("bytes") && self.most.trailing_zeros() >= shift
        };
        if let Some((shift, unit)) = [(30, "GiB"), (20, "MiB")].into_iter().find(is_whole) {
            return format!("{} {unit}", self.most >> shift);
        }
        let mut digits = self.most.to_string();
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(at, ',');
        }
        digits
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "too many {}: the limit is {}", self.what, self.spelled())
    }
}

impl From<Limit> for String {
    fn from(limit: Limit) -> String {
        limit.to_string()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_has_each_limit() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/limits.md");
        let page = std::fs::read_to_string(path).unwrap().to_lowercase();
        for limit in super::ALL {
            let row = format!("| {} | {} |", limit.what, limit.spelled());
            assert!(
                page.contains(&row.to_lowercase()),
                "docs/limits.md lacks {row}"
            );
        }
    }
}
