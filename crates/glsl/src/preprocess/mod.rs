//! GLSL as a dialect of the preprocessor: its directives, its macros, and what each version forbids.

mod predefined;
mod version;

use glisten_base::{Code, Diagnostic, FileId, Interner, Span};
use glisten_caps::{GlslExtension as Ext, Stage};
use glisten_index::Index;
use glisten_preprocess::{self as preprocess, Construct, Context, Line, Outcome, Switches};
pub use glisten_preprocess::{Punct, Token, TokenKind};
pub(crate) use predefined::predefined_macros;

use crate::dialect::{Behavior, Dialect, Gate, NEVER};
use crate::{Options, Session, Version};

/// A preprocessed compilation unit.
pub struct Unit {
    /// An include is missing, or a limit was reached.
    pub is_incomplete: bool,
    pub version: Version,
    /// Of the word `version`; empty if the unit has none.
    pub version_span: Span,
    /// Ends with `End`.
    pub tokens: Vec<Token>,
    pub directives: Vec<Directive>,
}

/// A directive that the parser acts on, at its place among the tokens.
#[derive(Clone, Debug)]
pub enum Directive {
    /// `None` stands for `all`.
    Extension(Option<Ext>, Behavior),
    Pragma(Vec<Token>),
}

/// A unit after preprocessing alone.
pub struct Listing {
    pub text: String,
    /// From `#pragma shader_stage`.
    pub stage: Option<Stage>,
}

pub fn preprocess(
    session: &mut Session,
    names: &mut Interner,
    index: Option<&mut Index>,
    stage: Stage,
    file: FileId,
) -> Unit {
    let mut glsl = Glsl::new(session, stage, file);
    let mut output = preprocess::preprocess(
        Context {
            index,
            ..context(session, &mut glsl, names)
        },
        file,
    );
    if !output.passed_limit {
        session.diagnostics.extend(glsl.check_version());
    }
    // An editor still needs the names and the errors of a shader that lacks an include.
    let is_incomplete = output.passed_limit || (output.lacks_include && !session.options.indexes);
    if is_incomplete {
        output.tokens.drain(..output.tokens.len() - 1);
    }
    Unit {
        is_incomplete,
        version: glsl.dialect.version,
        version_span: glsl.version_span,
        tokens: output.tokens,
        directives: glsl.directives,
    }
}

pub fn list(session: &mut Session, stage: Stage, file: FileId) -> Listing {
    let mut glsl = Glsl::new(session, stage, file);
    let text = preprocess::list(context(session, &mut glsl, &mut Interner::default()), file);
    Listing {
        text,
        stage: glsl.named_stage,
    }
}

fn context<'a>(
    session: &'a mut Session,
    glsl: &'a mut Glsl,
    names: &'a mut Interner,
) -> Context<'a> {
    Context {
        dialect: glsl,
        index: None,
        includer: session.includer,
        macros: &session.options.macros,
        preamble: &session.options.preamble,
        names,
        sources: session.sources,
        diagnostics: session.diagnostics,
    }
}

const CORE_CONTINUATIONS: Gate = Gate::since(420, 300);
const CONTINUATIONS: Gate = CORE_CONTINUATIONS.or(&[Ext::ARB_shading_language_420pack]);
const HASH_OPERATORS: Gate = Gate::since(130, NEVER);
const INCLUDES: Gate = Gate::extension(&[
    Ext::GOOGLE_include_directive,
    Ext::ARB_shading_language_include,
]);
const FILE_NAMES: Gate = Gate::extension(&[
    Ext::GOOGLE_cpp_style_line_directive,
    Ext::ARB_shading_language_include,
]);

struct Glsl<'a> {
    options: &'a Options,
    /// As it stands at the current line.
    dialect: Dialect,
    version_span: Span,
    named_stage: Option<Stage>,
    directives: Vec<Directive>,
}

