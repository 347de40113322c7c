//! Encodes instructions into words.

use glisten_ir::Op;

use crate::binary::encode_text;

const MAX_WORDS: usize = glisten_base::limits::INSTRUCTION_WORDS.most as usize;

#[derive(Default)]
pub(super) struct Section {
    pub words: Vec<u32>,
    /// An instruction did not fit its 16-bit word count.
    pub overflowed: bool,
}

impl Section {
    #[inline]
    pub fn push(&mut self, op: Op, operands: &[u32]) {
        let start = self.begin();
        self.words.extend_from_slice(operands);
        self.end(start, op);
    }

    /// An instruction whose operands come in two parts.
    #[inline]
    pub fn push_both(&mut self, op: Op, first: &[u32], rest: &[u32]) {
        let start = self.begin();
        self.words.extend_from_slice(first);
        for &word in rest {
            self.words.push(word);
        }
        self.end(start, op);
    }

    /// An instruction whose last operand is a string.
    pub fn with_text(&mut self, op: Op, operands: &[u32], text: &str) {
        let start = self.begin();
        self.words.extend_from_slice(operands);
        encode_text(text, &mut self.words);
        self.end(start, op);
    }

    /// `OpSource` with text of any length.
    pub fn source_text(&mut self, operands: &[u32], text: &str) {
        let (first, mut rest) = text.split_at(text.floor_char_boundary((MAX_WORDS - 8) * 4));
        self.with_text(Op::Source, operands, first);
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary((MAX_WORDS - 8) * 4));
            self.with_text(Op::SourceContinued, &[], piece);
        }
    }

    #[inline]
    pub fn begin(&mut self) -> usize {
        if self.words.capacity() == 0 {
            self.words.reserve(256);
        }
        self.words.push(0);
        self.words.len() - 1
    }

    #[inline]
    pub fn end(&mut self, start: usize, op: Op) {
        let count = self.words.len() - start;
        self.overflowed |= count > MAX_WORDS;
        self.words[start] = (count as u32) << 16 | op.opcode();
    }
}
