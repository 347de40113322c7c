//! Each of glisten's own ways to run a generated program gives one result.

use glisten_agree::{generate, paths};
use rayon::prelude::*;

#[test]
fn generated_programs_give_one_result_on_every_path() {
    let fault = |seed| {
        paths::check(&generate(seed), None)
            .err()
            .map(|fault| (seed, fault))
    };
    let faults: Vec<_> = (0..200).into_par_iter().filter_map(fault).collect();
    assert!(
        faults.is_empty(),
        "`bench/agree/run SEED SEED+1 --reduce` shows the program of each: {faults:#?}"
    );
}
