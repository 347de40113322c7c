//! Compiles the shaders of a draw, from the last stage to the first.

use glisten_base::{Code, Diagnostic, Span};
use glisten_caps::Stage;
use glisten_exec::{Backend, Kernel, Options, Resource};

use crate::chain::Link;
use crate::shader::*;
use crate::state::StaticState;

/// The stages before the rasterizer that may go together, in their order.
const CHAINS: &[&[Stage]] = {
    use Stage::*;
    &[
        &[Vertex],
        &[Vertex, Geometry],
        &[Vertex, TessControl, TessEvaluation],
        &[Vertex, TessControl, TessEvaluation, Geometry],
        &[Mesh],
        &[Task, Mesh],
    ]
};

/// Shaders that are ready to draw.
pub struct Pipeline {
    pub(crate) state: StaticState,
    pub(crate) links: Vec<Link>,
    /// What the last of those gives for a vertex.
    pub(crate) record: Record,
    pub(crate) fragment: FragmentKernel,
}

impl Pipeline {
    /// The shaders come in any order, and have one layout. Without a fragment shader, only depth and stencil are
    /// written. Recurses as deeply as the shaders nest.
    pub fn compile(
        mut shaders: Vec<(Stage, Shader)>,
        state: StaticState,
    ) -> Result<Pipeline, Diagnostic> {
        if state.positions().is_empty() {
            let message = format!(
                "a pixel can have 1, 2, 4, 8 or 16 samples, not {}",
                state.samples
            );
            return Err(Code::Unsupported.refusal(Span::NONE, message));
        }
        let position = shaders.iter().position(|it| it.0 == Stage::Fragment);
        let fragment = position.map(|position| shaders.remove(position).1);
        sort_chain(&mut shaders)?;
        let fragment = fragment.unwrap_or_else(|| Shader::empty_fragment(&shaders[0].1.options));
        let fragment = FragmentKernel::compile(fragment.open(Stage::Fragment)?, &state)?;
        let mut chain = Vec::new();
        for (stage, mut shader) in shaders {
            if state.probe.is_some() {
                shader.silence();
            }
            chain.push(shader.open(stage)?);
        }
        let record = Record::lay_out(&chain[chain.len() - 1], &fragment.varyings);
        Ok(Pipeline {
            links: compile_chain(chain, &state, &record.keys)?,
            state,
            record,
            fragment,
        })
    }

    /// Finds what a shader cannot do beside any others and in any state, without the cost of machine code.
    pub fn check(stage: Stage, mut shader: Shader) -> Result<(), Diagnostic> {
        shader.options.backend = Backend::Interpreter;
        let shader = shader.open(stage)?;
        let state = StaticState {
            needs_attributes: false,
            ..StaticState::default()
        };
        if stage == Stage::Fragment {
            return FragmentKernel::compile(shader, &state).map(drop);
        }
        let record = Record::lay_out(&shader, &shader.output_keys());
        compile_chain(vec![shader], &state, &record.keys).map(drop)
    }

    pub fn state(&self) -> &StaticState {
        &self.state
    }

    /// Whether it starts with workgroups, and not with vertices.
    pub fn draws_meshes(&self) -> bool {
        matches!(self.links[0], Link::Task(_) | Link::Mesh(_))
    }

    fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        let links = self.links.iter().map(Link::kernel);
        links.chain([&self.fragment.kernel])
    }

    /// Whether a shader prints or is sanitized. Such a draw cannot be run together with others.
    pub fn reports(&self) -> bool {
        self.kernels().any(Kernel::reports)
    }

    /// Those of the first shader. All have one layout and one timeout.
    pub fn options(&self) -> &Options {
        self.links[0].kernel().options()
    }

    /// The buffers, images and push constants that the shaders use.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.kernels().flat_map(Kernel::resources)
    }
}

fn sort_chain(shaders: &mut [(Stage, Shader)]) -> Result<(), Diagnostic> {
    let has = |stage: &Stage| shaders.iter().any(|shader| shader.0 == *stage);
    let fits = |chain: &&&[Stage]| chain.len() == shaders.len() && chain.iter().all(has);
    let Some(chain) = CHAINS.iter().find(fits) else {
        let problem = match [Stage::TessControl, Stage::TessEvaluation]
            .each_ref()
            .map(has)
        {
            [true, false] | [false, true] => "tessellation needs both of its shaders",
            _ => {
                "a graphics pipeline must have a vertex shader, perhaps with tessellation and geometry shaders, \
                 or else a mesh shader, perhaps with a task shader"
            }
        };
        return Err(Code::Usage.refusal(Span::NONE, problem));
    };
    shaders.sort_by_key(|shader| chain.iter().position(|&stage| stage == shader.0));
    Ok(())
}

/// `keys` are the words that the last stage is to give.
fn compile_chain(
    chain: Vec<OpenShader>,
    state: &StaticState,
    keys: &[Key],
) -> Result<Vec<Link>, Diagnostic> {
    let tessellates =
        |shader: &&OpenShader| matches!(shader.stage(), Stage::TessControl | Stage::TessEvaluation);
    let modes = PatchModes::of(chain.iter().filter(tessellates))?;
    let mut links = Vec::new();
    for shader in chain.into_iter().rev() {
        let (keys, evaluation) = match links.first() {
            Some(Link::Control(next)) => (&next.inputs.keys[..], None),
            Some(Link::Geometry(next)) => (&next.inputs.keys[..], None),
            Some(Link::Evaluation(next)) => (keys, Some(next)),
            _ => (keys, None),
        };
        let link = match shader.stage() {
            Stage::Vertex => Link::Vertex(VertexKernel::compile(shader, state, keys)?),
            Stage::TessControl => Link::Control(ControlKernel::compile(shader, modes, evaluation)?),
            Stage::TessEvaluation => {
                Link::Evaluation(EvaluationKernel::compile(shader, modes, keys)?)
            }
            Stage::Geometry => Link::Geometry(GeometryKernel::compile(shader, keys)?),
            Stage::Task => Link::Task(TaskKernel::compile(shader)?),
            Stage::Mesh => Link::Mesh(MeshKernel::compile(shader, keys)?),
            other => {
                let message = format!("a {} shader does not draw", other.name());
                return Err(Code::Usage.refusal(shader.span(), message));
            }
        };
        links.insert(0, link);
    }
    Ok(links)
}
