//! The execution modes that an entry point's attributes and code ask for.

use glisten_base::Interner;
use glisten_ir::{ConstId, FuncId};

use super::*;
use crate::Denormals;
use crate::syntax::{Attribute, ExprKind, Function, Tree};

type Modes = ir::Attributes<ExecutionMode>;

static PIXEL_ATTRIBUTES: &[(&str, ExecutionMode)] = &[
    ("earlydepthstencil", ExecutionMode::EarlyFragmentTests),
    ("vk::post_depth_coverage", ExecutionMode::PostDepthCoverage),
    (
        "vk::early_and_late_tests",
        ExecutionMode::EarlyAndLateFragmentTestsAMD,
    ),
    ("vk::depth_unchanged", ExecutionMode::DepthUnchanged),
    (
        "vk::stencil_ref_unchanged_front",
        ExecutionMode::StencilRefUnchangedFrontAMD,
    ),
    (
        "vk::stencil_ref_greater_equal_front",
        ExecutionMode::StencilRefGreaterFrontAMD,
    ),
    (
        "vk::stencil_ref_less_equal_front",
        ExecutionMode::StencilRefLessFrontAMD,
    ),
    (
        "vk::stencil_ref_unchanged_back",
        ExecutionMode::StencilRefUnchangedBackAMD,
    ),
    (
        "vk::stencil_ref_greater_equal_back",
        ExecutionMode::StencilRefGreaterBackAMD,
    ),
    (
        "vk::stencil_ref_less_equal_back",
        ExecutionMode::StencilRefLessBackAMD,
    ),
];

/// An attribute of tessellation, one of its arguments, and the mode for that.
static TESSELLATION: &[(&str, &str, Option<ExecutionMode>)] = &[
    ("domain", "tri", Some(ExecutionMode::Triangles)),
    ("domain", "quad", Some(ExecutionMode::Quads)),
    ("domain", "isoline", Some(ExecutionMode::Isolines)),
    ("partitioning", "integer", Some(ExecutionMode::SpacingEqual)),
    (
        "partitioning",
        "fractional_even",
        Some(ExecutionMode::SpacingFractionalEven),
    ),
    (
        "partitioning",
        "fractional_odd",
        Some(ExecutionMode::SpacingFractionalOdd),
    ),
    ("outputtopology", "point", Some(ExecutionMode::PointMode)),
    ("outputtopology", "line", None),
    (
        "outputtopology",
        "triangle_cw",
        Some(ExecutionMode::VertexOrderCw),
    ),
    (
        "outputtopology",
        "triangle_ccw",
        Some(ExecutionMode::VertexOrderCcw),
    ),
];

/// The attributes that only one stage's entry point has. The first that is there decides.
static TELLING_ATTRIBUTES: &[(&str, Stage)] = &[
    ("patchconstantfunc", Stage::TessControl),
    ("domain", Stage::TessEvaluation),
    ("maxvertexcount", Stage::Geometry),
    ("outputtopology", Stage::Mesh),
    ("numthreads", Stage::Compute),
];

/// The stage that `[shader]` names, or else that the other attributes tell.
pub(crate) fn stated_stage(function: &Function, tree: &Tree, names: &Interner) -> Option<Stage> {
    let find = |name: &str| {
        function
            .attributes
            .iter()
            .find(|attribute| names[attribute.name.symbol].eq_ignore_ascii_case(name))
    };
    let Some(shader) = find("shader") else {
        return TELLING_ATTRIBUTES
            .iter()
            .find(|entry| find(entry.0).is_some())
            .map(|entry| entry.1);
    };
    let ExprKind::String(name) = tree.exprs[*shader.arguments.first()?].kind else {
        return None;
    };
    crate::stage_named(&names[name])
}