impl preprocess::Dialect for Glsl<'_> {
    fn opening_directive(&self) -> Option<&'static str> {
        Some("version")
    }

    fn predefined(&self, name: &str) -> Option<u32> {
        predefined::value(&self.dialect, name)
    }

    fn switches(&self) -> Switches {
        Switches {
            follows_cpp: false,
            expands_before_pasting: false,
            forgives_blanks: false,
            numbers_next_line: self.dialect.allows(&Gate::since(330, 100)),
            names_files: self.dialect.allows(&FILE_NAMES),
            keeps_continuations: self.dialect.allows(&CORE_CONTINUATIONS),
        }
    }

    fn objection(&self, construct: Construct, span: Span) -> Option<Diagnostic> {
        let is_es = self.dialect.version.is_es();
        let needs_extension = self.options.include_needs_extension;
        let obstacle = |what: &str, gate: &Gate| {
            (!self.dialect.allows(gate)).then(|| format!("{what} {}", self.dialect.obstacle(gate)))
        };
        let error = |message| Code::Unavailable.error(span, message);
        let forgivable = |message| self.forgivable(Code::Directive, span, message);
        match construct {
            Construct::Continuation => {
                obstacle("a line continuation", &CONTINUATIONS).map(forgivable)
            }
            Construct::Quoting => obstacle("`#` in a macro", &HASH_OPERATORS).map(error),
            Construct::Pasting => obstacle("`##`", &HASH_OPERATORS).map(error),
            Construct::Include if needs_extension => obstacle("`#include`", &INCLUDES).map(error),
            Construct::FileNameInLine if needs_extension => {
                obstacle("a file name in `#line`", &FILE_NAMES).map(error)
            }
            Construct::DefinedFromMacro if is_es => Some(forgivable(
                "in ESSL, `defined` cannot come from a macro".into(),
            )),
            Construct::UndefinedInCondition(name) if is_es => Some(Code::Macro.error(
                span,
                format!("macro `{name}` is not defined, which ESSL forbids here"),
            )),
            Construct::ExtraToken(token) => Some(forgivable(format!(
                "unexpected `{token}` at the end of a directive"
            ))),
            Construct::MacroName(name) => self.check_macro_name(name, span),
            _ => None,
        }
    }

    fn directive(&mut self, line: &Line, diagnostics: &mut Vec<Diagnostic>) -> Outcome {
        let for_parser = match line.name {
            "version" => {
                self.version(line, diagnostics);
                None
            }
            "extension" => self.extension(line, diagnostics),
            "pragma" => self.pragma(line, diagnostics),
            _ => return Outcome::Unknown,
        };
        let Some(directive) = for_parser else {
            return Outcome::Done;
        };
        self.directives.push(directive);
        Outcome::PassedOn(self.directives.len() as u32 - 1)
    }

    fn name_files(&mut self) -> &'static str {
        self.dialect
            .set_extension(Ext::GOOGLE_cpp_style_line_directive, Behavior::Enable);
        "extension GL_GOOGLE_cpp_style_line_directive : enable"
    }
}

impl<'a> Glsl<'a> {
    fn new(session: &Session<'a>, stage: Stage, file: FileId) -> Self {
        let start = session.sources.files[file].start;
        Glsl {
            options: session.options,
            dialect: Dialect::new(stage, session.options),
            version_span: Span { start, end: start },
            named_stage: None,
            directives: Vec::new(),
        }
    }

    /// An error that relaxed checking makes a warning.
    fn forgivable(&self, code: Code, span: Span, message: String) -> Diagnostic {
        if self.options.relaxed_errors {
            code.warning(span, message)
        } else {
            code.error(span, message)
        }
    }

    fn check_macro_name(&self, name: &str, span: Span) -> Option<Diagnostic> {
        if self.dialect.is_enabled(Ext::EXT_spirv_intrinsics) {
            None
        } else if name.starts_with("GL_") {
            Some(Code::ReservedName.error(span, "macro names that start with `GL_` are reserved"))
        } else if self.dialect.version.is_es()
            && matches!(name, "__LINE__" | "__FILE__" | "__VERSION__")
        {
            Some(Code::ReservedName.error(span, "a predefined macro cannot be changed"))
        } else if name.as_bytes().windows(2).any(|pair| pair == b"__") {
            Some(Code::ReservedName.warning(span, "macro names that contain `__` are reserved"))
        } else {
            None
        }
    }

    /// Takes `shader_stage`, and leaves the other pragmas to the parser.
    fn pragma(&mut self, line: &Line, diagnostics: &mut Vec<Diagnostic>) -> Option<Directive> {
        let words: Vec<String> = line
            .tokens
            .iter()
            .map(|token| token.spelling(line.names))
            .collect();
        let ["shader_stage", "(", word, ")"] =
            words.iter().map(String::as_str).collect::<Vec<_>>()[..]
        else {
            return Some(Directive::Pragma(line.tokens.to_vec()));
        };
        let problem = match Stage::from_word(word) {
            None => format!("there is no stage `{word}`"),
            Some(stage) if *self.named_stage.get_or_insert(stage) == stage => return None,
            Some(_) => "an earlier `#pragma shader_stage` names another stage".into(),
        };
        diagnostics.push(Code::Directive.error(line.tokens[2].span, problem));
        None
    }
}
