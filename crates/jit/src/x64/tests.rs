//! Checks every form that the encoder writes against iced-x86's decoder.

use iced_x86::{Decoder, Formatter, IntelFormatter, MemorySizeOptions, NumberBase};

use super::encode::*;
use super::opcodes::{self, FmaOrder};
use crate::{Isa, Relation, Relation::*, VectorOp, Width, Width::*};

/// Asserts that `write` makes exactly one instruction, which reads as `expected`.
#[track_caller]
fn check(expected: String, write: impl FnOnce(&mut Assembler)) {
    check_on(Isa::Avx2, expected, write);
}

#[track_caller]
fn check_on(isa: Isa, expected: String, write: impl FnOnce(&mut Assembler)) {
    let mut asm = Assembler::new(isa);
    write(&mut asm);
    let code = asm.finish();
    let inst = Decoder::new(64, &code, 0).decode();
    let mut formatter = IntelFormatter::new();
    let mut text = String::new();
    let options = formatter.options_mut();
    options.set_number_base(NumberBase::Decimal);
    options.set_memory_size_options(MemorySizeOptions::Never);
    options.set_signed_immediate_operands(true);
    options.set_use_pseudo_ops(false);
    options.set_show_branch_size(false);
    options.set_branch_leading_zeros(false);
    formatter.format(&inst, &mut text);
    assert_eq!((text, inst.len()), (expected, code.len()), "{code:02x?}");
}

fn general(width: Width, reg: Reg) -> String {
    let stem = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].get(usize::from(reg));
    match (width, stem) {
        (W8, Some(stem)) => format!("{}l", stem.trim_end_matches('x')),
        (W16, Some(stem)) => stem.to_string(),
        (W32, Some(stem)) => format!("e{stem}"),
        (W64, Some(stem)) => format!("r{stem}"),
        (_, None) => format!(
            "r{reg}{}",
            ["b", "w", "d", ""][(width as u32).ilog2() as usize]
        ),
    }
}

/// Every base with each kind of displacement, and every index and scale.
fn addresses() -> Vec<Rm> {
    let plain = (0..16)
        .flat_map(|base| [0, 8, -128, 128, 8128, -70_000].map(|offset| Rm::at(base, offset)));
    let indexed = (0..16u8).filter(|&index| index != RSP).flat_map(|index| {
        [1, 2, 4, 8].map(|scale| Rm::Mem {
            base: (index + scale) % 16,
            index: Some((index, scale)),
            offset: i32::from(scale / 4) * 100,
        })
    });
    plain.chain(indexed).collect()
}

fn all_operands() -> impl Iterator<Item = (Reg, Rm)> {
    (0..16).flat_map(|reg| {
        (0..16)
            .map(Rm::Reg)
            .chain(addresses())
            .map(move |rm| (reg, rm))
    })
}

fn spell(
    rm: Rm,
    register: impl Fn(Reg) -> String,
    index_register: impl Fn(Reg) -> String,
) -> String {
    let Rm::Mem {
        base,
        index,
        offset,
    } = rm
    else {
        return if let Rm::Reg(reg) = rm {
            register(reg)
        } else {
            unreachable!()
        };
    };
    let index = index.map_or(String::new(), |(reg, scale)| {
        format!("+{}*{scale}", index_register(reg)).replace("*1", "")
    });
    format!(
        "[{}{index}{}]",
        general(W64, base),
        if offset == 0 {
            String::new()
        } else {
            format!("{offset:+}")
        }
    )
}

fn integer(width: Width, rm: Rm) -> String {
    spell(rm, |reg| general(width, reg), |reg| general(W64, reg))
}

