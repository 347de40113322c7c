//! Turns the value of `--profile` into platforms.

mod json;

use std::path::Path;

use glisten_base::{Code, Diagnostic, Span};
use glisten_caps::{Platform, Vocabulary};
use glisten_glsl::nearest;
use json::ProfileFile;
pub use json::ReadProfile;

/// The JSON file that a profile starts with.
pub fn profile_file(text: &str) -> Option<&str> {
    text.to_ascii_lowercase()
        .rfind(".json")
        .map(|at| &text[..at + ".json".len()])
}

/// Reads `NAME[+atom...]`. A JSON file gives all its profiles, oldest Vulkan first, unless `#NAME` picks one.
pub fn platforms(text: &str) -> Result<Vec<Platform>, String> {
    // A path may hold a `+` of its own.
    let after_path = profile_file(text).map_or(0, str::len);
    let (base, additions) = text.split_at(
        text[after_path..]
            .find('+')
            .map_or(text.len(), |at| after_path + at),
    );
    let platforms = match Platform::named(base) {
        Some(platform) => vec![platform],
        None if after_path > 0 => from_file(Path::new(&base[..after_path]), &base[after_path..])?,
        None if Path::new(base).is_file() => from_file(Path::new(base), "")?,
        None => {
            let names: Vec<_> = Platform::names().collect();
            let hint = nearest(base, names.iter().map(String::as_str)).map_or_else(
                || "name one such as vulkan1.1, essl_300, sm_6_0, metal_2_3, wgsl or cpu, or a JSON file".into(),
                |near| format!("did you mean `{near}`?"),
            );
            return Err(format!("there is no profile `{base}`: {hint}"));
        }
    };
    if additions.split('+').skip(1).any(str::is_empty) {
        return Err(format!("a name is missing after a `+` in `{text}`"));
    }
    platforms
        .into_iter()
        .map(|platform| {
            additions
                .split('+')
                .skip(1)
                .try_fold(platform, Platform::with_word)
        })
        .collect()
}

/// What `vulkan1.N`, `FILE.json` or `FILE.json#NAME` promises of a whole device. Of several, it is the oldest Vulkan's.
pub fn device_profile(text: &str) -> Result<ReadProfile, String> {
    if let Some(path) = profile_file(text) {
        return Ok(read_file(Path::new(path), &text[path.len()..])?.remove(0).1);
    }
    let minor = text
        .strip_prefix("vulkan1.")
        .and_then(|minor| minor.parse().ok());
    let Some(minor @ 0..=4) = minor else {
        return Err(format!(
            "a device's profile is vulkan1.0 to vulkan1.4 or a JSON file, not `{text}`"
        ));
    };
    let mut profile = ReadProfile::empty();
    profile.device.minor = minor;
    Ok(profile)
}

fn from_file(path: &Path, choice: &str) -> Result<Vec<Platform>, String> {
    let profiles = read_file(path, choice)?.into_iter();
    Ok(profiles
        .map(|(name, profile)| Platform::of_device(&name, profile.device, profile.limits))
        .collect())
}

/// At least one, oldest Vulkan first.
fn read_file(path: &Path, choice: &str) -> Result<Vec<(String, ReadProfile)>, String> {
    let refuse = |why: String| format!("cannot use {} as a profile: {why}", path.display());
    let file = open(path).map_err(refuse)?;
    let beside = |name: &str| {
        let folder = std::fs::read_dir(
            path.parent()
                .filter(|folder| !folder.as_os_str().is_empty())
                .unwrap_or(Path::new(".")),
        )
        .ok()?;
        let mut paths: Vec<_> = folder
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
            .collect();
        paths.sort();
        paths
            .iter()
            .filter_map(|path| open(path).ok())
            .find(|other| other.names().any(|known| known == name))
    };
    let names: Vec<&str> = match choice {
        "" => file.names().collect(),
        _ => vec![
            choice
                .strip_prefix('#')
                .ok_or_else(|| refuse(format!("write `#NAME` after it, not `{choice}`")))?,
        ],
    };
    let mut read = names
        .into_iter()
        .map(|name| Ok((name, file.read(name, &beside)?)))
        .collect::<Result<Vec<_>, String>>()
        .map_err(refuse)?;
    read.sort_by_key(|(name, profile)| (profile.device.minor, *name));
    Ok(read
        .into_iter()
        .map(|(name, profile)| (name.into(), profile))
        .collect())
}

fn open(path: &Path) -> Result<ProfileFile, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    ProfileFile::parse(glisten_base::decode(&bytes).as_bytes())
}

/// Reports each addition to a profile that none of the shaders with these vocabularies knows.
pub fn unknown_atoms(platform: &Platform, vocabularies: &[&Vocabulary]) -> Vec<Diagnostic> {
    let is_unknown = |name: &&str| {
        vocabularies
            .iter()
            .all(|vocabulary| vocabulary.meaning(name).is_none())
    };
    let report = |name: &str| {
        let known: Vec<_> = vocabularies
            .iter()
            .flat_map(|vocabulary| vocabulary.names())
            .collect();
        let hint = nearest(name, known.iter().map(String::as_str))
            .map(|near| format!("; did you mean `{near}`?"))
            .unwrap_or_default();
        let message = format!(
            "the profile `{}` names `{name}`, which is no built-in capability and which no `__capability` declares{hint}",
            platform.name
        );
        Code::Profile.refusal(Span::NONE, message)
    };
    platform
        .additions()
        .filter(is_unknown)
        .map(report)
        .collect()
}
