//! Reads Vulkan Profiles JSON, which is also what `vulkaninfo --json` writes.

use serde_json::{Map, Value};

use glisten_caps::vulkan::Device;
use glisten_caps::{Api, Limits, Stage, Stages};

type Object = Map<String, Value>;
type Read<T> = Result<T, String>;

/// One file, which may define several profiles.
#[derive(Clone, Debug)]
pub struct ProfileFile {
    profiles: Object,
    blocks: Object,
}

/// What a profile, or one of its blocks of capabilities, promises.
#[derive(Clone, Debug)]
pub struct ReadProfile {
    pub device: Device,
    pub limits: Limits,
    /// Each property and limit, as often as it is stated.
    pub properties: Vec<(String, Value)>,
}

impl ProfileFile {
    pub fn parse(bytes: &[u8]) -> Read<ProfileFile> {
        let root: Value =
            serde_json::from_slice(bytes).map_err(|error| format!("it is not JSON: {error}"))?;
        let part = |name| object(&root[name], format_args!("`{name}`")).cloned();
        let file = ProfileFile {
            profiles: part("profiles")?,
            blocks: part("capabilities")?,
        };
        if file.profiles.is_empty() {
            Err("`profiles` is empty".into())
        } else {
            Ok(file)
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.profiles.keys().map(String::as_str)
    }

    /// Reads a profile. `find` gives the file of one that it builds on and that this file lacks.
    pub fn read(
        &self,
        name: &str,
        find: &dyn Fn(&str) -> Option<ProfileFile>,
    ) -> Read<ReadProfile> {
        self.read_within(name, find, &[])
    }

    fn read_within(
        &self,
        name: &str,
        find: &dyn Fn(&str) -> Option<ProfileFile>,
        open: &[&str],
    ) -> Read<ReadProfile> {
        let Some(profile) = self.profiles.get(name) else {
            return Err(format!(
                "it has no profile `{name}`, only {}",
                self.names().collect::<Vec<_>>().join(", ")
            ));
        };
        if open.contains(&name) {
            return Err(format!("`{name}` builds on itself"));
        }
        let mut whole = ReadProfile::empty();
        let minor = minor_version(&profile["api-version"]).ok_or_else(|| {
            format!("the `api-version` of `{name}` must be a string such as \"1.3.204\"")
        })?;
        whole.device.minor = minor;
        whole.limits.api = Api::Vulkan { minor };

        let bases = profile.get("profiles").map_or(Ok(Vec::new()), |bases| {
            strings(bases, format_args!("the `profiles` of `{name}`"))
        })?;
        for base in bases {
            let missing = || {
                format!(
                    "`{name}` builds on `{base}`, which is neither in this file nor in one beside it"
                )
            };
            let other = (!self.profiles.contains_key(base))
                .then(|| find(base).ok_or_else(missing))
                .transpose()?;
            whole.add(other.as_ref().unwrap_or(self).read_within(
                base,
                find,
                &[open, &[name]].concat(),
            )?);
        }

        let items = profile["capabilities"]
            .as_array()
            .ok_or_else(|| format!("the `capabilities` of `{name}` must be a list"))?;
        for item in items {
            // Of an inner list a device has any one, so a shader can count only on what all have.
            let names = item.as_str().map_or_else(
                || {
                    strings(
                        item,
                        format_args!("an item of the `capabilities` of `{name}`"),
                    )
                },
                |one| Ok(vec![one]),
            )?;
            let blocks = names
                .into_iter()
                .map(|block| self.block(block))
                .collect::<Read<Vec<_>>>()?;
            if let Some(block) = blocks.into_iter().reduce(ReadProfile::common) {
                whole.add(block);
            }
        }
        Ok(whole)
    }

    fn block(&self, name: &str) -> Read<ReadProfile> {
        let block = self
            .blocks
            .get(name)
            .ok_or_else(|| format!("`capabilities` has no block `{name}`"))?;
        let block = object(block, format_args!("the block `{name}`"))?;
        let empty = Object::new();
        let part = |key| {
            block.get(key).map_or(Ok(&empty), |part| {
                object(part, format_args!("the `{key}` of `{name}`"))
            })
        };
        let mut read = ReadProfile::empty();
        read.device
            .grants
            .extend(part("extensions")?.keys().cloned());
        for (structure, members) in part("features")? {
            for (feature, value) in object(members, format_args!("`{structure}` in `{name}`"))? {
                let is_on = value.as_bool().ok_or_else(|| {
                    format!("the feature `{feature}` in `{name}` must be true or false")
                })?;
                if is_on {
                    read.device.grants.insert(feature.clone());
                }
            }
        }
        for (structure, members) in part("properties")? {
            let members = object(members, format_args!("`{structure}` in `{name}`"))?;
            let limits = members
                .get("limits")
                .map(|limits| object(limits, format_args!("the `limits` in `{name}`")))
                .transpose()?;
            for (member, value) in members.iter().chain(limits.into_iter().flatten()) {
                read.property(member, value)
                    .map_err(|why| format!("in `{name}`, {why}"))?;
            }
        }
        Ok(read)
    }
}

impl ReadProfile {
    pub(super) fn empty() -> ReadProfile {
        ReadProfile {
            properties: Vec::new(),
            device: Device::default(),
            limits: Limits::of(Api::Vulkan { minor: 0 }),
        }
    }

