//! Encodes x86-64 instructions: the legacy forms for integers, and VEX or EVEX for vectors.

use crate::{Isa, Relation, Width};

/// The number of a general, vector or mask register.
pub type Reg = u8;

pub const RAX: Reg = 0;
pub const RSP: Reg = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// The register or memory operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rm {
    Reg(Reg),
    /// `base + index * scale + offset`; a gather's index is a vector register.
    Mem {
        base: Reg,
        index: Option<(Reg, u8)>,
        offset: i32,
    },
    Label(Label),
}

impl Rm {
    pub fn at(base: Reg, offset: i32) -> Rm {
        Rm::Mem {
            base,
            index: None,
            offset,
        }
    }

    /// The X and B bits of a prefix. In EVEX, X is also the fifth bit of a register.
    fn extension_bits(self) -> u8 {
        match self {
            Rm::Reg(base) => base >> 3,
            Rm::Mem { base, index, .. } => index.map_or(0, |(index, _)| index >> 2 & 2) | base >> 3,
            Rm::Label(_) => 0,
        }
    }
}

/// A VEX opcode.
#[derive(Clone, Copy, Debug)]
pub struct Vex {
    /// 0 for none, then 66, F3, F2.
    pub prefix: u8,
    /// 1 for 0F, then 0F38, 0F3A.
    pub map: u8,
    pub opcode: u8,
    pub w: bool,
    /// A whole vector, or else 128 bits.
    pub long: bool,
    pub evex: Evex,
}

/// How EVEX encodes the same opcode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evex {
    /// It does not.
    Vex,
    /// With 32-bit lanes, and a whole vector in memory.
    Words,
    /// The same with 64-bit lanes, which sets W.
    Quads,
    /// With less than a vector in memory.
    Part,
    /// Like `Words`, and VEX has no such instruction.
    Only,
}

/// The lanes that an EVEX instruction writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Masking {
    All,
    /// Those of a mask register. The others keep their value.
    Merge(Reg),
    Zero(Reg),
}

/// The arithmetic instructions that share one encoding, by their number in it.
#[derive(Clone, Copy, Debug)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy, Debug)]
pub enum Shift {
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

fn condition_code(relation: Relation) -> u8 {
    [0x4, 0x5, 0x2, 0x3, 0x6, 0x7, 0xc, 0xd, 0xe, 0xf][relation as usize]
}

pub struct Assembler {
    pub isa: Isa,
    pub code: Vec<u8>,
    positions: Vec<u32>,
    /// Where a displacement to a label goes, and the end of its instruction.
    fixups: Vec<(u32, u32, Label)>,
}

impl Assembler {
    pub fn new(isa: Isa) -> Assembler {
        Assembler {
            isa,
            code: Vec::new(),
            positions: Vec::new(),
            fixups: Vec::new(),
        }
    }

