//! Words that are not identifiers.

use glisten_caps::{GlslExtension::*, Stages};
use glisten_grammar::Decoration;

use super::opaque_types::type_word;
use crate::dialect::{Gate, NEVER};
use crate::tree::{Precision, Storage, Template, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Identifier,
    Keyword(Keyword),
    Type(Ty),
    /// A type's name that parameters follow.
    Template(Template),
    Storage(Storage),
    Precision(Precision),
    Flag(Flag),
    Reserved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Break,
    Case,
    Continue,
    Default,
    Discard,
    Do,
    Else,
    False,
    For,
    If,
    Layout,
    Precision,
    Return,
    Struct,
    Switch,
    True,
    While,
}

macro_rules! flags {
    ($($flag:ident $name:literal [$($decoration:ident)*] $gate:expr;)*) => {
        /// A qualifier that is either present or not.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Flag { $($flag),* }

        impl Flag {
            pub const ALL: &[Flag] = &[$(Flag::$flag),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// What it puts on a variable or member.
            pub fn decorations(self) -> &'static [Decoration] {
                match self { $(Flag::$flag => &[$(Decoration::$decoration),*]),* }
            }
        }

        fn flag(name: &str) -> Option<(Word, &'static Gate)> {
            match name {
                $($name => Some((Word::Flag(Flag::$flag), &const { $gate })),)*
                _ => None,
            }
        }
    };
}

const MEMORY: Gate =
    Gate::since(420, 310).or(&[ARB_shader_image_load_store, ARB_shader_storage_buffer_object]);

flags! {
    Const "const" [] Gate::OPEN;
    Precise "precise" [] Gate::since(400, 320).or(&[ARB_gpu_shader5, EXT_gpu_shader5, OES_gpu_shader5]);
    Invariant "invariant" [Invariant] Gate::since(120, 100);
    Smooth "smooth" [] Gate::since(130, 300);
    Flat "flat" [Flat] Gate::since(130, 300);
    NoPerspective "noperspective" [NoPerspective] Gate::since(130, NEVER).or(&[NV_shader_noperspective_interpolation]);
    Centroid "centroid" [Centroid] Gate::since(120, 300);
    Sample "sample" [Sample] Gate::since(400, 320).or(&[ARB_gpu_shader5, OES_shader_multisample_interpolation]);
    Coherent "coherent" [Coherent] MEMORY;
    Volatile "volatile" [Volatile Coherent] MEMORY;
    Restrict "restrict" [Restrict] MEMORY;
    ReadOnly "readonly" [NonWritable] MEMORY;
    WriteOnly "writeonly" [NonReadable] MEMORY;
}

macro_rules! words {
    ($($($name:literal)|+ => $word:expr, $gate:expr;)*) => {
        /// What a word means where its gate is open. Elsewhere it is an identifier.
        pub fn classify(name: &str) -> Option<(Word, &'static Gate)> {
            match name {
                $($($name)|+ => Some(($word, &const { $gate })),)*
                _ => flag(name).or_else(|| type_word(name)),
            }
        }
    };
}

words! {
    "break" => Word::Keyword(Keyword::Break), Gate::OPEN;
    "case" => Word::Keyword(Keyword::Case), Gate::since(130, 300);
    "continue" => Word::Keyword(Keyword::Continue), Gate::OPEN;
    "default" => Word::Keyword(Keyword::Default), Gate::OPEN;
    "discard" => Word::Keyword(Keyword::Discard), Gate::OPEN;
    "do" => Word::Keyword(Keyword::Do), Gate::OPEN;
    "else" => Word::Keyword(Keyword::Else), Gate::OPEN;
    "false" => Word::Keyword(Keyword::False), Gate::OPEN;
    "for" => Word::Keyword(Keyword::For), Gate::OPEN;
    "if" => Word::Keyword(Keyword::If), Gate::OPEN;
    "layout" => Word::Keyword(Keyword::Layout), Gate::since(140, 300);
    "precision" => Word::Keyword(Keyword::Precision), Gate::since(130, 100);
    "return" => Word::Keyword(Keyword::Return), Gate::OPEN;
    "struct" => Word::Keyword(Keyword::Struct), Gate::OPEN;
    "switch" => Word::Keyword(Keyword::Switch), Gate::OPEN;
    "true" => Word::Keyword(Keyword::True), Gate::OPEN;
    "while" => Word::Keyword(Keyword::While), Gate::OPEN;
    "void" => Word::Type(Ty::Void), Gate::OPEN;
    "in" => Word::Storage(Storage::In), Gate::OPEN;
    "out" => Word::Storage(Storage::Out), Gate::OPEN;
    "inout" => Word::Storage(Storage::InOut), Gate::OPEN;
    "attribute" => Word::Storage(Storage::In), Gate::OPEN.until(420, 300).in_stages(Stages::Vertex);
    "uniform" => Word::Storage(Storage::Uniform), Gate::OPEN;
    "buffer" => Word::Storage(Storage::Buffer), Gate::since(430, 310).or(&[ARB_shader_storage_buffer_object]);
    "shared" => Word::Storage(Storage::Shared), Gate::since(430, 310).or(&[ARB_compute_shader]);
    "lowp" => Word::Precision(Precision::Low), Gate::since(130, 100);
    "mediump" => Word::Precision(Precision::Medium), Gate::since(130, 100);
    "highp" => Word::Precision(Precision::High), Gate::since(130, 100);
    "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "goto" | "inline" | "noinline"
        | "public" | "static" | "extern" | "external" | "interface" | "long" | "short" | "half" | "fixed"
        | "unsigned" | "input" | "output" | "hvec2" | "hvec3" | "hvec4" | "fvec2" | "fvec3" | "fvec4"
        | "sampler3DRect" | "sizeof" | "cast" | "namespace" | "using" => Word::Reserved, Gate::OPEN;
    "common" | "partition" | "active" | "filter" | "superp" => Word::Reserved, Gate::since(130, 300);
    "resource" => Word::Reserved, Gate::since(420, 300);
}