/// Checks a form with every register that the instruction set has in each place.
fn check_vector(isa: Isa, name: &str, form: Vex, operands: &str, masking: Masking) {
    let file_at = |place: char| {
        operands
            .split(' ')
            .find(|operand| operand.ends_with(place))
            .map(|operand| operand.as_bytes()[0])
    };
    let count = |place: char| match file_at(place) {
        None => 1,
        Some(b'k' | b'K') => 8,
        Some(b'e' | b'E' | b'Q') => 16,
        _ => {
            if isa.has_mask_registers() {
                32
            } else {
                16
            }
        }
    };
    let gathers = (0..count('m')).map(|index| Rm::Mem {
        base: index / 2,
        index: Some((index, 4)),
        offset: 64,
    });
    let rms: Vec<Rm> = match file_at('m') {
        Some(b'G') => gathers.collect(),
        Some(b'M') => addresses(),
        Some(file) if file.is_ascii_uppercase() => (0..count('m')).map(Rm::Reg).collect(),
        _ => (0..count('m')).map(Rm::Reg).chain(addresses()).collect(),
    };
    for (reg, rm) in (0..count('r')).flat_map(|reg| rms.iter().map(move |&rm| (reg, rm))) {
        let second = (reg * 7 + 5) % count('v');
        if matches!(rm, Rm::Mem { index: Some((index, _)), .. } if operands.contains('G') && [reg, second].contains(&index))
        {
            continue;
        }
        let word = |operand: &str| {
            let register =
                |number: Reg| match (operand.as_bytes()[0].to_ascii_lowercase(), isa.lanes()) {
                    (b'e', _) => general(W32, number),
                    (b'q', _) => general(W64, number),
                    (b'k', _) => format!("k{number}"),
                    (b'x', _) | (b'h', 8) => format!("xmm{number}"),
                    (b'h', _) | (_, 8) => format!("ymm{number}"),
                    _ => format!("zmm{number}"),
                };
            match operand.as_bytes() {
                b"#" => "112".into(),
                b"y#" => register(7),
                b"Gm" => spell(rm, register, register),
                [_, b'm'] => spell(rm, register, |index| general(W64, index)),
                [_, place] => register(if *place == b'r' { reg } else { second }),
                _ => unreachable!(),
            }
        };
        let mut words: Vec<String> = operands.split(' ').map(word).collect();
        words[0] += &match masking {
            Masking::All => String::new(),
            // The formatter gives a gather's mask as an operand.
            Masking::Merge(mask) if operands.contains('G') => format!(",k{mask}"),
            Masking::Merge(mask) => format!("{{k{mask}}}"),
            Masking::Zero(mask) => format!("{{k{mask}}}{{z}}"),
        };
        let immediate = operands.contains('#').then_some(0x70);
        check_on(
            isa,
            format!("{name} {}", words.join(",")),
            |asm| match masking {
                _ if name.starts_with('k') => asm.mask(form, reg, second, rm),
                Masking::All => asm.vector(form, reg, second, rm, immediate),
                _ => asm.evex(form, reg, second, rm, immediate, masking),
            },
        );
    }
}

const ISAS: [Isa; 3] = [Isa::Avx2, Isa::Avx512Narrow, Isa::Avx512];

#[test]
fn vector_instructions() {
    for (isa, &(name, form, operands)) in ISAS
        .into_iter()
        .flat_map(|isa| opcodes::ALL.iter().map(move |row| (isa, row)))
    {
        let name = name.split('_').next().unwrap().to_lowercase();
        let check =
            |name: &str, operands: &str, masking| check_vector(isa, name, form, operands, masking);
        match (&*name, form.evex, isa.has_mask_registers()) {
            (_, _, false) if name.starts_with('k') => {}
            (_, _, true) if name.starts_with('k') => check(
                &name.replace('w', if isa.lanes() == 8 { "b" } else { "w" }),
                operands,
                Masking::All,
            ),
            (_, Evex::Only, false) | (_, Evex::Vex, true) => {}
            (_, _, false) => check(&name, operands, Masking::All),
            ("vpand" | "vpandn" | "vpor" | "vpxor", ..) => {
                check(&format!("{name}d"), operands, Masking::All)
            }
            ("vpcmpeqd" | "vpcmpgtd" | "vcmpps" | "vcmppd", ..) => {
                check(&name, &operands.replace("yr", "kr"), Masking::All)
            }
            ("vpgatherdd", ..) => check(&name, "yr Gm", Masking::Merge(3)),
            ("vblendmps" | "vmovups", Evex::Words | Evex::Only, _) => {
                let masked = if operands.starts_with('M') {
                    Masking::Merge(7)
                } else {
                    Masking::Zero(1)
                };
                for masking in [Masking::All, Masking::Merge(6), masked] {
                    check(&name, operands, masking);
                }
            }
            _ => check(
                &name.replace("round", "rndscale").replace("128", "32x4"),
                operands,
                Masking::All,
            ),
        }
    }
}

