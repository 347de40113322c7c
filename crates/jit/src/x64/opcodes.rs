//! The VEX and EVEX instructions that the back end uses, each with its mnemonic and the form of its operands.

use super::encode::{Evex, Vex};
use crate::VectorOp;

macro_rules! opcodes {
    ($($name:ident $prefix:literal $map:literal $opcode:literal $w:literal $long:literal $evex:ident $form:literal;)*) => {
        $(pub const $name: Vex = Vex { prefix: $prefix, map: $map, opcode: $opcode, w: $w == 1, long: $long == 1, evex: Evex::$evex };)*

        /// In a form, the second letter of an operand is its place: the `r`eg field, the prefix's
        /// `v`vvv, or the r/`m` field. The first is its register file (`y` for a vector, `h` for half
        /// of one, `e` and `q` for 32 and 64 bits of a general register), in upper case if it cannot be
        /// memory; `M` is memory only, and `G` a gather's.
        #[cfg(test)]
        pub const ALL: &[(&str, Vex, &str)] = &[$((stringify!($name), $name, $form)),*];
    };
}

opcodes! {
    VPADDD 1 1 0xfe 0 1 Words "yr yv ym";
    VPSUBD 1 1 0xfa 0 1 Words "yr yv ym";
    VPMULLD 1 2 0x40 0 1 Words "yr yv ym";
    VPAND 1 1 0xdb 0 1 Words "yr yv ym";
    VPOR 1 1 0xeb 0 1 Words "yr yv ym";
    VPXOR 1 1 0xef 0 1 Words "yr yv ym";
    VPANDN 1 1 0xdf 0 1 Words "yr yv ym";
    VPSLLVD 1 2 0x47 0 1 Words "yr yv ym";
    VPSRLVD 1 2 0x45 0 1 Words "yr yv ym";
    VPSRAVD 1 2 0x46 0 1 Words "yr yv ym";
    VPMINSD 1 2 0x39 0 1 Words "yr yv ym";
    VPMINUD 1 2 0x3b 0 1 Words "yr yv ym";
    VPMAXSD 1 2 0x3d 0 1 Words "yr yv ym";
    VPMAXUD 1 2 0x3f 0 1 Words "yr yv ym";
    VADDPS 0 1 0x58 0 1 Words "yr yv ym";
    VSUBPS 0 1 0x5c 0 1 Words "yr yv ym";
    VMULPS 0 1 0x59 0 1 Words "yr yv ym";
    VDIVPS 0 1 0x5e 0 1 Words "yr yv ym";
    VMINPS 0 1 0x5d 0 1 Words "yr yv ym";
    VMAXPS 0 1 0x5f 0 1 Words "yr yv ym";
    VPCMPEQD 1 1 0x76 0 1 Words "yr yv ym";
    VPCMPGTD 1 1 0x66 0 1 Words "yr yv ym";
    VCMPPS 0 1 0xc2 0 1 Words "yr yv ym #";
    VCMPPD 1 1 0xc2 0 1 Quads "yr yv ym #";
    VPERMD 1 2 0x36 0 1 Words "yr yv ym";
    VUNPCKLPS 0 1 0x14 0 1 Words "yr yv ym";
    VUNPCKHPS 0 1 0x15 0 1 Words "yr yv ym";
    VSHUFPS 0 1 0xc6 0 1 Words "yr yv ym #";
    VPSHUFB 1 2 0x00 0 1 Words "yr yv ym";
    VPMADDWD 1 1 0xf5 0 1 Words "yr yv ym";
    VPADDQ 1 1 0xd4 0 1 Quads "yr yv ym";
    VPSUBQ 1 1 0xfb 0 1 Quads "yr yv ym";
    VPSLLVQ 1 2 0x47 1 1 Quads "yr yv ym";
    VPSRLVQ 1 2 0x45 1 1 Quads "yr yv ym";
    VPMULUDQ 1 1 0xf4 0 1 Quads "yr yv ym";
    VPMULDQ 1 2 0x28 0 1 Quads "yr yv ym";
    VADDPD 1 1 0x58 0 1 Quads "yr yv ym";
    VSUBPD 1 1 0x5c 0 1 Quads "yr yv ym";
    VMULPD 1 1 0x59 0 1 Quads "yr yv ym";
    VDIVPD 1 1 0x5e 0 1 Quads "yr yv ym";
    VMINPD 1 1 0x5d 0 1 Quads "yr yv ym";
    VMAXPD 1 1 0x5f 0 1 Quads "yr yv ym";
    VPABSD 1 2 0x1e 0 1 Words "yr ym";
    VSQRTPS 0 1 0x51 0 1 Words "yr ym";
    VSQRTPD 1 1 0x51 0 1 Quads "yr ym";
    VROUNDPS 1 3 0x08 0 1 Words "yr ym #";
    VROUNDPD 1 3 0x09 0 1 Quads "yr ym #";
    VCVTDQ2PS 0 1 0x5b 0 1 Words "yr ym";
    VCVTTPS2DQ 2 1 0x5b 0 1 Words "yr ym";
    VCVTPS2PD 0 1 0x5a 0 1 Part "yr hm";
    VCVTPD2PS 1 1 0x5a 0 1 Quads "hr ym";
    VCVTPS2PH 1 3 0x1d 0 1 Part "hm yr #";
    VCVTPH2PS 1 2 0x13 0 1 Part "yr hm";
    VPMOVZXWD 1 2 0x33 0 1 Part "yr hm";
    VPACKUSDW 1 2 0x2b 0 0 Vex "xr xv xm";
    VEXTRACTI128 1 3 0x39 0 1 Part "xm yr #";
    VBLENDVPS 1 3 0x4a 0 1 Vex "yr yv ym y#";
    VPBLENDD 1 3 0x02 0 1 Vex "yr yv ym #";
    VPERMILPS 1 3 0x04 0 1 Words "yr ym #";
    VPERM2F128 1 3 0x06 0 1 Vex "yr yv ym #";
    VMOVUPS 0 1 0x10 0 1 Words "yr ym";
    VMOVUPS_STORE 0 1 0x11 0 1 Words "Mm yr";
    VMOVUPS_HALF 0 1 0x10 0 0 Part "xr xm";
    VMOVUPS_HALF_STORE 0 1 0x11 0 0 Part "Mm xr";
    VINSERTI128 1 3 0x38 0 1 Part "yr yv xm #";
    VMASKMOVPS 1 2 0x2e 0 1 Vex "Mm yv yr";
    VPBROADCASTD 1 2 0x58 0 1 Part "yr xm";
    VPGATHERDD 1 2 0x90 0 1 Part "yr Gm yv";
    VMOVD 1 1 0x6e 0 0 Part "xr em";
    VMOVD_OUT 1 1 0x7e 0 0 Part "em xr";
    VMOVQ_OUT 1 1 0x7e 1 0 Part "Qm xr";
    VPEXTRQ 1 3 0x16 1 0 Part "Qm xr #";
    VPINSRD 1 3 0x22 0 0 Part "xr xv em #";
    VMOVMSKPS 0 1 0x50 0 1 Vex "er Ym";
    VFMADD132PS 1 2 0x98 0 1 Words "yr yv ym";

    KANDW 0 1 0x41 0 1 Vex "kr kv Km";
    KANDNW 0 1 0x42 0 1 Vex "kr kv Km";
    KORW 0 1 0x45 0 1 Vex "kr kv Km";
    KXNORW 0 1 0x46 0 1 Vex "kr kv Km";
    KXORW 0 1 0x47 0 1 Vex "kr kv Km";
    KNOTW 0 1 0x44 0 0 Vex "kr Km";
    KMOVW 0 1 0x90 0 0 Vex "kr km";
    KMOVW_STORE 0 1 0x91 0 0 Vex "Mm kr";
    KMOVW_OUT 0 1 0x93 0 0 Vex "er Km";
    VBLENDMPS 1 2 0x65 0 1 Only "yr yv ym";
    VPTERNLOGD 1 3 0x25 0 1 Only "yr yv ym #";
    VPROLVD 1 2 0x15 0 1 Only "yr yv ym";
    VPMOVDW 2 2 0x33 0 1 Only "Hm yr";
    VPMOVM2Q 2 2 0x38 1 1 Only "yr Km";
    VPBROADCASTD_GENERAL 1 2 0x7c 0 1 Only "yr Em";
}

