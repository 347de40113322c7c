//! The capabilities and extensions that a SPIR-V module declares. Every compile comes through here.

use glisten_base::{Code, Diagnostic, Span};
use glisten_caps::{Need, Profile};
use glisten_grammar::Capability;
use glisten_ir::Module;
use glisten_targets::spirv;
use glisten_targets::uses::{Ask, Detail, scan};

use crate::target::first_stage;

/// The least that serves under one version of SPIR-V, taken where possible from the module's own profile.
pub(crate) fn declared_profile(module: &Module, version: u8) -> Result<Profile, Diagnostic> {
    let stage = first_stage(module);
    let mut needs = Vec::<Need>::new();
    let mut places = Vec::<Span>::new();
    // Most needs are of this kind, and need not go through the algebra.
    let is_given = |need| {
        let is_basic = |capability: &Capability| {
            matches!(*capability, Capability::Shader | Capability::Matrix)
        };
        matches!(need, Need::Grammar(entry) if entry.since == Some(0) && entry.capabilities.iter().any(is_basic))
    };
    scan(
        module,
        &module.roots().collect::<Vec<_>>(),
        Detail::Spirv,
        |ask, site| {
            let mut add = |need| {
                if !is_given(need) && !needs.contains(&need) {
                    needs.push(need);
                    places.push(site.span);
                }
            };
            match ask {
                Ask::Feature(feature) => spirv::needs(feature, stage, &mut add),
                Ask::Spirv(need) => add(need),
            }
        },
    );
    let preferred = [
        module
            .header
            .profile
            .as_ref()
            .unwrap_or(&module.header.preferred),
        &module.header.preferred,
    ];
    let raised = |needs: &[_]| {
        let mut profile = Profile::spirv(version);
        profile.raise(needs, stage, &preferred).map(|()| profile)
    };
    let profile = raised(&needs).map_err(|index| {
        Code::Capability.error(
            places[index],
            format!("SPIR-V has no way to provide {}", needs[index]),
        )
    })?;
    let needed = profile.spirv_version();
    let is_cause = |&need: &Need| {
        needed > version && raised(&[need]).is_ok_and(|alone| alone.spirv_version() == needed)
    };
    match needs.iter().position(is_cause) {
        Some(index) => {
            let message = format!(
                "this needs SPIR-V 1.{needed} for {}, but the target is SPIR-V 1.{version}",
                needs[index]
            );
            Err(Code::Capability.error(places[index], message))
        }
        None => Ok(profile),
    }
}
