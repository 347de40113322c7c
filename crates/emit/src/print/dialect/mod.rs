//! How each language spells types, literals and declarations. The defaults are C's.

mod glsl;
mod hlsl;
mod msl;
mod reserved;
mod verbatim;
mod wgsl;

use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::interface::{self, INTERPOLATION};
use glisten_targets::languages::{Language, joined, present, types};

use crate::native::NativeType;
use crate::print::expression::{Expr, Grammar};
use crate::print::{Text, Unit};
use crate::shader::{Handle, Subscript, Usage};

/// A variable or a named value in a function.
pub struct Local<'a> {
    pub name: &'a str,
    pub ty: Type,
    pub flags: Flags,
    pub kind: LocalKind,
    pub value: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LocalKind {
    /// It never changes.
    Value,
    Variable,
    /// A variable that the next statement sets whole.
    Result,
}

pub trait Dialect: Sync {
    fn is_reserved(&self, name: &str) -> bool;

    /// The name of an array, image or sampler type.
    fn type_name(&self, unit: &Unit, ty: Type, usage: Usage) -> String;

    fn literal(&self, unit: &Unit, number: Number) -> Expr;

    /// What comes first. `rest` is all that follows it.
    fn preamble(&self, unit: &Unit, text: &mut Text, rest: &str);

    /// A specialization constant, with its value if it is derived from others.
    fn constant(&self, unit: &Unit, text: &mut Text, id: ConstId, derived: Option<&str>);

    fn structure(&self, unit: &Unit, text: &mut Text, id: StructId);

    fn global(&self, unit: &Unit, text: &mut Text, id: GlobalId);

    /// What stands between the variables and the functions.
    fn prototypes(&self, _: &Unit, _: &mut Text) {}

    /// Writes a function's head up to its brace, and returns any lines that its body starts with.
    fn signature(&self, unit: &Unit, text: &mut Text, id: FuncId, params: &[String])
    -> Vec<String>;

    fn local(&self, unit: &Unit, local: &Local) -> String;

    fn grammar(&self) -> Grammar {
        Grammar::C
    }

    /// Whether a struct is declared with its variable, and has no name as a type.
    fn is_inline_block(&self, _: &Struct) -> bool {
        false
    }

    /// Whether an array or struct can be made in an expression, and a vector from one scalar.
    fn has_constructors(&self) -> bool {
        true
    }

    fn has_fall_through(&self) -> bool {
        true
    }

    /// Whether a variable that a `for` declares ends with the loop.
    fn scopes_counters(&self) -> bool {
        true
    }

    /// What comes before the braces around the parts of an array or struct; `None` for a call of its type.
    fn braces(&self, _: &Unit, _: Type) -> Option<String> {
        None
    }

    /// A short way to write an array or struct of zeros.
    fn zero(&self, _: &Unit, _: Type) -> Option<String> {
        None
    }

    /// The qualifier that forbids contraction.
    fn precise(&self, _: &Unit) -> Option<&'static str> {
        None
    }

    /// The attribute for a loop control mask.
    fn loop_hint(&self, _: u32) -> &'static str {
        ""
    }

    /// An element of a global array, if that is not written as `name[index]`.
    fn element(&self, _: &Unit, _: GlobalId, _index: &dyn Fn() -> Expr) -> Option<String> {
        None
    }

    /// The globals that a function takes after its own parameters.
    fn passed_globals(&self, _: &Unit, _: FuncId) -> Vec<GlobalId> {
        Vec::new()
    }
}

pub fn of(language: Language) -> &'static dyn Dialect {
    language.pick([
        &glsl::Glsl as &dyn Dialect,
        &hlsl::Hlsl,
        &msl::Msl,
        &wgsl::Wgsl,
    ])
}

