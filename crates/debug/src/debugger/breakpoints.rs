//! Breakpoints: where each one lies in a program, and whether an invocation stops there.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use glisten_base::HashMap;

use crate::dap::messages::SourceBreakpoint;
use crate::expression::{Evaluated, Expression, parse};
use crate::program::{Program, Site};
use crate::variables::View;

#[derive(Default)]
pub struct Breakpoints {
    pub all: Vec<Breakpoint>,
    last_id: u32,
    /// For each program that has run since the last change: the positions of the breakpoints at each site.
    placed: HashMap<u32, HashMap<u32, Vec<usize>>>,
}

pub struct Breakpoint {
    pub id: u32,
    /// As the client has it, and without links.
    pub path: PathBuf,
    real_path: PathBuf,
    line: u32,
    /// The line that it has moved to, once a shader is known to have code there.
    pub found_line: Option<u32>,
    pub test: Evaluated<Test>,
    hits: u64,
}

pub struct Test {
    condition: Option<Expression>,
    /// The hits that count, numbered from 1.
    hits: RangeInclusive<u64>,
    /// A logpoint's text.
    message: Option<String>,
}

pub enum Verdict {
    Pass,
    Log(String),
    Stop,
    /// The condition cannot be evaluated, which the user must learn.
    Fail(String),
}

impl Breakpoints {
    /// Replaces those of a file. Gives the new ones.
    pub fn set(&mut self, path: &Path, wanted: &[SourceBreakpoint]) -> &mut [Breakpoint] {
        self.placed.clear();
        self.all.retain(|breakpoint| breakpoint.path != path);
        let first = self.all.len();
        for wanted in wanted {
            self.last_id += 1;
            self.all.push(Breakpoint {
                id: self.last_id,
                path: path.into(),
                real_path: glisten_base::canonical_path(path).unwrap_or_else(|_| path.into()),
                line: wanted.line,
                found_line: None,
                test: Test::new(wanted),
                hits: 0,
            });
        }
        &mut self.all[first..]
    }

    /// The positions of those at a statement.
    pub fn at(&mut self, number: u32, program: &Program, site: u32) -> Vec<usize> {
        let place_all = || {
            let mut placed = HashMap::<u32, Vec<usize>>::default();
            for (position, breakpoint) in self.all.iter().enumerate() {
                let line = breakpoint.line_in(program);
                for (site, ..) in breakpoint
                    .statements(program)
                    .filter(|it| Some(it.1) == line)
                {
                    placed.entry(site).or_default().push(position);
                }
            }
            placed
        };
        let placed = self.placed.entry(number).or_insert_with(place_all);
        placed.get(&site).cloned().unwrap_or_default()
    }

    /// What the client calls a file that it has a breakpoint in.
    pub fn path_of(&self, file: &crate::program::File) -> Option<&Path> {
        let breakpoint = self.all.iter().find(|it| file.is_at(&it.real_path))?;
        Some(&breakpoint.path)
    }
}

impl Breakpoint {
    /// The site, the line and the function's line of each statement in its file.
    fn statements<'a>(
        &self,
        program: &'a Program,
    ) -> impl Iterator<Item = (u32, u32, u32)> + use<'a> {
        let is_own: Vec<bool> = program
            .files
            .iter()
            .map(|file| file.is_at(&self.real_path))
            .collect();
        (0..)
            .zip(&program.sites)
            .filter_map(move |(number, site)| match *site {
                Site::Statement {
                    place,
                    function_line,
                    ..
                } if is_own[place.file] => Some((number, place.line, function_line)),
                _ => None,
            })
    }

    /// Its own line, or the next with code in the same function.
    pub fn line_in(&self, program: &Program) -> Option<u32> {
        let statements = self.statements(program);
        let later = statements.filter(|&(_, line, start)| (start..=line).contains(&self.line));
        later.map(|(_, line, _)| line).min()
    }

    pub fn judge(&mut self, view: &mut View) -> Verdict {
        let Ok(test) = &self.test else {
            return Verdict::Pass;
        };
        match test
            .condition
            .as_ref()
            .map(|condition| view.holds(condition))
        {
            Some(Ok(false)) => return Verdict::Pass,
            Some(Err(problem)) => return Verdict::Fail(format!("the condition fails: {problem}")),
            None | Some(Ok(true)) => self.hits += 1,
        }
        match &test.message {
            _ if !test.hits.contains(&self.hits) => Verdict::Pass,
            Some(message) => Verdict::Log(filled(message, view)),
            None => Verdict::Stop,
        }
    }
}

impl Test {
    fn new(wanted: &SourceBreakpoint) -> Evaluated<Test> {
        fn given(text: &Option<String>) -> Option<&str> {
            text.as_deref().filter(|text| !text.trim().is_empty())
        }
        Ok(Test {
            condition: given(&wanted.condition).map(parse).transpose()?,
            hits: hits(given(&wanted.hit_condition).unwrap_or("1"))?,
            message: given(&wanted.log_message).map(String::from),
        })
    }
}

/// A number alone stands for that hit and all later ones.
fn hits(text: &str) -> Evaluated<RangeInclusive<u64>> {
    let text = text.trim();
    let digits = text.trim_start_matches(['>', '=']);
    match (
        &text[..text.len() - digits.len()],
        digits.trim().parse::<u64>(),
    ) {
        ("" | ">=", Ok(count)) => Ok(count..=u64::MAX),
        (">", Ok(count)) => Ok(count.saturating_add(1)..=u64::MAX),
        ("=" | "==", Ok(count)) => Ok(count..=count),
        _ => Err(format!(
            "a hit count is a number, alone or after ==, > or >=, and not `{text}`"
        )),
    }
}

/// With the value of each expression in braces.
fn filled(mut message: &str, view: &mut View) -> String {
    let mut text = String::new();
    while let Some((before, rest)) = message.split_once('{')
        && let Some((expression, after)) = rest.split_once('}')
    {
        text += before;
        text += &match parse(expression).and_then(|it| view.evaluate(&it)) {
            Ok(found) => view.text_of(&found),
            Err(problem) => format!("<{problem}>"),
        };
        message = after;
    }
    text + message + "\n"
}
