//! Intrinsic functions and the methods of predeclared classes.
//!
//! A function is one entry of a table: its name, the pattern of its parameters, the class of component that it works
//! on, and how it is lowered. There are no overloads. The arguments that the pattern marks `T` are converted to their
//! common type, which the class may then change.

mod atomic;
mod bits;
mod buffer;
mod math;
mod ray;
mod reorder;
mod sample;
mod slang;
mod spirv;
mod stage;
mod texture;
mod wave;

use glisten_base::{Code, Span};
use glisten_grammar::BuiltIn;
use glisten_index::Signature;
use glisten_ir::{self as ir, Op, SmallVec, Value};

pub(crate) use ray::query_getters;

use crate::Checked;
use crate::check::{Checker, Term};
use crate::predeclared::ObjectKind;
use crate::types::*;

pub(crate) struct Arguments<'c> {
    pub name: &'c str,
    pub terms: &'c [Term],
    /// Those in angle brackets.
    pub stated: &'c [TemplateArgument],
    pub span: Span,
}

/// A call whose arguments fit a pattern.
pub(crate) struct Call<'c> {
    pub given: &'c Arguments<'c>,
    /// What `T` stands for.
    pub ty: Numeric,
    /// The arguments that the pattern converts, in order.
    pub values: SmallVec<[Value; 4]>,
    pub span: Span,
}

impl Call<'_> {
    fn result(&self, ty: Numeric, value: Value) -> Checked<Term> {
        Ok(Term::value(ty.ty(), value, self.span))
    }

    fn scalar(&self, base: Base, value: Value) -> Checked<Term> {
        self.result(base.vector(1), value)
    }

    fn void(&self) -> Checked<Term> {
        Ok(Term::void(self.span))
    }
}

pub(crate) struct Intrinsic {
    pub name: &'static str,
    /// A letter for each parameter:
    /// - `T` has the common type, and `V` too but is no matrix;
    /// - `b`, `f`, `i` and `u` are a `bool`, `float`, `int` and `uint`, and `3` a `float3`;
    /// - `*` is anything, and `&` anything that is used as a place.
    ///
    /// Those after a `?` are optional, and a `+` stands for any number more.
    pattern: &'static str,
    class: Class,
    lower: Lower,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Any,
    /// A `bool` becomes an `int`.
    Number,
    /// So does a float.
    Integer,
    /// Integers become `float`.
    Real,
    /// So does `double`.
    Float,
    Only(Base),
}

type OnRows = fn(&mut Checker, &[Value]) -> Value;

#[derive(Clone, Copy)]
enum Lower {
    /// The op for floats, for signed and for unsigned integers, on each row. `Nop` changes nothing.
    Ops([Op; 3]),
    /// Works on each row, and yields components of a type, or else of that of `T`.
    Rows(Option<Base>, OnRows),
    Whole(fn(&mut Checker, &Call) -> Checked<Term>),
    BuiltIn(BuiltIn, Numeric),
    /// Vulkan has nothing like it.
    Missing,
}

const fn op(name: &'static str, pattern: &'static str, class: Class, op: Op) -> Intrinsic {
    ops(name, pattern, class, [op; 3])
}

const fn ops(name: &'static str, pattern: &'static str, class: Class, ops: [Op; 3]) -> Intrinsic {
    Intrinsic {
        name,
        pattern,
        class,
        lower: Lower::Ops(ops),
    }
}

const fn rows(name: &'static str, pattern: &'static str, class: Class, lower: OnRows) -> Intrinsic {
    Intrinsic {
        name,
        pattern,
        class,
        lower: Lower::Rows(None, lower),
    }
}

const fn rows_of(
    name: &'static str,
    pattern: &'static str,
    class: Class,
    result: Base,
    lower: OnRows,
) -> Intrinsic {
    Intrinsic {
        name,
        pattern,
        class,
        lower: Lower::Rows(Some(result), lower),
    }
}

const fn whole(
    name: &'static str,
    pattern: &'static str,
    class: Class,
    lower: fn(&mut Checker, &Call) -> Checked<Term>,
) -> Intrinsic {
    Intrinsic {
        name,
        pattern,
        class,
        lower: Lower::Whole(lower),
    }
}

const fn built_in(name: &'static str, built_in: BuiltIn, base: Base, shape: Shape) -> Intrinsic {
    Intrinsic {
        name,
        pattern: "",
        class: Class::Any,
        lower: Lower::BuiltIn(built_in, base.shaped(shape)),
    }
}