impl Unit<'_> {
    pub fn type_name(&self, ty: Type) -> String {
        self.used_type_name(ty, Usage::default())
    }

    fn used_type_name(&self, ty: Type, usage: Usage) -> String {
        let language = self.shader.language();
        if let Some(native) = NativeType::of(self.module, ty) {
            return match native {
                NativeType::Atomic(scalar) => {
                    format!("atomic<{}>", types::scalar_name(language, scalar))
                }
                NativeType::Packed(shape) => {
                    format!("packed_{}", types::numeric_name(language, shape))
                }
                NativeType::ByteBuffer { is_writable: true } => "RWByteAddressBuffer".into(),
                NativeType::ByteBuffer { is_writable: false } => "ByteAddressBuffer".into(),
                NativeType::Padding { .. } => unreachable!("a struct spells its own padding"),
            };
        }
        match self.module.types.kind(ty) {
            TypeKind::Void => "void".into(),
            TypeKind::Numeric(shape) => types::numeric_name(language, shape),
            TypeKind::Struct(id) => self.names.structs[&id].clone(),
            _ => self.dialect.type_name(self, ty, usage),
        }
    }

    fn global_type_name(&self, id: GlobalId) -> String {
        self.used_type_name(
            self.module.global_type(id),
            self.shader.usage_of(Handle::Global(id)),
        )
    }

    /// The length of an array type; empty if it has none.
    fn length(&self, ty: Type) -> String {
        let TypeKind::Array {
            length: Some(length),
            ..
        } = self.module.types.kind(ty)
        else {
            return String::new();
        };
        self.size(length)
    }

    /// A count, without a literal's suffix.
    fn size(&self, count: ConstId) -> String {
        self.module
            .as_u32(count)
            .map_or_else(|| self.constant(count).text, |count| count.to_string())
    }

    /// `[2][3]`
    fn dimensions(&self, ty: Type) -> String {
        let arrays = std::iter::successors(Some(ty), |&ty| self.module.types.part(ty, 0));
        arrays
            .take_while(|&ty| crate::edit::is_array(self.module, ty))
            .map(|ty| format!("[{}]", self.length(ty)))
            .collect()
    }

    /// `float name[2][3]`
    fn declarator(&self, ty: Type, usage: Usage, name: &str) -> String {
        format!(
            "{} {name}{}",
            self.used_type_name(self.module.types.without_arrays(ty), usage),
            self.dimensions(ty)
        )
    }

    /// For a member that only pads: its size, and that of the member before it.
    fn padding(&self, member: &Member) -> Option<[u32; 2]> {
        match NativeType::of(self.module, member.ty)? {
            NativeType::Padding { bytes, size_before } => Some([bytes, size_before]),
            _ => None,
        }
    }

    /// Padding as scalars, which no layout spreads out.
    fn padding_words(&self, member: &Member, name: &str) -> Option<String> {
        let names: Vec<String> = (0..self.padding(member)?[0] / 4)
            .map(|word| format!("{name}_{word}"))
            .collect();
        Some(format!("uint {};", names.join(", ")))
    }

    fn members(&self, id: StructId) -> impl Iterator<Item = (&Member, &str)> {
        self.module.types.structs[id]
            .members
            .iter()
            .zip(self.names.members[&id].iter().map(String::as_str))
    }

    /// The struct that a global is, or is an array of.
    fn block_of(&self, id: GlobalId) -> Option<StructId> {
        if let TypeKind::Struct(block) = self.module.types.kind(self.module.element_type(id)) {
            Some(block)
        } else {
            None
        }
    }

    /// ` = value`, if a global has an initializer.
    fn initializer(&self, id: GlobalId) -> String {
        self.module.globals[id]
            .initializer
            .map_or(String::new(), |value| {
                format!(" = {}", self.constant(value).text)
            })
    }

    fn interpolation(&self, decorations: &Decorations) -> Vec<&'static str> {
        let language = self.shader.language();
        let qualifiers = INTERPOLATION
            .iter()
            .map(|&(kind, words)| (decorations.has(kind), language.pick(words)));
        present(qualifiers).collect()
    }

    /// How the language spells the entry point's execution modes.
    fn modes(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for mode in &self.shader.entry().modes.0 {
            let entry =
                interface::modes(mode.kind).find(|entry| self.shader.support.has(entry.need));
            let text = entry.map_or("", |entry| self.shader.language().pick(entry.spelled));
            let operand = mode
                .args
                .first()
                .and_then(|arg| arg.as_literal())
                .unwrap_or(0);
            if !text.is_empty() {
                lines.push(text.replace("$0", &operand.to_string()));
            }
        }
        lines
    }

    /// The id and the default value of a constant that the application can set.
    fn settable(&self, id: ConstId) -> (Option<u32>, String) {
        let spec_id = if let ConstKind::Spec { id, .. } = self.module.consts[id].kind {
            id
        } else {
            None
        };
        (
            spec_id,
            self.module
                .default_number(id)
                .map_or(String::new(), |number| {
                    self.dialect.literal(self, number).text
                }),
        )
    }

    /// The value of a constant for a language without specialization: a macro that can be defined beforehand.
    fn by_macro(&self, text: &mut Text, id: ConstId, derived: Option<&str>) -> String {
        if let Some(value) = derived {
            return value.into();
        }
        let (spec_id, default) = self.settable(id);
        let Some(spec_id) = spec_id else {
            return default;
        };
        let settable = macro_name(spec_id);
        let name = self.own_macro(id, spec_id);
        if name == settable {
            text.line(format!("#ifndef {name}"));
        } else {
            text.line(format!("#ifdef {settable}"));
            text.line(format!(
                "#define {name} {}({settable})",
                self.type_name(self.module.consts[id].ty)
            ));
            text.line("#else");
        }
        text.line(format!("#define {name} {default}"));
        text.line("#endif");
        name
    }

    /// Constants that share an id each have a macro, since each has a default and a type of its own.
    fn own_macro(&self, id: ConstId, spec_id: u32) -> String {
        let constants = self.shader.constants.iter();
        let sharing: Vec<_> = constants
            .filter(|&other| {
                self.settable(*other).0 == Some(spec_id) && !self.shader.derived.contains(other)
            })
            .collect();
        match sharing.iter().position(|&&other| other == id) {
            Some(at) if sharing.len() > 1 => format!("{}_{at}", macro_name(spec_id)),
            _ => macro_name(spec_id),
        }
    }

    /// The axes of the workgroup size, as literals or the macros of [`Self::by_macro`].
    fn workgroup_macros(&self) -> Option<[String; 3]> {
        let axis = |axis| {
            self.settable(axis)
                .0
                .map_or_else(|| self.size(axis), |spec_id| self.own_macro(axis, spec_id))
        };
        self.shader
            .entry()
            .workgroup_size
            .map(|size| size.map(axis))
    }

    /// A parameter in GLSL or HLSL, where one that is a pointer is copied in and out.
    fn copied_param(&self, func: FuncId, param: InstId) -> (&'static str, Type, Usage) {
        let ty = self.module.functions[func].insts[param].ty;
        let usage = self.shader.usage_of(Handle::Param(func, param));
        match self.module.types.as_pointer(ty) {
            // A ray query changes in place.
            Some((StorageClass::Function | StorageClass::Private, held))
                if self.shader.language() != Language::Glsl
                    && self.module.types.is_handle(held) =>
            {
                ("inout ", held, usage)
            }
            Some((_, held)) if self.module.types.is_handle(held) => ("", held, usage),
            Some((_, held)) => {
                // DXC refuses to store what an `out` parameter leaves undefined.
                let may_stay_unset =
                    self.shader.language() == Language::Hlsl && held.as_scalar().is_none();
                let is_out = self.shader.out_params.contains(&(func, param)) && !may_stay_unset;
                (if is_out { "out " } else { "inout " }, held, usage)
            }
            None => ("", ty, usage),
        }
    }

    fn has_scalar(&self, scalar: Scalar) -> bool {
        self.types.iter().any(|ty| ty.component() == Some(scalar))
    }
}

