//! Turns `OpLine` and `DebugLine` into spans.

use glisten_base::{HashMap, Sources, Span};
use glisten_ir::Op;

use crate::DebugInfo;
use crate::binary::{self, Binary, Instruction};
use crate::write::Debug;

/// A file without text is made of empty lines, so a greater line number is ignored.
const MAX_LINE: u32 = 1 << 20;

/// The debug information that a module has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Debugging {
    pub has_lines: bool,
    pub info: Option<DebugInfo>,
}

impl Debugging {
    pub fn of(words: &[u32]) -> Debugging {
        let Ok(Binary { instructions, .. }) = Binary::parse(words) else {
            return Debugging::default();
        };
        let described = Described::collect(&instructions);
        let info = if described.texts.is_empty() {
            DebugInfo::WithoutText
        } else {
            DebugInfo::WithText
        };
        Debugging {
            has_lines: instructions.iter().any(|inst| inst.op == Op::Line),
            info: described.set.map(|_| info),
        }
    }
}

/// What any revision of `NonSemantic.Shader.DebugInfo` says of files. A file goes by the id of its name.
#[derive(Default)]
pub(super) struct Described {
    set: Option<u32>,
    pub numbers: HashMap<u32, u32>,
    /// For each `DebugSource`, its file.
    files: HashMap<u32, u32>,
    texts: HashMap<u32, String>,
}

impl Described {
    pub fn collect(instructions: &[Instruction]) -> Described {
        let is_import = |inst: &&Instruction| {
            inst.op == Op::ExtInstImport
                && binary::text(inst.words).starts_with("NonSemantic.Shader.DebugInfo.")
        };
        let mut head = instructions
            .iter()
            .take_while(|inst| inst.op != Op::MemoryModel);
        let mut described = Described {
            set: head.find(is_import).map(|inst| inst.result),
            ..Described::default()
        };
        if described.set.is_none() {
            return described;
        }
        let mut strings = HashMap::default();
        let mut current = 0;
        for inst in instructions {
            let mut piece = None;
            match (inst.op, inst.words) {
                (Op::String, text) => _ = strings.insert(inst.result, text),
                (Op::Constant, &[number]) => _ = described.numbers.insert(inst.result, number),
                _ => {}
            }
            if let Some([file, text @ ..]) = described.operands(inst, Debug::Source) {
                current = *file;
                described.files.insert(inst.result, current);
                piece = text.first();
            } else if let Some(text) = described.operands(inst, Debug::SourceContinued) {
                piece = text.first();
            }
            if let Some(text) = piece.and_then(|id| strings.get(id)) {
                *described.texts.entry(current).or_default() += &binary::text(text);
            }
        }
        described
    }

    pub fn operands<'a>(&self, inst: &Instruction<'a>, what: Debug) -> Option<&'a [u32]> {
        match (inst.op, inst.words) {
            (Op::ExtInst, [set, number, rest @ ..])
                if Some(*set) == self.set && *number == what as u32 =>
            {
                Some(rest)
            }
            _ => None,
        }
    }

    /// The file and the line that an instruction names.
    fn place(&self, inst: &Instruction) -> Option<(u32, u32)> {
        if let (Op::Line, &[file, line, _]) = (inst.op, inst.words) {
            return Some((file, line));
        }
        let [source, line, ..] = self.operands(inst, Debug::Line)? else {
            return None;
        };
        Some((*self.files.get(source)?, *self.numbers.get(line)?))
    }
}

#[derive(Default)]
pub(super) struct Lines {
    /// For each file, the span of each of its lines.
    spans: HashMap<u32, Vec<Span>>,
    described: Described,
}

impl Lines {
    pub fn collect(instructions: &[Instruction], sources: &mut Sources) -> Lines {
        let mut described = Described::collect(instructions);
        let mut texts = std::mem::take(&mut described.texts);
        let mut last_lines = HashMap::<u32, u32>::default();
        let mut current = 0;
        for inst in instructions {
            match (inst.op, inst.words) {
                (Op::Source, [_, _, file, text @ ..]) if !text.is_empty() => {
                    current = *file;
                    texts.insert(current, binary::text(text));
                }
                (Op::SourceContinued, text) => {
                    *texts.entry(current).or_default() += &binary::text(text)
                }
                _ => {}
            }
            if let Some((file, line @ ..=MAX_LINE)) = described.place(inst) {
                let last = last_lines.entry(file).or_default();
                *last = line.max(*last);
            }
        }
        let mut lines = Lines {
            spans: HashMap::default(),
            described,
        };
        for inst in instructions.iter().filter(|inst| inst.op == Op::String) {
            let Some(&last) = last_lines.get(&inst.result) else {
                continue;
            };
            let mut text = texts.get(&inst.result).map_or("", String::as_str);
            // Under SPIR-V 1.0, glslang lists its options before the source.
            if text.starts_with("// OpModuleProcessed") {
                text = text
                    .split_once("#line 1\n")
                    .map_or(text, |(_, source)| source);
            }
            let text = text.to_owned()
                + &"\n".repeat((last as usize).saturating_sub(text.lines().count()));
            let Some(file) = sources.add(binary::text(inst.words).into(), text.into(), Span::NONE)
            else {
                break;
            };
            let mut end = sources.files[file].start;
            let spans = sources.files[file].text.split_inclusive('\n').map(|line| {
                end += line.len() as u32;
                let start = end - line.trim_start_matches([' ', '\t']).len() as u32;
                Span {
                    start,
                    end: start + line.trim().len() as u32,
                }
            });
            lines.spans.insert(inst.result, spans.collect());
        }
        lines
    }

    /// The place that an instruction names.
    pub fn span(&self, inst: &Instruction) -> Option<Span> {
        let (file, line) = self.described.place(inst)?;
        self.spans
            .get(&file)?
            .get((line as usize).checked_sub(1)?)
            .copied()
    }
}
