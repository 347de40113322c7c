//! Between atoms and what a Vulkan device reports.
//!
//! A *grant* is a version, extension, feature, property or flag, spelled as Vulkan spells it.

mod features;

use std::collections::BTreeSet;

pub(crate) use features::FEATURES;

use crate::{Atom, AtomSet, Client, Profile};

/// Text, because a table of pointers would have to be relocated at every start of the program.
const REGISTRY: &str = include_str!("registry.txt");

type Names = std::str::Split<'static, char>;

/// The entries of one relation; the header of `registry.txt` explains the three.
fn entries(sign: &'static str) -> impl Iterator<Item = (&'static str, Names)> {
    let lines = REGISTRY.lines().filter(|line| !line.starts_with('#'));
    lines
        .filter_map(move |line| line.split_once(sign))
        .map(|(name, rest)| (name, rest.split(' ')))
}

/// The versions and extensions that define a feature or property.
fn places(grant: &str) -> impl Iterator<Item = &'static str> {
    entries(" in ")
        .find(|entry| entry.0 == grant)
        .into_iter()
        .flat_map(|entry| entry.1)
}

/// Any one of these allows an atom. None does if Vulkan forbids it.
pub fn grants(atom: Atom) -> Vec<&'static str> {
    let listed = || {
        entries(" <- ")
            .filter(|entry| Atom::from_name(entry.0) == Some(atom))
            .flat_map(|entry| entry.1)
            .collect()
    };
    atom.as_vulkan_feature()
        .map_or_else(listed, |feature| vec![feature])
}

fn version_of(grant: &str) -> Option<u8> {
    grant.strip_prefix("VK_VERSION_1_")?.parse().ok()
}

fn is_extension(grant: &str) -> bool {
    grant.starts_with("VK_") && grant.contains(char::is_lowercase)
}

/// What a device has, or what all the devices of a profile have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Device {
    /// Vulkan 1.`minor`.
    pub minor: u8,
    pub grants: BTreeSet<String>,
}

impl Device {
    /// What every device of a version has.
    pub fn of_version(minor: u8) -> Device {
        Device {
            minor,
            grants: BTreeSet::new(),
        }
    }

    /// Adds an extension or feature and what defines it. False if shaders have no use for such a name.
    pub fn add(&mut self, grant: &str) -> bool {
        let is_known = entries(" <- ")
            .chain(entries(" in "))
            .any(|(_, mut names)| names.any(|name| name == grant))
            || FEATURES.contains(&grant);
        if is_known {
            self.grants.insert(grant.into());
            if !places(grant).any(|place| self.has(place)) {
                self.grants.extend(
                    places(grant)
                        .find(|place| is_extension(place))
                        .map(String::from),
                );
            }
        }
        is_known
    }

    /// Adds the features behind an atom, for each kind of memory that they tell apart.
    pub(crate) fn allow(&mut self, atom: Atom) {
        for grant in grants(atom) {
            if FEATURES.contains(&grant) {
                self.add(grant);
            }
        }
    }

    fn has(&self, grant: &str) -> bool {
        version_of(grant).map_or_else(|| self.grants.contains(grant), |minor| minor <= self.minor)
    }

    pub fn profile(&self) -> Profile {
        let mut device = self.clone();
        if self.minor >= 1 {
            device.grants.insert("VK_SUBGROUP_FEATURE_BASIC_BIT".into());
        }
        for (grant, implied) in entries(" -> ") {
            if device.has(grant) {
                device.grants.extend(implied.map(String::from));
            }
        }
        let version = Client::Vulkan { minor: self.minor }.spirv_version();
        let mut profile =
            Profile::spirv(version.max(if device.has("VK_KHR_spirv_1_4") { 4 } else { 0 }));
        profile.add(Atom::vulkan);
        let allowed = entries(" <- ")
            .filter(|entry| entry.1.clone().any(|grant| device.has(grant)))
            .map(|entry| entry.0);
        let features = FEATURES
            .iter()
            .copied()
            .filter(|feature| device.has(feature));
        for atom in allowed.chain(features).filter_map(Atom::from_name) {
            profile.add(atom);
        }
        profile
    }
}

/// What an application asks of a device so that it may load a module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Enabling {
    /// Vulkan 1.`minor`.
    pub minor: u8,
    pub extensions: BTreeSet<&'static str>,
    pub features: BTreeSet<&'static str>,
    /// Properties and flags, which can be checked but not enabled.
    pub properties: BTreeSet<&'static str>,
    /// The atoms that Vulkan does not allow at all.
    pub forbidden: Vec<Atom>,
}

impl Enabling {
    /// The least for the atoms that a module declares, on Vulkan 1.`minor` or later.
    pub fn of(atoms: &AtomSet, minor: u8) -> Enabling {
        let takes = |&minor: &u8| Profile::spirv(Client::Vulkan { minor }.spirv_version()).atoms;
        let is_enough = |minor: &u8| {
            atoms
                .without(&takes(minor))
                .iter()
                .all(|atom| !atom.is_version())
        };
        let mut enabling = Enabling {
            minor: (minor..3).find(is_enough).unwrap_or(minor.max(3)),
            ..Enabling::default()
        };
        let is_declared =
            |atom: &Atom| atom.as_capability().is_some() || atom.as_extension().is_some();
        // The features come first, since one of them may serve a capability that several would.
        let features = atoms
            .iter()
            .filter(|atom| atom.as_vulkan_feature().is_some());
        for atom in features.chain(atoms.iter().filter(is_declared)) {
            match enabling.best(grants(atom)) {
                Some(grant) => enabling.add(grant),
                None => enabling.forbidden.push(atom),
            }
        }
        let minor = enabling.minor;
        enabling
            .extensions
            .retain(|&extension| !is_promoted(extension, minor));
        enabling
    }

    /// What is there already, else anything but a newer version.
    fn best(&self, grants: impl IntoIterator<Item = &'static str>) -> Option<&'static str> {
        grants
            .into_iter()
            .min_by_key(|&grant| match version_of(grant) {
                Some(minor) => 2 * u8::from(minor > self.minor),
                None => {
                    u8::from(!self.extensions.contains(grant) && !self.features.contains(grant))
                }
            })
    }

    fn add(&mut self, grant: &'static str) {
        match version_of(grant) {
            Some(minor) => self.minor = self.minor.max(minor),
            None if is_extension(grant) => _ = self.extensions.insert(grant),
            None => {
                let is_property = grant.starts_with("VK_")
                    || ["Denorm", "Rounding", "SignedZero"]
                        .iter()
                        .any(|part| grant.contains(part));
                if is_property {
                    &mut self.properties
                } else {
                    &mut self.features
                }
                .insert(grant);
                if let Some(place) = self.best(places(grant)) {
                    self.add(place);
                }
            }
        }
    }
}

/// Whether a version serves wherever the registry names the extension.
fn is_promoted(extension: &str, minor: u8) -> bool {
    let mut lists = entries(" <- ")
        .chain(entries(" in "))
        .map(|entry| entry.1)
        .filter(|names| names.clone().any(|name| name == extension));
    lists.all(|names| names.filter_map(version_of).any(|since| since <= minor))
}
