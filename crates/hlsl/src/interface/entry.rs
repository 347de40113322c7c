//! Finds the entry points, and makes the function through which each stage calls its own.

use glisten_grammar::{ExecutionModel, LinkageType};
use glisten_ir::{FuncId, Inst, Node, Operand};

use super::semantics::*;
use super::signature::{Item, Signature};
use super::*;
use crate::check::{Direction, Reach};
use crate::predeclared::ObjectKind;
use crate::scope::{Callee, Entity, FunctionId};
use crate::syntax::{self, Modifier};
use crate::{Reported, Vendor};

/// Where the argument for a parameter comes from and goes to.
#[derive(Clone)]
enum Source {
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
struct Plan {
    function: FunctionId,
    sources: Vec<Source>,
    result: Option<VaryingId>,
}

/// What the parameters of one entry point have shown so far.
#[derive(Default)]
struct Ports<'a> {
    signature: Signature<'a>,
    input_patch: Option<(Ty, VaryingId)>,
    output_patch: Option<(Ty, VaryingId)>,
    /// The length of a mesh shader's arrays, by their modifiers.
    mesh_arrays: Vec<(Modifier, u32)>,
    /// Of a mesh shader's primitives.
    corners: u8,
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
    pub fn lower_entry_points(&mut self) -> Checked<()> {
        let mut outcome = Ok(());
        let mut exports = Vec::new();
        if self.options.is_library {
            for id in self.functions.all.ids() {
                let function = &self.functions.all[id];
                let syntax = function.syntax;
                if syntax.body.is_none() || function.context.instantiation.is_some() {
                    continue;
                }
                if self.attribute(&syntax.attributes, "shader").is_some() {
                    outcome = outcome.and(self.lower_entry_point(
                        id,
                        self.text(syntax.path.last.name.symbol),
                        None,
                    ));
                } else if syntax.result.modifiers.has(Modifier::Export) {
                    exports.push(id);
                }
            }
        } else {
            let name = self.options.entry.as_deref().unwrap_or("main");
            let id = self.function_named(name, Span::NONE)?;
            outcome = self.lower_entry_point(
                id,
                self.options.entry_name.as_deref().unwrap_or(name),
                None,
            );
        }
        for id in exports {
            outcome = outcome.and(self.export(id));
        }
        self.call_initializers();
        outcome
    }

    pub fn call_initializers(&mut self) {
        for entry in self.b.module.entry_points.clone() {
            for func in self.globals.initializers.clone().into_iter().rev() {
                self.surround(
                    entry.function,
                    Some((Op::FunctionCall, ir::smallvec![Operand::Func(func)])),
                    None,
                );
            }
        }
    }

    /// The function that a flag or an attribute names, perhaps through namespaces.
    fn function_named(&mut self, name: &str, span: Span) -> Checked<FunctionId> {
        if self.is_slang() {
            return self.slang_function_named(name, span);
        }
        let mut entity = Some(Entity::Namespace(self.root));
        for part in name.split("::") {
            entity = match (entity, self.names.get(part)) {
                (Some(Entity::Namespace(scope)), Some(symbol)) => {
                    self.scopes.find_member(scope, symbol, u32::MAX)
                }
                _ => None,
            };
        }
        let overloads = match entity {
            Some(Entity::Functions(overloads)) => overloads,
            Some(Entity::Faulty) => return Err(Reported),
            _ => Default::default(),
        };
        let functions = overloads.iter().filter_map(|overload| {
            if let Callee::Function(id) = overload.0 {
                Some(id)
            } else {
                None
            }
        });
        match functions
            .filter(|&id| self.functions.all[id].syntax.body.is_some())
            .collect::<Vec<_>>()[..]
        {
            [only] => Ok(only),
            [] => self.fail(
                Code::Link,
                span,
                format!("the entry point `{name}` is not defined"),
            ),
            [.., last] => self.fail(
                Code::Link,
                self.functions.all[last].syntax.path.span,
                format!("the entry point `{name}` cannot be overloaded"),
            ),
        }
    }

    fn export(&mut self, id: FunctionId) -> Checked<()> {
        let name = self.functions.all[id].syntax.path.last.name;
        self.reach = Reach::Export;
        let passing = self.plain_passing(id);
        let func = self.request(id, passing);
        self.drain_queue();
        let args = ir::smallvec![
            Operand::Text(name.symbol),
            Operand::Literal(LinkageType::Export.0)
        ];
        self.b.module.functions[func]
            .decorations
            .0
            .push(ir::Attribute {
                kind: Decoration::LinkageAttributes,
                args,
            });
        if !self.globals.initializers.is_empty() {
            return self.refuse(name.span, "a library cannot export functions if it has statics whose initializers are not constant");
        }
        Ok(())
    }

