//! `glisten render`

use std::path::{Path, PathBuf};
use std::str::FromStr;

use glisten_base::Span;
use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, Input, name_of};
use glisten_device::image::Format;
use glisten_device::{Log, Options};
use glisten_host::draw::{
    BUFFERS, CUBE, Frame, Mesh, Moment, Renderer, Scene, Shaders, Source, Stages,
};
use glisten_host::{Resources, parse_size};
use indicatif::ProgressBar;

use crate::animation::{self, Animation};
use crate::files;
use crate::report::{self, Failure, Outcome};
use crate::run::{ExecutorFlags, ResourceFlags};
use crate::source_flags::SourceFlags;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  glisten render examples/glisten.frag --size 1200x480 -o drops.png"
)]
pub struct Args {
    /// A fragment shader in GLSL, HLSL, Slang or SPIR-V, one for WebGL, or Shadertoy's Image tab
    input: PathBuf,
    /// The picture: a .png file, a .npy file of floats, or an .apng or .gif file with all frames
    #[arg(short, long, value_name = "FILE", required_unless_present_any = ["pixel", "sanitize", "coverage", "socket"])]
    output: Option<PathBuf>,
    /// A vertex shader, in place of the one that covers the picture or places the mesh
    #[arg(long, value_name = "FILE")]
    vertex: Option<PathBuf>,
    /// One of Shadertoy's buffers, A to D. A sampler reads it as in --bind iChannel0=A or --bind B.iChannel0=A
    #[arg(long, value_name = "LETTER=FILE", value_parser = parse_buffer)]
    buffer: Vec<(&'static str, PathBuf)>,
    /// Shadertoy's Cube A tab, whose pass is called Cube
    #[arg(long, value_name = "FILE")]
    cube: Option<PathBuf>,
    /// Draw the faces of a Wavefront OBJ file, with a depth test, and bind them to an accelerationStructureEXT
    #[arg(long, value_name = "FILE")]
    mesh: Option<PathBuf>,
    /// How many vertices to draw as triangles, without a mesh
    #[arg(long, value_name = "N", requires = "vertex", conflicts_with = "mesh")]
    vertices: Option<u32>,
    #[arg(long, value_name = "WxH", default_value = "800x450", value_parser = parse_picture_size)]
    size: [u32; 2],
    /// Samples for each pixel: 1, 2, 4, 8 or 16
    #[arg(long, value_name = "N", default_value_t = 1)]
    samples: u32,
    /// The time of the first frame
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 0.0,
        allow_negative_numbers = true
    )]
    time: f64,
    /// Draw this many frames, and add each one's number to the name of a .png or .npy file
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Draw this many frames before the first that is saved, for a shader that reads earlier ones
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: u32,
    /// Frames in a second
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    fps: u32,
    /// The mouse, in pixels
    #[arg(long, value_name = "X,Y", value_parser = parse_list::<f64, 2>)]
    mouse: Option<[f64; 2]>,
    /// Where the camera is; the mesh has a radius of 1, at the origin
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_list::<f64, 3>, allow_hyphen_values = true)]
    eye: Option<[f64; 3]>,
    /// The colour where nothing is drawn [default: 0,0,0,1]
    #[arg(long, value_name = "R,G,B,A", value_parser = parse_list::<f64, 4>)]
    background: Option<[f64; 4]>,
    /// Take the shader's colours as linear, and encode them as sRGB in a .png file
    #[arg(long)]
    srgb: bool,
    /// Print the inputs, outputs and debugPrintfEXT lines of this pixel, counted from the top left
    #[arg(long, value_name = "X,Y", value_parser = parse_list::<u32, 2>)]
    pixel: Option<[u32; 2]>,
    /// Draw again whenever a file or an include changes
    #[arg(long, conflicts_with = "socket")]
    pub watch: bool,
    #[command(flatten)]
    resources: ResourceFlags,
    #[command(flatten)]
    executor: ExecutorFlags,
    #[command(flatten)]
    source: SourceFlags,
}

fn parse_picture_size(text: &str) -> Result<[u32; 2], &'static str> {
    let size =
        parse_size(&text.replace(',', "x")).and_then(|size| <[usize; 2]>::try_from(size).ok());
    size.map(|size| size.map(|length| length as u32))
        .ok_or("expected a width and a height, as in 800x450")
}

fn parse_buffer(text: &str) -> Result<(&'static str, PathBuf), &'static str> {
    let expected = "expected a letter from A to D and a file, as in A=water.glsl";
    let (letter, path) = text.split_once('=').ok_or(expected)?;
    let name = BUFFERS.into_iter().find(|&name| name == letter);
    Ok((name.ok_or(expected)?, path.into()))
}

fn parse_list<T: FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    let numbers: Option<Vec<T>> = text
        .split(',')
        .map(|part| part.trim().parse().ok())
        .collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or(format!("expected {N} numbers, separated by commas"))
}

