//! Keeps `docs/atoms.md` what the tables make it. `UPDATE_EXPECT=1` rewrites it.

use std::fmt::Write;

use glisten_caps::{Atom, AtomSet, Client, Feature, Platform, Stage, Term, Vocabulary};

fn code(names: impl IntoIterator<Item = impl ToString>) -> String {
    names
        .into_iter()
        .map(|name| format!("`{}`", name.to_string()))
        .collect::<Vec<_>>()
        .join(" ")
}

fn atoms_of(name: &str) -> AtomSet {
    Platform::named(name)
        .unwrap()
        .profile(Vocabulary::BUILT_IN, Client::Vulkan { minor: 0 })
        .unwrap()
        .atoms
}

fn reference() -> Result<String, std::fmt::Error> {
    let cell = |text: String| format!("`{}`", text.replace('|', "\\|"));
    let mut page = String::from(
        "# Atoms and profiles\n\nEvery name that a requirement or a profile can hold. [Capabilities](capabilities.md) explains them.\n\
         `UPDATE_EXPECT=1 cargo test -p glisten-caps` makes this page from the compiler's tables. SPIR-V's names and\n\
         versions are from Khronos's grammar, and Vulkan's from `vk.xml`.\n\n\
         ## Targets and versions\n\nA version implies those before it. Desktop GLSL and ESSL exclude each other.\n\n\
         | Target | Versions | Default |\n| --- | --- | --- |\n",
    );
    for target in Atom::TARGETS {
        let versions = Atom::all()
            .filter(|&atom| atom.is_version() && AtomSet::closure([atom]).contains(target));
        writeln!(
            page,
            "| `{target}` | {} | `{}` |",
            code(versions),
            target.default_version()
        )?;
    }
    writeln!(
        page,
        "\nThe client APIs are `vulkan` and `opengl`.\n\n## Stages\n\n{}",
        code(Stage::ALL.iter().map(|stage| stage.name()))
    )?;

    page += "\n## Portable aliases\n\n| Alias | Alternatives |\n| --- | --- |\n";
    for alias in Feature::ALL {
        writeln!(
            page,
            "| `{}` | {} |",
            alias.name(),
            cell(alias.requirement().to_string())
        )?;
    }

    page += "\n## Named profiles\n\n| Profile | Has, beside what those imply |\n| --- | --- |\n";
    let mut earlier = AtomSet::EMPTY;
    for minor in 0..=4 {
        let atoms = atoms_of(&format!("vulkan1.{minor}"));
        let before = if minor > 0 { "The same, and " } else { "" };
        writeln!(
            page,
            "| `vulkan1.{minor}` | {before}{} |",
            code(atoms.without(&earlier).strongest().iter())
        )?;
        earlier = atoms;
    }
    let cpu = atoms_of("cpu").without(&AtomSet::vulkan_features());
    writeln!(
        page,
        "| `cpu` | {} |",
        code(
            cpu.strongest()
                .iter()
                .filter(|atom| atom.as_extension().is_none())
        )
    )?;

    let features = Atom::all().filter_map(Atom::as_vulkan_feature);
    writeln!(
        page,
        "\n## Vulkan features without a capability\n\nEvery SPIR-V profile that is not a Vulkan one has these.\n\n{}",
        code(features)
    )?;

    page += "\n## SPIR-V capabilities\n\nThose that Vulkan allows. The grammar's others are atoms too.\n\n\
             | Atom | Also needs | In Vulkan, any of |\n| --- | --- | --- |\n";
    for atom in Atom::all().filter(|atom| atom.as_capability().is_some()) {
        let grants = glisten_caps::vulkan::grants(atom);
        let rest = Term::Atom(atom)
            .requirement()
            .beyond(&AtomSet::closure([atom]), Stage::Compute);
        let rest = if rest.holds(&AtomSet::EMPTY, Stage::Compute) {
            String::new()
        } else {
            cell(rest.to_string())
        };
        if !grants.is_empty() {
            writeln!(page, "| `{atom}` | {rest} | {} |", code(grants))?;
        }
    }
    writeln!(
        page,
        "\n## SPIR-V extensions\n\n{}",
        code(Atom::all().filter(|atom| atom.as_extension().is_some()))
    )?;
    writeln!(
        page,
        "\n## GLSL extensions\n\nEach implies `glsl`.\n\n{}",
        code(Atom::all().filter(|atom| atom.as_glsl_extension().is_some()))
    )?;
    Ok(page)
}

#[test]
fn the_reference_page_is_current() {
    expect_test::expect_file!["../../../docs/atoms.md"].assert_eq(&reference().unwrap());
}