    fn property(&mut self, member: &str, value: &Value) -> Read<()> {
        self.properties.push((member.into(), value.clone()));
        match member {
            "supportedOperations" | "subgroupSupportedOperations" => {
                self.device.grants.extend(
                    strings(value, format_args!("`{member}`"))?
                        .into_iter()
                        .map(String::from),
                );
            }
            "supportedStages" | "subgroupSupportedStages" => {
                let stages = strings(value, format_args!("`{member}`"))?
                    .into_iter()
                    .map(stages_of);
                self.limits.subgroup_stages = stages.fold(self.limits.subgroup_stages, Stages::or);
            }
            _ if *value == true => {
                self.device.grants.insert(member.into());
            }
            _ => {}
        }
        let plain = member.replace("UpdateAfterBind", "");
        for (limit, name) in self.limits.api.limits() {
            let number = match name.strip_prefix(&plain) {
                Some("") => value,
                Some("[0]") => &value[0],
                Some("[1]") => &value[1],
                Some("[2]") => &value[2],
                _ => continue,
            };
            let number = number
                .as_u64()
                .ok_or_else(|| format!("`{name}` must be a whole number, not {number}"))?;
            let values = if plain == member {
                &mut self.limits.stated
            } else {
                &mut self.limits.after_bind
            };
            values[limit as usize] = values[limit as usize].max(Some(number));
        }
        Ok(())
    }

    fn add(&mut self, other: ReadProfile) {
        self.device.grants.extend(other.device.grants);
        self.properties.extend(other.properties);
        self.limits.subgroup_stages = self.limits.subgroup_stages.or(other.limits.subgroup_stages);
        self.combine_limits(&other.limits, Option::max);
    }

    fn common(mut self, other: ReadProfile) -> ReadProfile {
        self.properties
            .retain(|each| other.properties.contains(each));
        self.device
            .grants
            .retain(|grant| other.device.grants.contains(grant));
        self.limits.subgroup_stages = self
            .limits
            .subgroup_stages
            .and(other.limits.subgroup_stages);
        self.combine_limits(&other.limits, Option::min);
        self
    }

    fn combine_limits(
        &mut self,
        other: &Limits,
        pick: fn(Option<u64>, Option<u64>) -> Option<u64>,
    ) {
        let own = self
            .limits
            .stated
            .iter_mut()
            .chain(self.limits.after_bind.iter_mut());
        for (own, &other) in own.zip(other.stated.iter().chain(other.after_bind.iter())) {
            *own = pick(*own, other);
        }
    }
}

fn object(value: &Value, what: impl std::fmt::Display) -> Read<&Object> {
    value.as_object().ok_or_else(|| {
        format!(
            "{what} {}",
            if value.is_null() {
                "is missing"
            } else {
                "must be an object"
            }
        )
    })
}

fn strings(value: &Value, what: impl std::fmt::Display) -> Read<Vec<&str>> {
    let items = value
        .as_array()
        .and_then(|items| items.iter().map(Value::as_str).collect());
    items.ok_or_else(|| format!("{what} must be a list of names"))
}

fn minor_version(version: &Value) -> Option<u8> {
    version
        .as_str()?
        .strip_prefix("1.")?
        .split('.')
        .next()?
        .parse()
        .ok()
}

/// The stages of a `VkShaderStageFlagBits`.
fn stages_of(flag: &str) -> Stages {
    let name = flag
        .trim_start_matches("VK_SHADER_STAGE_")
        .replace("TESSELLATION", "TESS")
        .to_lowercase();
    let named = Stage::ALL
        .iter()
        .find(|stage| name.starts_with(stage.name()));
    match &name[..] {
        "all" => Stages::ALL,
        "all_graphics" => Stages::BEFORE_RASTERIZER.or(Stages::Fragment),
        _ => named.map_or(Stages::NONE, |&stage| Stages::of(stage)),
    }
}
