//! Holds the requirement algebra to a truth table.

use glisten_caps::{Atom, AtomSet, Feature, Need, Profile, Requirement, Stage, Stages};
use proptest::prelude::*;

const ATOMS: [Atom; 7] =
    [Atom::spirv, Atom::spirv_1_1, Atom::spirv_1_3, Atom::hlsl, Atom::sm_6_0, Atom::vulkan, Atom::opengl];
const STAGES: [Stage; 3] = [Stage::Vertex, Stage::Fragment, Stage::Compute];

fn table(holds: impl Fn(&AtomSet, Stage) -> bool) -> Vec<bool> {
    let world =
        |bits: usize| AtomSet::closure((0..ATOMS.len()).filter(|i| bits >> i & 1 == 1).map(|i| ATOMS[i]));
    let worlds = (0..1 << ATOMS.len()).map(world).filter(|atoms| atoms.conflict().is_none());
    worlds.flat_map(|atoms| STAGES.map(|stage| holds(&atoms, stage))).collect()
}

/// A requirement, and its truth table computed without the algebra.
fn formula() -> impl Strategy<Value = (Requirement, Vec<bool>)> {
    let atom = (0..ATOMS.len())
        .prop_map(|i| (Requirement::all_of([ATOMS[i]]), table(|set, _| set.contains(ATOMS[i]))));
    let stage =
        (0..2usize).prop_map(|i| (Requirement::stages(Stages::of(STAGES[i])), table(|_, s| s == STAGES[i])));
    prop_oneof![3 => atom, 1 => stage].prop_recursive(4, 16, 2, |inner| {
        (inner.clone(), inner, any::<bool>()).prop_map(|((a, x), (b, y), both)| {
            let truth = x.iter().zip(y).map(|(&x, y)| if both { x && y } else { x || y }).collect();
            (if both { a.and(&b) } else { a.or(&b) }, truth)
        })
    })
}

proptest! {
    #[test]
    fn and_or_implies_and_equality_match_the_truth_table((a, x) in formula(), (b, y) in formula()) {
        prop_assert_eq!(&table(|atoms, stage| a.holds(atoms, stage)), &x);
        prop_assert_eq!(a.implies(&b), x.iter().zip(&y).all(|(&x, &y)| !x || y));
        prop_assert_eq!(a == b, x == y);
    }
}

#[test]
fn every_atom_is_found_by_its_name() {
    for atom in Atom::all() {
        assert_eq!(Atom::from_name(&atom.to_string()), Some(atom));
    }
}

#[test]
fn an_extension_serves_before_the_version_that_has_the_feature() {
    let raised = |minor, feature| {
        let mut profile = Profile::spirv(minor);
        profile.raise(&[Need::Feature(feature)], Stage::Compute, &[]).unwrap();
        format!("{:?}", profile.atoms)
    };
    assert_eq!(raised(0, Feature::non_uniform), "{spvShaderNonUniform, SPV_EXT_descriptor_indexing}");
    assert_eq!(raised(5, Feature::non_uniform), "{spirv_1_5, spvShaderNonUniform}");
    assert_eq!(raised(0, Feature::subgroup_vote), "{spirv_1_3, spvShader, spvGroupNonUniformVote}");
}
