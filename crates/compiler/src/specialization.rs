//! Gives specialization constants new defaults, or their final values.

use glisten_base::{Code, Diagnostic, Span};
use glisten_ir::{Class, Const, ConstKind, Module, Number, Scalar, passes};

#[derive(Clone, Debug, Default)]
pub struct Specialization {
    /// Ids, each with the text of its value. The last for an id wins.
    pub defaults: Vec<(u32, String)>,
    /// The defaults become the values, which the application can no longer set.
    pub freezes: bool,
}

impl Specialization {
    pub(crate) fn is_idle(&self) -> bool {
        self.defaults.is_empty() && !self.freezes
    }

    /// An id that the module lacks is passed over, as it is in Vulkan.
    pub(crate) fn apply(&self, module: &mut Module) -> Result<(), Diagnostic> {
        let mut settable = Vec::new();
        for constant in module.consts.items().ids() {
            let Const { ty, kind } = module.consts[constant].clone();
            let (
                ConstKind::Spec {
                    id,
                    mut default,
                    serial,
                },
                Some(scalar),
            ) = (kind, ty.as_scalar())
            else {
                continue;
            };
            if let Some((id, text)) = self.defaults.iter().rfind(|given| Some(given.0) == id) {
                default = parse(text, scalar).ok_or_else(|| {
                    let name = glisten_glsl::spell_numeric(glisten_ir::Shape::vector(scalar, 1));
                    let message = format!(
                        "specialization constant {id} is a `{name}`, which `{text}` is not"
                    );
                    Code::Usage.refusal(Span::NONE, message)
                })?;
            }
            let kind = ConstKind::Spec {
                id,
                default,
                serial,
            };
            module.consts.replace(constant, Const { ty, kind });
            settable.push((constant, ty, default));
        }
        if self.freezes {
            passes::specialize(module, |_, _| None);
            // Types and modes may still name the constants themselves.
            for (constant, ty, bits) in settable {
                let kind = ConstKind::Scalar(bits);
                module.consts.replace(constant, Const { ty, kind });
            }
        }
        Ok(())
    }
}

fn parse(text: &str, scalar: Scalar) -> Option<u64> {
    let integer = || match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => text.parse::<i128>().ok(),
    };
    let most = i128::from(scalar.mask());
    let range = match scalar.class() {
        Class::Float => return Some(Number::float(scalar, text.parse().ok()?).bits),
        Class::Bool if matches!(text, "true" | "false") => return Some((text == "true").into()),
        Class::Signed if !text.starts_with("0x") => -(most / 2) - 1..=most / 2,
        _ => 0..=most,
    };
    let value = integer().filter(|value| range.contains(value))?;
    Some(value as u64 & scalar.mask())
}
