//! The command line.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Parser;

use crate::texture::Texture;

/// Runs one SPIR-V compute shader on the Vulkan 1.3 driver that VK_DRIVER_FILES names. The flags mean what they do
/// for `glisten run`.
#[derive(Parser)]
pub struct Flags {
    pub module: PathBuf,
    #[arg(long, required = true, value_delimiter = ',', value_name = "X[,Y[,Z]]")]
    pub groups: Vec<u32>,
    /// The raw bytes of a buffer. They are restored before each dispatch, outside the timed part.
    #[arg(long, value_name = "SET.BINDING=PATH|zeros:BYTES")]
    pub bind: Vec<Keyed<Slot, String>>,
    /// Makes a binding a combined image sampler, whose texels are what --bind gives it.
    #[arg(long, value_name = "SET.BINDING=JSON")]
    pub sample: Vec<Keyed<Slot, Texture>>,
    #[arg(long, value_name = "PATH")]
    pub push: Option<PathBuf>,
    #[arg(long, value_name = "ID=VALUE")]
    pub spec: Vec<Keyed<u32, String>>,
    #[arg(long, value_name = "SET.BINDING=PATH")]
    pub save: Vec<Keyed<Slot, PathBuf>>,
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub repeat: u32,
    /// Prints a line of JSON. `compile_ms` is the making of the pipeline with any compiling that the first dispatch
    /// does, and `dispatch_ms` is the fastest repeat, from submission to idle.
    #[arg(long)]
    pub time: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
}

impl FromStr for Slot {
    type Err = String;

    fn from_str(text: &str) -> Result<Slot, String> {
        let (set, binding) = text.split_once('.').ok_or("expected SET.BINDING")?;
        Ok(Slot {
            set: parse(set)?,
            binding: parse(binding)?,
        })
    }
}

/// `KEY=VALUE`.
#[derive(Clone)]
pub struct Keyed<K, V> {
    pub key: K,
    pub value: V,
}

impl<K: FromStr<Err: ToString>, V: FromStr<Err: ToString>> FromStr for Keyed<K, V> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
        Ok(Keyed {
            key: parse(key)?,
            value: parse(value)?,
        })
    }
}

fn parse<T: FromStr<Err: ToString>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}