    fn stage_of(&mut self, syntax: &'a syntax::Function) -> Checked<Stage> {
        match self
            .options
            .stage
            .or_else(|| stated_stage(syntax, self.tree, self.names))
        {
            Some(stage) => Ok(stage),
            None => self.refuse(
                syntax.path.span,
                "this entry point names no stage that Vulkan has",
            ),
        }
    }

    pub fn lower_entry_point(
        &mut self,
        id: FunctionId,
        name: &str,
        stage: Option<Stage>,
    ) -> Checked<()> {
        let syntax = self.functions.all[id].syntax;
        self.within(self.functions.all[id].context, |this| {
            let stage = stage.map_or_else(|| this.stage_of(syntax), Ok)?;
            this.reach = Reach::Entry(stage);
            let is_grouped = matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh);
            // DXC gives a lone compute shader without the attribute one thread.
            let has_size = is_grouped
                && (stage != Stage::Compute
                    || this.options.is_library
                    || this.attribute(&syntax.attributes, "numthreads").is_some());
            let size = if has_size {
                Some(this.workgroup_size(syntax)?)
            } else {
                is_grouped.then(|| [this.b.module.u32(1); 3])
            };
            let mut ports = Ports::default();
            this.interface.streams.clear();
            this.interface.workgroup_size = size;
            this.add_stated_modes(syntax, stage, &mut ports.signature.modes)?;
            let plans = this.plan_entry_point(id, stage, &mut ports)?;
            let mut caller = this.define(syntax.path.span, |this| this.call_plans(&plans));
            let name = this.b.module.names.intern(name);
            caller.name = Some(name);
            let function = this.b.module.functions.push(caller);
            this.drain_queue();

            let Signature {
                mut modes,
                variables,
                ..
            } = this.with_needs(ports.signature, function);
            if let Some(size) = size {
                this.add_derivative_mode(function, &syntax.attributes, size, &mut modes)?;
            }
            let model = match (stage, this.options.mesh_shading) {
                (Stage::Task, Vendor::Nvidia) => ExecutionModel::TaskNV,
                (Stage::Mesh, Vendor::Nvidia) => ExecutionModel::MeshNV,
                _ => stage.model(),
            };
            let is_kept = |&global: &GlobalId| {
                this.options.keeps_varyings
                    || this.b.module.globals[global].class == StorageClass::Output
            };
            let interface: Vec<GlobalId> = variables.into_iter().filter(is_kept).collect();
            for &global in &interface {
                this.b.module.globals[global].kept = true;
            }
            this.b.module.entry_points.push(ir::EntryPoint {
                name,
                stage,
                model,
                function,
                modes,
                workgroup_size: size,
                interface,
            });
            Ok(())
        })
    }

    /// Adds what the entry point's code has asked for.
    fn with_needs(&mut self, mut signature: Signature<'a>, function: FuncId) -> Signature<'a> {
        for mode in std::mem::take(&mut self.interface.needs.modes) {
            if !signature.modes.0.contains(&mode) {
                signature.modes.0.push(mode);
            }
        }
        if self.interface.needs.interlock && self.stage() == Some(Stage::Fragment) {
            let is_by_sample = signature.variables.iter().any(|&id| {
                self.b.module.globals[id]
                    .decorations
                    .has(Decoration::Sample)
            });
            let mode = if is_by_sample || signature.has(BuiltIn::SampleId) {
                ExecutionMode::SampleInterlockOrderedEXT
            } else if signature.has(BuiltIn::ShadingRateKHR) {
                ExecutionMode::ShadingRateInterlockOrderedEXT
            } else {
                ExecutionMode::PixelInterlockOrderedEXT
            };
            signature.modes.add(mode, &[]);
            self.surround(
                function,
                Some((Op::BeginInvocationInterlockEXT, ir::Operands::new())),
                Some(Op::EndInvocationInterlockEXT),
            );
        }
        signature
    }

    /// Adds instructions at the start and the end of a function that is finished.
    fn surround(&mut self, function: FuncId, first: Option<(Op, ir::Operands)>, last: Option<Op>) {
        let func = &mut self.b.module.functions[function];
        let body = func.body();
        if let Some((op, args)) = first {
            let inst = func
                .insts
                .push(Inst::new(op, ir::Type::VOID, args, func.span));
            func.regions[body].nodes.insert(0, Node::Inst(inst));
        }
        if let Some(op) = last {
            let inst = func.insts.push(Inst::new(
                op,
                ir::Type::VOID,
                ir::Operands::new(),
                func.span,
            ));
            func.regions[body].nodes.push(Node::Inst(inst));
        }
    }

    /// The plan for the entry point, and for a hull shader that of its patch constant function too.
    fn plan_entry_point(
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
                let number = self.interface.streams.len() as u32;
                if number > 0
                    && (mode != ExecutionMode::OutputPoints || !ports.signature.modes.has(mode))
                {
                    return self.fail(
                        Code::Function,
                        item.span,
                        "several streams must all be of points",
                    );
                }
                if number == 0 {
                    ports.signature.modes.add(mode, &[]);
                }
                ports.signature.stream = number;
                let modifiers = item.modifiers.without(Modifier::InOut);
                let varying = self.add_varying(
                    &mut ports.signature,
                    Item {
                        ty,
                        modifiers,
                        point: GS_OUT,
                        ..item
                    },
                )?;
                self.interface.streams.push((ty, varying));
                return Ok(Some(Source::Stream(number)));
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

    fn mesh_topology(
        &mut self,
        syntax: &'a syntax::Function,
        ports: &mut Ports<'a>,
    ) -> Checked<()> {
        let attribute = self.required_attribute(syntax, "outputtopology")?;
        let (mode, corners) = match self
            .attribute_text(&syntax.attributes, "outputtopology")?
            .map_or("", |found| found.0)
        {
            "point" => (ExecutionMode::OutputPoints, 1),
            "line" => (ExecutionMode::OutputLinesEXT, 2),
            "triangle" => (ExecutionMode::OutputTrianglesEXT, 3),
            _ => {
                return self.fail(
                    Code::Attribute,
                    attribute.name.span,
                    "a mesh's topology is `point`, `line` or `triangle`",
                );
            }
        };
        ports.signature.modes.add(mode, &[]);
        ports.corners = corners;
        Ok(())
    }

    fn mesh_source(
        &mut self,
        item: Item<'a>,
        each: Item<'a>,
        direction: Direction,
        start: Span,
        ports: &mut Ports<'a>,
    ) -> Checked<Option<Source>> {
        let roles = [
            Modifier::Vertices,
            Modifier::Indices,
            Modifier::Primitives,
            Modifier::Payload,
        ];
        let Some(role) = roles.into_iter().find(|&role| item.modifiers.has(role)) else {
            return Ok(None);
        };
        let word = format!("{role:?}").to_lowercase();
        if (direction == Direction::In) != (role == Modifier::Payload) {
            let wanted = if role == Modifier::Payload {
                "in"
            } else {
                "out"
            };
            return self.fail(
                Code::Qualifier,
                start,
                format!("`{word}` must be an `{wanted}` parameter"),
            );
        }
        if ports.mesh_arrays.iter().any(|known| known.0 == role) {
            return self.fail(
                Code::Redeclared,
                item.span,
                format!("only one parameter can be `{word}`"),
            );
        }
        ports.mesh_arrays.push((role, each.count.unwrap_or(0)));
        if role == Modifier::Payload {
            self.require_data(item.ty, item.span)?;
            if self.options.mesh_shading == Vendor::Nvidia {
                return Ok(Some(Source::Varyings {
                    input: Some(self.task_memory(item.ty, StorageClass::Input, item.span)?),
                    output: None,
                }));
            }
            let variable = self.payload(StorageClass::TaskPayloadWorkgroupEXT, item.ty);
            return Ok(Some(Source::Place(Form::Pointer(variable))));
        }
        let is_nested = matches!(each.ty, Ty::Array(_));
        let (Some(count), false) = (each.count, is_nested) else {
            return self.fail(
                Code::ArraySize,
                item.span,
                format!("`{word}` must be an array of one dimension"),
            );
        };
        let varying = match role {
            Modifier::Indices => {
                let wanted = Base::Uint.vector(ports.corners);
                if self
                    .types
                    .numeric(each.ty)
                    .is_none_or(|own| !own.base.is_integer() || own.count() != ports.corners)
                {
                    return self.fail(
                        Code::TypeMismatch,
                        item.span,
                        format!(
                            "the indices of this topology are `{}`",
                            self.spell(wanted.ty())
                        ),
                    );
                }
                self.add_indices(&mut ports.signature, ports.corners, count)
            }
            Modifier::Vertices => self.add_varying(
                &mut ports.signature,
                Item {
                    point: MS_VERTEX_OUT,
                    ..each
                },
            )?,
            _ => self.add_varying(
                &mut ports.signature,
                Item {
                    point: MS_PRIMITIVE_OUT,
                    ..each
                },
            )?,
        };
        Ok(Some(Source::Place(Form::Vertices(varying))))
    }

    fn mesh_sizes(&mut self, syntax: &'a syntax::Function, ports: &mut Ports<'a>) -> Checked<()> {
        let length = |role| {
            ports
                .mesh_arrays
                .iter()
                .find(|known| known.0 == role)
                .map(|known| known.1)
        };
        let (Some(vertices), Some(primitives)) =
            (length(Modifier::Vertices), length(Modifier::Indices))
        else {
            return self.fail(
                Code::Function,
                syntax.path.span,
                "a mesh shader needs a parameter for its `vertices` and one for its `indices`",
            );
        };
        if length(Modifier::Primitives).is_some_and(|length| length != primitives) {
            return self.fail(
                Code::ArraySize,
                syntax.path.span,
                "the arrays of `primitives` and of `indices` must have one length",
            );
        }
        ports
            .signature
            .modes
            .add(ExecutionMode::OutputVertices, &[vertices]);
        ports
            .signature
            .modes
            .add(ExecutionMode::OutputPrimitivesEXT, &[primitives]);
        Ok(())
    }

    /// Each invocation of a hull shader makes one control point. Then the first computes the patch constants.
    fn call_plans(&mut self, plans: &[Plan]) -> Checked<()> {
        let [control_point, constants] = plans else {
            return self.call_plan(&plans[0], None);
        };
        let invocation = self.read_built_in(BuiltIn::InvocationId, Base::Uint.vector(1));
        self.call_plan(control_point, Some(invocation))?;
        let barrier = [
            glisten_grammar::Scope::Workgroup.0,
            glisten_grammar::Scope::Invocation.0,
            0,
        ]
        .map(|number| self.uint(number));
        self.b.op(Op::ControlBarrier, ir::Type::VOID, &barrier);
        let is_first = self.compare_with(Op::IEqual, invocation, 0.0);
        self.when(is_first, |this| this.call_plan(constants, None))
    }

    fn call_plan(&mut self, plan: &Plan, vertex: Option<Value>) -> Checked<()> {
        let function = &self.functions.all[plan.function];
        let span = function.syntax.path.span;
        let mut arguments = Vec::new();
        for (parameter, source) in function.parameters.clone().iter().zip(&plan.sources) {
            let ty = parameter.ty;
            let first = match *source {
                Source::Varyings {
                    input: Some(input), ..
                } => Some(self.read_varying(input, ty, None)?),
                Source::Vertices(input) => Some(self.read_vertices(input, ty)?),
                Source::Copy(variable) => Some(self.b.load(variable)),
                Source::Stream(number) => Some(self.uint(number)),
                _ => None,
            };
            arguments.push(match (source, first) {
                (&Source::Uniform(node), _) => self.bound_term(node, ty, None, None, span),
                (Source::Place(form), _) => Term {
                    ty,
                    form: form.clone(),
                    is_writable: true,
                    span,
                },
                (_, Some(value)) if parameter.direction == Direction::In => {
                    Term::value(ty, value, span)
                }
                (_, Some(value)) => Term::variable(ty, self.temporary(value), span),
                (_, None) => {
                    let lowered = self.lower(ty);
                    Term::variable(ty, self.b.local(lowered, None), span)
                }
            });
        }
        let result = self.call_function(plan.function, None, &arguments, span)?;
        if let Some(output) = plan.result {
            self.write_varying(output, &result, vertex)?;
        }
        for (argument, source) in arguments.iter().zip(&plan.sources) {
            match *source {
                Source::Varyings {
                    output: Some(output),
                    ..
                } => self.write_varying(output, argument, vertex)?,
                Source::Copy(variable) if argument.is_writable => {
                    let value = self.load(argument)?;
                    self.b.store(variable, value);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
