//! Counts the lines, functions and branches that invocations run, and writes them in lcov's format.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

use glisten_base::{Sources, unpoisoned};
use glisten_device::observe::{Observer, Probe, Watcher, Workgroup};
use glisten_ir::{ConstructKind, Module};

use crate::instrument::Detail;
use crate::program::{Program, Programs, Site};
use crate::stack::Stacks;

#[derive(Debug, Default)]
pub struct Coverage {
    programs: Programs<Counted>,
}

#[derive(Debug)]
struct Counted {
    program: Program,
    /// For each site.
    counts: Mutex<Vec<Count>>,
}

#[derive(Clone, Debug, Default)]
struct Count {
    /// How many invocations have entered a function or begun a line, or how many subgroups have met a branch.
    times: u64,
    /// For a branch: how many of those subgroups parted, and how many invocations took each arm.
    diverged: u64,
    arms: Vec<u64>,
}

impl Observer for Coverage {
    fn adopt(&self, module: &mut Module, sources: &Sources) {
        let keep = |program: Program| Counted {
            counts: Mutex::new(program.sites.iter().map(Count::at).collect()),
            program,
        };
        self.programs.adopt(module, sources, Detail::Branches, keep);
    }

    fn reads_variables(&self) -> bool {
        false
    }

    fn watch(&self) -> Box<dyn Watcher + '_> {
        Box::new(Counter {
            coverage: self,
            counted: None,
            stacks: Stacks::default(),
        })
    }
}

impl Count {
    fn at(site: &Site) -> Count {
        let arms = match site {
            Site::Branch {
                kind: ConstructKind::Switch(_, cases),
                ..
            } => cases.len(),
            Site::Branch { .. } => 2,
            _ => 0,
        };
        Count {
            arms: vec![0; arms],
            ..Count::default()
        }
    }

    fn add(&mut self, other: &Count) {
        self.times += other.times;
        self.diverged += other.diverged;
        self.arms.resize(self.arms.len().max(other.arms.len()), 0);
        for (sum, taken) in self.arms.iter_mut().zip(&other.arms) {
            *sum += taken;
        }
    }
}

struct Counter<'a> {
    coverage: &'a Coverage,
    counted: Option<Arc<Counted>>,
    stacks: Stacks,
}

impl Watcher for Counter<'_> {
    fn probe(&mut self, probe: &Probe, workgroup: &mut Workgroup) {
        let programs = &self.coverage.programs;
        let Counted { program, counts } = &**self
            .counted
            .get_or_insert_with(|| programs.get(probe.program));
        self.stacks.follow(program, probe, workgroup);
        let count = &mut unpoisoned(counts.lock())[probe.site as usize];
        let active = self.stacks.active(probe);
        match program.site(probe.site) {
            Site::Enter { .. } => count.times += active.count() as u64,
            Site::Statement { .. } => {
                let begins =
                    |&invocation: &usize| self.stacks.invocations[invocation].is_on_new_line;
                count.times += active.filter(begins).count() as u64;
            }
            Site::Branch { kind, .. } => {
                let size = workgroup.subgroup_size();
                let arm = |invocation| kind.chosen_arm((probe.scalars)(invocation)[0].bits);
                let choices: Vec<_> = active.map(|it| (it / size, arm(it))).collect();
                for subgroup in choices.chunk_by(|a, b| a.0 == b.0) {
                    count.times += 1;
                    count.diverged += u64::from(subgroup.iter().any(|it| *it != subgroup[0]));
                }
                for (_, arm) in choices {
                    count.arms[arm] += 1;
                }
            }
            _ => {}
        }
    }
}

/// The counts of one file, over all the shaders that hold it.
#[derive(Default)]
struct Record<'a> {
    /// By line and name.
    functions: BTreeMap<(u32, &'a str), u64>,
    lines: BTreeMap<u32, u64>,
    /// By line, column and ordinal.
    branches: BTreeMap<(u32, u32, usize), Count>,
}

impl Coverage {
    pub fn has_shaders(&self) -> bool {
        !self.programs.all().is_empty()
    }

    /// All that has been counted so far, as a tracefile.
    pub fn to_lcov(&self) -> String {
        let all = self.programs.all();
        let mut records = BTreeMap::<&Path, Record>::new();
        for Counted { program, counts } in all.iter().map(Arc::as_ref) {
            for (site, count) in program.sites.iter().zip(&*unpoisoned(counts.lock())) {
                let (Site::Enter { place, .. }
                | Site::Statement { place, .. }
                | Site::Branch { place, .. }) = site
                else {
                    continue;
                };
                let record = records.entry(&program.files[place.file].path).or_default();
                match site {
                    // The `main` that stands for a call has a place, but no lines.
                    Site::Enter { .. } if !program.has_lines_in(*place) => {}
                    Site::Enter { function, .. } => {
                        *record.functions.entry((place.line, function)).or_default() += count.times;
                    }
                    Site::Branch { ordinal, .. } => {
                        let key = (place.line, place.column, *ordinal);
                        record.branches.entry(key).or_default().add(count);
                    }
                    _ => *record.lines.entry(place.line).or_default() += count.times,
                }
            }
        }
        let mut text = String::new();
        for (path, record) in records {
            let path = one_line(&path.to_string_lossy());
            _ = writeln!(text, "SF:{path}");
            record.write_functions(&mut text);
            record.write_branches(&mut text);
            record.write_lines(&mut text);
            text += "end_of_record\n";
        }
        text
    }
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}

impl Record<'_> {
    fn write_functions(&self, text: &mut String) {
        let mut overloads = BTreeMap::<&str, usize>::new();
        for &(_, name) in self.functions.keys() {
            *overloads.entry(name).or_default() += 1;
        }
        for (&(line, name), times) in &self.functions {
            // lcov knows a function by its name alone, which ends at a comma.
            let mut unique = one_line(name).replace(',', ";");
            if overloads[name] > 1 || name.is_empty() {
                _ = write!(unique, "@{line}");
            }
            _ = writeln!(text, "FN:{line},{unique}\nFNDA:{times},{unique}");
        }
        write_totals(text, "FN", self.functions.values());
    }

    fn write_branches(&self, text: &mut String) {
        let branches: Vec<_> = self
            .branches
            .iter()
            .map(|(key, count)| (key.0, count))
            .collect();
        for on_line in branches.chunk_by(|a, b| a.0 == b.0) {
            for (block, &(line, count)) in on_line.iter().enumerate() {
                for (arm, taken) in count.arms.iter().enumerate() {
                    let taken = if count.times == 0 {
                        "-".into()
                    } else {
                        taken.to_string()
                    };
                    _ = writeln!(text, "BRDA:{line},{block},{arm},{taken}");
                }
                _ = writeln!(
                    text,
                    "#DIVERGED:{line},{block},{},{}",
                    count.diverged, count.times
                );
            }
        }
        write_totals(
            text,
            "BR",
            self.branches.values().flat_map(|count| &count.arms),
        );
    }

    fn write_lines(&self, text: &mut String) {
        for (line, times) in &self.lines {
            _ = writeln!(text, "DA:{line},{times}");
        }
        write_totals(text, "L", self.lines.values());
    }
}

/// How many were found, and how many of those were hit.
fn write_totals<'a>(
    text: &mut String,
    prefix: &str,
    counts: impl Iterator<Item = &'a u64> + Clone,
) {
    let found = counts.clone().count();
    let hit = counts.filter(|&&times| times > 0).count();
    _ = writeln!(text, "{prefix}F:{found}\n{prefix}H:{hit}");
}
