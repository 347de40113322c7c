//! Decides where the argument for each parameter of an entry point comes from, and where it goes afterwards.

use super::semantics::*;
use super::signature::{Item, Signature};
use super::*;
use crate::check::Direction;
use crate::predeclared::ObjectKind;
use crate::scope::FunctionId;
use crate::syntax::Modifier;

/// Where the argument for a parameter comes from and goes to.
#[derive(Clone)]
pub(super) enum Source {
    Varyings {
        input: Option<VaryingId>,
        output: Option<VaryingId>,
    },
    /// An array with an element for each vertex.
    Vertices(VaryingId),
    /// The callee gets the place itself.
    Place(Form),
    /// The callee gets a copy of a variable, which is written back.
    Copy(Value),
    /// With its number.
    Stream(u32),
    /// It is a shader parameter of Slang's.
    Uniform(crate::check::NodeId),
}

/// A function that the stage calls.
pub(super) struct Plan {
    pub function: FunctionId,
    pub sources: Vec<Source>,
    pub result: Option<VaryingId>,
}

/// What the parameters of one entry point have shown so far.
#[derive(Default)]
pub(super) struct Ports<'a> {
    pub signature: Signature<'a>,
    input_patch: Option<(Ty, VaryingId)>,
    output_patch: Option<(Ty, VaryingId)>,
    /// The length of a mesh shader's arrays, by their modifiers.
    pub mesh_arrays: Vec<(Modifier, u32)>,
    /// Of a mesh shader's primitives.
    pub corners: u8,
}

static INPUT_PRIMITIVES: &[(Modifier, ExecutionMode, u32)] = &[
    (Modifier::Point, ExecutionMode::InputPoints, 1),
    (Modifier::Line, ExecutionMode::InputLines, 2),
    (Modifier::Triangle, ExecutionMode::Triangles, 3),
    (Modifier::LineAdj, ExecutionMode::InputLinesAdjacency, 4),
    (
        Modifier::TriangleAdj,
        ExecutionMode::InputTrianglesAdjacency,
        6,
    ),
];

impl<'a> Checker<'a> {
    /// The plan for the entry point, and for a hull shader that of its patch constant function too.
    pub(super) fn plan_entry_point(
        &mut self,
        id: FunctionId,
        stage: Stage,
        ports: &mut Ports<'a>,
    ) -> Checked<Vec<Plan>> {
        let syntax = self.functions.all[id].syntax;
        if stage == Stage::Mesh {
            self.mesh_topology(syntax, ports)?;
        }
        let count = if stage == Stage::TessControl {
            Some(self.required_number(syntax, "outputcontrolpoints")?)
        } else {
            None
        };
        let mut plans = vec![self.plan(id, output_of(stage), count, ports)?];
        if stage == Stage::TessControl {
            if !ports.signature.has(BuiltIn::InvocationId)
                && plans[0].result.is_some()
                && !self.is_slang()
            {
                return self.fail(
                    Code::Function,
                    syntax.path.span,
                    "a hull shader needs an input with the semantic `SV_OutputControlPointID`",
                );
            }
            ports.output_patch = plans[0]
                .result
                .map(|varying| (self.functions.all[id].result, varying));
            self.required_attribute(syntax, "patchconstantfunc")?;
            if let Some((name, span)) =
                self.attribute_text(&syntax.attributes, "patchconstantfunc")?
            {
                let function = self.function_named(name, span)?;
                plans.push(self.within(self.functions.all[function].context, |this| {
                    this.plan(function, PATCH_OUT, None, ports)
                })?);
            }
        }
        if stage == Stage::Mesh {
            self.mesh_sizes(syntax, ports)?;
        }
        self.complete_signature(&mut ports.signature)?;
        Ok(plans)
    }

    fn plan(
        &mut self,
        function: FunctionId,
        outputs: Points,
        count: Option<u32>,
        ports: &mut Ports<'a>,
    ) -> Checked<Plan> {
        let syntax = self.functions.all[function].syntax;
        let stage = self.stage().expect("an entry point is being planned");
        // The result comes first among the outputs.
        let result = match self.functions.all[function].result {
            Ty::Void => Ok(None),
            ty => {
                let modifiers = syntax.result.modifiers;
                let item = Item {
                    ty,
                    major: self.major_under(modifiers),
                    semantic: syntax.semantic,
                    attributes: &syntax.attributes,
                    modifiers,
                    span: syntax.path.span,
                    point: outputs,
                    count,
                };
                self.add_varying(&mut ports.signature, item).map(Some)
            }
        };
        let uniforms = if self.is_slang() {
            self.entry_uniforms(function, stage)?
        } else {
            Vec::new()
        };
        let mut sources = Vec::new();
        for (index, (parameter, declared)) in self.functions.all[function]
            .parameters
            .clone()
            .into_iter()
            .zip(&syntax.parameters)
            .enumerate()
        {
            let item = Item {
                ty: parameter.ty,
                major: self.major_under(declared.ty.modifiers),
                semantic: declared.semantic,
                attributes: &declared.attributes,
                modifiers: declared.ty.modifiers,
                span: declared.span(),
                point: input_of(stage),
                count: None,
            };
            sources.push(if let Some(&Some(node)) = uniforms.get(index) {
                Ok(Source::Uniform(node))
            } else if stage >= Stage::Raygen {
                self.ray_source(
                    stage,
                    index - uniforms.iter().take(index).flatten().count(),
                    item,
                    ports,
                )
            } else if let Some(source) = self
                .special_source(stage, item, parameter.direction, declared.ty.span, ports)
                .transpose()
            {
                source
            } else {
                self.plain_source(
                    item,
                    parameter.direction,
                    Item {
                        point: outputs,
                        count,
                        ..item
                    },
                    ports,
                )
            });
        }
        Ok(Plan {
            function,
            sources: sources.into_iter().collect::<Checked<_>>()?,
            result: result?,
        })
    }

