//! What `vk.xml` says of the versions and extensions that we offer. The header of `registry.txt` gives its form.

use std::sync::LazyLock;

use ash::vk;
use glisten_base::HashMap;

type Name = &'static str;

pub static REGISTRY: LazyLock<Registry> =
    LazyLock::new(|| Registry::parse(include_str!("registry.txt")));

#[derive(Default)]
pub struct Registry {
    /// The patch number of the specification.
    pub revision: u32,
    pub extension_revisions: HashMap<Name, u32>,
    pub commands: HashMap<Name, Command>,
    /// Each feature that a version requires, with the version's minor number.
    pub required_features: Vec<(u32, Name)>,
    /// After its header, such a structure is a `VkBool32` for each name.
    pub features: HashMap<vk::StructureType, Vec<Name>>,
    pub properties: HashMap<vk::StructureType, Vec<Member>>,
}

pub struct Command {
    /// Its own, or that of the command that it is an alias of.
    pub canonical_name: Name,
    pub is_of_device: bool,
    /// The versions and extensions that have it.
    pub providers: Vec<Name>,
}

pub struct Member {
    pub name: Name,
    pub offset: usize,
    /// As Rust spells it; or `list` for a pointer to words, and `count` for their number.
    pub scalar: Name,
    pub length: usize,
}

fn number<T: std::str::FromStr>(word: &str) -> T {
    word.parse().ok().expect("the generator wrote a number")
}

impl Registry {
    fn parse(text: Name) -> Registry {
        let mut registry = Registry::default();
        for line in text.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["revision", revision] => registry.revision = number(revision),
                ["extension", name, revision] => {
                    registry.extension_revisions.insert(name, number(revision));
                }
                ["command", name, canonical_name, level, ref providers @ ..] => {
                    let command = Command {
                        canonical_name,
                        is_of_device: level == "device",
                        providers: providers.into(),
                    };
                    registry.commands.insert(name, command);
                }
                ["requires", version, ref features @ ..] => {
                    let minor: u32 = number(version.trim_start_matches("VK_VERSION_1_"));
                    registry
                        .required_features
                        .extend(features.iter().map(|&name| (minor, name)));
                }
                ["features", tag, ref names @ ..] => {
                    registry
                        .features
                        .insert(vk::StructureType::from_raw(number(tag)), names.into());
                }
                ["properties", tag, ref members @ ..] => {
                    let members = members.iter().copied().map(Member::parse).collect();
                    registry
                        .properties
                        .insert(vk::StructureType::from_raw(number(tag)), members);
                }
                _ => assert!(line.starts_with('#')),
            }
        }
        registry
    }
}

impl Member {
    fn parse(text: Name) -> Member {
        let parts: Vec<Name> = text.split(':').collect();
        Member {
            name: parts[0],
            offset: number(parts[1]),
            scalar: parts[2],
            length: number(parts[3]),
        }
    }
}
