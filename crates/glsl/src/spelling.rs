//! Finds the name that a misspelled one was meant to be.

/// The candidate that is fewest edits away, if it is within one edit for every three letters.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let reach = (name.len() / 3).min(3);
    let lower = name.to_ascii_lowercase();
    let plausible = candidates
        .into_iter()
        .filter(|other| *other != name && other.len().abs_diff(name.len()) <= reach);
    let scored = plausible.map(|other| {
        (
            strsim::osa_distance(&lower, &other.to_ascii_lowercase()),
            other,
        )
    });
    scored
        .min()
        .filter(|&(distance, _)| distance <= reach)
        .map(|(_, other)| other)
}

/// A word one edit away that `is_known` accepts. This serves tables that can be asked but not listed.
pub fn one_edit_from(name: &str, is_known: impl Fn(&str) -> bool) -> Option<String> {
    const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if !(3..40).contains(&name.len()) {
        return None;
    }
    let cuts = || (0..=name.len()).filter_map(|at| name.split_at_checked(at));
    let with_letter = |head, tail| {
        LETTERS
            .chars()
            .map(move |letter| format!("{head}{letter}{tail}"))
    };
    let swapped = cuts().filter_map(|(head, tail)| {
        Some(format!(
            "{head}{}{}{}",
            tail.get(1..2)?,
            &tail[..1],
            &tail[2..]
        ))
    });
    let inserted = cuts().flat_map(|(head, tail)| with_letter(head, tail));
    let shortened = || cuts().filter_map(|(head, tail)| Some((head, tail.get(1..)?)));
    let deleted = shortened().map(|(head, tail)| [head, tail].concat());
    let replaced = shortened().flat_map(|(head, tail)| with_letter(head, tail));
    swapped
        .chain(inserted)
        .chain(deleted)
        .chain(replaced)
        .find(|word| word != name && is_known(word))
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn near_names_are_offered_and_far_ones_are_not() {
        let names = ["normal", "normalize", "albedo", "x"];
        assert_eq!(nearest("nromal", names), Some("normal"));
        assert_eq!(nearest("Albedo", names), Some("albedo"));
        assert_eq!(nearest("y", names), None);
        assert_eq!(nearest("tangent", names), None);
    }
}
