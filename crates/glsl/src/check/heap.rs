//! `GL_EXT_structured_descriptor_heap`: blocks that lie in a descriptor heap, and the buffer types in them.

use glisten_base::{Code, Span};

use super::{Checker, Parsed};
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    /// A constant, or a new global that takes the value when the shader starts.
    pub(super) fn heap_offset(&mut self, value: ExprId) -> Option<ExprId> {
        let Expr { ty, span, .. } = *self.expr(value);
        if !ty.is_integer_scalar() {
            self.forbid(
                Code::TypeMismatch,
                ty != Ty::Error,
                span,
                "`heap_offset` must be an integer",
            );
            return None;
        }
        if self.constant(value).is_some() {
            return Some(value);
        }
        if !self.is_read_only(value) {
            self.error(Code::Layout, span, "`heap_offset` must be made of constants and of variables that the shader cannot write");
            return None;
        }
        let mut var = Var::new(None, ty, Qualifiers::default(), Role::Global, span);
        var.initializer = Some(value);
        let id = self.layouts().add_global(var);
        Some(self.variable(id, span))
    }

    fn is_read_only(&self, value: ExprId) -> bool {
        let mut pending = vec![value];
        while let Some(id) = pending.pop() {
            let is_fixed = |qualifiers: &Qualifiers| {
                matches!(qualifiers.storage, Storage::Uniform | Storage::In)
                    || qualifiers.has(Flag::ReadOnly)
                    || qualifiers.has(Flag::Const)
            };
            match self.expr(id).kind {
                ExprKind::Index(base, index) => pending.extend([base, index]),
                _ if self.program.qualifiers_of(id).any(is_fixed) => {}
                ExprKind::Var(_)
                | ExprKind::Deref(_)
                | ExprKind::Assign { .. }
                | ExprKind::Call(..) => return false,
                _ => pending.extend(self.program.operands(id)),
            }
        }
        true
    }

    /// The type of a heap's member, if a block without a name is defined here.
    pub(super) fn inline_block(&mut self, qualifiers: &mut Qualifiers) -> Parsed<Option<Ty>> {
        if !matches!(qualifiers.storage, Storage::Uniform | Storage::Buffer)
            || !self.peek().is(Punct::LeftBrace)
        {
            return Ok(None);
        }
        self.require(
            &crate::gates::STRUCTURED_HEAP,
            self.peek().span,
            "a block inside another",
        );
        let fields = self.nested(Self::members)?;
        let name = self.program.module.names.intern("block");
        let ty = self.program.add_struct(Some(name), fields, true);
        let qualifiers = std::mem::take(qualifiers);
        let Ty::Struct(block) = ty else {
            return Ok(None);
        };
        if qualifiers.layout(Layout::BufferReference).is_none() {
            self.program.buffer_types.insert(block, qualifiers);
            return Ok(Some(ty));
        }
        let reference = self.program.add_reference(name, qualifiers);
        self.program.types.references[reference].block = Some(block);
        Ok(Some(Ty::Reference(reference)))
    }

    pub(super) fn check_heap_member(&mut self, heap: Storage, field: &Field, is_last: bool) {
        let types = &self.program.types;
        let is_misplaced = |ty| match ty {
            Ty::Opaque(Opaque::Sampler { .. }) => heap == Storage::ResourceHeap,
            Ty::Opaque(Opaque::Image(image)) => {
                heap == Storage::SamplerHeap || image.kind == ImageKind::Combined
            }
            Ty::Opaque(opaque) => {
                heap == Storage::SamplerHeap || opaque != Opaque::AccelerationStructure
            }
            _ => heap == Storage::SamplerHeap && self.program.is_block(ty),
        };
        let is_open = types
            .as_array(field.ty)
            .is_some_and(|array| array.length.is_none());
        self.forbid(
            Code::Declaration,
            types.contains(field.ty, &is_misplaced),
            field.span,
            "this heap cannot hold this type",
        );
        self.forbid(
            Code::Declaration,
            is_open && !is_last,
            field.span,
            "only a heap's last member may be an array without a size",
        );
    }

    #[inline]
    pub(super) fn forbid_buffer_type(&mut self, ty: Ty, span: Span) {
        let is_buffer =
            |ty| matches!(ty, Ty::Struct(id) if self.program.buffer_types.contains_key(&id));
        let has_one =
            !self.program.buffer_types.is_empty() && self.program.types.contains(ty, &is_buffer);
        self.forbid(
            Code::Declaration,
            has_one,
            span,
            "only a member of a `resourceheap` block can have a buffer type",
        );
    }

    /// A heap itself is read-only, but the storage buffers that it describes are not.
    pub(super) fn check_heap_write(&mut self, target: ExprId, span: Span) {
        let is_writable = self.program.containers(target).any(|kind| {
            let ExprKind::Member(base, _) = kind else {
                return false;
            };
            let Ty::Struct(id) = self.ty(base) else {
                return false;
            };
            self.program
                .buffer_types
                .get(&id)
                .is_some_and(|block| block.storage == Storage::Buffer && !block.has(Flag::ReadOnly))
        });
        self.forbid(
            Code::NotAssignable,
            !is_writable,
            span,
            "cannot write to this part of a descriptor heap",
        );
    }
}
