//! Members, elements and swizzles.

use glisten_base::{Code, Span};
use glisten_grammar::StorageClass;
use glisten_ir::{Op, SmallVec, Value};

use super::{Cast, Checker, Form, Term};
use crate::Checked;
use crate::predeclared::ObjectKind;
use crate::scope::Entity;
use crate::syntax::Path;
use crate::types::*;

impl<'a> Checker<'a> {
    pub(super) fn member(&mut self, whole: &Term, path: &'a Path) -> Checked<Term> {
        if let Ty::Struct(id) = whole.ty {
            return match self.find_in_struct(id, path)? {
                Entity::Field(owner, index) => {
                    let base = self.upcast(whole, owner)?;
                    self.field(&base, index)
                }
                other => self.entity_term(other, path),
            };
        }
        let part = self.predeclared_member(whole, path.last.name);
        self.noting_part(path.last.name, part)
    }

    pub(super) fn predeclared_member(
        &mut self,
        whole: &Term,
        name: crate::syntax::Name,
    ) -> Checked<Term> {
        let text = self.text(name.symbol);
        if let Some(numeric) = self.types.numeric(whole.ty) {
            let picks = match numeric.shape {
                Shape::Matrix(rows, columns) => matrix_swizzle(text, rows, columns),
                shape => vector_swizzle(text, shape.count()),
            };
            if let Some(picks) = picks.filter(|picks| (1..=4).contains(&picks.len())) {
                return self.pick(whole, &picks);
            }
        }
        if let Some(length) = self.types.as_array(whole.ty).and_then(|array| array.length)
            && text == "Length"
            && self.options.edition < crate::Edition::Hlsl2017
        {
            return Ok(Term::value(Ty::UINT, self.uint(length), name.span));
        }
        if let Some(levels) = self.texture_levels(whole, text) {
            return Ok(levels);
        }
        self.fail(
            Code::NoMember,
            name.span,
            format!("`{}` has no member `{text}`", self.spell(whole.ty)),
        )
    }

    /// The part of a struct that is one of its bases.
    pub fn upcast(&mut self, whole: &Term, base: StructId) -> Checked<Term> {
        let path = if let Ty::Struct(id) = whole.ty {
            self.types.path_to_base(id, base)
        } else {
            None
        };
        let Some(path) = path else {
            let message = format!(
                "`{}` is not derived from `{}`",
                self.spell(whole.ty),
                self.spell(Ty::Struct(base))
            );
            return self.fail(Code::TypeMismatch, whole.span, message);
        };
        let mut part = whole.clone();
        for index in path {
            part = self.field(&part, index)?;
        }
        Ok(part)
    }

    pub fn field(&mut self, whole: &Term, index: usize) -> Checked<Term> {
        let Ty::Struct(id) = whole.ty else {
            unreachable!("only a struct has fields")
        };
        let field = self.types.structs[id].fields[index];
        let member = self.struct_member(whole, field.member)?;
        Ok(match field.bits {
            Some(bits) => member.part(field.ty, Form::Bits(Box::new(member.clone()), bits)),
            None => member,
        })
    }

    /// A member of the IR's struct, which several bit-fields may share.
    pub fn struct_member(&mut self, whole: &Term, index: u32) -> Checked<Term> {
        let Ty::Struct(id) = whole.ty else {
            unreachable!("only a struct has members")
        };
        self.require_complete(whole.ty, whole.span)?;
        let members = &self.types.structs[id].members;
        let ty = members[index as usize].ty;
        let form = match whole.form {
            Form::Pointer(pointer) => {
                let index = self.uint(index);
                Form::Pointer(self.chain(pointer, index))
            }
            Form::Descriptors(first) => {
                let before: u32 = members[..index as usize]
                    .iter()
                    .map(|member| self.types.leaf_count(member.ty))
                    .sum();
                self.descriptors(ty, first + before)
            }
            Form::Varying(varying, vertex) => self.varying_member(varying, index, vertex),
            _ => {
                if self.is_slang()
                    && let Some(member) = self.indirect_member(whole, index, ty)
                {
                    return Ok(member);
                }
                let value = self.load(whole)?;
                let part = self.extract(value, index);
                return Ok(Term::value(ty, part, whole.span));
            }
        };
        Ok(whole.part(ty, form))
    }

