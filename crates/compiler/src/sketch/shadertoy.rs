//! What Shadertoy puts before the text of a tab: its inputs, an entry point, and the Common tab.

use glisten_base::{Code, HashSet};
use glisten_caps::Stage;
use glisten_glsl::{Include, IncludeKind, Includer, TokenCache};

use super::outline::Outline;
use crate::{Compilation, Input, Options};

const ENTRY_POINT: &str = include_str!("shadertoy.glsl");
/// What the Common tab is included as. No file is looked for under that name.
const COMMON_TAB: &str = "<Common>";

/// Shadertoy once put its entry point last, which let the shortest shaders make `mainImage` a macro.
pub const MACRO_EXPANSION: &str = "#ifdef mainImage
void shadertoyMacro(inout vec4 shadertoyOut, vec2 shadertoyPixel) { mainImage(shadertoyOut, shadertoyPixel); }
#endif
";

const INPUTS: [(&str, &str); 10] = [
    ("vec3", "iResolution"),
    ("vec3[4]", "iChannelResolution"),
    ("float", "iTime"),
    ("float", "iTimeDelta"),
    ("float", "iFrameRate"),
    ("float", "iSampleRate"),
    ("float[4]", "iChannelTime"),
    ("int", "iFrame"),
    ("vec4", "iMouse"),
    ("vec4", "iDate"),
];
/// Shadertoy has dropped these, so they are declared only for a shader that uses them.
const FORMER_INPUTS: [(&str, &str); 3] = [
    ("float", "iGlobalTime"),
    ("float", "iGlobalDelta"),
    ("int", "iGlobalFrame"),
];
const CHANNELS: [&str; 4] = ["iChannel0", "iChannel1", "iChannel2", "iChannel3"];

const FLAT: &str = "sampler2D";

/// The type of each channel.
type Samplers = [&'static str; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Image,
    /// As the image, but it keeps its alpha.
    Buffer,
    Cube,
}

pub fn may_be_tab(text: &str) -> bool {
    text.contains("mainImage") || text.contains("mainCubemap")
}

/// A buffer cannot be told from the image.
pub fn tab_of(outline: &Outline) -> Option<Tab> {
    if outline.declares("main") {
        None
    } else if outline.declares("mainImage") || outline.declares("shadertoyMacro") {
        Some(Tab::Image)
    } else {
        outline.declares("mainCubemap").then_some(Tab::Cube)
    }
}

fn is_macro(outline: &Outline) -> bool {
    outline.declares("shadertoyMacro") && !outline.declares("mainImage")
}

impl Options {
    pub(super) fn add_shadertoy(&mut self, tab: Tab, unit: &Input, includer: &dyn Includer) {
        self.read_leniently(300);
        self.glsl.preamble += "#define HW_PERFORMANCE 0\n";
        let mut bare = self.clone();
        bare.include_common_tab();
        let outline = unit.outline(bare, includer);
        if is_macro(&outline) {
            self.epilogue = Some(MACRO_EXPANSION);
        }
        let with_channels = |samplers: Samplers| {
            let mut options = self.clone();
            options.glsl.preamble += &declarations(tab, &outline, samplers, self.loose_set());
            options.include_common_tab();
            options
        };
        let samplers = infer_samplers(&outline, |samplers| {
            failed_calls(unit, &with_channels(samplers), includer)
        });
        *self = with_channels(samplers);
    }

    pub(super) fn include_common_tab(&mut self) {
        if self.common_tab.is_some() {
            self.glsl.preamble += &format!("#include \"{COMMON_TAB}\"\n");
        }
    }
}

/// A shader that was ported elsewhere may declare some inputs itself.
fn declarations(tab: Tab, outline: &Outline, samplers: Samplers, set: u32) -> String {
    let mut text = String::new();
    let former = FORMER_INPUTS
        .iter()
        .filter(|(_, name)| outline.mentions(name));
    for (ty, name) in INPUTS.iter().chain(former) {
        if !outline.declares(name) {
            text += &format!("uniform {ty} {name};\n");
        }
    }
    for ((name, ty), binding) in CHANNELS.iter().zip(samplers).zip(1..) {
        if !outline.declares(name) {
            text += &format!("layout(set = {set}, binding = {binding}) uniform {ty} {name};\n");
        }
    }
    text += match tab {
        Tab::Image => "#define SHADERTOY_IMAGE\n",
        Tab::Buffer => "",
        Tab::Cube => "#define SHADERTOY_CUBE\n",
    };
    let (function, qualifier) = if is_macro(outline) {
        ("shadertoyMacro", "inout")
    } else if outline.starts_with_inout("mainImage") {
        ("mainImage", "inout")
    } else {
        ("mainImage", "out")
    };
    text += &format!("#define SHADERTOY_FUNCTION {function}\n");
    text += &format!("#define SHADERTOY_QUALIFIER {qualifier}\n");
    if outline.calls("st_assert") && !outline.declares("st_assert") {
        text += "#define SHADERTOY_ASSERT\n";
    }
    text + ENTRY_POINT
}

/// A file's name, a line and a column.
type Place = (String, u32, u32);

/// On Shadertoy a channel's type follows from what is bound to it, which the text does not say. So a channel becomes
/// a cube, or else a volume, if that lets a call find its overload.
fn infer_samplers(
    outline: &Outline,
    failed_calls: impl Fn(Samplers) -> HashSet<Place>,
) -> Samplers {
    let mut samplers = [FLAT; 4];
    let used: Vec<usize> = (0..CHANNELS.len())
        .filter(|&channel| outline.mentions(CHANNELS[channel]))
        .collect();
    if used.is_empty() {
        return samplers;
    }
    let mut failed = failed_calls(samplers);
    // A call that fails hides the one around it, which takes a second round.
    for &channel in used.iter().chain(&used) {
        for ty in ["samplerCube", "sampler3D"] {
            if failed.is_empty() {
                return samplers;
            }
            let mut other = samplers;
            other[channel] = ty;
            let left = failed_calls(other);
            // The call around one that is mended may fail in its place. Only a first change is taken on that ground.
            let has_moved = left.len() == failed.len() && left != failed;
            if left.len() < failed.len() || (has_moved && samplers[channel] == FLAT) {
                samplers = other;
                failed = left;
            }
        }
    }
    samplers
}

fn failed_calls(unit: &Input, options: &Options, includer: &dyn Includer) -> HashSet<Place> {
    let mut trial = Compilation::default();
    let units = std::slice::from_ref(unit);
    trial.in_session(units, options, includer, |session, files| {
        glisten_glsl::parse(session, Stage::Fragment, files);
    });
    trial
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.code == Code::NoOverload)
        .filter_map(|diagnostic| trial.sources.locate(diagnostic.span))
        .map(|place| (place.name.into(), place.line, place.column))
        .collect()
}

/// Finds the Common tab, and leaves every other include to another includer.
pub struct WithCommonTab<'a> {
    tab: Option<&'a Input>,
    others: &'a dyn Includer,
}

impl<'a> WithCommonTab<'a> {
    pub fn new(options: &'a Options, others: &'a dyn Includer) -> Self {
        let tab = options.common_tab.as_ref();
        WithCommonTab { tab, others }
    }
}

impl Includer for WithCommonTab<'_> {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        match self.tab {
            Some(tab) if name == COMMON_TAB => Ok(Include {
                name: tab.name.clone(),
                identity: tab.name.clone(),
                text: tab.text.clone(),
            }),
            _ => self.others.include(name, kind, from),
        }
    }

    fn token_cache(&self) -> Option<&TokenCache> {
        self.others.token_cache()
    }
}
