//! `#version` and `#extension`, and what the stage and the target demand of them.

use glisten_base::{Code, Diagnostic, Span};
use glisten_caps::{Client, GlslExtension as Ext, Stage, Stages};

use glisten_preprocess::{Construct, Dialect as _, Line, Position, Punct, Token};

use super::predefined::WEBGL_DRAW_BUFFERS;
use super::{Directive, Glsl};
use crate::dialect::{Behavior, Gate, NEVER};
use crate::{Profile, Version};

impl Glsl<'_> {
    pub(super) fn version(&mut self, line: &Line, diagnostics: &mut Vec<Diagnostic>) {
        if line.position == Position::Later {
            return diagnostics.push(
                Code::Version.error(line.span, "`#version` must come before everything else"),
            );
        }
        self.version_span = line.span;
        let spelling = |index: usize| {
            line.tokens
                .get(index)
                .map(|token| token.spelling(line.names))
        };
        let Some(number) = spelling(0).and_then(|text| text.parse().ok()) else {
            return diagnostics.push(Code::Version.error(line.span, "expected a version number"));
        };
        self.dialect.version = match (
            self.options.forced_version,
            Version::new(number, spelling(1).as_deref()),
        ) {
            (Some(version), _) | (None, Ok(version)) => version,
            (None, Err(message)) => {
                diagnostics.push(Code::Version.error(line.tokens[0].span, message));
                Version::nearest(number)
            }
        };
        if line.position != Position::FirstLine && self.dialect.version.is_es() && number >= 300 {
            diagnostics.push(Code::Version.warning(
                line.span,
                "some ESSL compilers accept `#version` only on the first line",
            ));
        }
        diagnostics.extend(self.check_end(line, 2));
    }

    /// Objects to what follows the first `count` tokens of a line.
    fn check_end(&self, line: &Line, count: usize) -> Option<Diagnostic> {
        let extra: &Token = line.tokens.get(count)?;
        self.objection(
            Construct::ExtraToken(&extra.spelling(line.names)),
            extra.span,
        )
    }

    /// Whether the unit's version can have its stage and target. Extensions count, so this comes last.
    pub(super) fn check_version(&self) -> Option<Diagnostic> {
        let dialect = &self.dialect;
        let Version { number, profile } = dialect.version;
        let (target, desktop) = match dialect.client {
            Some(Client::Vulkan { .. }) => ("Vulkan", 140),
            Some(Client::OpenGl) => ("OpenGL's SPIR-V", 330),
            None => ("", 0),
        };
        let oldest = if profile == Profile::Es { 310 } else { desktop };
        let gate = stage_gate(dialect.stage);
        let has_target = dialect.client.is_some() && dialect.webgl.is_none();
        let problem = if has_target && number < oldest {
            format!("{target} needs at least `#version {desktop}` or `#version 310 es`")
        } else if has_target && profile == Profile::Compatibility {
            format!("{target} has no compatibility profile")
        } else if !dialect.allows(&gate) {
            format!(
                "the {} stage {}",
                dialect.stage.name(),
                dialect.obstacle(&gate)
            )
        } else {
            return None;
        };
        Some(Code::Version.error(self.version_span, problem))
    }

    pub(super) fn extension(
        &mut self,
        line: &Line,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<Directive> {
        let (name, behavior) = match line.tokens {
            [name, colon, behavior, ..] if colon.is(Punct::Colon) => (name, behavior),
            _ => {
                diagnostics.push(
                    Code::Extension.error(line.span, "expected `#extension name : behavior`"),
                );
                return None;
            }
        };
        diagnostics.extend(self.check_end(line, 3));
        let behavior = match &*behavior.spelling(line.names) {
            "require" => Behavior::Require,
            "enable" => Behavior::Enable,
            "warn" => Behavior::Warn,
            "disable" => Behavior::Disable,
            _ => {
                diagnostics.push(Code::Extension.error(
                    behavior.span,
                    "expected `require`, `enable`, `warn` or `disable`",
                ));
                return None;
            }
        };
        let span = name.span;
        let name = name.spelling(line.names);
        match (Ext::from_name(&name), behavior) {
            (Some(extension), _) => {
                if behavior != Behavior::Disable {
                    diagnostics.extend(self.check_extension(extension, span));
                }
                self.dialect.set_extension(extension, behavior);
                return Some(Directive::Extension(Some(extension), behavior));
            }
            (None, Behavior::Warn | Behavior::Disable) if name == "all" => {
                for &extension in Ext::ALL {
                    self.dialect.set_extension(extension, behavior);
                }
                return Some(Directive::Extension(None, behavior));
            }
            (None, _) if name == "all" => diagnostics
                .push(Code::Extension.error(span, "`all` takes only `warn` or `disable`")),
            (None, _) if name == WEBGL_DRAW_BUFFERS && self.dialect.webgl.is_some() => {}
            (None, _) => diagnostics.push(unknown_extension(&name, behavior, span)),
        }
        None
    }

    fn check_extension(&self, extension: Ext, span: Span) -> Option<Diagnostic> {
        const MESH: Gate =
            Gate::since(450, 320).in_stages(Stages::Mesh.or(Stages::Task).or(Stages::Fragment));
        let rival = match extension {
            Ext::EXT_mesh_shader => Ext::NV_mesh_shader,
            Ext::NV_mesh_shader => Ext::EXT_mesh_shader,
            _ => return None,
        };
        let name = extension.name();
        let problem = if !self.dialect.allows(&MESH) {
            format!("`{name}` {}", self.dialect.obstacle(&MESH))
        } else if self.dialect.is_enabled(rival) {
            format!("`{name}` cannot be used together with `{}`", rival.name())
        } else {
            return None;
        };
        Some(Code::Extension.error(span, problem))
    }
}

fn unknown_extension(name: &str, behavior: Behavior, span: Span) -> Diagnostic {
    let message = format!("extension not supported: {name}");
    let problem = match behavior {
        Behavior::Require => Code::Extension.error(span, message),
        _ => Code::Extension.warning(span, message),
    };
    match crate::spelling::nearest(name, Ext::ALL.iter().map(|known| known.name())) {
        Some(near) => problem.suggest(span, near),
        None => problem,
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
