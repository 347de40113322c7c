//! What an invocation is called.

use std::fmt;

/// How the host calls the invocations of a stage, by two numbers.
pub type Naming = fn([u32; 2]) -> String;

#[derive(Clone, Copy, Debug)]
pub enum Identity {
    /// It runs only for its neighbours' derivatives, or fills a lane.
    Helper,
    /// Of a stage that draws: a fragment's x and y, a vertex's instance and index, and so on.
    Numbered([u32; 2], Naming),
    InWorkgroup {
        workgroup: [u32; 3],
        local: [u32; 3],
    },
    /// Of a ray tracing pipeline.
    Launched([u32; 3]),
}

impl Identity {
    pub(crate) fn local_id(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
        [
            index % width,
            index / width % height,
            index / width / height,
        ]
    }

    /// Numbers that no other invocation of the stage has in the same dispatch.
    pub fn key(self) -> Option<[[u32; 3]; 2]> {
        match self {
            Identity::Helper => None,
            Identity::Numbered([first, second], _) => Some([[first, second, 0], [0; 3]]),
            Identity::InWorkgroup { workgroup, local } => Some([workgroup, local]),
            Identity::Launched(id) => Some([id, [0; 3]]),
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let triple = |[x, y, z]: [u32; 3]| format!("({x}, {y}, {z})");
        match *self {
            Identity::Helper => f.write_str("a helper invocation"),
            Identity::Numbered(numbers, name) => f.write_str(&name(numbers)),
            Identity::InWorkgroup { workgroup, local } => {
                write!(
                    f,
                    "invocation {} of workgroup {}",
                    triple(local),
                    triple(workgroup)
                )
            }
            Identity::Launched(id) => write!(f, "the invocation with the launch id {}", triple(id)),
        }
    }
}