#[test]
fn fused_multiply_adds_and_shifts() {
    for isa in ISAS {
        for (order, digits) in [
            (FmaOrder::ProductWithMemory, 132),
            (FmaOrder::AddMemory, 213),
            (FmaOrder::Accumulate, 231),
        ] {
            for bits in 0..8 {
                let [wide, product, addend] = [1, 2, 4].map(|bit| usize::from(bits & bit != 0));
                let name = format!(
                    "vf{}m{}{digits}p{}",
                    ["", "n"][product],
                    ["add", "sub"][addend],
                    ["s", "d"][wide]
                );
                check_vector(
                    isa,
                    &name,
                    opcodes::fma(order, wide == 1, product == 1, addend == 1),
                    "yr yv ym",
                    Masking::All,
                );
            }
        }
        let file = if isa.lanes() == 8 { "ymm" } else { "zmm" };
        let count = if isa.has_mask_registers() { 32 } else { 16 };
        let rotation = isa
            .has_mask_registers()
            .then_some((VectorOp::RotateLeft, "vprold"));
        for (op, name) in [
            (VectorOp::Shl, "vpslld"),
            (VectorOp::Shr, "vpsrld"),
            (VectorOp::Sar, "vpsrad"),
        ]
        .into_iter()
        .chain(rotation)
        {
            let (form, number) = opcodes::shift_by_constant(op).unwrap();
            for (to, from) in (0..count).flat_map(|to| (0..count).map(move |from| (to, from))) {
                check_on(isa, format!("{name} {file}{to},{file}{from},9"), |asm| {
                    asm.vector(form, number, to, Rm::Reg(from), Some(9))
                });
            }
        }
    }
}

const RELATIONS: [(Relation, &str); 10] = [
    (Equal, "e"),
    (NotEqual, "ne"),
    (Below, "b"),
    (NotBelow, "ae"),
    (BelowOrEqual, "be"),
    (Above, "a"),
    (Less, "l"),
    (NotLess, "ge"),
    (LessOrEqual, "le"),
    (Greater, "g"),
];
const SHIFTS: [(Shift, &str); 3] = [
    (Shift::Shl, "shl"),
    (Shift::Shr, "shr"),
    (Shift::Sar, "sar"),
];

