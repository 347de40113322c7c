//! Lines of output, indented.

#[derive(Default)]
pub struct Text {
    text: String,
    depth: usize,
    wants_gap: bool,
}

impl Text {
    pub fn line(&mut self, line: impl AsRef<str>) {
        if std::mem::take(&mut self.wants_gap) && !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.extend(std::iter::repeat_n("    ", self.depth));
        self.text.push_str(line.as_ref());
        self.text.push('\n');
    }

    /// Leaves one empty line, if another line follows.
    pub fn gap(&mut self) {
        self.wants_gap = true;
    }

    pub fn indented(&mut self, write: impl FnOnce(&mut Text)) {
        self.depth += 1;
        write(self);
        self.depth -= 1;
    }

    /// `head {`, the lines, and `}tail`, apart from what is around them.
    pub fn block(&mut self, head: &str, lines: impl IntoIterator<Item = String>, tail: &str) {
        self.gap();
        self.line(format!("{head} {{"));
        self.indented(|text| {
            for line in lines {
                text.line(line);
            }
        });
        self.line(format!("}}{tail}"));
        self.gap();
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The text, with the gap at its end if one was asked for.
    pub fn finish(self) -> String {
        let gap = if self.wants_gap && !self.text.is_empty() {
            "\n"
        } else {
            ""
        };
        self.text + gap
    }
}
