//! Mends what an editor or an encoding has done to the blanks and the line ends of a file.
//!
//! Every byte keeps its offset, so spans still point into the file as it was saved.

use std::borrow::Cow;
use std::sync::Arc;

/// `None` if the text needs no change. See [`Switches::forgives_blanks`](crate::Switches::forgives_blanks).
pub(super) fn mend(text: &str, forgives_blanks: bool) -> Option<Arc<str>> {
    let mut mended = Cow::Borrowed(text);
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        let rest = text[at + 1..].trim_start_matches([' ', '\t']);
        if !rest.starts_with('\n') {
            continue;
        }
        let last = text.len() - rest.len() - 1;
        if is_half_of_character(&text[..at]) {
            mended.to_mut().replace_range(at..=at, " ");
        } else if forgives_blanks && last > at {
            mended.to_mut().replace_range(at..=at, " ");
            mended.to_mut().replace_range(last..=last, "\\");
        }
    }
    if forgives_blanks && !text.is_ascii() && text.contains(is_special_space) {
        mended = Cow::Owned(with_plain_spaces(&mended));
    }
    match mended {
        Cow::Borrowed(_) => None,
        Cow::Owned(mended) => Some(mended.into()),
    }
}

/// The offsets of backslashes that continue a `//` comment only because the blanks after them are forgiven.
pub(super) fn loosely_continued_comments(text: &str) -> Vec<usize> {
    let mut found = Vec::new();
    let mut start = 0;
    for line in text.split('\n') {
        let trimmed = line.trim_end_matches([' ', '\t']);
        if trimmed.len() < line.len()
            && let Some(before) = trimmed.strip_suffix('\\')
            && before.contains("//")
            && !is_half_of_character(before)
        {
            found.push(start + before.len());
        }
        start += line.len() + 1;
    }
    found
}

/// Of a backslash that follows this text. In Shift JIS, Big5 and GBK, the second byte of a character may be that of a
/// backslash. A comment that ended in one would swallow the next line.
fn is_half_of_character(before: &str) -> bool {
    let mut line = before.chars().rev().take_while(|&letter| letter != '\n');
    before.ends_with(|letter: char| !letter.is_ascii())
        && line.any(|letter| letter == char::REPLACEMENT_CHARACTER)
}

fn is_special_space(letter: char) -> bool {
    !letter.is_ascii() && letter.is_whitespace()
}

/// Strings keep theirs.
fn with_plain_spaces(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut is_in_string = false;
    let mut previous = '\n';
    for letter in text.chars() {
        match letter {
            '"' if previous != '\\' => is_in_string = !is_in_string,
            '\n' => is_in_string = false,
            _ => {}
        }
        if is_special_space(letter) && !is_in_string {
            plain.extend(std::iter::repeat_n(' ', letter.len_utf8()));
        } else {
            plain.push(letter);
        }
        previous = letter;
    }
    plain
}
