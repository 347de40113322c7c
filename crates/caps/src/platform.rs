//! Profiles as users name them: `NAME[+atom...]`.

use crate::vulkan::Device;
use crate::{Api, Atom, AtomSet, Client, Limits, Profile, Requirement, Stages, Vocabulary, cpu};

/// A named profile. What follows its `+` signs may be the shader's own atoms, so it is looked up only
/// once the shader has been read.
#[derive(Clone, Debug)]
pub struct Platform {
    /// As the user spelled it.
    pub name: String,
    base: Base,
    additions: Vec<String>,
    pub limits: Option<Limits>,
    /// The stages that can run at all.
    pub stages: Stages,
}

#[derive(Clone, Debug)]
enum Base {
    Version(Atom),
    Device(Device),
    Cpu,
}

impl Platform {
    fn new(name: &str, base: Base) -> Platform {
        Platform {
            name: name.into(),
            base,
            additions: Vec::new(),
            limits: None,
            stages: Stages::ALL,
        }
    }

    /// The platform of a target, a version, `vulkan1.N` or `cpu`.
    pub fn named(name: &str) -> Option<Platform> {
        let minor = name
            .strip_prefix("vulkan1.")
            .and_then(|minor| minor.parse().ok());
        Some(match (minor, Atom::from_name(name)) {
            (Some(minor @ 0..=4), _) => Platform::of_device(
                name,
                Device::of_version(minor),
                Limits::of(Api::Vulkan { minor }),
            ),
            (_, Some(atom)) if atom.is_version() || Atom::TARGETS.contains(&atom) => Platform {
                limits: api_of(atom).map(Limits::of),
                ..Platform::of(atom)
            },
            _ if name == "cpu" => Platform {
                stages: cpu::STAGES,
                limits: Some(cpu::limits()),
                ..Platform::new(name, Base::Cpu)
            },
            _ => return None,
        })
    }

    /// A version, or a target at its default version, on a device without limits.
    pub fn of(atom: Atom) -> Platform {
        Platform::new(&atom.to_string(), Base::Version(atom))
    }

    /// Every name that [`Platform::named`] takes.
    pub fn names() -> impl Iterator<Item = String> {
        let atoms = Atom::all().filter(|atom| atom.is_version() || Atom::TARGETS.contains(atom));
        let vulkan = (0..=4).map(|minor| format!("vulkan1.{minor}"));
        atoms
            .map(|atom| atom.to_string())
            .chain(vulkan)
            .chain(["cpu".into()])
    }

    pub fn of_device(name: &str, device: Device, limits: Limits) -> Platform {
        Platform {
            limits: Some(limits),
            ..Platform::new(name, Base::Device(device))
        }
    }

    /// Adds an atom or alias or, to a Vulkan profile, a feature or extension.
    #[must_use]
    pub fn with(mut self, addition: &str) -> Platform {
        self.name = format!("{}+{addition}", self.name);
        if let Base::Device(device) = &mut self.base
            && device.add(addition)
        {
            return self;
        }
        // A version of GLSL has OpenGL's limits unless it is for Vulkan.
        if addition == "vulkan" && self.target() == Atom::glsl {
            self.limits = None;
        }
        self.additions.push(addition.into());
        self
    }

    /// As [`Platform::with`], and also takes `LIMIT=VALUE` and `updateAfterBind`.
    pub fn with_word(mut self, word: &str) -> Result<Platform, String> {
        let statement = word.split_once('=');
        if statement.is_none() && word != "updateAfterBind" {
            return Ok(self.with(word));
        }
        let Some(limits) = &mut self.limits else {
            return Err(format!(
                "the profile `{}` has no limits for `{word}` to change",
                self.name
            ));
        };
        match statement {
            Some((name, value)) => limits.state(name, value)?,
            None => limits.update_after_bind(),
        }
        self.name = format!("{}+{word}", self.name);
        Ok(self)
    }

    pub fn target(&self) -> Atom {
        match self.base {
            Base::Version(atom) => AtomSet::closure([atom]).target().unwrap_or(atom),
            _ => Atom::spirv,
        }
    }

    pub fn is_cpu(&self) -> bool {
        matches!(self.base, Base::Cpu)
    }

    /// The API that the profile itself names.
    pub fn client(&self) -> Option<Client> {
        match &self.base {
            Base::Device(device) => Some(Client::Vulkan {
                minor: device.minor.min(4),
            }),
            Base::Cpu => Some(Client::Vulkan { minor: 3 }),
            Base::Version(_) => self.adds(Atom::opengl).then_some(Client::OpenGl),
        }
    }

    fn adds(&self, atom: Atom) -> bool {
        self.additions.contains(&atom.to_string())
    }

    pub fn additions(&self) -> impl Iterator<Item = &str> {
        self.additions.iter().map(String::as_str)
    }

