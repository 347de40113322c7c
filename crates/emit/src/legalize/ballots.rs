//! Supplies what only GLSL knows of ballots: that they end at the subgroup's size, and where an invocation's bit is.
//!
//! After: outside GLSL, the operand of a count or search has only the bits that it may look at, and the masks
//! such as `gl_SubgroupLtMask` are computed.

use glisten_grammar::{BuiltIn, GroupOperation};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

const BALLOT: Type = Type::vector(Scalar::U32, 4);

const MASKS: [BuiltIn; 5] = [
    BuiltIn::SubgroupEqMask,
    BuiltIn::SubgroupGeMask,
    BuiltIn::SubgroupGtMask,
    BuiltIn::SubgroupLeMask,
    BuiltIn::SubgroupLtMask,
];

pub fn bound_ballots(shader: &mut Shader) -> Legal {
    if shader.language() == Language::Glsl {
        return Ok(());
    }
    compute_masks(shader)?;
    rewrite_all(&mut shader.module, |b, id| {
        let inst = b.func.insts[id].clone();
        let (at, seen) = match inst.op {
            Op::GroupNonUniformBallotFindMSB => (1, whole_subgroup(b)),
            Op::GroupNonUniformBallotBitCount => match GroupOperation(inst.literal(1)) {
                GroupOperation::InclusiveScan => (2, mask(b, BuiltIn::SubgroupLeMask)),
                GroupOperation::ExclusiveScan => (2, mask(b, BuiltIn::SubgroupLtMask)),
                _ if is_fresh_ballot(b, inst.value(2)) => return Ok(Edit::Keep),
                _ => (2, whole_subgroup(b)),
            },
            Op::GroupNonUniformInverseBallot => {
                let own = b.built_in_uint(BuiltIn::SubgroupLocalInvocationId);
                let operands = [inst.value(0), inst.value(1), own];
                let bit = b.op(Op::GroupNonUniformBallotBitExtract, inst.ty, &operands);
                return Ok(Edit::Replace(bit));
            }
            _ => return Ok(Edit::Keep),
        };
        b.func.insts[id].args[at] = b.op(Op::BitwiseAnd, BALLOT, &[inst.value(at), seen]).into();
        Ok(Edit::Keep)
    })
}

/// Such a ballot has no bits past the subgroup's end.
fn is_fresh_ballot(b: &Builder, value: Value) -> bool {
    b.func
        .defined_by(value, Op::GroupNonUniformBallot)
        .is_some()
}

/// Makes each mask a private variable that the entry point sets first.
fn compute_masks(shader: &mut Shader) -> Legal {
    let entry = shader.entry().function;
    for built_in in MASKS {
        let Some(variable) = shader.used_built_in(built_in) else {
            continue;
        };
        make_private(&mut shader.module, variable);
        let name = format!("{built_in:?}")
            .trim_start_matches("Subgroup")
            .to_lowercase();
        shader.module.globals[variable].name = Some(shader.module.names.intern(&name));
        build(&mut shader.module, entry, |b| {
            let value = mask(b, built_in);
            b.store(Value::Global(variable), value);
            insert_built(b, b.func.body(), 0);
        });
        // A pointer to a word has its class in its type.
        rewrite_all(&mut shader.module, |b, id| {
            let inst = &b.func.insts[id];
            if inst.op != Op::AccessChain || inst.value(0) != Value::Global(variable) {
                return Ok(Edit::Keep);
            }
            let word = inst.value(1);
            Ok(Edit::Replace(b.access(Value::Global(variable), &[word])))
        })?;
    }
    Ok(())
}

fn mask(b: &mut Builder, which: BuiltIn) -> Value {
    let own = b.built_in_uint(BuiltIn::SubgroupLocalInvocationId);
    let one = b.uint(1);
    let next = b.op(Op::IAdd, Type::U32, &[own, one]);
    let (start, end) = match which {
        BuiltIn::SubgroupLtMask => return bits_below(b, own),
        BuiltIn::SubgroupLeMask => return bits_below(b, next),
        BuiltIn::SubgroupEqMask => (own, bits_below(b, next)),
        BuiltIn::SubgroupGeMask => (own, whole_subgroup(b)),
        _ => (next, whole_subgroup(b)),
    };
    let before = bits_below(b, start);
    b.op(Op::BitwiseXor, BALLOT, &[end, before])
}

fn whole_subgroup(b: &mut Builder) -> Value {
    let size = b.built_in_uint(BuiltIn::SubgroupSize);
    bits_below(b, size)
}

/// The ballot whose first `count` bits are set.
fn bits_below(b: &mut Builder, count: Value) -> Value {
    let [starts, ends, ones] = [[0, 32, 64, 96], [32, 64, 96, 128], [1; 4]].map(|words| {
        let parts = words.map(|word| b.module.u32(word));
        Value::Const(b.module.composite(BALLOT, &parts))
    });
    let counts = b.op(Op::CompositeConstruct, BALLOT, &[count; 4]);
    let clamped = b.op(Op::UClamp, BALLOT, &[counts, starts, ends]);
    let in_word = b.op(Op::ISub, BALLOT, &[clamped, starts]);
    // No language shifts by 32, so this takes two steps.
    let half = b.op(Op::ShiftRightLogical, BALLOT, &[in_word, ones]);
    let rest = b.op(Op::ISub, BALLOT, &[in_word, half]);
    let halfway = b.op(Op::ShiftLeftLogical, BALLOT, &[ones, half]);
    let power = b.op(Op::ShiftLeftLogical, BALLOT, &[halfway, rest]);
    b.op(Op::ISub, BALLOT, &[power, ones])
}
