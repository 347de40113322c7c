//! Finding attributes, reading their arguments, and where each of Vulkan's may stand.

use glisten_base::{Code, Span};
use glisten_caps::Atom;
use glisten_grammar::{Capability, Decoration, Extension};
use glisten_ir::{self as ir, Decorations, Operand};

use super::{Checker, Form};
use crate::Checked;
use crate::syntax::{Attribute, ExprId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Site {
    /// Also a `cbuffer`.
    Global,
    Local,
    Member,
    Parameter,
    Function,
}

/// Each attribute of the namespace `vk`, and where it may stand.
static VULKAN: &[(&str, &[Site])] = {
    use Site::*;
    const VARYING: &[Site] = &[Member, Parameter, Function];
    const ANY: &[Site] = &[Global, Local, Member, Parameter, Function];
    &[
        ("binding", &[Global]),
        ("counter_binding", &[Global]),
        ("push_constant", &[Global]),
        ("shader_record_ext", &[Global]),
        ("shader_record_nv", &[Global]),
        ("constant_id", &[Global]),
        ("input_attachment_index", &[Global]),
        ("combinedImageSampler", &[Global]),
        ("image_format", ANY),
        ("offset", &[Member, Global]),
        ("location", VARYING),
        ("index", VARYING),
        ("builtin", VARYING),
        ("post_depth_coverage", &[Function]),
        ("early_and_late_tests", &[Function]),
        ("depth_unchanged", &[Function]),
        ("stencil_ref_unchanged_front", &[Function]),
        ("stencil_ref_greater_equal_front", &[Function]),
        ("stencil_ref_less_equal_front", &[Function]),
        ("stencil_ref_unchanged_back", &[Function]),
        ("stencil_ref_greater_equal_back", &[Function]),
        ("stencil_ref_less_equal_back", &[Function]),
        ("spvexecutionmode", &[Function]),
        ("aliased_pointer", ANY),
        ("ext_builtin_input", &[Global]),
        ("ext_builtin_output", &[Global]),
        ("ext_capability", ANY),
        ("ext_extension", ANY),
        ("ext_decorate", ANY),
        ("ext_decorate_id", ANY),
        ("ext_decorate_string", ANY),
        ("ext_instruction", &[Function]),
        ("ext_literal", &[Parameter]),
        ("ext_reference", &[Parameter]),
        ("ext_storage_class", ANY),
    ]
};

impl<'a> Checker<'a> {
    /// HLSL's own attributes may be written in any case.
    pub fn is_attribute(&self, attribute: &Attribute, name: &str) -> bool {
        let own = self.text(attribute.name.symbol);
        match (attribute.namespace, name.strip_prefix("vk::")) {
            (Some(namespace), Some(name)) => own == name && self.text(namespace) == "vk",
            (None, None) => own.eq_ignore_ascii_case(name),
            _ => false,
        }
    }

    pub fn attribute(&self, attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
        attributes
            .iter()
            .find(|attribute| self.is_attribute(attribute, name))
    }

    pub fn attribute_argument(&mut self, attribute: &Attribute, index: usize) -> Checked<ExprId> {
        match attribute.arguments.get(index) {
            Some(&argument) => Ok(argument),
            None => self.fail(
                Code::Attribute,
                attribute.name.span,
                format!(
                    "`{}` has too few arguments",
                    self.text(attribute.name.symbol)
                ),
            ),
        }
    }

    /// The first argument of an attribute, if that is there.
    pub fn attribute_number(
        &mut self,
        attributes: &'a [Attribute],
        name: &str,
    ) -> Checked<Option<u32>> {
        let Some(attribute) = self.attribute(attributes, name) else {
            return Ok(None);
        };
        let argument = self.attribute_argument(attribute, 0)?;
        self.evaluate_u32(argument).map(Some)
    }

    pub fn attribute_text(
        &mut self,
        attributes: &'a [Attribute],
        name: &str,
    ) -> Checked<Option<(&'a str, Span)>> {
        let Some(attribute) = self.attribute(attributes, name) else {
            return Ok(None);
        };
        let argument = self.attribute_argument(attribute, 0)?;
        Ok(Some((self.evaluate_string(argument)?, attribute.name.span)))
    }

    pub fn evaluate_string(&mut self, id: ExprId) -> Checked<&'a str> {
        let term = self.without_code(|this| this.expression(id))?;
        match term.form {
            Form::Text(symbol) => Ok(self.text(symbol)),
            _ => self.fail(Code::Attribute, term.span, "expected a string"),
        }
    }

    pub(super) fn check_attributes(&mut self, attributes: &[Attribute], site: Site) -> Checked<()> {
        if self.is_slang() {
            return Ok(());
        }
        for attribute in attributes {
            if attribute
                .namespace
                .is_none_or(|namespace| self.text(namespace) != "vk")
            {
                continue;
            }
            let name = self.text(attribute.name.symbol);
            let span = attribute.name.span;
            match VULKAN.iter().find(|row| row.0 == name) {
                Some(row) if row.1.contains(&site) => {}
                Some(_) => {
                    return self.fail(
                        Code::Attribute,
                        span,
                        format!("`vk::{name}` does not apply here"),
                    );
                }
                None if name == "ext_type_def" => {
                    return self.refuse(
                        span,
                        "`vk::ext_type_def` is not supported; use `vk::SpirvOpaqueType`",
                    );
                }
                None => {
                    _ = self.report(
                        Code::Attribute
                            .warning(span, format!("`vk::{name}` is not known, and is ignored")),
                    )
                }
            }
        }
        Ok(())
    }

    /// Declares the capabilities and extensions that something asks for, now that it is used.
    pub fn note_extensions(&mut self, attributes: &[Attribute]) -> Checked<()> {
        if self.reach == super::Reach::Unreached {
            return Ok(());
        }
        for attribute in attributes {
            if self.is_attribute(attribute, "vk::ext_capability") {
                let argument = self.attribute_argument(attribute, 0)?;
                let capability = Capability(self.evaluate_u32(argument)?);
                let header = &mut self.b.module.header;
                if capability.info().is_some() {
                    header.declared.insert(Atom::capability(capability));
                } else if !header.foreign_capabilities.contains(&capability) {
                    header.foreign_capabilities.push(capability);
                }
            } else if self.is_attribute(attribute, "vk::ext_extension") {
                let argument = self.attribute_argument(attribute, 0)?;
                let name = self.evaluate_string(argument)?;
                let module = &mut *self.b.module;
                let symbol = module.names.intern(name);
                if let Some(extension) = Extension::from_name(name) {
                    module.header.declared.insert(Atom::extension(extension));
                } else if !module.header.foreign_extensions.contains(&symbol) {
                    module.header.foreign_extensions.push(symbol);
                }
            }
        }
        Ok(())
    }

    /// What `vk::ext_decorate` and its kin ask for.
    pub fn inline_decorations(&mut self, attributes: &[Attribute]) -> Checked<Decorations> {
        let mut decorations = Decorations::default();
        for attribute in attributes {
            let Some(form) = [
                "vk::ext_decorate",
                "vk::ext_decorate_id",
                "vk::ext_decorate_string",
            ]
            .iter()
            .position(|name| self.is_attribute(attribute, name)) else {
                continue;
            };
            let first = self.attribute_argument(attribute, 0)?;
            let kind = Decoration(self.evaluate_u32(first)?);
            let mut args = ir::Operands::new();
            for &argument in &attribute.arguments[1..] {
                let term = self.without_code(|this| {
                    this.expression(argument)
                        .and_then(|term| this.concrete(&term))
                })?;
                args.push(match (&term.form, term.as_const()) {
                    (&Form::Text(text), _) => Operand::Text(text),
                    (_, Some(constant)) if form == 1 => constant.into(),
                    _ => Operand::Literal(self.literal_word(&term)?),
                });
            }
            decorations.0.push(ir::Attribute { kind, args });
        }
        Ok(decorations)
    }

    /// The bits of a constant that is written into an instruction.
    pub fn literal_word(&mut self, term: &super::Term) -> Checked<u32> {
        match term.as_const().and_then(|id| self.b.module.as_number(id)) {
            Some(number) => Ok(number.bits as u32),
            None => self.fail(
                Code::NotConstant,
                term.span,
                "this must be a constant scalar",
            ),
        }
    }
}
