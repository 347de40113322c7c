//! A shader as it is given.

use std::path::Path;
use std::sync::Arc;

use glisten_compiler::Input;

use crate::Error;

macro_rules! stages {
    ($($stage:ident $doc:literal,)*) => {
        /// A stage of a pipeline, with the ending that stands for it in a file's name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Stage { $(#[doc = $doc] $stage),* }

        const STAGES: &[(Stage, glisten_caps::Stage)] = &[$((Stage::$stage, glisten_caps::Stage::$stage)),*];
    };
}

stages! {
    Vertex "`.vert`", TessControl "`.tesc`", TessEvaluation "`.tese`", Geometry "`.geom`", Task "`.task`",
    Mesh "`.mesh`", Fragment "`.frag`", Compute "`.comp`", Raygen "`.rgen`", Intersection "`.rint`",
    AnyHit "`.rahit`", ClosestHit "`.rchit`", Miss "`.rmiss`", Callable "`.rcall`",
}

impl Stage {
    pub(crate) fn inner(self) -> glisten_caps::Stage {
        STAGES[self as usize].1
    }
}

impl std::str::FromStr for Stage {
    type Err = Error;

    /// Takes a name such as `fragment` or `closest_hit`, or an ending such as `frag`.
    fn from_str(word: &str) -> Result<Stage, Error> {
        let inner = glisten_caps::Stage::from_word(word);
        let found = STAGES
            .iter()
            .find(|row| Some(row.1) == inner || row.1.name() == word);
        found
            .map(|row| row.0)
            .ok_or_else(|| Error::usage(format!("there is no stage `{word}`")))
    }
}

/// A shader in GLSL, in SPIR-V, or, if its name ends in `.hlsl` or `.slang`, in HLSL or Slang. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) name: Arc<str>,
    pub(crate) code: Code,
    pub(crate) stage: Option<Stage>,
}

#[derive(Clone, Debug)]
pub(crate) enum Code {
    Glsl(Input),
    Spirv(Arc<[u8]>),
}

impl Source {
    /// Source text. Messages call it `name`, and its includes are looked for beside that path.
    ///
    /// Its stage is that of [`Source::with_stage`], of `#pragma shader_stage`, or of the name's ending.
    pub fn new(name: &str, text: &str) -> Source {
        Source::from_bytes(name, text.as_bytes())
    }

    /// A SPIR-V module.
    pub fn from_spirv(name: &str, words: &[u32]) -> Source {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Source {
            name: name.into(),
            code: Code::Spirv(bytes),
            stage: None,
        }
    }

    /// Reads a file of source or SPIR-V. Text may be UTF-8, or UTF-16 with a byte-order mark.
    pub fn read(path: impl AsRef<Path>) -> Result<Source, Error> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, &error))?;
        Ok(Source::from_bytes(&path.to_string_lossy(), &bytes))
    }

    /// Says which stage the source is for.
    #[must_use]
    pub fn with_stage(self, stage: Stage) -> Source {
        Source {
            stage: Some(stage),
            ..self
        }
    }

    /// What a file of source or SPIR-V holds, as [`Source::read`] takes it.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Source {
        let code = if glisten_spirv::is_spirv(bytes) {
            Code::Spirv(bytes.into())
        } else {
            Code::Glsl(Input {
                name: name.into(),
                text: glisten_base::decode(bytes),
            })
        };
        Source {
            name: name.into(),
            code,
            stage: None,
        }
    }
}