pub fn run(args: &Args) -> Outcome {
    let mut compilation = Compilation::default();
    let outcome = args
        .executor
        .observers
        .around(|| compile_and_draw(args, &mut compilation));
    report::diagnostics(
        &args.input.to_string_lossy(),
        &compilation.sources,
        &compilation.diagnostics,
    )
    .and(outcome)
}

fn compile_and_draw(args: &Args, compilation: &mut Compilation) -> Outcome {
    let scene = scene(args)?;
    let mut options = args.source.options(Client::Vulkan { minor: 3 });
    args.executor.adjust(&mut options);
    options.common_tab = args.source.common_tab()?;
    let mut stages = compile(args, &scene, &options, compilation)?;

    let mut inputs = vec![args.input.as_path()];
    inputs.extend(args.vertex.iter().chain(&args.mesh).map(PathBuf::as_path));
    inputs.extend(compilation.sources.names().map(Path::new));
    let first = args
        .output
        .as_ref()
        .map(|path| args.frame_path(path, args.skip));
    args.resources.check_outputs(first.as_deref(), &inputs)?;

    let mut interface = stages.interface();
    let specialization = args.resources.specialize(&mut interface)?;
    let mut resources = args.resources.load(stages.resources(&interface))?;
    stages.complete(&mut resources).map_err(Failure::Other)?;
    let options = Options {
        specialization,
        runner: options.runner.clone(),
        ..args.executor.options()
    };
    for module in stages.modules() {
        options.adopt(module, &compilation.sources);
    }
    let renderer = compilation
        .report(Renderer::compile(stages, scene, &mut resources, &options))
        .ok_or(Failure::Shader)?;

    draw(args, &renderer, &mut resources, compilation)?;
    args.resources.deliver(&resources)
}

fn compile(
    args: &Args,
    scene: &Scene,
    options: &glisten_compiler::Options,
    compilation: &mut Compilation,
) -> Outcome<Stages> {
    let name = name_of(&args.input);
    if Stage::from_file_name(&name) == Some(Stage::Compute) && !args.source.names_stage() {
        return Err(Failure::other(format!(
            "{name} is named as a compute shader, which `glisten run` runs; `render` needs a fragment shader"
        )));
    }
    let mut read = |path: &Path, flags: &SourceFlags| {
        let bytes = files::read(path)?;
        if !glisten_spirv::is_spirv(&bytes) {
            return flags.units(path, &bytes).map(Source::Glsl);
        }
        let module = compilation
            .spirv_file_to_ir(&bytes, options)
            .ok_or(Failure::Shader)?;
        Ok(Source::Module(Box::new(module)))
    };
    // `--link` is for the fragment shader.
    let vertex = args
        .vertex
        .as_deref()
        .map(|path| read(path, &SourceFlags::default()))
        .transpose()?;
    let fragment = read(&args.input, &args.source)?;
    let shaders = Shaders {
        vertex: vertex.or_else(|| own_vertex_shader(args, &fragment, options)),
        fragment,
        passes: args.passes()?,
    };
    let stages = Stages::compile(
        compilation,
        shaders,
        scene.mesh.is_some(),
        options,
        &args.source.includer(),
    );
    args.source.filter_warnings(compilation);
    if glisten_base::has_errors(&compilation.diagnostics) {
        return Err(Failure::Shader);
    }
    stages.ok_or(Failure::Shader)
}

/// Draws all frames, and saves those that are not skipped.
fn draw(
    args: &Args,
    renderer: &Renderer,
    resources: &mut Resources,
    compilation: &mut Compilation,
) -> Outcome {
    let saved = args.frames.unwrap_or(1);
    let count = args.skip.saturating_add(saved);
    let mut file = Vec::new();
    let mut animation = match args.output.as_deref().and_then(animation::Kind::of) {
        Some(kind) => Some(Animation::start(
            kind, &mut file, args.size, saved, args.fps,
        )?),
        None => None,
    };
    let progress = match count {
        1 => ProgressBar::hidden(),
        _ => ProgressBar::new(count.into()),
    };
    let draw_frame = |frame: u32| {
        let frames_per_second = f64::from(args.fps);
        let mut log = Log::default();
        let moment = Moment {
            seconds: args.time + f64::from(frame) / frames_per_second,
            frame,
            frames_per_second,
        };
        let drawn = renderer.frame(resources, moment, &mut log);
        let is_shown = frame >= args.skip;
        if args.pixel.is_some() && log.printed.is_empty() {
            log.printed += "no fragment is drawn there\n";
        }
        if is_shown {
            progress.suspend(|| files::print(&log.printed))?;
        }
        let known: Vec<Span> = compilation
            .diagnostics
            .iter()
            .map(|earlier| earlier.span)
            .collect();
        compilation.diagnostics.extend(
            log.findings
                .into_iter()
                .filter(|finding| frame == 0 || !known.contains(&finding.span)),
        );
        let drawn = drawn.map_err(|error| crate::run::failure(error, compilation))?;
        progress.inc(1);
        match (&mut animation, &args.output) {
            (Some(animation), _) if is_shown => animation.add(drawn.picture().bytes),
            (None, Some(path)) if is_shown => save(&drawn, &args.frame_path(path, frame)),
            _ => Ok(()),
        }
    };
    let outcome = args
        .executor
        .in_pool(|| (0..count).try_for_each(draw_frame));
    progress.finish_and_clear();
    outcome??;
    let is_animated = animation.map(Animation::finish).transpose()?.is_some();
    if is_animated && let Some(path) = &args.output {
        files::write(path, &file)?;
    }
    Ok(())
}

