//! Reads what `--slots` names: a scheme, or a JSON file that places resources one by one.

use std::collections::BTreeMap;

use glisten_caps::Stage;
use glisten_emit::{Pin, Resource, Scheme, SlotApi, SlotMap};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    scheme: Option<String>,
    /// By the key of an API.
    #[serde(default)]
    slots: BTreeMap<String, Vec<Entry>>,
    #[serde(default)]
    semantics: BTreeMap<u32, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    set: Option<u32>,
    binding: Option<u32>,
    resource: Option<Special>,
    name: Option<String>,
    stage: Option<String>,
    #[serde(default)]
    space: u32,
    index: u32,
    sampler: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Special {
    PushConstants,
    HostBuffer,
}

pub fn scheme(name: &str) -> Result<Scheme, String> {
    let found = Scheme::NAMES.iter().find(|entry| entry.0 == name);
    found.map(|entry| entry.1).ok_or_else(|| {
        let names = Scheme::NAMES.map(|entry| entry.0).join(", ");
        format!("there is no scheme `{name}`, only {names}")
    })
}

/// Adds what a file says to a map.
pub fn read_slot_map(text: &str, map: &mut SlotMap) -> Result<(), String> {
    let file: File = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if let Some(name) = &file.scheme {
        map.scheme = scheme(name)?;
    }
    for (location, name) in &file.semantics {
        map.add_semantic(*location, name)?;
    }
    for (key, entries) in &file.slots {
        let api = SlotApi::ALL
            .into_iter()
            .find(|api| api.key() == key)
            .ok_or_else(|| {
                let keys = SlotApi::ALL.map(SlotApi::key).join(", ");
                format!("there is no target `{key}`, only {keys}")
            })?;
        for entry in entries {
            map.pins.push(entry.pin(api)?);
        }
    }
    Ok(())
}

impl Entry {
    fn pin(&self, api: SlotApi) -> Result<Pin, String> {
        let resource = match (&self.resource, self.set, self.binding) {
            (None, set, Some(binding)) => Resource::Bound {
                set: set.unwrap_or(0),
                binding,
            },
            (Some(Special::PushConstants), None, None) => Resource::PushConstants,
            (Some(Special::HostBuffer), None, None) => Resource::HostBuffer,
            _ => return Err("each slot is for either a `binding` or a `resource`".into()),
        };
        let stage = |name: &str| {
            let by_name = Stage::ALL
                .iter()
                .copied()
                .find(|stage| stage.name() == name);
            by_name
                .or(Stage::from_word(name))
                .ok_or_else(|| format!("there is no stage `{name}`"))
        };
        Ok(Pin {
            api,
            resource,
            name: self.name.clone(),
            stage: self.stage.as_deref().map(stage).transpose()?,
            space: self.space,
            index: self.index,
            sampler: self.sampler,
        })
    }
}