    pub fn label(&mut self) -> Label {
        self.positions.push(u32::MAX);
        Label(self.positions.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.positions[label.0 as usize] = self.code.len() as u32;
    }

    /// Forgets the code after the first `length` bytes.
    pub fn rewind(&mut self, length: usize) {
        self.code.truncate(length);
        self.fixups.truncate(
            self.fixups
                .partition_point(|&(at, ..)| (at as usize) < length),
        );
    }

    pub fn finish(mut self) -> Vec<u8> {
        for (at, end, label) in self.fixups {
            let distance = self.positions[label.0 as usize].wrapping_sub(end);
            self.code[at as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        self.code
    }

    /// Pads with no-ops that are cheap to run through.
    pub fn align(&mut self, bytes: usize) {
        const NOP: [u8; 8] = [0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0];
        loop {
            match self.code.len().next_multiple_of(bytes) - self.code.len() {
                0 => return,
                gap @ ..8 => self
                    .code
                    .extend(std::iter::repeat_n(0x66, gap.min(3) - 1).chain([0x90])),
                _ => self.code.extend(NOP),
            }
        }
    }

    fn displacement(&mut self, label: Label, bytes_after: usize) {
        let at = self.code.len() as u32;
        self.fixups.push((at, at + 4 + bytes_after as u32, label));
        self.code.extend([0; 4]);
    }

    /// A short displacement counts in `unit`, and is not used without one.
    fn operands(&mut self, reg: Reg, rm: Rm, unit: Option<i32>, immediate: &[u8]) {
        let reg = (reg & 7) << 3;
        match rm {
            Rm::Reg(other) => self.code.push(0xc0 | reg | other & 7),
            Rm::Label(label) => {
                self.code.push(reg | 5);
                self.displacement(label, immediate.len());
            }
            Rm::Mem {
                base,
                index,
                offset,
            } => {
                // Without a displacement, the numbers of rbp and r13 mean something else.
                let (mode, length, offset) = match unit
                    .filter(|unit| offset % unit == 0)
                    .map(|unit| offset / unit)
                {
                    _ if offset == 0 && base & 7 != 5 => (0, 0, 0),
                    Some(units @ -128..=127) => (0x40, 1, units),
                    _ => (0x80, 4, offset),
                };
                match index {
                    Some((index, scale)) => self.code.extend([
                        mode | reg | 4,
                        (scale.ilog2() as u8) << 6 | (index & 7) << 3 | base & 7,
                    ]),
                    None if base & 7 == RSP => self.code.extend([mode | reg | 4, 0x24]),
                    None => self.code.push(mode | reg | base & 7),
                }
                self.code.extend(&offset.to_le_bytes()[..length]);
            }
        }
        self.code.extend(immediate);
    }

    fn legacy(&mut self, width: Width, opcode: &[u8], reg: Reg, rm: Rm, immediate: &[u8]) {
        if width == Width::W16 {
            self.code.push(0x66);
        }
        let rex = u8::from(width == Width::W64) << 3 | reg >> 3 << 2 | rm.extension_bits();
        // With a prefix, byte registers 4 to 7 are the low bytes of their own general registers.
        if rex != 0 || width == Width::W8 {
            self.code.push(0x40 | rex);
        }
        self.code.extend(opcode);
        self.operands(reg, rm, Some(1), immediate);
    }

    /// `second` is the operand in the prefix; 0 where there is none.
    pub fn vex(&mut self, form: Vex, reg: Reg, second: Reg, rm: Rm, immediate: Option<u8>) {
        let last = !second << 3 & 0x78 | u8::from(form.long) << 2 | form.prefix;
        let inverted = !(reg >> 3 << 2 | rm.extension_bits()) << 5;
        if form.map == 1 && !form.w && rm.extension_bits() == 0 {
            self.code
                .extend([0xc5, inverted & 0x80 | last, form.opcode]);
        } else {
            self.code.extend([
                0xc4,
                inverted | form.map,
                u8::from(form.w) << 7 | last,
                form.opcode,
            ]);
        }
        self.operands(reg, rm, Some(1), immediate.as_slice());
    }

    pub fn evex(
        &mut self,
        form: Vex,
        reg: Reg,
        second: Reg,
        rm: Rm,
        immediate: Option<u8>,
        masking: Masking,
    ) {
        debug_assert!(form.evex != Evex::Vex);
        let bytes = if form.long { 4 * self.isa.lanes() } else { 16 };
        // A gather has no second operand, and takes its fifth bit for the index.
        let fifth = if let Rm::Mem {
            index: Some((index, _)),
            ..
        } = rm
        {
            index | second
        } else {
            second
        } >> 4;
        let mask = match masking {
            Masking::All => 0,
            Masking::Merge(mask) => mask,
            Masking::Zero(mask) => 0x80 | mask,
        };
        self.code.extend([
            0x62,
            !((reg & 8) << 4 | rm.extension_bits() << 5 | reg & 16) & 0xf0 | form.map,
            u8::from(form.w || form.evex == Evex::Quads) << 7
                | !second << 3 & 0x78
                | 4
                | form.prefix,
            (bytes.ilog2() as u8 - 4) << 5 | (fifth ^ 1) << 3 | mask,
            form.opcode,
        ]);
        self.operands(
            reg,
            rm,
            (form.evex != Evex::Part).then_some(bytes as i32),
            immediate.as_slice(),
        );
    }

    /// In the encoding of the instruction set.
    pub fn vector(&mut self, form: Vex, reg: Reg, second: Reg, rm: Rm, immediate: Option<u8>) {
        if self.isa.has_mask_registers() {
            self.evex(form, reg, second, rm, immediate, Masking::All)
        } else {
            self.vex(form, reg, second, rm, immediate)
        }
    }

    /// An instruction on mask registers. A prefix turns the form for 16 lanes into that for 8.
    pub fn mask(&mut self, form: Vex, reg: Reg, second: Reg, rm: Rm) {
        self.vex(
            Vex {
                prefix: u8::from(self.isa.lanes() == 8),
                ..form
            },
            reg,
            second,
            rm,
            None,
        );
    }

    /// Zero-extends.
    pub fn load(&mut self, width: Width, to: Reg, from: Rm) {
        match width {
            Width::W8 => self.legacy(width, &[0x0f, 0xb6], to, from, &[]),
            Width::W16 => self.legacy(Width::W32, &[0x0f, 0xb7], to, from, &[]),
            _ => self.legacy(width, &[0x8b], to, from, &[]),
        }
    }

    pub fn store(&mut self, width: Width, to: Rm, from: Reg) {
        self.legacy(
            width,
            &[if width == Width::W8 { 0x88 } else { 0x89 }],
            from,
            to,
            &[],
        );
    }

    /// Leaves the flags alone.
    pub fn constant(&mut self, to: Reg, bits: u64) {
        let wide = bits > u32::MAX.into();
        if wide || to >= 8 {
            self.code.push(0x40 | u8::from(wide) << 3 | to >> 3);
        }
        self.code.push(0xb8 | to & 7);
        self.code
            .extend(&bits.to_le_bytes()[..if wide { 8 } else { 4 }]);
    }

    pub fn lea(&mut self, width: Width, to: Reg, address: Rm) {
        self.legacy(width, &[0x8d], to, address, &[]);
    }

    pub fn alu(&mut self, op: Alu, width: Width, to: Reg, from: Rm) {
        self.legacy(width, &[(op as u8) << 3 | 3], to, from, &[]);
    }

    pub fn alu_immediate(&mut self, op: Alu, width: Width, to: Rm, value: i32) {
        let short = i8::try_from(value).is_ok();
        self.legacy(
            width,
            &[if short { 0x83 } else { 0x81 }],
            op as u8,
            to,
            &value.to_le_bytes()[..if short { 1 } else { 4 }],
        );
    }

    pub fn multiply(&mut self, width: Width, to: Reg, by: Rm) {
        self.legacy(width, &[0x0f, 0xaf], to, by, &[]);
    }

    pub fn multiply_immediate(&mut self, width: Width, to: Reg, from: Rm, value: i32) {
        self.legacy(width, &[0x69], to, from, &value.to_le_bytes());
    }

    pub fn shift_immediate(&mut self, op: Shift, width: Width, reg: Reg, count: u8) {
        self.legacy(width, &[0xc1], op as u8, Rm::Reg(reg), &[count]);
    }

    pub fn shift(&mut self, op: Shift, width: Width, to: Reg, from: Rm, count: Reg) {
        let prefix = match op {
            Shift::Shl => 1,
            Shift::Sar => 2,
            Shift::Shr => 3,
        };
        self.vex(
            Vex {
                prefix,
                map: 2,
                opcode: 0xf7,
                w: width == Width::W64,
                long: false,
                evex: Evex::Vex,
            },
            to,
            count,
            from,
            None,
        );
    }

    pub fn trailing_zeros(&mut self, to: Reg, from: Rm) {
        self.code.push(0xf3);
        self.legacy(Width::W64, &[0x0f, 0xbc], to, from, &[]);
    }

    /// Sets the low byte.
    pub fn set_if(&mut self, relation: Relation, to: Reg) {
        self.legacy(
            Width::W8,
            &[0x0f, 0x90 | condition_code(relation)],
            0,
            Rm::Reg(to),
            &[],
        );
    }

    pub fn move_if(&mut self, relation: Relation, to: Reg, from: Rm) {
        self.legacy(
            Width::W64,
            &[0x0f, 0x40 | condition_code(relation)],
            to,
            from,
            &[],
        );
    }

    pub fn locked_add(&mut self, width: Width, memory: Rm, value: Reg) {
        self.code.push(0xf0);
        self.legacy(width, &[0x0f, 0xc1], value, memory, &[]);
    }

    /// The expected value is in rax, and the old one comes back there.
    pub fn locked_compare_exchange(&mut self, width: Width, memory: Rm, value: Reg) {
        self.code.push(0xf0);
        self.legacy(width, &[0x0f, 0xb1], value, memory, &[]);
    }

    pub fn push(&mut self, reg: Reg) {
        self.with_register_in_opcode(0x50, reg);
    }

    pub fn pop(&mut self, reg: Reg) {
        self.with_register_in_opcode(0x58, reg);
    }

    /// Valgrind knows only this form of `pop`.
    fn with_register_in_opcode(&mut self, opcode: u8, reg: Reg) {
        if reg >= 8 {
            self.code.push(0x41);
        }
        self.code.push(opcode | reg & 7);
    }

    /// Any locked instruction orders all accesses around it, and is faster than `mfence`.
    pub fn fence(&mut self) {
        self.code.push(0xf0);
        self.alu_immediate(Alu::Or, Width::W32, Rm::at(RSP, 0), 0);
    }

    pub fn jump(&mut self, label: Label) {
        self.code.push(0xe9);
        self.displacement(label, 0);
    }

    pub fn jump_if(&mut self, relation: Relation, label: Label) {
        self.code.extend([0x0f, 0x80 | condition_code(relation)]);
        self.displacement(label, 0);
    }

    pub fn jump_through(&mut self, pointer: Rm) {
        self.legacy(Width::W32, &[0xff], 4, pointer, &[]);
    }

    pub fn call(&mut self, label: Label) {
        self.code.push(0xe8);
        self.displacement(label, 0);
    }

    pub fn call_through(&mut self, pointer: Rm) {
        self.legacy(Width::W32, &[0xff], 2, pointer, &[]);
    }

    pub fn ret(&mut self) {
        self.code.push(0xc3);
    }

    /// Needed before code that may use SSE.
    pub fn zero_upper(&mut self) {
        self.code.extend([0xc5, 0xf8, 0x77]);
    }
}
