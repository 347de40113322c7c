//! Turns debug information into [marks](glisten_ir::marks), where those are asked for.
//!
//! Each new line is a statement. A module that describes no variables has only their names, so there a variable is
//! declared in each block that uses it. So is one that is described before its scope begins.

use glisten_base::{HashMap, HashSet, Span, Symbol};
use glisten_ir::marks::PARAMETER_DEPTH;
use glisten_ir::*;

use super::Code;
use crate::binary::Instruction;
use crate::write::Debug;

/// What glslang calls the variables that it adds. Those of other compilers have names that no source could have.
const TEMPORARIES: [&str; 5] = ["param", "indexable", "tempArg", "tempReturn", "flattenTemp"];

#[derive(Default)]
pub(super) struct Marking {
    /// A line that has been named, and has no code yet.
    pending: Option<Span>,
    /// The line of the block's last statement.
    marked: Span,
    /// The depth of the current scope, and of the inlined call that it lies in.
    depth: u32,
    call_depth: u32,
    /// The scopes that have been met, each with the depth of its call.
    opened: HashSet<[u32; 2]>,
    declared_in_block: HashSet<InstId>,
    /// The name and the depth of each variable that was described early.
    early: HashMap<InstId, (Symbol, u32)>,
}

impl Code<'_> {
    /// Comes before each instruction.
    pub(super) fn note_debug_information(&mut self, inst: &Instruction) {
        let Some(scopes) = &self.reader.scopes else {
            return;
        };
        let operands = |what| scopes.described.operands(inst, what);
        if let Some(span) = self.reader.lines.span(inst) {
            self.marking.pending = Some(span);
        } else if let Some([scope, inlined @ ..]) = operands(Debug::Scope) {
            self.marking.call_depth = inlined.first().map_or(0, |&call| scopes.depth(call));
            self.marking.depth = self.marking.call_depth + scopes.depth(*scope);
            let is_new = self
                .marking
                .opened
                .insert([*scope, self.marking.call_depth]);
            if is_new && self.marking.depth > PARAMETER_DEPTH {
                self.out.mark_scope(self.marking.depth);
            }
        } else if let Some([function, ..]) = operands(Debug::FunctionDefinition) {
            if let Some(name) = scopes.name(*function, &[]) {
                self.out.func.name = Some(self.out.module.names.intern(&name));
            }
        } else if let Some([variable, value, _, indices @ ..]) =
            operands(Debug::Declare).or(operands(Debug::Value))
            && let Some(name) = scopes.name(*variable, indices)
            && let Some(depth) = scopes.depth_of_variable(*variable)
            && let Ok(value) = self.value(*value)
        {
            let name = self.out.module.names.intern(&name);
            let depth = (self.marking.call_depth + depth).max(PARAMETER_DEPTH);
            let variable = value
                .as_inst()
                .filter(|&id| self.out.func.insts[id].op == Op::Variable);
            match variable {
                Some(id) if depth > self.marking.depth.max(PARAMETER_DEPTH) => {
                    self.marking.early.insert(id, (name, depth));
                }
                _ => self.out.mark_variable(name, value, depth, None),
            }
        }
    }

    /// Comes before an instruction that does something, with these operands.
    pub(super) fn mark_before(&mut self, operands: &[Operand]) {
        if self.reader.scopes.is_none() {
            return;
        }
        if let Some(span) = self.marking.pending.take()
            && std::mem::replace(&mut self.marking.marked, span) != span
        {
            let depth = self.marking.depth.max(PARAMETER_DEPTH);
            self.out.mark_statement(span, depth);
        }
        for id in operands.iter().filter_map(|it| it.as_value()?.as_inst()) {
            if let Some(&(name, depth)) = self.marking.early.get(&id) {
                if self.marking.declared_in_block.insert(id) {
                    let depth = depth.min(self.marking.depth).max(PARAMETER_DEPTH);
                    self.out.mark_variable(name, Value::Inst(id), depth, None);
                }
            } else if self.out.func.insts[id].op == Op::Variable {
                self.mark_by_name(id);
            }
        }
    }

    pub(super) fn mark_end_of_block(&mut self) {
        self.mark_before(&[]);
        self.marking.marked = Span::NONE;
        self.marking.declared_in_block.clear();
    }

    /// For a variable, a parameter or a value.
    pub(super) fn mark_by_name(&mut self, id: InstId) {
        let scopes = self.reader.scopes.as_ref();
        if scopes.is_none_or(|scopes| scopes.has_variables()) {
            return;
        }
        let Some(name) = self.out.func.insts[id].name else {
            return;
        };
        let text = &self.out.module.names[name];
        let is_word = text.chars().all(|it| it.is_alphanumeric() || it == '_');
        if is_word
            && !text.is_empty()
            && !TEMPORARIES.contains(&text)
            && self.marking.declared_in_block.insert(id)
        {
            self.out
                .mark_variable(name, Value::Inst(id), PARAMETER_DEPTH, None);
        }
    }
}