    /// The atoms, without those of unknown additions. SPIR-V is for `client` unless the profile says otherwise.
    pub fn profile(&self, vocabulary: &Vocabulary, client: Client) -> Result<Profile, String> {
        let mut profile = match &self.base {
            Base::Device(device) => device.profile(),
            Base::Cpu => cpu::profile(),
            Base::Version(atom) => self.language(*atom, client),
        };
        for (name, meaning) in self
            .additions
            .iter()
            .filter_map(|name| Some((name, vocabulary.meaning(name)?)))
        {
            let added =
                least_addition(&meaning, Atom::from_name(name), &profile).ok_or_else(|| {
                    let why = match meaning.alternatives() {
                        [only] => match only.atoms.union(&profile.atoms).conflict() {
                            Some((a, b)) => format!(": `{a}` and `{b}` exclude each other"),
                            None => ": the stage is the shader's to name".into(),
                        },
                        _ => format!(", which needs {}", vocabulary.spell(&meaning)),
                    };
                    format!("the profile `{}` cannot have `{name}`{why}", self.name)
                })?;
            if let Base::Device(device) = &self.base {
                let mut device = device.clone();
                for atom in added.iter() {
                    device.allow(atom);
                }
                profile.atoms = profile.atoms.union(&device.profile().atoms);
            }
            for atom in added.strongest().iter() {
                profile.add(atom);
            }
        }
        Ok(profile)
    }

    fn language(&self, atom: Atom, client: Client) -> Profile {
        let mut profile = Profile::default();
        profile.add(atom.default_version());
        let is_opengl = match self.target() {
            Atom::spirv => {
                profile = Profile::spirv(profile.spirv_version());
                profile.atoms = profile.atoms.union(&AtomSet::vulkan_features());
                client == Client::OpenGl
            }
            Atom::glsl => atom != Atom::glsl,
            _ => return profile,
        };
        let is_opengl = self.adds(Atom::opengl) || (is_opengl && !self.adds(Atom::vulkan));
        profile.add(if is_opengl {
            Atom::opengl
        } else {
            Atom::vulkan
        });
        profile
    }
}

/// The API that a target or a version stands for. SPIR-V, and GLSL without a version, are for any Vulkan device.
fn api_of(atom: Atom) -> Option<Api> {
    let implied = AtomSet::closure([atom]);
    let apis = [
        (Atom::wgsl, Api::WebGpu),
        (Atom::hlsl, Api::Direct3d),
        (Atom::metal, Api::Metal),
        (Atom::glsl_330, Api::OpenGl),
        (Atom::essl_300, Api::OpenGlEs),
    ];
    let (_, api) = apis.into_iter().find(|&(atom, _)| implied.contains(atom))?;
    Some(api)
}

/// What `+name` adds. An alias brings whatever it takes. An atom brings the extension that offers it, if
/// there is only one, but never a version.
fn least_addition(meaning: &Requirement, atom: Option<Atom>, profile: &Profile) -> Option<AtomSet> {
    // A stage is the shader's to name, not the profile's.
    let alternatives = meaning
        .alternatives()
        .iter()
        .filter(|alternative| !alternative.atoms.is_empty());
    let mut missing: Vec<_> = alternatives
        .filter(|alternative| alternative.atoms.union(&profile.atoms).conflict().is_none())
        .map(|alternative| alternative.atoms.without(&profile.atoms))
        .collect();
    missing.sort_by_key(|atoms| atoms.cost(&[]));
    let rivals = missing
        .iter()
        .filter(|atoms| atoms.cost(&[]) == missing[0].cost(&[]))
        .count();
    let least = *missing.first()?;
    Some(match atom {
        Some(atom) if !atom.is_version() && (rivals > 1 || least.iter().any(Atom::is_version)) => {
            AtomSet::closure([atom])
        }
        _ => least,
    })
}

impl Profile {
    /// The words of `--profile` that give these atoms: the version, then each atom that is not taken for granted.
    pub fn spell(&self, vocabulary: &Vocabulary) -> String {
        let Some(version) = self
            .atoms
            .iter()
            .filter(|atom| atom.is_version())
            .last()
            .or(self.atoms.target())
        else {
            return String::new();
        };
        let with = |atoms: &[Atom]| {
            let platform = atoms.iter().fold(Platform::of(version), |platform, &atom| {
                platform.with(&vocabulary.name(atom))
            });
            let given = platform.profile(vocabulary, Client::Vulkan { minor: 0 });
            given
                .is_ok_and(|given| self.atoms.is_subset(&given.atoms))
                .then_some(platform.name)
        };
        let mut atoms: Vec<_> = self
            .atoms
            .strongest()
            .iter()
            .filter(|&atom| atom != version && !AtomSet::vulkan_features().contains(atom))
            .collect();
        for index in (0..atoms.len()).rev() {
            let atom = atoms.remove(index);
            if with(&atoms).is_none() {
                atoms.insert(index, atom);
            }
        }
        with(&atoms).unwrap_or_default()
    }
}