    /// Lengthens an access chain rather than starting another at its end.
    pub(super) fn chain(&mut self, pointer: Value, index: Value) -> Value {
        let longer = self.b.access(pointer, &[index]);
        if let (Some(shorter), Value::Inst(id)) =
            (self.b.func.defined_by(pointer, Op::AccessChain), longer)
        {
            let mut args = shorter.args.clone();
            args.push(index.into());
            self.b.func.insts[id].args = args;
        }
        longer
    }

    pub fn pick(&mut self, whole: &Term, picks: &[u8]) -> Checked<Term> {
        let numeric = self
            .types
            .numeric(whole.ty)
            .expect("only numbers have components");
        let ty = numeric.base.vector(picks.len() as u8).ty();
        let form = match (&whole.form, picks) {
            (Form::Value(value), _) => Form::Value(self.shuffle(*value, numeric.shape, picks)),
            (Form::Choice(..), _) => {
                let whole = self.concrete(whole)?;
                return self.pick(&whole, picks);
            }
            (Form::Picked(inner, own), _) => {
                let picks: SmallVec<[u8; 4]> =
                    picks.iter().map(|&pick| own[usize::from(pick)]).collect();
                return self.pick(inner, &picks);
            }
            (form, [_]) if numeric.count() == 1 => form.clone(),
            (&Form::Pointer(mut pointer), &[mut pick]) => {
                if let Some((_, columns)) = numeric.shape.as_grid() {
                    let row = self.uint((pick / columns).into());
                    pointer = self.chain(pointer, row);
                    pick %= columns;
                }
                let index = self.uint(pick.into());
                Form::Pointer(self.chain(pointer, index))
            }
            _ => Form::Picked(Box::new(whole.clone()), picks.into()),
        };
        Ok(whole.part(ty, form))
    }

    /// `whole[index]`
    pub(super) fn subscript(&mut self, whole: &Term, index: &Term, span: Span) -> Checked<Term> {
        if let Some(instance) = self.types.as_object(whole.ty)
            && !matches!(
                instance.class.kind,
                ObjectKind::InputPatch | ObjectKind::OutputPatch
            )
        {
            return self.subscript_object(whole, instance, index, span);
        }
        let is_signed = self
            .types
            .numeric(index.ty)
            .is_some_and(|numeric| numeric.base == Base::Int);
        if self
            .types
            .numeric(index.ty)
            .is_none_or(|numeric| numeric.count() > 1)
        {
            return self.fail(
                Code::Index,
                index.span,
                format!(
                    "an index must be a scalar, but this is `{}`",
                    self.spell(index.ty)
                ),
            );
        }
        let value = self.convert(
            index,
            if is_signed { Ty::INT } else { Ty::UINT },
            Cast::Implicit,
        )?;
        self.element(
            &Term {
                span,
                ..whole.clone()
            },
            value,
        )
    }

    /// The type of an element, and how many there are.
    pub fn elements_of(&self, ty: Ty) -> Option<Array> {
        let Ty::Numeric(Numeric { base, shape }) = ty else {
            return self.types.as_array(ty);
        };
        match shape {
            Shape::Scalar => None,
            Shape::Vector(count) => Some(Array {
                element: base.ty(),
                length: Some(count.into()),
            }),
            Shape::Matrix(rows, columns) => Some(Array {
                element: base.shaped(Shape::Vector(columns)).ty(),
                length: Some(rows.into()),
            }),
        }
    }

