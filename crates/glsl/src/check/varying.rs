//! The rules for a stage's inputs and outputs.

use glisten_base::{Code, Span};
use glisten_caps::{GlslExtension::*, Stage};
use glisten_ir::Scalar;

use super::Checker;
use crate::dialect::{Gate, NEVER};
use crate::gates::*;
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn check_exchangeable(&mut self, name: glisten_base::Symbol, ty: Ty, span: Span) {
        let is_private = |ty: Ty| {
            matches!(ty, Ty::Generic(_))
                || ty.shape().is_some_and(|shape| {
                    shape.scalar == Scalar::Bool || shape.scalar.encoding().is_some()
                })
                || matches!(ty, Ty::Reference(_))
        };
        if self.program.types.contains(ty, &is_private) {
            self.error(
                Code::Declaration,
                span,
                format!(
                    "`{}` cannot be an input or output, being of type `{}`",
                    self.name(name),
                    self.spell(ty)
                ),
            );
        }
    }

    /// The type and qualifiers of an input or output, or of a member of one, for a single vertex.
    pub(super) fn check_varying(&mut self, qualifiers: &Qualifiers, ty: Ty, span: Span) {
        let types = &self.program.types;
        let stage = self.stage();
        let is_es = self.is_es();
        let has = |test: fn(Scalar) -> bool| {
            types.contains(ty, &|ty| ty.shape().is_some_and(|shape| test(shape.scalar)))
        };
        let has_integer = has(Scalar::is_integer);
        let has_wide = has(|s| s.bits() == 64);
        let has_double = has(|s| s == Scalar::F64);
        let has_handle = types.contains(ty, &|ty| matches!(ty, Ty::Opaque(_)));

        let element = types.without_arrays(ty);
        let array = types.as_array(ty);
        let is_struct = matches!(element, Ty::Struct(_));
        let is_nested = array.is_some_and(|array| array.element.shape().is_none())
            || types.as_struct(ty).is_some_and(|s| {
                s.fields
                    .iter()
                    .any(|field| matches!(field.ty, Ty::Array(_) | Ty::Struct(_)))
            });
        let is_input = qualifiers.storage == Storage::In;

        if has_integer {
            self.require(&Gate::since(130, 300), span, "an integer input or output");
        }
        let is_interpolated =
            |flag: Flag| matches!(flag.rank(), Rank::Interpolation | Rank::Auxiliary);
        let is_flat = qualifiers.flags().any(|flag| {
            matches!(
                flag,
                Flag::Flat | Flag::ExplicitInterp | Flag::PerVertex | Flag::PerVertexNv
            )
        });
        match (stage, is_input) {
            (Stage::Vertex, true) => {
                self.forbid(
                    Code::Declaration,
                    is_struct,
                    span,
                    "a vertex input cannot be a struct",
                );
                self.check_flags(qualifiers, span, "a vertex input", |flag| {
                    !is_interpolated(flag)
                });
                if array.is_some() {
                    self.require(&Gate::since(150, NEVER), span, "an array as a vertex input");
                }
                if has_double {
                    self.require(
                        &Gate::since(410, NEVER).or(&[ARB_vertex_attrib_64bit, NV_gpu_shader5]),
                        span,
                        "a `double` vertex input",
                    );
                }
            }
            (Stage::Fragment, false) => {
                let is_matrix = element.shape().is_some_and(|shape| shape.is_matrix());
                self.forbid(
                    Code::Declaration,
                    is_struct || is_matrix || has_wide || has_handle || (is_es && is_nested),
                    span,
                    "a fragment output cannot have this type",
                );
                self.check_flags(qualifiers, span, "a fragment output", |flag| {
                    !is_interpolated(flag)
                });
            }
            (Stage::Vertex | Stage::Fragment, _) => {
                let needs_flat = is_input || (is_es && self.program.dialect.version.number == 300);
                self.forbid(
                    Code::Qualifier,
                    needs_flat && (has_integer || has_wide || has_handle) && !is_flat,
                    span,
                    "this must be `flat`, since its type cannot be interpolated",
                );
                self.forbid(
                    Code::Declaration,
                    is_es && is_nested,
                    span,
                    "in ESSL, arrays and structs cannot nest in an input or output",
                );
                if is_struct {
                    self.require(
                        &Gate::since(150, 300),
                        span,
                        "a struct as an input or output",
                    );
                }
            }
            _ => {}
        }
        self.check_rate(qualifiers, span);
        if qualifiers.has(Flag::Invariant) {
            self.check_invariant(qualifiers.storage, span);
        }
    }

    pub(super) fn check_invariant(&mut self, storage: Storage, span: Span) {
        let version = self.program.dialect.version;
        let is_old = version.number < if version.is_es() { 300 } else { 420 };
        let takes_inputs =
            (is_old || self.program.dialect.is_lenient()) && self.stage() != Stage::Vertex;
        self.forbid(
            Code::Qualifier,
            storage != Storage::Out && !(storage == Storage::In && takes_inputs),
            span,
            "only an output can be `invariant`",
        );
    }

    /// The qualifiers that give an input or output one value for each patch, vertex, primitive or view.
    fn check_rate(&mut self, qualifiers: &Qualifiers, span: Span) {
        let stage = self.stage();
        let is_input = qualifiers.storage == Storage::In;
        self.check_flags(
            qualifiers,
            span,
            if is_input {
                "an input of this stage"
            } else {
                "an output of this stage"
            },
            |flag| match flag {
                Flag::Patch => {
                    stage
                        == if is_input {
                            Stage::TessEvaluation
                        } else {
                            Stage::TessControl
                        }
                }
                Flag::PerVertex | Flag::PerVertexNv | Flag::ExplicitInterp => {
                    is_input && stage == Stage::Fragment
                        || (flag == Flag::ExplicitInterp && !is_input)
                }
                Flag::PerPrimitive | Flag::PerPrimitiveNv => {
                    stage
                        == if is_input {
                            Stage::Fragment
                        } else {
                            Stage::Mesh
                        }
                }
                Flag::PerView => !is_input && stage == Stage::Mesh,
                _ => true,
            },
        );
        let is_smoothed = qualifiers
            .flags()
            .any(|flag| flag.rank() == Rank::Interpolation);
        self.forbid(
            Code::Qualifier,
            qualifiers.has(Flag::Patch) && is_smoothed,
            span,
            "a `patch` variable takes no interpolation qualifier",
        );
    }

    /// An input or output as a whole, be it a variable or a block.
    pub(super) fn check_stage_variable(&mut self, var: &Var, span: Span) {
        const ENDS: Gate =
            Gate::since(330, 300).or(&[ARB_explicit_attrib_location, ARB_separate_shader_objects]);
        const BETWEEN: Gate = Gate::since(410, 310).or(&[ARB_separate_shader_objects]);
        let qualifiers = &var.qualifiers;
        let stage = self.stage();
        let is_input = qualifiers.storage == Storage::In;
        let is_task = qualifiers.has(Flag::PerTask);
        let exists = match stage {
            Stage::Task => is_task && !is_input,
            Stage::Mesh => is_task == is_input,
            _ => {
                !is_task
                    && VERTEX_STAGES
                        .or(glisten_caps::Stages::Fragment)
                        .contains(stage)
            }
        };
        if is_input && RAY_STAGES.contains(stage) {
            self.pedantic(Code::Declaration, span, "a ray tracing stage has no inputs");
        } else if !exists {
            return self.error(
                Code::Declaration,
                span,
                format!(
                    "the {} stage has no such {}",
                    stage.name(),
                    if is_input { "inputs" } else { "outputs" }
                ),
            );
        }
        let is_scalar = !matches!(var.ty, Ty::Array(_) | Ty::Error)
            && qualifiers.layout(Layout::Passthrough).is_none();
        self.forbid(
            Code::ArraySize,
            self.program.is_arrayed(qualifiers) && is_scalar,
            span,
            "this must be an array, with an element for each vertex or primitive",
        );
        let fields = self
            .program
            .types
            .as_struct(self.program.types.without_arrays(var.ty))
            .map(|s| &s.fields);
        let first = fields
            .and_then(|fields| fields.first())
            .map_or(qualifiers, |field| &field.qualifiers);
        let is_placed = first.layout(Layout::Location).is_some()
            || !first.spirv().decorations.0.is_empty()
            || !qualifiers.spirv().decorations.0.is_empty();
        if qualifiers.layout(Layout::Location).is_some() {
            let is_end = stage
                == if is_input {
                    Stage::Vertex
                } else {
                    Stage::Fragment
                };
            self.require(
                if is_end { &ENDS } else { &BETWEEN },
                span,
                "a location here",
            );
        } else if !is_placed && !is_task && !self.has_faulty_layout {
            let needs_one =
                self.program.dialect.client.is_some() && !self.options.numbering.auto_locations;
            self.forbid(
                Code::Numbering,
                needs_one,
                span,
                "for SPIR-V, an input or output needs a location",
            );
            self.forbid(
                Code::Layout,
                qualifiers
                    .last_of(&[Layout::Component, Layout::Index])
                    .is_some(),
                span,
                "`component` and `index` need a location",
            );
        }
    }
}
