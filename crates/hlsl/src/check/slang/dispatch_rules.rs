//! What a value of an interface's type may hold, and where it may go, once its type is known only at run time.

use super::nominal::Kind;
use super::*;
use crate::syntax::TypeKind;

impl<'a> Checker<'a> {
    pub(super) fn holds_interface(&self, ty: Ty) -> bool {
        match self.types.without_arrays(ty) {
            leaf if self.is_kind(leaf, Kind::Interface) => true,
            Ty::Struct(id) => self.types.structs[id]
                .members
                .iter()
                .any(|member| self.holds_interface(member.ty)),
            _ => false,
        }
    }

    /// Whether a type is nothing but bytes that may be copied.
    fn is_plain_data(&self, ty: Ty) -> bool {
        match ty {
            Ty::Array(id) => {
                let array = self.types.arrays[id];
                array.length.is_some() && self.is_plain_data(array.element)
            }
            Ty::Struct(id) => {
                !self.type_has_attribute(ty, "__NonCopyableType")
                    && !self.type_has_attribute(ty, "__class")
                    && self.types.structs[id]
                        .members
                        .iter()
                        .all(|member| self.is_plain_data(member.ty))
            }
            _ => self.types.numeric(ty).is_some() || self.pointee_type(ty).is_some(),
        }
    }

    pub(super) fn require_plain_data(&mut self, ty: Ty, interface: Ty) -> Checked<()> {
        if self.is_plain_data(ty) {
            return Ok(());
        }
        let span = self
            .decl_of(ty)
            .map_or(Span::NONE, |decl| self.slang.decls[decl].item.name.span);
        let message = format!(
            "`{}` holds more than data, and so cannot be an `{}` that comes from memory",
            self.spell(ty),
            self.spell(interface)
        );
        self.fail(Code::OpaqueType, span, message)
    }

    /// Such a value is unpacked for each call, so nothing can refer to it in place.
    pub(super) fn forbid_reference(&mut self, ty: Ty, span: Span) -> Checked<()> {
        if !self.holds_interface(ty) {
            return Ok(());
        }
        let message = format!(
            "a `{}` holds a value of an interface, and so cannot be referred to; copy it in and out",
            self.spell(ty)
        );
        self.fail(Code::Qualifier, span, message)
    }

    /// Checks the arguments of interfaces' types in a call that the source spells.
    pub(super) fn check_interface_arguments(
        &mut self,
        id: FunctionId,
        callees: &Callees,
        arguments: &[Term],
        span: Span,
    ) -> Checked<()> {
        for (parameter, argument) in self.functions.all[id]
            .parameters
            .clone()
            .iter()
            .zip(arguments)
        {
            if parameter.direction != Direction::In
                && self.is_kind(parameter.ty, Kind::Interface)
                && argument.ty != parameter.ty
            {
                let message = format!(
                    "the callee may put any `{}` here, but this is a `{}`; make the callee generic",
                    self.spell(parameter.ty),
                    self.spell(argument.ty)
                );
                return self.fail(Code::TypeMismatch, argument.span, message);
            }
        }
        let Decl { item, module, .. } = self.slang.decls[self.callable(id).decl];
        if self.slang.is_checking {
            return self.require_one_type(id, callees.receiver.as_ref(), arguments);
        }
        // A constrained parameter must be deduced from such a value. Since 2025, no other can be.
        let is_strict =
            module.is_some_and(|module| self.tree.program.modules[module].version >= 2025);
        let is_allowed = match (self.opened_operand(id).flatten(), &callees.stated) {
            (Some(_), stated) => stated.is_none() || module.is_none(),
            (None, stated) => stated.is_some() || !is_strict,
        };
        if is_allowed {
            return Ok(());
        }
        let is_generic = |parameter: &syntax::Parameter| match parameter.ty.kind {
            TypeKind::Expr(ty) => item
                .generics
                .parameters
                .iter()
                .any(|own| self.tree.is_name(ty, own.name.symbol)),
            _ => false,
        };
        let mut pairs = self.functions.all[id]
            .syntax
            .parameters
            .iter()
            .zip(arguments);
        if pairs.any(|(parameter, argument)| {
            is_generic(parameter) && self.is_kind(argument.unboxed().ty, Kind::Interface)
        }) {
            let name = self.text(item.name.symbol);
            return self.fail(
                Code::Argument,
                span,
                format!("`{name}` cannot be made for a type that is known only at run time"),
            );
        }
        Ok(())
    }

    /// Where a value's type stands for `This` or for a generic parameter, another value of the interface is not of it.
    fn require_one_type(
        &mut self,
        id: FunctionId,
        receiver: Option<&Term>,
        arguments: &[Term],
    ) -> Checked<()> {
        let Some(operand) = self.opened_operand(id) else {
            return Ok(());
        };
        let parameters = &self.functions.all[id].syntax.parameters;
        let name_of = |parameter: &syntax::Parameter| match parameter.ty.kind {
            TypeKind::Expr(ty) => match &self.tree.exprs[ty].kind {
                ExprKind::Path(path) => Some(path.last.name.symbol),
                _ => None,
            },
            _ => None,
        };
        let (first, name) = match operand {
            Some(index) => (
                arguments.get(index),
                parameters.get(index).and_then(name_of),
            ),
            None => (receiver, self.names.get("This")),
        };
        let erased = |term: &Term| match term.form {
            Form::Pointer(pointer) if self.slang.flow.erased.contains(&pointer) => Some(pointer),
            _ => None,
        };
        let (Some(first), Some(_)) = (first.and_then(erased), name) else {
            return Ok(());
        };
        let mut pairs = parameters.iter().zip(arguments);
        match pairs.find(|(parameter, argument)| name_of(parameter) == name && erased(argument).is_some_and(|own| own != first)) {
            Some((_, other)) => self.fail(
                Code::TypeMismatch,
                other.span,
                "this must have the type of the other value, but is known only to have its interface",
            ),
            None => Ok(()),
        }
    }

    /// Reports the calls that switch on a tag where no type has one, or where the interface forbids that.
    pub(super) fn check_dispatched_calls(&mut self) {
        for (interface, span) in std::mem::take(&mut self.slang.existentials.dispatched) {
            let name = self.spell(interface);
            let message = if self.type_has_attribute(interface, "Specialize") {
                format!(
                    "`{name}` is marked `[Specialize]`, but the type of this value is known only at run time"
                )
            } else if !self.has_variants(interface) {
                format!(
                    "no type is known that this `{name}` may have; name one with `-conformance`, or mark one `export`"
                )
            } else {
                continue;
            };
            self.report(Code::Link.error(span, message));
        }
    }
}