const fn missing(name: &'static str) -> Intrinsic {
    Intrinsic {
        name,
        pattern: "+",
        class: Class::Any,
        lower: Lower::Missing,
    }
}

fn all() -> impl Iterator<Item = &'static Intrinsic> {
    [
        math::TABLE,
        bits::TABLE,
        stage::TABLE,
        atomic::TABLE,
        wave::TABLE,
        ray::TABLE,
    ]
    .into_iter()
    .flatten()
}

/// Those that a shader can call without a qualifier.
pub(crate) fn offered(is_slang: bool) -> Vec<&'static Intrinsic> {
    let mut offered = Vec::new();
    if is_slang {
        offered.extend(slang::TABLE.iter().chain(slang::OF_NUMBERS));
    }
    offered.extend(all());
    offered.retain(|intrinsic| !matches!(intrinsic.lower, Lower::Missing));
    offered
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    all().map(|intrinsic| intrinsic.name)
}

pub(crate) fn find(name: &str, is_vulkan: bool) -> Option<&'static Intrinsic> {
    let is_named = |intrinsic: &&Intrinsic| intrinsic.name == name;
    if is_vulkan {
        spirv::TABLE.iter().find(is_named)
    } else {
        all().find(is_named)
    }
}

pub(crate) fn find_in_slang(name: &str) -> Option<&'static Intrinsic> {
    slang::TABLE
        .iter()
        .chain(slang::OF_NUMBERS)
        .find(|intrinsic| intrinsic.name == name)
        .or_else(|| find(name, false))
}

fn letters(pattern: &str) -> impl Iterator<Item = char> {
    pattern
        .chars()
        .filter(|letter| !matches!(letter, '?' | '+'))
}

fn takes_count(pattern: &str, count: usize) -> bool {
    let least = pattern.find(['?', '+']).unwrap_or(pattern.len());
    count >= least && (count <= letters(pattern).count() || pattern.ends_with('+'))
}

/// The op of [`Lower::Ops`] for a type of component.
fn op_for(ops: [Op; 3], base: Base) -> Op {
    if base.is_float() {
        ops[0]
    } else {
        ops[1 + usize::from(base.is_unsigned())]
    }
}

impl Intrinsic {
    /// As its pattern has it. Brackets hold what is optional.
    pub fn signature(&self) -> Signature {
        let mut params = Vec::new();
        let mut is_optional = false;
        for letter in self.pattern.chars() {
            let param = match letter {
                '?' => {
                    is_optional = true;
                    continue;
                }
                '+' => "...",
                'T' | 'V' => "T",
                'b' => "bool",
                'f' => "float",
                'i' => "int",
                'u' => "uint",
                '3' => "float3",
                '&' => "variable",
                _ => "value",
            };
            params.push(if is_optional {
                format!("[{param}]")
            } else {
                param.into()
            });
        }
        Signature {
            head: self.name.into(),
            params,
        }
    }

    /// Whether no argument must be a number.
    pub fn takes_anything(&self) -> bool {
        slang::TABLE.iter().any(|own| own.name == self.name)
    }

    pub fn only_reads(&self, index: usize) -> bool {
        letters(self.pattern).nth(index) != Some('&')
    }
}

