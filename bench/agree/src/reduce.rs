//! Shortens a program that shows a fault.

use crate::program::Program;

/// Drops lines, and blocks of them, for as long as the program `still_fails`. The generator puts all that
/// keeps a statement defined on its own line or on that of a declaration, so what compiles is still defined.
pub fn reduce(mut program: Program, mut still_fails: impl FnMut(&Program) -> bool) -> Program {
    loop {
        let length = program.source.len();
        for first in (0..program.source.lines().count()).rev() {
            let lines: Vec<&str> = program.source.lines().collect();
            let mut depth = 0;
            let closes = |line: &&str| {
                depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
                depth <= 0
            };
            let Some(last) = lines[first..].iter().position(closes) else {
                continue;
            };
            if depth != 0 {
                continue;
            }
            let source = [&lines[..first], &lines[first + last + 1..]]
                .concat()
                .join("\n");
            let shorter = Program {
                source,
                ..program.clone()
            };
            if !lines[first].starts_with(['#', '}'])
                && !lines[first].ends_with("// kept")
                && still_fails(&shorter)
            {
                program = shorter;
            }
        }
        if program.source.len() == length {
            return program;
        }
    }
}