impl<'a> Checker<'a> {
    pub(super) fn required_attribute(
        &mut self,
        function: &'a Function,
        name: &str,
    ) -> Checked<&'a Attribute> {
        match self.attribute(&function.attributes, name) {
            Some(attribute) => Ok(attribute),
            None => self.fail(
                Code::Attribute,
                function.path.span,
                format!("this entry point needs the attribute `{name}`"),
            ),
        }
    }

    pub(super) fn required_number(&mut self, function: &'a Function, name: &str) -> Checked<u32> {
        let attribute = self.required_attribute(function, name)?;
        match self.attribute_number(&function.attributes, name)? {
            Some(number @ 1..) => Ok(number),
            _ => self.fail(
                Code::Attribute,
                attribute.name.span,
                format!("`{name}` must be at least 1"),
            ),
        }
    }

    pub(super) fn workgroup_size(&mut self, function: &'a Function) -> Checked<[ConstId; 3]> {
        let attribute = self.required_attribute(function, "numthreads")?;
        self.b.module.header.workgroup_span = attribute.name.span;
        let mut size = [self.b.module.u32(1); 3];
        for (index, side) in size.iter_mut().enumerate() {
            if self.is_slang() && index >= attribute.arguments.len() {
                break;
            }
            let argument = self.attribute_argument(attribute, index)?;
            let term = self.without_code(|this| this.expression(argument))?;
            *side = match term.as_const() {
                Some(id)
                    if self.b.module.is_specialized(id)
                        && [Ty::UINT, Ty::INT].contains(&term.ty) =>
                {
                    id
                }
                _ => match self.evaluate_u32(argument)? {
                    0 => {
                        return self.fail(
                            Code::Attribute,
                            term.span,
                            "a side of a thread group must be at least 1",
                        );
                    }
                    length => self.b.module.u32(length),
                },
            };
        }
        Ok(size)
    }

    pub(super) fn add_stated_modes(
        &mut self,
        function: &'a Function,
        stage: Stage,
        modes: &mut Modes,
    ) -> Checked<()> {
        let attributes = &function.attributes[..];
        match stage {
            Stage::Fragment => {
                modes.add(ExecutionMode::OriginUpperLeft, &[]);
                for &(name, mode) in PIXEL_ATTRIBUTES {
                    if self.attribute(attributes, name).is_some() {
                        modes.add(mode, &[]);
                    }
                }
            }
            Stage::TessControl => {
                for name in ["domain", "partitioning", "outputtopology"] {
                    self.add_tessellation_mode(attributes, name, modes)?;
                }
                modes.add(
                    ExecutionMode::OutputVertices,
                    &[self.required_number(function, "outputcontrolpoints")?],
                );
            }
            Stage::TessEvaluation => self.add_tessellation_mode(attributes, "domain", modes)?,
            Stage::Geometry => {
                modes.add(
                    ExecutionMode::OutputVertices,
                    &[self.required_number(function, "maxvertexcount")?],
                );
                modes.add(
                    ExecutionMode::Invocations,
                    &[self.attribute_number(attributes, "instance")?.unwrap_or(1)],
                );
            }
            _ => {}
        }
        for attribute in attributes {
            if self.is_attribute(attribute, "vk::spvexecutionmode") {
                let argument = self.attribute_argument(attribute, 0)?;
                modes.add(ExecutionMode(self.evaluate_u32(argument)?), &[]);
            }
        }
        if self.options.reconverges_maximally
            || self.attribute(attributes, "MaximallyReconverges").is_some()
        {
            modes.add(ExecutionMode::MaximallyReconvergesKHR, &[]);
        }
        match self.options.denormals {
            Some(Denormals::Preserve) => modes.add(ExecutionMode::DenormPreserve, &[32]),
            Some(Denormals::Flush) => modes.add(ExecutionMode::DenormFlushToZero, &[32]),
            None => {}
        }
        Ok(())
    }

    fn add_tessellation_mode(
        &mut self,
        attributes: &'a [Attribute],
        name: &str,
        modes: &mut Modes,
    ) -> Checked<()> {
        let Some((text, span)) = self.attribute_text(attributes, name)? else {
            return Ok(());
        };
        let Some(entry) = TESSELLATION
            .iter()
            .find(|entry| entry.0 == name && entry.1.eq_ignore_ascii_case(text))
        else {
            return self.fail(
                Code::Attribute,
                span,
                format!("Vulkan has no {name} `{text}`"),
            );
        };
        if let Some(mode) = entry.2 {
            modes.add(mode, &[]);
        }
        Ok(())
    }

    /// Where a thread group takes derivatives, its shape says which threads are a quad.
    pub(super) fn add_derivative_mode(
        &mut self,
        function: FuncId,
        attributes: &'a [Attribute],
        size: [ConstId; 3],
        modes: &mut Modes,
    ) -> Checked<()> {
        let module = &*self.b.module;
        let mut insts = module
            .call_order([function])
            .into_iter()
            .flat_map(|id| module.functions[id].insts.values());
        let Some(span) = insts
            .find(|inst| ir::ops::is_derivative(inst.op))
            .map(|inst| inst.span)
        else {
            return Ok(());
        };
        let [is_linear, is_quads] = ["DerivativeGroupLinear", "DerivativeGroupQuad"]
            .map(|name| self.attribute(attributes, name).is_some());
        match size.map(|side| module.default_number(side).map_or(1, |number| number.bits)) {
            [x, y, z] if is_linear && (x * y * z) % 4 == 0 => {
                modes.add(ExecutionMode::DerivativeGroupLinearKHR, &[])
            }
            [x, 1, 1] if x % 4 == 0 && !is_quads => {
                modes.add(ExecutionMode::DerivativeGroupLinearKHR, &[])
            }
            [x, y, _] if x % 2 == 0 && y % 2 == 0 => {
                modes.add(ExecutionMode::DerivativeGroupQuadsKHR, &[])
            }
            _ => {
                return self.fail(
                    Code::Unavailable,
                    span,
                    "derivatives need a thread group that is one row of a multiple of 4, or whose width and height are even",
                );
            }
        }
        Ok(())
    }
}
