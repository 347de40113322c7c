//! Holds the requirement algebra to a truth table.

use glisten_caps::{
    Atom, AtomSet, Choice, Feature, Need, Pool, Profile, Requirement, Stage, Stages, choose,
};
use proptest::prelude::*;

const ATOMS: [Atom; 7] = [
    Atom::spirv,
    Atom::spirv_1_1,
    Atom::spirv_1_3,
    Atom::hlsl,
    Atom::sm_6_0,
    Atom::vulkan,
    Atom::opengl,
];
const STAGES: [Stage; 3] = [Stage::Vertex, Stage::Fragment, Stage::Compute];

/// Every profile and stage there is.
fn worlds() -> Vec<(AtomSet, Stage)> {
    let world = |bits: usize| {
        AtomSet::closure(
            (0..ATOMS.len())
                .filter(|i| bits >> i & 1 == 1)
                .map(|i| ATOMS[i]),
        )
    };
    let worlds: std::collections::BTreeSet<_> = (0..1 << ATOMS.len())
        .map(world)
        .filter(|atoms| atoms.conflict().is_none())
        .collect();
    let worlds = worlds.into_iter();
    worlds
        .flat_map(|atoms| STAGES.map(|stage| (atoms, stage)))
        .collect()
}

fn table(holds: impl Fn(&AtomSet, Stage) -> bool) -> Vec<bool> {
    worlds()
        .iter()
        .map(|(atoms, stage)| holds(atoms, *stage))
        .collect()
}

/// What `choose` must give in one world, from the labels' truth tables alone.
fn chosen(labels: &[&Vec<bool>], has_default: bool, here: usize) -> Choice {
    let worlds = worlds();
    let (atoms, stage) = worlds[here];
    // A label as this profile sees it: where it holds by the atoms that the profile has, in any stage that
    // such a set of atoms serves along with this one.
    let at = |set: &AtomSet, stage| {
        worlds
            .iter()
            .position(|world| *world == (*set, stage))
            .unwrap()
    };
    let seen = |label: &Vec<bool>| -> Vec<bool> {
        let least = |set: &AtomSet, stage| {
            label[at(set, stage)]
                && !worlds.iter().any(|(smaller, _)| {
                    smaller != set && smaller.is_subset(set) && label[at(smaller, stage)]
                })
        };
        let alternatives: Vec<_> = worlds
            .iter()
            .map(|world| world.0)
            .filter(|set| set.is_subset(&atoms) && least(set, stage))
            .collect();
        worlds
            .iter()
            .map(|(set, other)| {
                alternatives
                    .iter()
                    .any(|alternative| alternative.is_subset(set) && least(alternative, *other))
            })
            .collect()
    };
    let supported: Vec<_> = (0..labels.len())
        .filter(|&index| labels[index][here])
        .map(|index| (index, seen(labels[index])))
        .collect();
    let narrower = |a: &Vec<bool>, b: &Vec<bool>| a != b && a.iter().zip(b).all(|(&a, &b)| !a || b);
    let best: Vec<_> = supported
        .iter()
        .filter(|this| !supported.iter().any(|other| narrower(&other.1, &this.1)))
        .collect();
    let upgrade = |index: usize| {
        let above = worlds
            .iter()
            .zip(labels[index])
            .filter(|&(world, &holds)| holds && world.1 == stage && atoms.is_subset(&world.0));
        above
            .map(|(world, _)| (world.0.without(&atoms).cost(&[]), index))
            .min()
    };
    match best[..] {
        [only] => Choice::Label(only.0),
        [a, b, ..] => Choice::Tie(a.0, b.0),
        [] if has_default => Choice::Default,
        [] => (0..labels.len())
            .filter_map(upgrade)
            .min()
            .map_or(Choice::Nothing, |least| Choice::Label(least.1)),
    }
}

/// A requirement, and its truth table computed without the algebra.
fn formula() -> impl Strategy<Value = (Requirement, Vec<bool>)> {
    let atom = (0..ATOMS.len()).prop_map(|i| {
        (
            Requirement::all_of([ATOMS[i]]),
            table(|set, _| set.contains(ATOMS[i])),
        )
    });
    let stage = (0..2usize).prop_map(|i| {
        (
            Requirement::stages(Stages::of(STAGES[i])),
            table(|_, s| s == STAGES[i]),
        )
    });
    prop_oneof![3 => atom, 1 => stage].prop_recursive(4, 16, 2, |inner| {
        (inner.clone(), inner, any::<bool>()).prop_map(|((a, x), (b, y), both)| {
            let truth = x
                .iter()
                .zip(y)
                .map(|(&x, y)| if both { x && y } else { x || y })
                .collect();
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

    #[test]
    fn memoized_joins_of_what_is_left_match_the_truth_table((a, x) in formula(), (b, y) in formula(), here in 0..worlds().len()) {
        let mut pool = Pool::default();
        let (atoms, stage) = worlds()[here];
        let [a, b] = [a, b].map(|requirement| pool.intern(requirement.beyond(&atoms, stage)));
        let both = pool.and(a, b);
        prop_assert_eq!(pool.and(b, a), both);
        for (index, (richer, _)) in worlds().iter().enumerate().filter(|(_, world)| atoms.is_subset(&world.0) && world.1 == stage) {
            prop_assert_eq!(pool[both].holds(richer, stage), x[index] && y[index]);
        }
    }

    #[test]
    fn the_best_choice_matches_the_truth_table(labels in prop::collection::vec(formula(), 1..4), has_default: bool, here in 0..worlds().len()) {
        let (requirements, tables): (Vec<_>, Vec<_>) = labels.iter().map(|(a, x)| (a, x)).unzip();
        let (atoms, stage) = worlds()[here];
        prop_assert_eq!(choose(&requirements, has_default, &atoms, stage), chosen(&tables, has_default, here));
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
        profile
            .raise(&[Need::Feature(feature)], Stage::Compute, &[])
            .unwrap();
        format!("{:?}", profile.atoms)
    };
    assert_eq!(
        raised(0, Feature::non_uniform),
        "{spvShaderNonUniform, SPV_EXT_descriptor_indexing}"
    );
    assert_eq!(
        raised(5, Feature::non_uniform),
        "{spirv_1_5, spvShaderNonUniform}"
    );
    assert_eq!(
        raised(0, Feature::subgroup_vote),
        "{spirv_1_3, spvShader, spvGroupNonUniformVote}"
    );
}