impl Checker<'_> {
    pub fn call_intrinsic(&mut self, intrinsic: &Intrinsic, given: &Arguments) -> Checked<Term> {
        let call = self.fit(intrinsic.pattern, intrinsic.class, given)?;
        match intrinsic.lower {
            Lower::Ops(ops) => {
                let value = match op_for(ops, call.ty.base) {
                    Op::Nop => call.values[0],
                    op => self.by_rows(call.ty, &call.values, |this, rows| this.alike(op, rows)),
                };
                call.result(call.ty, value)
            }
            Lower::Rows(base, lower) => {
                let ty = call.ty.with(base.unwrap_or(call.ty.base));
                call.result(ty, self.by_rows(ty, &call.values, lower))
            }
            Lower::Whole(lower) => lower(self, &call),
            Lower::BuiltIn(built_in, ty) => call.result(ty, self.read_built_in(built_in, ty)),
            Lower::Missing => self.lacking(given),
        }
    }

    fn lacking<T>(&mut self, given: &Arguments) -> Checked<T> {
        self.fail(
            Code::Inexpressible,
            given.span,
            format!("Vulkan has nothing like `{}`", given.name),
        )
    }

    fn no_overload<T>(&mut self, given: &Arguments) -> Checked<T> {
        let message = format!(
            "no overload of `{}` takes `({})`",
            given.name,
            self.spell_types(given.terms)
        );
        self.fail(Code::NoOverload, given.span, message)
    }

    /// Converts arguments as a pattern asks.
    fn fit<'c>(
        &mut self,
        pattern: &str,
        class: Class,
        given: &'c Arguments<'c>,
    ) -> Checked<Call<'c>> {
        let pairs = || letters(pattern).zip(given.terms);
        let fits = |(letter, term): (char, &Term)| match self.types.numeric(term.ty) {
            Some(numeric) => letter != 'V' || numeric.shape.as_grid().is_none(),
            None => matches!(letter, '*' | '&'),
        };
        if !takes_count(pattern, given.terms.len()) || !pairs().all(fits) {
            return self.no_overload(given);
        }
        let generic: SmallVec<[&Term; 4]> = pairs()
            .filter(|pair| matches!(pair.0, 'T' | 'V'))
            .map(|pair| pair.1)
            .collect();
        let mut ty = Base::Float.vector(1);
        if !generic.is_empty() {
            ty = self.concrete_common_type(&generic, given.span)?;
        }
        ty.base = match (class, ty.base) {
            (Class::Only(base), _) => base,
            (Class::Integer, base) if base.is_float() => Base::Int,
            (Class::Number | Class::Integer, Base::Bool) => Base::Int,
            (Class::Float, Base::Double) if !self.is_slang() || math::lacks_double(given.name) => {
                Base::Float
            }
            (Class::Float | Class::Real, base) if !base.is_float() => Base::Float,
            (_, base) => base,
        };
        let mut values = SmallVec::new();
        for (letter, term) in pairs() {
            let wanted = match letter {
                'T' | 'V' => ty,
                'b' => Base::Bool.vector(1),
                'f' => Base::Float.vector(1),
                'i' => Base::Int.vector(1),
                'u' => Base::Uint.vector(1),
                '3' => Base::Float.vector(3),
                _ => continue,
            };
            values.push(self.implicit(term, wanted)?);
        }
        Ok(Call {
            given,
            ty,
            values,
            span: given.span,
        })
    }

    pub fn call_method(&mut self, object: &Term, given: &Arguments) -> Checked<Term> {
        let result = match self.types.as_object(object.ty) {
            Some(instance) => match instance.class.kind {
                ObjectKind::Texture(texture) => self.texture_method(object, texture, given),
                ObjectKind::Structured(_) | ObjectKind::Append | ObjectKind::Consume => {
                    self.structured_method(object, instance, given)
                }
                ObjectKind::Bytes(access) => self.bytes_method(object, access, given),
                ObjectKind::Stream(_) => self.stream_method(object, instance, given),
                ObjectKind::RayQuery => self.ray_query_method(object, instance, given),
                ObjectKind::HitObject => self.hit_object_method(object, given).map(Some),
                ObjectKind::Pointer if given.name == "Get" && given.terms.is_empty() => {
                    let address = self.load(object)?;
                    self.at_address(address, instance.element, given.span)
                        .map(Some)
                }
                _ => Ok(None),
            },
            None => Ok(None),
        };
        match result? {
            Some(term) => Ok(term),
            None => self.fail(
                Code::NoMember,
                given.span,
                format!("`{}` has no method `{}`", self.spell(object.ty), given.name),
            ),
        }
    }

    /// Gives an `out` argument its value.
    fn put(&mut self, place: &Term, ty: Numeric, value: Value) -> Checked<()> {
        self.assign(place, &Term::value(ty.ty(), value, place.span))
            .map(drop)
    }

    fn effect(&mut self, op: Op, args: &[Value]) {
        self.b.op(op, ir::Type::VOID, args);
    }

    /// Combines the components of a value with an op.
    fn reduce(&mut self, op: Op, value: Value) -> Value {
        let scalars = self.scalars(value);
        scalars
            .into_iter()
            .reduce(|sum, next| self.alike(op, &[sum, next]))
            .expect("a value has components")
    }

    /// The type in angle brackets, or `uint`.
    fn stated_type(&mut self, given: &Arguments) -> Checked<Option<Ty>> {
        match *given.stated {
            [] => Ok(None),
            [TemplateArgument::Type(ty), ..] => self.require_data(ty, given.span).and(Ok(Some(ty))),
            _ => self.fail(
                Code::Argument,
                given.span,
                format!("`{}` takes a type in its angle brackets", given.name),
            ),
        }
    }
}