/// A file of HLSL or Slang may hold both stages.
fn own_vertex_shader(
    args: &Args,
    fragment: &Source,
    options: &glisten_compiler::Options,
) -> Option<Source> {
    let Source::Glsl(units) = fragment else {
        return None;
    };
    if !units[0].is_hlsl(options) {
        return None;
    }
    let entries = Compilation::default().entries(&units[0], options, &args.source.includer());
    let has_vertex = entries
        .ok()?
        .iter()
        .any(|entry| entry.stage == Stage::Vertex);
    has_vertex.then(|| Source::Glsl(units.clone()))
}

fn scene(args: &Args) -> Outcome<Scene> {
    let read_mesh = |path: &Path| {
        let mesh = Mesh::from_obj(&glisten_base::decode(&files::read(path)?));
        mesh.map_err(|problem| Failure::Other(format!("{}: {problem}", path.display())))
    };
    let ending = args.output.as_deref().and_then(Path::extension);
    if ending.is_some_and(|ending| {
        !["png", "npy", "apng", "gif"]
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
    }) {
        return Err(Failure::other(
            "a picture can be saved as .png, .npy, .apng or .gif",
        ));
    }
    let usual = Scene::new(args.size);
    let has_floats = args.output.as_deref().is_some_and(is_array);
    let format = if has_floats {
        Some("R32G32B32A32_SFLOAT")
    } else {
        args.srgb.then_some("R8G8B8A8_SRGB")
    };
    let debugger = args.executor.observers.debugger();
    let chosen = debugger.and_then(|debugger| debugger.pixel());
    Ok(Scene {
        samples: args.samples,
        format: format.and_then(Format::from_name).unwrap_or(usual.format),
        background: args.background.unwrap_or(usual.background),
        mesh: args.mesh.as_deref().map(read_mesh).transpose()?,
        vertices: args.vertices.unwrap_or(usual.vertices),
        eye: args.eye.unwrap_or(usual.eye),
        // Shadertoy has the place where the button went down after the place where the mouse is.
        mouse: args.mouse.map_or(usual.mouse, |[x, y]| [x, y, x, y]),
        probe: args.pixel,
        // The interpreter would take minutes for a picture that nobody has asked for.
        only_fragment: if args.output.is_none() { chosen } else { None },
        size: args.size,
    })
}

fn is_array(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("npy"))
}

impl Args {
    /// Shadertoy's other tabs, in the order in which it draws them.
    fn passes(&self) -> Outcome<Vec<(&'static str, Input)>> {
        let mut tabs: Vec<_> = self
            .buffer
            .iter()
            .map(|(name, path)| (*name, path))
            .collect();
        tabs.sort();
        if let Some(pair) = tabs.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Failure::other(format!(
                "buffer {} is given twice",
                pair[0].0
            )));
        }
        tabs.extend(self.cube.as_ref().map(|path| (CUBE, path)));
        tabs.into_iter()
            .map(|(name, path)| Ok((name, files::read_source(&name_of(path))?)))
            .collect()
    }

    /// With `--frames`, `frame.png` becomes `frame-0007.png`.
    fn frame_path(&self, path: &Path, frame: u32) -> PathBuf {
        if self.frames.is_none() || path == Path::new("-") || animation::Kind::of(path).is_some() {
            return path.into();
        }
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{frame:04}."));
        name.push(path.extension().unwrap_or("png".as_ref()));
        path.with_file_name(name)
    }
}

fn save(frame: &Frame, path: &Path) -> Outcome {
    let bytes = if is_array(path) {
        glisten_host::npy::write(frame.array())
    } else {
        frame.picture().to_png()
    };
    files::write(path, &bytes.map_err(Failure::Other)?)
}
