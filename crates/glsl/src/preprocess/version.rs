//! `#version` and `#extension`, and what the stage and the target demand of them.

use glisten_base::{Diagnostic, Span};
use glisten_caps::{Client, GlslExtension as Ext, Stage, Stages};

use super::{Behavior, Directive, Preprocessor, Punct, Token, TokenKind};
use crate::dialect::{Gate, NEVER};
use crate::{Profile, Version};

impl Preprocessor<'_, '_> {
    /// Reads `#version` if the unit starts with it.
    pub(super) fn version(&mut self) {
        let start = self.input().lexer.clone();
        let mut is_first_line = true;
        while !self.input().lexer.eat_hash() {
            if self.input().lexer.is_done() || self.lex().kind != TokenKind::End {
                return self.rewind(start);
            }
            is_first_line = false;
        }
        let keyword = self.lex();
        if keyword
            .word()
            .is_none_or(|word| &self.names[word] != "version")
        {
            return self.rewind(start);
        }
        let line = self.rest_of_line();
        self.version_span = keyword.span;
        self.echo("version", &line, keyword.span);
        let Some(number) = line
            .first()
            .and_then(|token| token.spelling(self.names).parse().ok())
        else {
            return self.error(keyword.span, "expected a version number");
        };
        let forced = self.session.options.forced_version;
        let written = Version::new(
            number,
            line.get(1)
                .map(|token| token.spelling(self.names))
                .as_deref(),
        );
        self.dialect.version = forced.unwrap_or_else(|| {
            written.unwrap_or_else(|message| {
                self.error(line[0].span, message);
                Version::nearest(number)
            })
        });
        if !is_first_line && self.dialect.version.is_es() && number >= 300 {
            self.warn(
                keyword.span,
                "some ESSL compilers accept `#version` only on the first line",
            );
        }
        self.expect_end(line.get(2..).unwrap_or_default());
    }

    fn rewind(&mut self, lexer: super::Lexer) {
        let input = self.input();
        (input.lexer, input.at_line_start) = (lexer, true);
    }

    /// Whether the unit's version can have its stage and target. Extensions count, so this comes last.
    pub(super) fn check_version(&mut self) {
        let dialect = self.dialect;
        let span = self.version_span;
        let Version { number, profile } = dialect.version;
        let (target, desktop) = match dialect.client {
            Some(Client::Vulkan { .. }) => ("Vulkan", 140),
            Some(Client::OpenGl) => ("OpenGL's SPIR-V", 330),
            None => ("", 0),
        };
        let gate = stage_gate(dialect.stage);
        if dialect.client.is_some() && number < if profile == Profile::Es { 310 } else { desktop } {
            self.error(
                span,
                format!("{target} needs at least `#version {desktop}` or `#version 310 es`"),
            );
        } else if dialect.client.is_some() && profile == Profile::Compatibility {
            self.error(span, format!("{target} has no compatibility profile"));
        } else if !dialect.allows(&gate) {
            self.error(
                span,
                format!(
                    "the {} stage {}",
                    dialect.stage.name(),
                    dialect.obstacle(&gate)
                ),
            );
        }
    }

    pub(super) fn extension(&mut self, line: &[Token], span: Span) {
        let [
            name,
            Token {
                kind: TokenKind::Punct(Punct::Colon),
                ..
            },
            behavior,
            rest @ ..,
        ] = line
        else {
            return self.error(span, "expected `#extension name : behavior`");
        };
        self.expect_end(rest);
        let behavior = match &*behavior.spelling(self.names) {
            "require" => Behavior::Require,
            "enable" => Behavior::Enable,
            "warn" => Behavior::Warn,
            "disable" => Behavior::Disable,
            _ => {
                return self.error(
                    behavior.span,
                    "expected `require`, `enable`, `warn` or `disable`",
                );
            }
        };
        let span = name.span;
        let name = name.spelling(self.names);
        match (Ext::from_name(&name), behavior) {
            (Some(extension), _) => {
                if behavior != Behavior::Disable {
                    self.check_extension(extension, span);
                }
                self.dialect.set_extension(extension, behavior);
                self.pass_on(Directive::Extension(Some(extension), behavior), span);
            }
            (None, Behavior::Warn | Behavior::Disable) if name == "all" => {
                for &extension in Ext::ALL {
                    self.dialect.set_extension(extension, behavior);
                }
                self.pass_on(Directive::Extension(None, behavior), span);
            }
            (None, _) if name == "all" => self.error(span, "`all` takes only `warn` or `disable`"),
            (None, _) => {
                let make = if behavior == Behavior::Require {
                    Diagnostic::error
                } else {
                    Diagnostic::warning
                };
                let mut problem = make(span, format!("extension not supported: {name}"));
                if let Some(near) =
                    crate::spelling::nearest(&name, Ext::ALL.iter().map(|known| known.name()))
                {
                    problem = problem.note(span, format!("did you mean `{near}`?"));
                }
                self.session.diagnostics.push(problem);
            }
        }
    }

    fn check_extension(&mut self, extension: Ext, span: Span) {
        const MESH: Gate =
            Gate::since(450, 320).in_stages(Stages::Mesh.or(Stages::Task).or(Stages::Fragment));
        let (gate, rival, spirv) = match extension {
            Ext::EXT_mesh_shader => (MESH, Some(Ext::NV_mesh_shader), 4),
            Ext::NV_mesh_shader => (MESH, Some(Ext::EXT_mesh_shader), 0),
            Ext::EXT_ray_tracing | Ext::NV_ray_tracing_motion_blur => (Gate::OPEN, None, 4),
            _ => return,
        };
        let dialect = self.dialect;
        let name = extension.name();
        if !dialect.allows(&gate) {
            self.error(span, format!("`{name}` {}", dialect.obstacle(&gate)));
        } else if self.session.options.lacks_spirv(spirv, &dialect) {
            self.error(
                span,
                format!("`{name}` needs a target with SPIR-V 1.{spirv} or later"),
            );
        } else if let Some(rival) = rival.filter(|&rival| dialect.is_enabled(rival)) {
            self.error(
                span,
                format!("`{name}` cannot be used together with `{}`", rival.name()),
            );
        }
    }
}

fn stage_gate(stage: Stage) -> Gate {
    match stage {
        Stage::Vertex | Stage::Fragment => Gate::OPEN,
        Stage::Geometry | Stage::TessControl | Stage::TessEvaluation => Gate::since(150, 310),
        Stage::Compute => Gate::since(420, 310).or(&[Ext::ARB_compute_shader]),
        Stage::Mesh | Stage::Task => Gate::since(450, 320),
        _ => Gate::since(460, NEVER),
    }
}