fn macro_name(spec_id: u32) -> String {
    format!("SPEC_CONSTANT_{spec_id}")
}

fn is_constant(global: &Global) -> bool {
    global.decorations.has(Decoration::NonWritable)
}

/// Each word with a space after it.
fn prefix(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words
        .into_iter()
        .map(|word| format!("{} ", word.as_ref()))
        .collect()
}

fn with_value(declaration: String, value: Option<&str>) -> String {
    value.map_or(declaration.clone(), |value| {
        format!("{declaration} = {value}")
    })
}

/// Writes `head(parameters)tail`, with a line for each parameter if one would be long.
fn function_head(text: &mut Text, head: &str, params: &[String], tail: &str) {
    const MAX_WIDTH: usize = 110;
    let line = format!("{head}({}){tail} {{", params.join(", "));
    if line.len() <= MAX_WIDTH {
        return text.line(line);
    }
    text.line(format!("{head}("));
    text.indented(|text| {
        for (at, param) in params.iter().enumerate() {
            text.line(format!(
                "{param}{}",
                if at + 1 < params.len() { "," } else { "" }
            ))
        }
    });
    text.line(format!("){tail} {{"));
}

/// The digits of a finite number or a `bool`, without a suffix: the fewest that give the same bits.
/// Unsigned numbers that look like masks or hashes are hexadecimal.
fn digits(number: Number) -> String {
    match number.scalar.class() {
        Class::Bool => (number.bits != 0).to_string(),
        Class::Float if number.scalar == Scalar::F64 => format!("{:?}", number.as_f64()),
        Class::Float => format!("{:?}", number.as_f64() as f32),
        Class::Signed => number.signed().to_string(),
        Class::Unsigned if number.bits >= 0xffff && !number.bits.is_multiple_of(1000) => {
            format!("{:#x}", number.bits)
        }
        Class::Unsigned => number.bits.to_string(),
    }
}

/// A literal with the suffix for its type. `from_bits` spells an infinity or NaN from the bits of an `f32`,
/// and a type without a suffix is made by conversion.
fn literal(unit: &Unit, number: Number, suffix: Option<&str>, from_bits: &str) -> Expr {
    let name = unit.type_name(Type::scalar(number.scalar));
    Expr::term(match suffix {
        _ if number.scalar.is_float() && !number.as_f64().is_finite() => {
            let value = format!("{from_bits}({:#x}u)", (number.as_f64() as f32).to_bits());
            if number.scalar == Scalar::F32 {
                value
            } else {
                format!("{name}({value})")
            }
        }
        // The least integer has no positive twin to negate.
        Some(suffix)
            if number.scalar.is_signed() && number.bits == 1 << (number.scalar.bits() - 1) =>
        {
            format!("{}{suffix} - 1{suffix}", number.signed() + 1)
        }
        Some(suffix) => digits(number) + suffix,
        None => format!("{name}({})", digits(number)),
    })
}
