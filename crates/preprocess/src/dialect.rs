//! What a language adds to C's preprocessor, and what it takes away.

use glisten_base::{Diagnostic, Interner, Span};

use crate::Token;

/// A language as it stands at the current line. Its own directives may change every answer.
pub trait Dialect {
    /// The directive that may open a unit, such as GLSL's `version`. It is carried out before the
    /// caller's macros are defined.
    fn opening_directive(&self) -> Option<&'static str>;

    /// The value of a predefined macro other than `__LINE__` and `__FILE__`. Whether a name is one
    /// is asked once, at its first mention.
    fn predefined(&self, name: &str) -> Option<u32>;

    fn switches(&self) -> Switches;

    /// What is wrong with a construct here, if anything is.
    fn objection(&self, construct: Construct, span: Span) -> Option<Diagnostic>;

    /// Carries out a directive that C lacks, or a pragma other than `once`.
    fn directive(&mut self, line: &Line, diagnostics: &mut Vec<Diagnostic>) -> Outcome;

    /// Turns [`Switches::names_files`] on for a listing. Gives the directive, without its `#`, that
    /// does the same for whoever reads the listing.
    fn name_files(&mut self) -> &'static str;
}

#[derive(Clone, Copy, Debug)]
pub struct Switches {
    /// The number in `#line` is that of the next line, as in C, and not that of its own.
    pub numbers_next_line: bool,
    /// `__FILE__` is a string, as in C, and not a number.
    pub names_files: bool,
    /// No later directive can make a line continuation an error.
    pub keeps_continuations: bool,
    /// As in C++: a macro may take `...`, redefining one is only a warning, and a condition may have `true`, `?:`,
    /// unsigned numbers and `__has_include`.
    pub follows_cpp: bool,
    /// The operands of `##` are expanded first, as FXC does.
    pub expands_before_pasting: bool,
    /// As in Clang: blanks may follow the backslash that continues a line, and each of Unicode's spaces is a blank.
    pub forgives_blanks: bool,
}

/// What C allows and a dialect may not.
#[derive(Clone, Copy, Debug)]
pub enum Construct<'a> {
    Continuation,
    /// `#` in the body of a macro.
    Quoting,
    /// `##`
    Pasting,
    Include,
    FileNameInLine,
    DefinedFromMacro,
    /// A name that is no macro, in `#if`.
    UndefinedInCondition(&'a str),
    /// A token after the end of a directive.
    ExtraToken(&'a str),
    /// `#define` or `#undef` of this name.
    MacroName(&'a str),
}

/// A directive, with its macros unexpanded.
pub struct Line<'a> {
    pub name: &'a str,
    /// Of the name.
    pub span: Span,
    pub tokens: &'a [Token],
    pub names: &'a Interner,
    pub position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    FirstLine,
    /// Only comments and blank lines come before it.
    Opening,
    Later,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The language has no such directive.
    Unknown,
    Done,
    /// The parser will find a [`TokenKind::Directive`](crate::TokenKind::Directive) with this
    /// number in its place.
    PassedOn(u32),
}
