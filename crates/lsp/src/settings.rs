//! The client's configuration. `docs/editors.md` lists the keys.

use std::path::{Path, PathBuf};

use glisten_caps::{Client, Platform, Stage};
use glisten_compiler::Options;
use serde_json::Value;

pub struct Settings {
    pub options: Options,
    pub platforms: Vec<Platform>,
    pub include_folders: Vec<PathBuf>,
    /// For a file that names no stage.
    pub stage: Stage,
}

const KEYS: [&str; 7] = [
    "profiles",
    "includeFolders",
    "defines",
    "lints",
    "targetEnv",
    "stage",
    "autoNumbering",
];

impl Default for Settings {
    fn default() -> Settings {
        let options = Options {
            lints: glisten_compiler::Lints::default().on_by_default(),
            ..Options::default()
        };
        Settings {
            options,
            platforms: Vec::new(),
            include_folders: Vec::new(),
            stage: Stage::Fragment,
        }
    }
}

impl Settings {
    /// The keys may stand alone or under `glisten`. `None` if the value is about something else.
    pub fn read(value: &Value, root: &Path) -> Result<Option<Settings>, String> {
        let object = match value.get("glisten") {
            Some(object) => object,
            None if KEYS.iter().any(|key| value.get(key).is_some()) => value,
            None => return Ok(None),
        };
        let mut settings = Settings::default();
        for (key, value) in object.as_object().into_iter().flatten() {
            let words = match value {
                // VS Code's client keeps a setting of its own here.
                _ if value.is_null() || key == "trace" => continue,
                &Value::Bool(is_on) if key == "autoNumbering" => {
                    let numbering = &mut settings.options.glsl.numbering;
                    numbering.auto_bindings = is_on;
                    numbering.auto_locations = is_on;
                    continue;
                }
                Value::Array(items) => items.iter().map(Value::as_str).collect(),
                _ => value.as_str().map(|word| vec![word]),
            };
            let words = words.ok_or_else(|| format!("the setting `{key}` takes strings"))?;
            for word in words {
                settings
                    .apply(key, word, root)
                    .map_err(|why| format!("the setting `{key}`: {why}"))?;
            }
        }
        Ok(Some(settings))
    }

    fn apply(&mut self, key: &str, word: &str, root: &Path) -> Result<(), String> {
        let glsl = &mut self.options.glsl;
        match key {
            "profiles" if glisten_compiler::profile_file(word).is_some() => self.platforms.extend(
                glisten_compiler::platforms(&root.join(word).to_string_lossy())?,
            ),
            "profiles" => self.platforms.extend(glisten_compiler::platforms(word)?),
            "includeFolders" => self.include_folders.push(root.join(word)),
            "defines" => {
                let (name, value) = word.split_once('=').unwrap_or((word, ""));
                glsl.macros.push((name.into(), Some(value.into())));
            }
            "lints" => self.options.lints.apply(word)?,
            "targetEnv" => {
                let client = Client::from_name(word)?;
                glsl.client = Some(client);
                self.options.spirv_version = Some(client.spirv_version());
            }
            "stage" => {
                self.stage =
                    Stage::from_word(word).ok_or_else(|| format!("there is no stage `{word}`"))?
            }
            "autoNumbering" => return Err("it is true or false".into()),
            _ => {
                return Err(format!(
                    "there is no such setting, only {}",
                    KEYS.join(", ")
                ));
            }
        }
        Ok(())
    }
}
