//! Turns `OpLine` into spans.

use glisten_base::{HashMap, Sources, Span};
use glisten_ir::Op;

use crate::binary::{self, Instruction};

/// A file without text is made of empty lines, so a greater line number is ignored.
const MAX_LINE: u32 = 1 << 20;

/// For each file's id, the span of each of its lines.
#[derive(Default)]
pub(super) struct Lines(HashMap<u32, Vec<Span>>);

impl Lines {
    pub fn collect(instructions: &[Instruction], sources: &mut Sources) -> Lines {
        let mut texts = HashMap::<u32, String>::default();
        let mut last_lines = HashMap::<u32, u32>::default();
        let mut current = 0;
        for inst in instructions {
            match (inst.op, inst.words) {
                (Op::Source, [_, _, file, text @ ..]) => {
                    current = *file;
                    texts.insert(current, binary::text(text));
                }
                (Op::SourceContinued, text) => {
                    *texts.entry(current).or_default() += &binary::text(text)
                }
                (Op::Line, &[file, line, _]) if line <= MAX_LINE => {
                    let last = last_lines.entry(file).or_default();
                    *last = line.max(*last);
                }
                _ => {}
            }
        }
        let mut lines = Lines::default();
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
            lines.0.insert(inst.result, spans.collect());
        }
        lines
    }

    /// The place that an `OpLine` or `OpNoLine` names.
    pub fn span(&self, inst: &Instruction) -> Span {
        let &[file, line, _] = inst.words else {
            return Span::NONE;
        };
        self.0
            .get(&file)
            .and_then(|spans| spans.get((line as usize).checked_sub(1)?))
            .copied()
            .unwrap_or_default()
    }
}
