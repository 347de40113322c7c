//! Mutates source by words, lines and brackets. Such a change often still parses, so it reaches the checker, which a
//! change of bytes seldom does.

use std::ops::Range;

use fastrand::Rng;

/// For `fuzz_mutator!`. A quarter of the time it leaves the work to libFuzzer.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    if random.u32(..4) > 0
        && let Some(changed) = change(&data[..size], &mut random)
        && changed.len() <= max_size
    {
        data[..changed.len()].copy_from_slice(&changed);
        return changed.len();
    }
    libfuzzer_sys::fuzzer_mutate(data, size, max_size)
}

/// Puts one piece of the text in the place of another of its kind, or beside that, or drops that.
fn change(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut pieces = match random.u32(..4) {
        0 => runs(text, |byte| byte != b'\n'),
        1 => bracketed(text),
        _ => runs(text, |byte| byte.is_ascii_alphanumeric() || byte == b'_'),
    };
    // The first line holds the options.
    let body = text.iter().position(|&byte| byte == b'\n')?;
    pieces.retain(|piece| piece.start > body);
    let place = random.choice(&pieces)?.clone();
    let other = &text[random.choice(&pieces)?.clone()];
    let new = match random.u32(..8) {
        0 => Vec::new(),
        1 => [other, &text[place.clone()]].join(&b' '),
        _ => other.to_vec(),
    };
    Some([&text[..place.start], &new, &text[place.end..]].concat())
}

fn runs(text: &[u8], belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    for run in text.chunk_by(|&a, &b| belongs(a) == belongs(b)) {
        if belongs(run[0]) {
            found.push(start..start + run.len());
        }
        start += run.len();
    }
    found
}

/// What each pair of brackets holds.
fn bracketed(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut open = Vec::new();
    for (at, byte) in text.iter().enumerate() {
        if b"([{".contains(byte) {
            open.push(at + 1);
        } else if b")]}".contains(byte)
            && let Some(start) = open.pop()
        {
            found.push(start..at);
        }
    }
    found
}
