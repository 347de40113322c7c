//! The rules of C, under a dialect that adds one directive. GLSL's cases cover the rest.

use glisten_base::{Code, Diagnostic, Interner, Sources, Span};

use crate::*;

struct Plain;

impl Dialect for Plain {
    fn opening_directive(&self) -> Option<&'static str> {
        None
    }

    fn predefined(&self, name: &str) -> Option<u32> {
        (name == "PLAIN").then_some(7)
    }

    fn switches(&self) -> Switches {
        Switches {
            follows_cpp: false,
            expands_before_pasting: false,
            forgives_blanks: false,
            numbers_next_line: true,
            names_files: true,
            keeps_continuations: true,
        }
    }

    fn objection(&self, construct: Construct, span: Span) -> Option<Diagnostic> {
        matches!(construct, Construct::MacroName("KEPT")).then(|| Code::Macro.error(span, "kept"))
    }

    fn directive(&mut self, line: &Line, _: &mut Vec<Diagnostic>) -> Outcome {
        match line.name {
            "count" => Outcome::PassedOn(line.tokens.len() as u32),
            _ => Outcome::Unknown,
        }
    }

    fn name_files(&mut self) -> &'static str {
        unreachable!("files always have names")
    }
}

/// Has one header, and keeps it as tokens.
#[derive(Default)]
struct Header(TokenCache);

impl Includer for Header {
    fn include(&self, name: &str, _: IncludeKind, _: &str) -> Result<Include, String> {
        let text = "#if N\nyes N\n#else\nno\n#endif\n".into();
        Ok(Include {
            name: name.into(),
            identity: name.into(),
            text,
        })
    }

    fn token_cache(&self) -> Option<&TokenCache> {
        Some(&self.0)
    }
}

/// The tokens of a text, and then its messages.
fn run(text: &str) -> String {
    let mut sources = Sources::default();
    let mut names = Interner::default();
    let mut diagnostics = Vec::new();
    let file = sources.add("main".into(), text.into(), Span::NONE).unwrap();
    let context = Context {
        dialect: &mut Plain,
        includer: &Header::default(),
        macros: &[],
        preamble: "",
        names: &mut names,
        sources: &mut sources,
        diagnostics: &mut diagnostics,
        index: None,
    };
    let mut words = Vec::new();
    for token in preprocess(context, file).tokens {
        match token.kind {
            TokenKind::End => {}
            TokenKind::Directive(number) => words.push(format!("<{number}>")),
            _ => words.push(token.spelling(&names)),
        }
    }
    words.extend(diagnostics.iter().map(|it| format!("[{}]", it.message)));
    words.join(" ")
}

#[test]
fn a_macro_is_not_expanded_within_itself() {
    assert_eq!(
        run("#define A B + 1\n#define B A * 2\nA B"),
        "A * 2 + 1 B + 1 * 2"
    );
}

#[test]
fn arguments_are_expanded_unless_they_are_pasted() {
    assert_eq!(run("#define N 1\n#define F(x) x a##x\nF(N)"), "1 aN");
}

#[test]
fn predefined_macros_follow_line_directives() {
    assert_eq!(
        run("PLAIN __LINE__\n#line 9 \"other\"\n__LINE__ __FILE__"),
        "7 1 9 \"other\""
    );
}

#[test]
fn the_dialect_has_its_own_directives_and_objections() {
    assert_eq!(
        run("a\n#count x y\nb\n#version\n#define KEPT 1\nKEPT"),
        "a <2> b KEPT [there is no directive `#version`] [kept]"
    );
}

#[test]
fn a_header_that_is_replayed_is_evaluated_again() {
    let text = "#include \"h\"\n#define N 2\n#include \"h\"\n#undef N\n#include \"h\"\n";
    assert_eq!(run(text), "no yes 2 no");
}
