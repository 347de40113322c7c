//! Types that take parameters: cooperative matrices and vectors, long vectors and tensors.

use glisten_ir::{self as ir, ConstId, Op, Operand, Scalar, SmallVec};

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
        matches!(self.template, Template::CooperativeVector | Template::LongVector)
    }

    pub fn is_matrix(&self) -> bool {
        use Template::*;
        matches!(self.template, Matrix | FloatMatrixNv | SignedMatrixNv | UnsignedMatrixNv)
    }

    /// The type of the components, if they can be indexed and computed with.
    pub fn element(&self) -> Option<Scalar> {
        self.component.filter(|_| self.template != Template::Tensor)
    }

    pub fn ir_type(&self, types: &mut ir::Types) -> ir::Type {
        let op = match self.template {
            Template::Matrix => Op::TypeCooperativeMatrixKHR,
            Template::CooperativeVector | Template::LongVector => Op::TypeVectorIdEXT,
            Template::Tensor => Op::TypeTensorARM,
            Template::TensorLayout => Op::TypeTensorLayoutNV,
            Template::TensorView => Op::TypeTensorViewNV,
            _ => Op::TypeCooperativeMatrixNV,
        };
        let component = self.component.map(|scalar| Operand::Type(ir::Type::scalar(scalar)));
        types.other(op, component.into_iter().chain(self.args.iter().map(|&arg| arg.into())).collect())
    }
}
