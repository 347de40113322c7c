//! What `check` prints for people.

use std::fmt::Write;

use glisten_caps::{Atom, Platform};

use super::Checked;

pub fn requirements(all: &[Checked]) -> String {
    let mut text = String::new();
    for (checked, least) in all
        .iter()
        .flat_map(|checked| checked.least.iter().map(move |least| (checked, least)))
    {
        let _ = writeln!(
            text,
            "{}: {} ({})",
            checked.name,
            least.name,
            least.stage.name()
        );
        let mut rows = Vec::new();
        if let Some(vulkan) = &least.vulkan {
            let list = |names: &std::collections::BTreeSet<&str>| {
                names.iter().copied().collect::<Vec<_>>().join(" ")
            };
            let forbidden: Vec<_> = vulkan.forbidden.iter().map(Atom::to_string).collect();
            rows.extend([
                ("Vulkan".into(), format!("1.{}", vulkan.minor)),
                ("  extensions".into(), list(&vulkan.extensions)),
                ("  features".into(), list(&vulkan.features)),
                ("  properties".into(), list(&vulkan.properties)),
                ("  not allowed".into(), forbidden.join(" ")),
            ]);
        }
        let profiles = least
            .profiles
            .iter()
            .map(|profile| profile.clone().unwrap_or_else(|| "not possible".into()));
        rows.extend(Atom::TARGETS.iter().map(Atom::to_string).zip(profiles));
        for (label, value) in rows.iter().filter(|row| !row.1.is_empty()) {
            let _ = writeln!(text, "  {label:<14}{value}");
        }
    }
    text
}

/// Shaders against profiles, unless there is only one of each.
pub fn table(all: &[Checked], platforms: &[Platform]) -> String {
    if all.len() * platforms.len() < 2 {
        return String::new();
    }
    let header = ["shader"]
        .into_iter()
        .chain(platforms.iter().map(|platform| &platform.name[..]))
        .collect();
    let rows = all.iter().map(|checked| {
        let cell = |index: usize| {
            checked
                .fits
                .as_ref()
                .map_or("error", |fits| if fits[index] { "ok" } else { "no" })
        };
        [&checked.name[..]]
            .into_iter()
            .chain((0..platforms.len()).map(cell))
            .collect()
    });
    let rows: Vec<Vec<&str>> = [header].into_iter().chain(rows).collect();
    let widths: Vec<_> = (0..=platforms.len())
        .map(|column| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
        })
        .collect();
    let line = |row: &Vec<&str>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{cell:width$}  "))
            .collect::<String>()
    };
    rows.iter()
        .map(|row| line(row).trim_end().to_owned() + "\n")
        .collect()
}