/// Which operand of a fused multiply-add is both read and written.
#[derive(Clone, Copy, Debug)]
pub enum FmaOrder {
    /// `r = r * m + v`
    ProductWithMemory = 0x00,
    /// `r = r * v + m`
    AddMemory = 0x10,
    /// `r = v * m + r`
    Accumulate = 0x20,
}

pub fn fma(order: FmaOrder, wide: bool, negate_product: bool, negate_addend: bool) -> Vex {
    let opcode = VFMADD132PS.opcode
        + order as u8
        + 4 * u8::from(negate_product)
        + 2 * u8::from(negate_addend);
    Vex {
        opcode,
        w: wide,
        ..VFMADD132PS
    }
}

/// Shifts every lane by a constant: the opcode, and the number that goes in the reg field.
pub fn shift_by_constant(op: VectorOp) -> Option<(Vex, u8)> {
    let (opcode, number) = match op {
        VectorOp::Sar16 => (0x71, 4),
        VectorOp::Shl16 => (0x71, 6),
        VectorOp::RotateLeft => (0x72, 1),
        VectorOp::Shr => (0x72, 2),
        VectorOp::Sar => (0x72, 4),
        VectorOp::Shl => (0x72, 6),
        _ => return None,
    };
    Some((Vex { opcode, ..VPADDD }, number))
}

