//! HLSL's dialect of the preprocessor: its predefined macros, and its pragmas.

use glisten_base::{Code, Diagnostic, FileId, Interner, Span, has_errors};
use glisten_caps::Stage;
use glisten_preprocess::{
    Construct, Context, Dialect, Line, Outcome, Punct, Switches, Token, TokenKind,
};

use crate::syntax::Major;
use crate::{Edition, Options, Session};

pub(crate) struct Unit {
    pub tokens: Vec<Token>,
    /// Each `#pragma pack_matrix`, with the index of the token that follows it.
    pub majors: Vec<(usize, Major)>,
    pub allows_truncation: bool,
    pub edition: Edition,
    pub is_experimental: bool,
    /// The year of the language, if it is Slang.
    pub slang_version: Option<u32>,
}

pub(crate) fn preprocess(
    session: &mut Session,
    names: &mut Interner,
    file: FileId,
) -> Option<Unit> {
    let mut dialect = Hlsl::new(session.options);
    let output = glisten_preprocess::preprocess(context(session, &mut dialect, names), file);
    // An editor still needs the names and the other errors of a shader that lacks an include.
    let goes_on = session.index.is_some() && !output.passed_limit;
    if has_errors(session.diagnostics) && !goes_on {
        return None;
    }
    let mut tokens = output.tokens;
    join_letters(&mut tokens, names);
    let mut pragmas = Vec::new();
    let operator = names.get("_Pragma");
    let mut kept = 0;
    let mut at = 0;
    while at < tokens.len() {
        match tokens[at..] {
            [
                Token {
                    kind: TokenKind::Directive(number),
                    ..
                },
                ..,
            ] => pragmas.push((kept, PRAGMAS[number as usize].1)),
            [
                Token {
                    kind: TokenKind::Word(word),
                    ..
                },
                open,
                Token {
                    kind: TokenKind::String(text),
                    ..
                },
                close,
                ..,
            ] if Some(word) == operator
                && open.is(Punct::LeftParen)
                && close.is(Punct::RightParen) =>
            {
                pragmas.extend(find_pragma(&names[text]).map(|index| (kept, PRAGMAS[index].1)));
                at += 3;
            }
            _ => {
                tokens[kept] = tokens[at];
                kept += 1;
            }
        }
        at += 1;
    }
    tokens.truncate(kept);
    let major = |&(at, pragma): &(usize, Pragma)| {
        if let Pragma::PackMatrix(major) = pragma {
            Some((at, major))
        } else {
            None
        }
    };
    Some(Unit {
        tokens,
        majors: pragmas.iter().filter_map(major).collect(),
        allows_truncation: pragmas
            .iter()
            .any(|found| matches!(found.1, Pragma::AllowTruncation)),
        edition: session.options.edition,
        is_experimental: session
            .options
            .slang
            .as_ref()
            .is_some_and(|slang| slang.is_experimental),
        slang_version: dialect.slang_version,
    })
}

/// The lexer knows only ASCII in names, and yields each other letter as a stray.
fn join_letters(tokens: &mut Vec<Token>, names: &mut Interner) {
    let is_letter =
        |token: &Token| matches!(token.kind, TokenKind::Stray(letter) if letter.is_alphabetic());
    if !tokens.iter().any(is_letter) {
        return;
    }
    let mut joined: Vec<Token> = Vec::new();
    for mut token in tokens.drain(..) {
        if is_letter(&token) {
            token.kind = TokenKind::Word(names.intern(&token.spelling(names)));
        }
        let goes_on = matches!(token.kind, TokenKind::Word(_) | TokenKind::Number(_));
        match joined.last_mut() {
            Some(last) if goes_on && last.word().is_some() && last.span.end == token.span.start => {
                let text = last.spelling(names) + &token.spelling(names);
                last.kind = TokenKind::Word(names.intern(&text));
                last.span = last.span.to(token.span);
            }
            _ => joined.push(token),
        }
    }
    *tokens = joined;
}

#[derive(Clone, Copy)]
enum Pragma {
    PackMatrix(Major),
    /// It holds for the whole unit.
    AllowTruncation,
}

/// The pragmas that have an effect, without their spaces, quotes and brackets.
static PRAGMAS: &[(&str, Pragma)] = &[
    ("pack_matrixrow_major", Pragma::PackMatrix(Major::Row)),
    ("pack_matrixcolumn_major", Pragma::PackMatrix(Major::Column)),
    ("dxcdiagnosticignored-Wconversion", Pragma::AllowTruncation),
    (
        "clangdiagnosticignored-Wconversion",
        Pragma::AllowTruncation,
    ),
];

fn find_pragma(text: &str) -> Option<usize> {
    let bare = text.replace([' ', '\t', '"', '\\', '(', ')'], "");
    PRAGMAS.iter().position(|entry| entry.0 == bare)
}

