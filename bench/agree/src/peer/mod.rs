//! The paths that take another compiler, a Vulkan driver, or both.

mod driver;
mod dxc;
mod shaderc;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use driver::Driver;
use glisten_agree::paths::{Fault, Reference, attempt};
use glisten_agree::program::Program;
use glisten_vulkan_host::Result;
use shaderc::Shaderc;

/// That of lavapipe and of glisten's driver, unless they are told otherwise.
const SUBGROUP_SIZE: u32 = 8;

/// The outside programs. The paths that need one are taken only if it is given.
#[derive(clap::Args)]
pub struct Tools {
    /// A build of bench/shaderc_batch.c, which compiles the GLSL too
    #[arg(long)]
    shaderc: Option<PathBuf>,
    /// spirv-val, which decides who is at fault if glisten cannot read that module
    #[arg(long)]
    spirv_val: Option<PathBuf>,
    /// DXC, which compiles the HLSL too
    #[arg(long)]
    dxc: Option<PathBuf>,
}

pub struct Peers<'a> {
    tools: &'a Tools,
    shaderc: Option<Shaderc>,
    drivers: Vec<Driver>,
    /// The seeds for which each compiler has crashed, or made a module that spirv-val rejects.
    pub faults: BTreeMap<&'static str, Vec<u64>>,
}

impl<'a> Peers<'a> {
    pub fn start(tools: &'a Tools) -> Result<Peers<'a>> {
        Ok(Peers {
            tools,
            shaderc: tools.shaderc.as_deref().map(Shaderc::start).transpose()?,
            drivers: Driver::open_all()?,
            faults: BTreeMap::new(),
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
        let words = match attempt("glslc", || described(self.glslc(program)))? {
            Some(words) => {
                reference.expect("glslc's module", || reference.run_spirv(&words, 3))?;
                words
            }
            None => attempt("SPIR-V", || reference.spirv(false))?,
        };
        for driver in &mut self.drivers {
            let path = format!("the driver {}", driver.name());
            reference.expect(&path, || described(driver.run(program, &words)))?;
        }
        if let Some(dxc) = &self.tools.dxc
            && program.suits_hlsl
            && only_path.is_none_or(|path| path.starts_with("DXC"))
        {
            let words = attempt("DXC", || described(dxc::compile(dxc, &reference.hlsl()?)))?;
            match words {
                Some(words) => {
                    reference.expect("DXC's module", || reference.run_spirv(&words, 3))?
                }
                None => self.faults.entry("DXC").or_default().push(program.seed),
            }
        }
        Ok(())
    }

    /// `None` without glslc, or if it is at fault.
    fn glslc(&mut self, program: &Program) -> Result<Option<Vec<u32>>> {
        let Some(shaderc) = &mut self.shaderc else {
            return Ok(None);
        };
        if let Some(words) = shaderc.compile(&program.source)?
            && !self.is_invalid(&words)?
        {
            return Ok(Some(words));
        }
        self.faults.entry("glslc").or_default().push(program.seed);
        Ok(None)
    }

    /// spirv-val is asked only about a module that glisten refuses.
    fn is_invalid(&self, words: &[u32]) -> Result<bool> {
        let Some(validator) = &self.tools.spirv_val else {
            return Ok(false);
        };
        if glisten_spirv::read_words(words, None).is_ok() {
            return Ok(false);
        }
        let file = tempfile::NamedTempFile::new()?;
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        std::fs::write(&file, bytes)?;
        let output = Command::new(validator)
            .args(["--target-env", "vulkan1.3", "--scalar-block-layout"])
            .arg(file.path())
            .output()?;
        Ok(!output.status.success())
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