    fn plain_source(
        &mut self,
        input: Item<'a>,
        direction: Direction,
        output: Item<'a>,
        ports: &mut Ports<'a>,
    ) -> Checked<Source> {
        let input = (direction != Direction::Out)
            .then(|| self.add_varying(&mut ports.signature, input))
            .transpose()?;
        let output = (direction != Direction::In)
            .then(|| self.add_varying(&mut ports.signature, output))
            .transpose()?;
        Ok(Source::Varyings { input, output })
    }

    fn ray_source(
        &mut self,
        stage: Stage,
        index: usize,
        item: Item<'a>,
        ports: &mut Ports<'a>,
    ) -> Checked<Source> {
        let class = match (stage, index) {
            (Stage::Callable, 0) => StorageClass::IncomingCallableDataKHR,
            (Stage::AnyHit | Stage::ClosestHit | Stage::Miss, 0) => {
                StorageClass::IncomingRayPayloadKHR
            }
            (Stage::AnyHit | Stage::ClosestHit, 1) => StorageClass::HitAttributeKHR,
            _ => {
                return self.fail(
                    Code::Function,
                    item.span,
                    format!(
                        "a {} shader has no such parameter",
                        crate::options::stage_name(stage)
                    ),
                );
            }
        };
        self.require_data(item.ty, item.span)?;
        self.b.span = item.span;
        let variable = self.payload(class, item.ty);
        if let Value::Global(global) = variable {
            ports.signature.variables.push(global);
        }
        // An any-hit shader can end in the middle of a call, and must have written its payload by then.
        let can_end = stage == Stage::AnyHit
            && ["IgnoreHit", "AcceptHitAndEndSearch"]
                .into_iter()
                .any(|name| self.names.get(name).is_some());
        Ok(if can_end || index > 0 {
            Source::Place(Form::Pointer(variable))
        } else {
            Source::Copy(variable)
        })
    }

    /// Patches, primitives, streams and the objects of mesh shaders.
    fn special_source(
        &mut self,
        stage: Stage,
        item: Item<'a>,
        direction: Direction,
        start: Span,
        ports: &mut Ports<'a>,
    ) -> Checked<Option<Source>> {
        let array = self.types.as_array(item.ty);
        let each = array.map_or(item, |array| Item {
            ty: array.element,
            count: array.length,
            ..item
        });
        let primitive = INPUT_PRIMITIVES
            .iter()
            .find(|primitive| item.modifiers.has(primitive.0));
        let varying = match (
            self.types
                .as_object(item.ty)
                .map(|instance| (instance.class.kind, instance.element)),
            stage,
        ) {
            (Some((ObjectKind::InputPatch, ty)), Stage::TessControl) => match ports.input_patch {
                Some((known, varying)) if known == item.ty => varying,
                Some(_) => {
                    return self.fail(
                        Code::TypeMismatch,
                        item.span,
                        "this patch differs from that of the entry point",
                    );
                }
                None => {
                    let varying = self.add_varying(
                        &mut ports.signature,
                        Item {
                            ty,
                            point: HS_VERTEX_IN,
                            ..each
                        },
                    )?;
                    ports.input_patch.insert((item.ty, varying)).1
                }
            },
            (Some((ObjectKind::OutputPatch, ty)), Stage::TessControl) => match ports.output_patch {
                Some((known, varying)) if known == ty => varying,
                _ => {
                    return self.fail(
                        Code::TypeMismatch,
                        item.span,
                        "this patch must be of what the entry point returns",
                    );
                }
            },
            (Some((ObjectKind::OutputPatch, _)), Stage::TessEvaluation) => self.add_varying(
                &mut ports.signature,
                Item {
                    point: DS_VERTEX_IN,
                    ..each
                },
            )?,
            (Some((ObjectKind::Stream(mode), ty)), Stage::Geometry) => {
                return self
                    .stream_source(Item { ty, ..item }, mode, ports)
                    .map(Some);
            }
            (_, Stage::Geometry) if primitive.is_some() => {
                let &(_, mode, corners) = primitive.expect("it was just seen");
                if each.count.is_none()
                    || (each.count != Some(corners) && self.types.leaf_count(each.ty) > 0)
                {
                    return self.fail(
                        Code::ArraySize,
                        item.span,
                        format!("this primitive must be an array of {corners} vertices"),
                    );
                }
                ports.signature.modes.add(mode, &[]);
                self.add_varying(
                    &mut ports.signature,
                    Item {
                        point: GS_VERTEX_IN,
                        ..each
                    },
                )?
            }
            (_, Stage::Mesh) => return self.mesh_source(item, each, direction, start, ports),
            _ => return Ok(None),
        };
        Ok(Some(Source::Vertices(varying)))
    }

    /// A stream of a geometry shader, by the item of its vertices.
    fn stream_source(
        &mut self,
        item: Item<'a>,
        mode: ExecutionMode,
        ports: &mut Ports<'a>,
    ) -> Checked<Source> {
        let number = self.interface.streams.len() as u32;
        if number == 0 {
            ports.signature.modes.add(mode, &[]);
        } else if mode != ExecutionMode::OutputPoints || !ports.signature.modes.has(mode) {
            return self.fail(
                Code::Function,
                item.span,
                "several streams must all be of points",
            );
        }
        ports.signature.stream = number;
        let vertex = Item {
            modifiers: item.modifiers.without(Modifier::InOut),
            point: GS_OUT,
            ..item
        };
        let varying = self.add_varying(&mut ports.signature, vertex)?;
        self.interface.streams.push((item.ty, varying));
        Ok(Source::Stream(number))
    }
}
