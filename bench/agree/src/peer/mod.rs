//! The paths that take another compiler, a Vulkan driver, or both.

mod driver;
mod dxc;
mod shaderc;

use std::path::{Path, PathBuf};

use driver::Driver;
use glisten_agree::paths::{Fault, Reference, attempt};
use glisten_agree::program::Program;
use glisten_vulkan_host::Result;
use shaderc::Shaderc;

/// That of lavapipe and of glisten's driver, unless they are told otherwise.
const SUBGROUP_SIZE: u32 = 8;

pub struct Peers {
    shaderc: Option<Shaderc>,
    dxc: Option<PathBuf>,
    drivers: Vec<Driver>,
    /// The seeds for which DXC has found its own module invalid.
    pub dxc_faults: Vec<u64>,
}

impl Peers {
    pub fn start(shaderc: Option<&Path>, dxc: Option<&Path>) -> Result<Peers> {
        Ok(Peers {
            shaderc: shaderc.map(Shaderc::start).transpose()?,
            dxc: dxc.map(std::path::absolute).transpose()?,
            drivers: Driver::open_all()?,
            dxc_faults: Vec::new(),
        })
    }

    /// Another compiler's module runs on our JIT first, which tells a difference between the compilers from one
    /// between the executors. The drivers get glslc's module or, without glslc, ours.
    pub fn check(
        &mut self,
        program: &Program,
        only_path: Option<&str>,
    ) -> std::result::Result<(), Fault> {
        let mut reference = Reference::new(program, SUBGROUP_SIZE)?;
        reference.only_path = only_path;
        let words = match &mut self.shaderc {
            Some(shaderc) => {
                let words = attempt("glslc", || described(shaderc.compile(&program.source)))?;
                reference.expect("glslc's module", || reference.run_spirv(&words, 3))?;
                words
            }
            None => attempt("SPIR-V", || reference.spirv(false))?,
        };
        for driver in &mut self.drivers {
            let path = format!("the driver {}", driver.name());
            reference.expect(&path, || described(driver.run(program, &words)))?;
        }
        if let Some(dxc) = &self.dxc
            && program.suits_hlsl
            && only_path.is_none_or(|path| path.starts_with("DXC"))
        {
            let words = attempt("DXC", || described(dxc::compile(dxc, &reference.hlsl()?)))?;
            match words {
                Some(words) => {
                    reference.expect("DXC's module", || reference.run_spirv(&words, 3))?
                }
                None => self.dxc_faults.push(program.seed),
            }
        }
        Ok(())
    }
}

fn described<T>(result: Result<T>) -> std::result::Result<T, String> {
    result.map_err(|error| error.to_string())
}

fn read_module(path: &Path) -> Result<Vec<u32>> {
    let bytes = std::fs::read(path)?;
    let words = glisten_spirv::words(&bytes).map_err(|error| error.message)?;
    Ok(words.to_vec())
}