/// A file after preprocessing alone.
pub fn list(session: &mut Session, file: FileId) -> String {
    let mut dialect = Hlsl::new(session.options);
    glisten_preprocess::list(
        context(session, &mut dialect, &mut Interner::default()),
        file,
    )
}

fn context<'a>(
    session: &'a mut Session,
    dialect: &'a mut dyn Dialect,
    names: &'a mut Interner,
) -> Context<'a> {
    Context {
        dialect,
        includer: session.includer,
        macros: session.macros,
        preamble: "",
        names,
        sources: session.sources,
        diagnostics: session.diagnostics,
        index: session.index.as_deref_mut(),
    }
}

/// What follows `__SHADER_STAGE_` in a macro's name, the stage, and the macro's value.
static STAGE_MACROS: &[(&str, Option<Stage>, u32)] = &[
    ("PIXEL", Some(Stage::Fragment), 0),
    ("VERTEX", Some(Stage::Vertex), 1),
    ("GEOMETRY", Some(Stage::Geometry), 2),
    ("HULL", Some(Stage::TessControl), 3),
    ("DOMAIN", Some(Stage::TessEvaluation), 4),
    ("COMPUTE", Some(Stage::Compute), 5),
    ("LIBRARY", None, 6),
    ("MESH", Some(Stage::Mesh), 13),
    ("AMPLIFICATION", Some(Stage::Task), 14),
];

struct Hlsl<'a> {
    options: &'a Options,
    slang_version: Option<u32>,
}

impl Hlsl<'_> {
    fn new(options: &Options) -> Hlsl<'_> {
        Hlsl {
            options,
            slang_version: options.slang.as_ref().map(|slang| slang.version),
        }
    }

    /// `#language slang 2026`
    fn set_version(&mut self, line: &Line, diagnostics: &mut Vec<Diagnostic>) {
        let word = line.tokens.last().map(|token| token.spelling(line.names));
        match word.as_deref().and_then(crate::slang_version) {
            Some(version) => self.slang_version = Some(version),
            None => diagnostics.push(
                Code::Version.error(line.span, "expected `legacy`, `2025`, `2026` or `latest`"),
            ),
        }
    }
}

impl Dialect for Hlsl<'_> {
    fn opening_directive(&self) -> Option<&'static str> {
        None
    }

    fn predefined(&self, name: &str) -> Option<u32> {
        let options = self.options;
        if self.slang_version.is_some() {
            return matches!(name, "__SLANG__" | "__SLANG_COMPILER__" | "__GLISTEN__")
                .then_some(1)
                .or((name == "__HLSL__").then_some(0));
        }
        Some(match name.strip_prefix("__")? {
            "spirv__" | "clang__" | "hlsl_dx_compiler" | "GLISTEN__" | "DXC_VERSION_MAJOR" => 1,
            "DXC_VERSION_MINOR" => 8,
            "DXC_VERSION_RELEASE" => 2405,
            "DXC_VERSION_COMMITS" | "COUNTER__" => 0,
            "HLSL_VERSION" => options.edition as u32,
            "HLSL_ENABLE_16_BIT" if options.has_16_bit_types => 1,
            "SHADER_TARGET_MAJOR" => options.model.major.into(),
            "SHADER_TARGET_MINOR" => options.model.minor.into(),
            "SHADER_TARGET_STAGE" => STAGE_MACROS
                .iter()
                .find(|row| row.1 == options.stage)
                .map_or(6, |row| row.2),
            other => {
                let stage = other.strip_prefix("SHADER_STAGE_")?;
                STAGE_MACROS.iter().find(|row| row.0 == stage)?.2
            }
        })
    }

    fn switches(&self) -> Switches {
        Switches {
            follows_cpp: true,
            expands_before_pasting: self.options.expands_before_pasting,
            forgives_blanks: self.options.slang.is_none(),
            numbers_next_line: true,
            names_files: true,
            keeps_continuations: true,
        }
    }

    fn objection(&self, _: Construct, _: Span) -> Option<Diagnostic> {
        None
    }

    fn directive(&mut self, line: &Line, diagnostics: &mut Vec<Diagnostic>) -> Outcome {
        if line.name == "warning" {
            let words: Vec<String> = line
                .tokens
                .iter()
                .map(|token| token.spelling(line.names))
                .collect();
            diagnostics.push(
                Code::ErrorDirective.warning(line.span, format!("#warning {}", words.join(" "))),
            );
            return Outcome::Done;
        }
        if self.slang_version.is_some() && matches!(line.name, "language" | "lang") {
            self.set_version(line, diagnostics);
            return Outcome::Done;
        }
        if line.name != "pragma" {
            return Outcome::Unknown;
        }
        let text: String = line
            .tokens
            .iter()
            .map(|token| token.spelling(line.names))
            .collect();
        find_pragma(&text).map_or(Outcome::Done, |index| Outcome::PassedOn(index as u32))
    }

    fn name_files(&mut self) -> &'static str {
        ""
    }
}