#[test]
fn integer_instructions() {
    for (reg, rm) in all_operands() {
        let is_memory = !matches!(rm, Rm::Reg(_));
        for width in [W8, W16, W32, W64] {
            let r = general(width, reg);
            let m = integer(width, rm);
            check(format!("mov {m},{r}"), |asm| asm.store(width, rm, reg));
            if is_memory && width != W8 {
                check(format!("lock xadd {m},{r}"), |asm| {
                    asm.locked_add(width, rm, reg)
                });
                check(format!("lock cmpxchg {m},{r}"), |asm| {
                    asm.locked_compare_exchange(width, rm, reg)
                });
            }
            if matches!(width, W8 | W16) {
                check(format!("movzx {},{m}", general(W32, reg)), |asm| {
                    asm.load(width, reg, rm)
                });
                continue;
            }
            check(format!("mov {r},{m}"), |asm| asm.load(width, reg, rm));
            check(format!("imul {r},{m}"), |asm| asm.multiply(width, reg, rm));
            if rm != Rm::Reg(reg) {
                check(format!("imul {r},{m},-900"), |asm| {
                    asm.multiply_immediate(width, reg, rm, -900)
                });
            }
            if is_memory {
                check(format!("lea {r},{m}"), |asm| asm.lea(width, reg, rm));
            }
            for (op, name) in [
                (Alu::Add, "add"),
                (Alu::Or, "or"),
                (Alu::And, "and"),
                (Alu::Sub, "sub"),
                (Alu::Xor, "xor"),
                (Alu::Cmp, "cmp"),
            ] {
                check(format!("{name} {r},{m}"), |asm| asm.alu(op, width, reg, rm));
                let value = [-128, 127, 128, -100_000][usize::from(reg % 4)];
                check(format!("{name} {m},{value}"), |asm| {
                    asm.alu_immediate(op, width, rm, value)
                });
            }
            for (op, name) in SHIFTS {
                check(
                    format!("{name}x {r},{m},{}", general(width, 15 - reg)),
                    |asm| asm.shift(op, width, reg, rm, 15 - reg),
                );
                check(format!("{name} {r},5"), |asm| {
                    asm.shift_immediate(op, width, reg, 5)
                });
            }
        }
        let r = general(W64, reg);
        let m = integer(W64, rm);
        check(format!("tzcnt {r},{m}"), |asm| asm.trailing_zeros(reg, rm));
        check(format!("jmp {m}"), |asm| asm.jump_through(rm));
        check(format!("call {m}"), |asm| asm.call_through(rm));
        for (relation, name) in RELATIONS {
            check(format!("cmov{name} {r},{m}"), |asm| {
                asm.move_if(relation, reg, rm)
            })
        }
    }
    for reg in 0..16 {
        check(format!("mov {},77", general(W32, reg)), |asm| {
            asm.constant(reg, 77)
        });
        check(format!("mov {},4294967296", general(W64, reg)), |asm| {
            asm.constant(reg, 1 << 32)
        });
        check(format!("push {}", general(W64, reg)), |asm| asm.push(reg));
        check(format!("pop {}", general(W64, reg)), |asm| asm.pop(reg));
        for (relation, name) in RELATIONS {
            check(format!("set{name} {}", general(W8, reg)), |asm| {
                asm.set_if(relation, reg)
            })
        }
    }
    check("ret".into(), Assembler::ret);
    check("vzeroupper".into(), Assembler::zero_upper);
}

#[test]
fn labels_are_relative_to_the_end_of_the_instruction() {
    let to_start = |expected: String, write: &dyn Fn(&mut Assembler, Label)| {
        check(expected, |asm| {
            let label = asm.label();
            asm.bind(label);
            write(asm, label);
        });
    };
    to_start("jmp 0".into(), &Assembler::jump);
    to_start("call 0".into(), &Assembler::call);
    for (relation, name) in RELATIONS {
        to_start(format!("j{name} 0"), &|asm, label| {
            asm.jump_if(relation, label)
        })
    }
    to_start("lea rax,[0]".into(), &|asm, label| {
        asm.lea(W64, RAX, Rm::Label(label))
    });
    to_start("vroundps ymm9,[0],3".into(), &|asm, label| {
        asm.vex(opcodes::VROUNDPS, 9, 0, Rm::Label(label), Some(3))
    });
}

#[test]
fn padding_is_made_of_no_ops() {
    for length in 1..32 {
        let mut asm = Assembler::new(Isa::Avx2);
        asm.code.resize(length, 0x90);
        asm.align(32);
        assert_eq!(asm.code.len(), 32);
        assert!(
            Decoder::new(64, &asm.code, 0)
                .iter()
                .all(|inst| inst.mnemonic() == iced_x86::Mnemonic::Nop)
        );
    }
}

#[test]
fn pop_has_its_short_form() {
    let mut asm = Assembler::new(Isa::Avx2);
    asm.pop(3);
    asm.pop(12);
    assert_eq!(asm.finish(), [0x5b, 0x41, 0x5c]);
}
