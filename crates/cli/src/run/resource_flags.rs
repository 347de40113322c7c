//! The flags that give a shader its buffers, images, samplers and constants, and read them back.

use std::path::{Path, PathBuf};

use glisten_host::{Array, Contents, Interface, Resources, npy, parse_sampler, parse_size};

use crate::files;
use crate::report::{Failure, Outcome};

#[derive(clap::Args, Debug)]
pub struct ResourceFlags {
    /// Give a buffer or image, named or as SET.BINDING, a .npy, .png or raw file, or zeros
    #[arg(long, value_name = "NAME=PATH|zeros:BYTES|zeros:WxH", value_parser = parse_pair)]
    bind: Vec<(String, String)>,
    /// Describe an image: WxH[xD], a format, layers=N, levels=N|all, samples=N
    #[arg(long, value_name = "NAME=WORD,...", value_parser = parse_pair)]
    image: Vec<(String, String)>,
    /// Set a sampler, such as nearest,clamp_to_edge [default: linear,repeat]
    #[arg(long, value_name = "NAME=WORD,...", value_parser = parse_pair)]
    sampler: Vec<(String, String)>,
    /// A file with the bytes of the push constants
    #[arg(long, value_name = "PATH")]
    push: Option<PathBuf>,
    /// Set one push constant or uniform; a vector, matrix, array or struct takes all its scalars, with commas
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair)]
    set: Vec<(String, String)>,
    /// Set a specialization constant, named or by id
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_pair)]
    spec: Vec<(String, String)>,
    /// Write a buffer or image afterwards, as .npy, .png or raw bytes
    #[arg(long, value_name = "NAME=PATH", value_parser = parse_pair)]
    save: Vec<(String, String)>,
    /// Print a buffer or image afterwards, with its declared types
    #[arg(long, value_name = "NAME")]
    print: Vec<String>,
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or("expected `=`")
}

fn ending(path: &str) -> Option<String> {
    Some(Path::new(path).extension()?.to_str()?.to_lowercase())
}

fn contents(source: &str) -> Result<Contents, String> {
    if let Some(size) = source.strip_prefix("zeros:") {
        return parse_size(size).map(Contents::Zeros).ok_or_else(|| {
            format!("`{source}`: expected a number of bytes, or a size such as 64x64")
        });
    }
    let bytes = files::read_or_explain(Path::new(source))?;
    let contents = match ending(source).as_deref() {
        Some("npy") => npy::read(bytes),
        Some("npz") => Err("an archive of arrays cannot be read; save one with numpy.save".into()),
        Some("png") => Array::from_png(&bytes).map(Contents::Picture),
        _ => Ok(Contents::Bytes(bytes)),
    };
    contents.map_err(|problem| format!("{source}: {problem}"))
}

impl ResourceFlags {
    /// The bits of the specialization constants, which `interface` then has too.
    pub fn specialize(&self, interface: &mut Interface) -> Outcome<Vec<(u32, u64)>> {
        let values: Result<Vec<_>, _> = self
            .spec
            .iter()
            .map(|(name, value)| interface.constant(name, value))
            .collect();
        values
            .inspect(|values| interface.specialize(values))
            .map_err(Failure::Other)
    }

    /// Also checks that all that is to be saved or printed is bound.
    pub fn load<'a>(&self, mut resources: Resources<'a>) -> Outcome<Resources<'a>> {
        if let Some(path) = &self.push {
            resources.set_push_constants(files::read(path)?);
        }
        let mut fill = || {
            for (name, words) in &self.image {
                resources.describe_image(name, words.parse()?)?;
            }
            for (name, words) in &self.sampler {
                resources.set_sampler(name, parse_sampler(words)?)?;
            }
            for (name, source) in &self.bind {
                if resources.has_pass(source) {
                    resources.bind_pass(name, source)?;
                } else {
                    resources.bind(name, contents(source)?)?;
                }
            }
            // Setting a member may grow its block, which moves it to another address: so a second round.
            for (name, values) in self.set.iter().chain(&self.set) {
                let values = resources.with_addresses(values)?;
                resources.set(name, &values)?;
            }
            for name in &self.print {
                resources.bytes(name)?;
            }
            for (name, path) in &self.save {
                resources.bytes(name)?;
                if ending(path).as_deref() == Some("png") {
                    resources.check_picture(name)?;
                }
            }
            Ok(())
        };
        fill().map_err(Failure::Other)?;
        Ok(resources)
    }

    /// Refuses, before the work, to save where that would fail or lose a shader or another result. The file that a
    /// resource came from may be replaced, but only by `--save`.
    pub fn check_outputs(&self, picture: Option<&Path>, inputs: &[&Path]) -> Outcome {
        let paths: Vec<&Path> = self
            .save
            .iter()
            .map(|(_, path)| Path::new(path))
            .chain(picture)
            .collect();
        if let Some(picture) = picture {
            files::check_not_input(picture, self.bind.iter().map(|(_, source)| source))?;
        }
        for (index, path) in paths.iter().enumerate() {
            if paths[..index].contains(path) && !files::is_stream(path) {
                return Err(Failure::other(format!(
                    "two results are saved as {}",
                    path.display()
                )));
            }
            files::check_not_input(path, inputs)?;
            files::check_writable(path)?;
        }
        Ok(())
    }

    /// Writes the files to save, and prints the resources to print.
    pub fn deliver(&self, resources: &Resources) -> Outcome {
        for (name, path) in &self.save {
            let bytes = match ending(path).as_deref() {
                Some("npy") => resources.npy(name),
                Some("png") => resources.png(name),
                _ => resources.bytes(name).map(|bytes| bytes.to_vec()),
            };
            files::write(Path::new(path), &bytes.map_err(Failure::Other)?)?;
        }
        for name in &self.print {
            files::print(&resources.show(name).map_err(Failure::Other)?)?;
        }
        Ok(())
    }
}