pub fn binary(op: VectorOp) -> (Vex, Option<u8>) {
    use VectorOp::*;
    let plain = match op {
        FEqual => return (VCMPPS, Some(0)),
        FLess => return (VCMPPS, Some(1)),
        FLessOrEqual => return (VCMPPS, Some(2)),
        FNotEqual => return (VCMPPS, Some(4)),
        DEqual => return (VCMPPD, Some(0)),
        DLess => return (VCMPPD, Some(1)),
        DLessOrEqual => return (VCMPPD, Some(2)),
        LowerWords => return (VSHUFPS, Some(0x88)),
        UpperWords => return (VSHUFPS, Some(0xdd)),
        Add => VPADDD,
        Sub => VPSUBD,
        Mul => VPMULLD,
        And => VPAND,
        Or => VPOR,
        Xor => VPXOR,
        AndNot => VPANDN,
        Shl => VPSLLVD,
        Shr => VPSRLVD,
        Sar => VPSRAVD,
        RotateLeft => VPROLVD,
        MinSigned => VPMINSD,
        MinUnsigned => VPMINUD,
        MaxSigned => VPMAXSD,
        MaxUnsigned => VPMAXUD,
        FAdd => VADDPS,
        FSub => VSUBPS,
        FMul => VMULPS,
        FDiv => VDIVPS,
        FMin => VMINPS,
        FMax => VMAXPS,
        Equal => VPCMPEQD,
        Greater => VPCMPGTD,
        Permute => VPERMD,
        JoinFirst => VUNPCKLPS,
        JoinSecond => VUNPCKHPS,
        Add64 => VPADDQ,
        Sub64 => VPSUBQ,
        Shl64 => VPSLLVQ,
        Shr64 => VPSRLVQ,
        ShuffleBytes => VPSHUFB,
        MulAddHalves => VPMADDWD,
        Shl16 | Sar16 => unreachable!("the count is a constant"),
        MulUnsigned64 => VPMULUDQ,
        MulSigned64 => VPMULDQ,
        DAdd => VADDPD,
        DSub => VSUBPD,
        DMul => VMULPD,
        DDiv => VDIVPD,
        DMin => VMINPD,
        DMax => VMAXPD,
    };
    (plain, None)
}
