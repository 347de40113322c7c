//! What a target supports, and how that is raised to meet a shader's needs.

use glisten_grammar::Capability;

use crate::{Atom, AtomSet, Need, Requirement, Stage};

/// The API that will load a SPIR-V module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// Vulkan 1.`minor`.
    Vulkan {
        minor: u8,
    },
    OpenGl,
}

impl Client {
    /// As `--target-env` spells it.
    pub fn from_name(text: &str) -> Result<Client, &'static str> {
        match text.strip_prefix("vulkan1.").map(str::parse) {
            Some(Ok(minor @ 0..=4)) => Ok(Client::Vulkan { minor }),
            _ if text == "vulkan" => Ok(Client::Vulkan { minor: 0 }),
            _ if text == "opengl" || text == "opengl4.5" => Ok(Client::OpenGl),
            _ => Err("expected vulkan1.0 to vulkan1.4, or opengl"),
        }
    }

    /// The newest minor version of SPIR-V that every implementation accepts.
    pub fn spirv_version(self) -> u8 {
        match self {
            Client::OpenGl | Client::Vulkan { minor: 0 } => 0,
            Client::Vulkan { minor: 1 } => 3,
            Client::Vulkan { minor: 2 } => 5,
            Client::Vulkan { .. } => 6,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// Closed under implication.
    pub atoms: AtomSet,
    /// The atoms that were asked for by name, without those that they only imply.
    pub named: AtomSet,
}

impl Profile {
    /// SPIR-V 1.`minor` with the `Shader` capability alone.
    pub fn spirv(minor: u8) -> Profile {
        let mut profile = Profile::default();
        profile.add(Atom::spirv_version(minor));
        profile.add(Atom::capability(Capability::Shader));
        profile
    }

    pub fn add(&mut self, atom: Atom) {
        self.named.insert(atom);
        self.atoms.insert_with_implied(atom);
    }

    fn add_missing<const N: usize>(&mut self, atoms: [Option<Atom>; N]) {
        for atom in atoms.into_iter().flatten() {
            if !self.atoms.contains(atom) {
                self.add(atom);
            }
        }
    }

    /// The minor version, for a profile of the `spirv` target.
    pub fn spirv_version(&self) -> u8 {
        (1..=6)
            .take_while(|&minor| self.atoms.contains(Atom::spirv_version(minor)))
            .count() as u8
    }

    /// Adds the least that meets each of `needs`, or returns the index of one that nothing meets.
    ///
    /// [`AtomSet::cost`] decides where there is a choice. Needs with one alternative go first, since that alternative may
    /// serve the rest.
    pub fn raise(
        &mut self,
        needs: &[Need],
        stage: Stage,
        preferred: &[&AtomSet],
    ) -> Result<(), usize> {
        let version = self.spirv_version();
        let mut pending = Vec::new();
        for (index, need) in needs.iter().enumerate() {
            match need.in_core(version) {
                Some(capability) => self.add_missing([capability]),
                None => pending.push((index, need)),
            }
        }
        pending.retain(|(_, need)| {
            need.by_extension(version)
                .map(|alternative| self.add_missing(alternative))
                .is_none()
        });
        let mut pending: Vec<(usize, Requirement)> = (pending.into_iter())
            .filter(|(_, need)| !need.is_plainly_met(&self.atoms, version))
            .map(|(index, need)| (index, need.requirement()))
            .collect();
        pending.sort_by_cached_key(|(_, requirement)| {
            requirement.upgrades(&self.atoms, stage).count()
        });
        for (index, requirement) in pending {
            let missing = requirement
                .upgrades(&self.atoms, stage)
                .min_by_key(|missing| missing.cost(preferred));
            for atom in missing.ok_or(index)?.strongest().iter() {
                self.add(atom);
            }
        }
        Ok(())
    }
}
