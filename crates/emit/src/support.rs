//! What the profile has, and what a shader turns out to need beyond it.

use glisten_base::Span;
use glisten_caps::{Atom, AtomSet, Formula, Stage};
use glisten_targets::languages::{Language, Spelling};

/// Something that the language cannot express in any version.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// Completes "the language has no way to express".
    pub what: String,
    pub span: Span,
    /// What the author can do about it.
    pub advice: Option<&'static str>,
}

/// A promise of the source that the output does not keep.
#[derive(Clone, Debug)]
pub struct Loss {
    /// Completes "the language has no way to express".
    pub what: String,
    pub span: Span,
    pub advice: &'static str,
    /// Whether this shader may compute something else for it. The output must not be used then.
    pub changes_results: bool,
}

/// Something that takes more than the profile has. The output is written for the raised profile.
#[derive(Clone, Debug)]
pub struct Upgrade {
    pub what: String,
    pub span: Span,
    pub missing: AtomSet,
}

pub type Legal<T = ()> = Result<T, Refusal>;

pub fn refuse<T>(span: Span, what: impl Into<String>) -> Legal<T> {
    Err(Refusal {
        what: what.into(),
        span,
        advice: None,
    })
}

pub fn refuse_with<T>(span: Span, what: impl Into<String>, advice: &'static str) -> Legal<T> {
    Err(Refusal {
        what: what.into(),
        span,
        advice: Some(advice),
    })
}

pub struct Support {
    pub language: Language,
    pub stage: Stage,
    pub atoms: AtomSet,
    pub upgrades: Vec<Upgrade>,
    pub losses: Vec<Loss>,
}

impl Support {
    pub fn new(language: Language, stage: Stage, atoms: AtomSet) -> Support {
        Support {
            language,
            stage,
            atoms,
            upgrades: Vec::new(),
            losses: Vec::new(),
        }
    }

    pub fn has(&self, need: Formula) -> bool {
        need.requirement().holds(&self.atoms, self.stage)
    }

    pub fn is_vulkan(&self) -> bool {
        self.atoms.contains(Atom::vulkan)
    }

    pub fn is_opengl(&self) -> bool {
        self.language == Language::Glsl && !self.is_vulkan()
    }

    /// Whether a specialization constant is a macro.
    pub fn specializes_by_macro(&self) -> bool {
        self.language == Language::Hlsl || self.is_opengl()
    }

    pub fn is_es(&self) -> bool {
        self.atoms.contains(Atom::essl_300)
    }

    /// Raises the profile as little as meets a need.
    pub fn require(&mut self, need: Formula, span: Span, what: &str) -> Legal {
        let least = need
            .requirement()
            .upgrades(&self.atoms, self.stage)
            .min_by_key(|missing| missing.iter().count());
        let Some(missing) = least else {
            return refuse(span, what);
        };
        if !missing.is_empty() {
            self.atoms = self.atoms.union(&missing);
            self.upgrades.push(Upgrade {
                what: what.into(),
                span,
                missing,
            });
        }
        Ok(())
    }

    /// The first spelling that the profile has, or else the first for which it can be raised.
    pub fn choose(
        &mut self,
        spellings: impl IntoIterator<Item = Spelling>,
        span: Span,
        what: &str,
    ) -> Legal<Spelling> {
        let mut by_upgrade = None;
        for spelling in spellings {
            if spelling.needs.iter().all(|&need| self.has(need)) {
                return Ok(spelling);
            }
            let can_raise = |need: &Formula| {
                need.requirement()
                    .upgrades(&self.atoms, self.stage)
                    .next()
                    .is_some()
            };
            if by_upgrade.is_none() && spelling.needs.iter().all(can_raise) {
                by_upgrade = Some(spelling);
            }
        }
        let Some(spelling) = by_upgrade else {
            return refuse(span, what);
        };
        for &need in &spelling.needs {
            self.require(need, span, what)?;
        }
        Ok(spelling)
    }
}
