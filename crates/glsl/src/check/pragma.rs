//! The pragmas that change what is checked or generated. Others are ignored, as the language asks.

use glisten_base::Code;
use glisten_caps::{Atom, Stage};
use glisten_grammar::{Capability, MemoryModel};

use super::Checker;
use crate::dialect::{Gate, NEVER};
use crate::preprocess::{Punct, Token, TokenKind};
use crate::tree::LintPragma;

impl Checker<'_> {
    pub(super) fn pragma(&mut self, tokens: &[Token]) {
        let words: Vec<_> = tokens
            .iter()
            .map(|token| token.spelling(&self.program.module.names))
            .collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let Some(span) = tokens.first().map(|token| token.span) else {
            return;
        };
        // A directive is carried out as the token before it is read, when that token's scope is still open.
        let previous = self.tokens[..self.at]
            .iter()
            .rfind(|token| !matches!(token.kind, TokenKind::Directive(_)));
        let follows_brace = previous.is_some_and(|token| token.is(Punct::RightBrace));
        match words[..] {
            ["optimize" | "debug", "(", "on" | "off", ")"]
                if self.scopes.is_global() || follows_brace => {}
            ["optimize" | "debug", "(", "on" | "off", ")"] => self.pedantic(
                Code::Directive,
                span,
                "this pragma must be outside all functions",
            ),
            ["optimize" | "debug", "(", _, ")"] => {
                self.warn(Code::Directive, span, "this pragma takes `on` or `off`")
            }
            [name @ ("optimize" | "debug"), ..] => self.error(
                Code::Directive,
                span,
                format!("write `#pragma {name}(on)` or `#pragma {name}(off)`"),
            ),
            ["STDGL", "invariant", "(", "all", ")"] => {
                if self.stage() == Stage::Fragment && self.allows(&Gate::since(NEVER, 300)) {
                    self.pedantic(
                        Code::Directive,
                        span,
                        "a fragment shader cannot have `invariant(all)`",
                    );
                }
                self.program.is_all_invariant = true;
            }
            [
                "glisten",
                verb @ ("enable" | "disable"),
                "(",
                ref names @ ..,
                ")",
            ] => {
                let pragma = |name: &str| LintPragma {
                    name: name.into(),
                    is_on: verb == "enable",
                    span,
                };
                self.program
                    .capabilities
                    .lint_pragmas
                    .extend(names.concat().split(',').map(pragma));
            }
            ["glisten", ..] => self.warn(
                Code::Directive,
                span,
                "write `#pragma glisten disable(lint)` or `#pragma glisten enable(lint)`",
            ),
            ["use_storage_buffer"] => self.program.use_storage_buffer = true,
            ["use_vulkan_memory_model"] => {
                self.program.module.header.memory_model = Some(MemoryModel::Vulkan)
            }
            ["promote_uint32_indices"] => self.program.promotes_indices = true,
            ["shader_64bit_indexing"] => self
                .program
                .modes
                .add(glisten_grammar::ExecutionMode::Shader64BitIndexingEXT, &[]),
            ["use_variable_pointers"] => {
                let atom = Atom::capability(Capability::VariablePointers);
                self.program.mention(atom, "use_variable_pointers", span);
                self.program.module.header.declared.insert(atom);
            }
            _ => {}
        }
    }
}
