//! Finds the name that a misspelled one was meant to be.

/// The candidate that is fewest edits away, if it is within one edit for every three letters.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (reach, lower) = ((name.len() / 3).min(3), name.to_ascii_lowercase());
    let plausible =
        candidates.into_iter().filter(|other| *other != name && other.len().abs_diff(name.len()) <= reach);
    let scored = plausible.map(|other| (strsim::osa_distance(&lower, &other.to_ascii_lowercase()), other));
    scored.min().filter(|&(distance, _)| distance <= reach).map(|(_, other)| other)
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
