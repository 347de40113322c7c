//! The environment variables, which `glisten vulkan` sets from its flags.

use std::path::PathBuf;
use std::time::Duration;

use glisten_device::{Backend, Options};

#[derive(Clone)]
pub struct Settings {
    /// Zero stands for one for each core.
    pub threads: usize,
    /// If it is given, it is the only one.
    pub subgroup_size: Option<u32>,
    pub profile: Option<String>,
    /// A file that each finding of the sanitizer is added to.
    pub findings: Option<PathBuf>,
    /// A file to make, by which `glisten vulkan` knows that the loader chose this driver.
    pub witness: Option<PathBuf>,
    /// The folder in which each process leaves its coverage.
    pub coverage: Option<PathBuf>,
    /// The debugger's socket.
    pub debug: Option<PathBuf>,
    pub options: Options,
}

/// An empty variable counts as one that is not set.
fn variable<T>(
    name: &str,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, String> {
    let value = std::env::var_os(name).unwrap_or_default();
    if value.is_empty() {
        return Ok(None);
    }
    let parsed = value.to_str().and_then(parse);
    parsed
        .map(Some)
        .ok_or_else(|| format!("{name} must be {expected}, not `{}`", value.display()))
}

fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

const SIZES: [u32; 5] = [4, 8, 16, 32, 64];

/// The nearest to the size that a profile states. One that cannot be read is reported when the device is shrunk to it.
fn subgroup_size_of(profile: &str) -> Option<u32> {
    let properties = glisten_compiler::device_profile(profile).ok()?.properties;
    let (_, stated) = properties.iter().find(|it| it.0 == "subgroupSize")?;
    let stated = stated.as_u64()?;
    let distance = |&size: &u32| stated.abs_diff(size.into());
    SIZES.into_iter().min_by_key(distance)
}

impl Settings {
    pub fn from_environment() -> Result<Settings, String> {
        let profile = variable("GLISTEN_PROFILE", "UTF-8", |text| Some(text.to_owned()))?;
        let subgroup_size = variable("GLISTEN_SUBGROUP_SIZE", "4, 8, 16, 32 or 64", |text| {
            text.parse().ok().filter(|size| SIZES.contains(size))
        })?;
        let subgroup_size = subgroup_size.or_else(|| subgroup_size_of(profile.as_deref()?));
        let backend = variable(
            "GLISTEN_BACKEND",
            "auto or a back end that this CPU has",
            |text| {
                let mut all = Backend::available().chain([Backend::Auto]);
                all.find(|backend| format!("{backend:?}").eq_ignore_ascii_case(text))
            },
        )?;
        let timeout = variable("GLISTEN_TIMEOUT", "a number of seconds", |text| {
            Duration::try_from_secs_f64(text.parse().ok()?).ok()
        })?;
        let sanitize = variable("GLISTEN_SANITIZE", "0 or 1", |text| match text {
            "0" => Some(false),
            "1" => Some(true),
            _ => None,
        })?;
        let usual = Options::default();
        Ok(Settings {
            threads: variable("GLISTEN_THREADS", "a number", |text| text.parse().ok())?
                .unwrap_or(0),
            subgroup_size,
            profile,
            findings: path("GLISTEN_FINDINGS"),
            witness: path("GLISTEN_WITNESS"),
            coverage: path("GLISTEN_COVERAGE"),
            debug: path("GLISTEN_DEBUG"),
            options: Options {
                subgroup_size: subgroup_size.unwrap_or(usual.subgroup_size),
                backend: backend.unwrap_or_default(),
                timeout,
                sanitize: sanitize.unwrap_or(false),
                ..usual
            },
        })
    }
}
