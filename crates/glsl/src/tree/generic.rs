//! Types that take parameters: cooperative matrices and vectors, long vectors and tensors.

use glisten_ir::{self as ir, ConstId, Op, Operand, Scalar, SmallVec};

use super::{Program, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Template {
    /// `coopmat<T, scope, rows, columns, use>`
    Matrix,
    /// `fcoopmatNV<bits, scope, rows, columns>`
    FloatMatrixNv,
    SignedMatrixNv,
    UnsignedMatrixNv,
    /// `coopvecNV<T, count>`
    CooperativeVector,
    /// `vector<T, count>`, where that is no `vec2`, `vec3` or `vec4`.
    LongVector,
    /// `tensorARM<T, rank>`
    Tensor,
    /// `tensorLayoutNV<dimensions, clamp mode>`
    TensorLayout,
    /// `tensorViewNV<dimensions, has dimensions, permutation...>`
    TensorView,
    /// `spirv_type(...)`, which makes a [`Ty::Spirv`](super::Ty::Spirv).
    Spirv,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Generic {
    pub template: Template,
    pub component: Option<Scalar>,
    /// The operands of the SPIR-V type after its component type.
    pub args: SmallVec<[ConstId; 4]>,
}

impl Generic {
    pub fn is_vector(&self) -> bool {
        matches!(
            self.template,
            Template::CooperativeVector | Template::LongVector
        )
    }

    pub fn is_matrix(&self) -> bool {
        use Template::*;
        matches!(
            self.template,
            Matrix | FloatMatrixNv | SignedMatrixNv | UnsignedMatrixNv
        )
    }

    /// Whether the two differ at most in their components' type.
    pub fn has_shape_of(&self, other: &Generic) -> bool {
        (self.template, &self.args) == (other.template, &other.args)
    }

    /// The type of the components, if they can be indexed and computed with.
    pub fn element(&self) -> Option<Scalar> {
        match self.template {
            Template::Tensor => None,
            _ => self.component,
        }
    }

    pub fn ir_type(&self, module: &mut ir::Module) -> ir::Type {
        let component = self
            .component
            .map(|scalar| Operand::Type(ir::Type::scalar(scalar)));
        if let (Template::LongVector, Some(component), Some(count)) =
            (self.template, component, module.as_u32(self.args[0]))
        {
            return module
                .types
                .other(Op::TypeVector, vec![component, Operand::Literal(count)]);
        }
        let op = match self.template {
            Template::Matrix => Op::TypeCooperativeMatrixKHR,
            Template::CooperativeVector | Template::LongVector => Op::TypeVectorIdEXT,
            Template::Tensor => Op::TypeTensorARM,
            Template::TensorLayout => Op::TypeTensorLayoutNV,
            Template::TensorView => Op::TypeTensorViewNV,
            _ => Op::TypeCooperativeMatrixNV,
        };
        module.types.other(
            op,
            component
                .into_iter()
                .chain(self.args.iter().map(|&arg| arg.into()))
                .collect(),
        )
    }
}

impl Program {
    /// The type with these parameters, or what is wrong with them.
    pub(crate) fn instantiate(
        &mut self,
        template: Template,
        component: Option<Scalar>,
        mut args: SmallVec<[ConstId; 4]>,
    ) -> Result<Ty, &'static str> {
        use Template::*;
        let module = &mut self.module;
        let first = args
            .first()
            .and_then(|&id| module.default_number(id))
            .map_or(0, |number| number.as_i128());
        if matches!(template, TensorLayout | TensorView) {
            if !(1..=5).contains(&first) {
                return Err("needs from 1 to 5 dimensions");
            }
            let defaults = if template == TensorView {
                [module.bool(false)]
            } else {
                [module.u32(0)]
            };
            let axes = if template == TensorView {
                first as u32
            } else {
                0
            };
            let order = (0..axes).map(|axis| module.u32(axis));
            args.extend(defaults.into_iter().chain(order).skip(args.len() - 1));
        }
        // Equal values must make equal types, however they are spelled.
        for (index, arg) in args.iter_mut().enumerate() {
            if let Some(number) = module.as_number(*arg) {
                let value = u32::try_from(number.as_i128())
                    .map_err(|_| "cannot have a negative parameter")?;
                *arg = if template == TensorView && index == 1 {
                    module.bool(value != 0)
                } else {
                    module.u32(value)
                };
            }
        }
        let known = |index: usize| args.get(index).and_then(|&id| module.as_u32(id));
        let is_number = component.is_some_and(|scalar| scalar != Scalar::Bool);
        let (fits, problem) = match template {
            Matrix => (
                is_number && args.len() == 4 && known(3).is_none_or(|role| role <= 2),
                "takes a numeric type, a scope, rows, columns and a use",
            ),
            CooperativeVector => (
                is_number && args.len() == 1 && known(0) != Some(0),
                "takes a numeric type and a count",
            ),
            LongVector => (
                component.is_some() && args.len() == 1 && known(0) != Some(0),
                "takes a scalar type and a count",
            ),
            Tensor => (
                component.is_some() && args.len() == 1 && known(0) != Some(0),
                "takes a scalar type and a rank",
            ),
            TensorLayout => (
                component.is_none() && args.len() == 2,
                "takes its dimensions and a clamp mode",
            ),
            TensorView => (
                component.is_none() && args.len() as i128 == 2 + first,
                "takes its dimensions, whether they are given, and their order",
            ),
            _ => (
                is_number && args.len() == 3,
                "takes a width in bits, a scope, rows and columns",
            ),
        };
        match (template, component, known(0)) {
            _ if !fits => Err(problem),
            (LongVector, Some(scalar), Some(count @ 2..=4)) => Ok(Ty::vector(scalar, count as u8)),
            _ => Ok(Ty::Generic(self.types.generics.intern(Generic {
                template,
                component,
                args,
            }))),
        }
    }
}
