//! The paths that take another compiler, another executor, or both.

mod driver;
mod shaderc;

use std::path::Path;

use driver::Driver;
use glisten_agree::paths::{Fault, Reference, attempt};
use glisten_agree::program::Program;
use glisten_vulkan_host::Result;
use shaderc::Shaderc;

/// That of lavapipe, unless it is told otherwise.
const SUBGROUP_SIZE: u32 = 8;

pub const PATHS: [&str; 3] = ["glslc", "glslc's module", "Vulkan"];

pub struct Peer {
    compiler: Shaderc,
    driver: Driver,
}

impl Peer {
    pub fn start(shaderc: &Path) -> Result<Peer> {
        Ok(Peer {
            compiler: Shaderc::start(shaderc)?,
            driver: Driver::open()?,
        })
    }

    /// glslc's module runs on our JIT first, which tells a difference between the compilers from one between
    /// the executors. No path after the `last` is taken.
    pub fn check(
        &mut self,
        program: &Program,
        last: Option<&str>,
    ) -> std::result::Result<(), Fault> {
        let reference = Reference::new(program, SUBGROUP_SIZE)?;
        let words = attempt(PATHS[0], || {
            self.compiler
                .compile(&program.source)
                .map_err(|error| error.to_string())
        })?;
        reference.expect(PATHS[1], || reference.run_spirv(&words, 3))?;
        if last.is_some_and(|last| last != PATHS[2]) {
            return Ok(());
        }
        reference.expect(PATHS[2], || {
            self.driver
                .run(program, &words)
                .map_err(|error| error.to_string())
        })
    }
}