    pub fn element(&mut self, whole: &Term, index: Value) -> Checked<Term> {
        let Some(Array {
            element: ty,
            length,
        }) = self.elements_of(whole.ty)
        else {
            return self.fail(
                Code::Index,
                whole.span,
                format!("`{}` cannot be indexed", self.spell(whole.ty)),
            );
        };
        let is_numeric = matches!(whole.ty, Ty::Numeric(_));
        let mut known = self.b.module.as_u32(index);
        let mut index = index;
        if let (Some(at), Some(length)) = (known, length)
            && at >= length
        {
            // Templates and macros may guard such an index with a constant condition, and an array of one may stand for more.
            let message = format!(
                "index {} is out of range for `{}`",
                at as i32,
                self.spell(whole.ty)
            );
            let is_guarded = self.frame.has_hidden_exits || length == 1;
            if (is_numeric || !is_guarded)
                && !self.frame.is_dead
                && self.at.instantiation.is_none()
                && self.b.is_reachable()
            {
                return self.fail(Code::Index, whole.span, message);
            }
            self.report(Code::Index.warning(whole.span, message));
            known = Some(0);
            index = self.uint(0);
        }
        if is_numeric && length == Some(1) {
            return Ok(whole.part(ty, whole.form.clone()));
        }
        if let Some(element) = self.bound_element(whole, index) {
            return Ok(element);
        }
        let is_open = length.is_none() && self.types.holds_resource(ty);
        let form = match (&whole.form, known) {
            (&Form::Descriptor(global, outer), _) => {
                Form::Descriptor(global, Some(self.descriptor_index(outer, length, index)))
            }
            (&Form::Descriptors(first), Some(at)) => {
                self.descriptors(ty, first + at * self.types.leaf_count(ty))
            }
            (&Form::Blocks(first), Some(at)) => self.scattered_block(first + at),
            _ if is_open => {
                let first = self.load(whole)?;
                return self.offset_handle(first, ty, index, whole.span);
            }
            (&Form::Pointer(pointer), _) => Form::Pointer(self.chain(pointer, index)),
            (&Form::Vertices(varying), _) => self.vertex(varying, index),
            (&Form::Value(value), Some(at)) => Form::Value(self.extract(value, at)),
            (Form::Value(_) | Form::Descriptors(_), _) => {
                let value = self.load(whole)?;
                let pointer = self.table(value);
                Form::Pointer(self.chain(pointer, index))
            }
            (Form::Picked(..), Some(at)) => return self.pick(whole, &[at as u8]),
            _ => Form::Element(Box::new(whole.clone()), index),
        };
        Ok(whole.part(ty, form))
    }

    /// A variable that holds a value, so that it can be indexed at run time. A constant is stored once.
    fn table(&mut self, value: Value) -> Value {
        let Value::Const(constant) = value else {
            return self.temporary(value);
        };
        let module = &mut *self.b.module;
        Value::Global(*self.globals.tables.entry(constant).or_insert_with(|| {
            let global = module.add_global(StorageClass::Private, module.consts[constant].ty);
            module.globals[global].initializer = Some(constant);
            global
        }))
    }
}

fn vector_swizzle(text: &str, count: u8) -> Option<SmallVec<[u8; 4]>> {
    ["xyzw", "rgba"].into_iter().find_map(|letters| {
        text.chars()
            .map(|letter| letters[..count.into()].find(letter).map(|at| at as u8))
            .collect()
    })
}

/// `_m00_m12` counts from 0, and `_11_23` from 1.
fn matrix_swizzle(text: &str, rows: u8, columns: u8) -> Option<SmallVec<[u8; 4]>> {
    let pick = |part: &str| {
        let (row, column) = match *part.as_bytes() {
            [b'm', row, column] => (row.checked_sub(b'0')?, column.checked_sub(b'0')?),
            [row, column] => (row.checked_sub(b'1')?, column.checked_sub(b'1')?),
            _ => return None,
        };
        (row < rows && column < columns).then(|| row * columns + column)
    };
    text.strip_prefix('_')?.split('_').map(pick).collect()
}
