//! The client's configuration. `docs/editors.md` lists the keys.

use std::path::{Path, PathBuf};

use glisten_caps::{Client, Platform, Stage};
use glisten_compiler::{Lints, Options};
use serde_json::Value;

#[derive(Default)]
pub struct Settings {
    pub platforms: Vec<Platform>,
    pub include_folders: Vec<PathBuf>,
    /// For a file that names no stage.
    pub stage: Option<Stage>,
    /// The databases and lists to read, in place of those that the search finds.
    pub commands: Option<Vec<PathBuf>>,
    macros: Vec<(String, Option<String>)>,
    lints: Vec<String>,
    client: Option<Client>,
    numbers_automatically: bool,
}

const KEYS: [&str; 8] = [
    "profiles",
    "includeFolders",
    "defines",
    "lints",
    "targetEnv",
    "stage",
    "autoNumbering",
    "commands",
];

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
                    settings.numbers_automatically = is_on;
                    continue;
                }
                Value::Array(items) => items.iter().map(Value::as_str).collect(),
                _ => value.as_str().map(|word| vec![word]),
            };
            let words = words.ok_or_else(|| format!("the setting `{key}` takes strings"))?;
            if key == "commands" {
                settings.commands = Some(Vec::new());
            }
            for word in words {
                settings
                    .apply(key, word, root)
                    .map_err(|why| format!("the setting `{key}`: {why}"))?;
            }
        }
        Ok(Some(settings))
    }

    /// The settings come after a command's own flags.
    pub fn add_to(&self, options: &mut Options) {
        options.glsl.macros.extend_from_slice(&self.macros);
        for lint in &self.lints {
            options
                .lints
                .apply(lint)
                .expect("the name was tried when it was read");
        }
        options.lints = options.lints.on_by_default();
        if let Some(client) = self.client {
            options.glsl.client = Some(client);
            options.spirv_version = Some(client.spirv_version());
        }
        options.glsl.numbering.auto_bindings |= self.numbers_automatically;
        options.glsl.numbering.auto_locations |= self.numbers_automatically;
    }

    fn apply(&mut self, key: &str, word: &str, root: &Path) -> Result<(), String> {
        match key {
            "profiles" if glisten_compiler::profile_file(word).is_some() => self.platforms.extend(
                glisten_compiler::platforms(&root.join(word).to_string_lossy())?,
            ),
            "profiles" => self.platforms.extend(glisten_compiler::platforms(word)?),
            "includeFolders" => self.include_folders.push(root.join(word)),
            "defines" => {
                let (name, value) = word.split_once('=').unwrap_or((word, ""));
                self.macros.push((name.into(), Some(value.into())));
            }
            "lints" => {
                Lints::default().apply(word)?;
                self.lints.push(word.into());
            }
            "targetEnv" => self.client = Some(Client::from_name(word)?),
            "stage" => {
                let stage = Stage::from_word(word);
                self.stage = Some(stage.ok_or_else(|| format!("there is no stage `{word}`"))?);
            }
            "commands" => self.commands.get_or_insert_default().push(root.join(word)),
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
