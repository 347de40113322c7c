//! glslc's compiler in a process that stays, since its start-up costs a hundred compiles.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use glisten_vulkan_host::Result;

pub struct Shaderc {
    program: PathBuf,
    requests: ChildStdin,
    answers: Lines<BufReader<ChildStdout>>,
    folder: tempfile::TempDir,
}

impl Shaderc {
    pub fn start(program: &Path) -> Result<Shaderc> {
        let child = Command::new(program)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (requests, answers) = child
            .stdin
            .zip(child.stdout)
            .ok_or("the process has no pipes")?;
        Ok(Shaderc {
            program: program.into(),
            requests,
            answers: BufReader::new(answers).lines(),
            folder: tempfile::tempdir()?,
        })
    }

    /// `None` if the compiler crashes.
    pub fn compile(&mut self, source: &str) -> Result<Option<Vec<u32>>> {
        let [input, output] =
            ["program.comp", "program.spv"].map(|name| self.folder.path().join(name));
        std::fs::write(&input, source)?;
        writeln!(
            self.requests,
            "{}\t--target-env=vulkan1.3\t-o\t{}",
            input.display(),
            output.display()
        )?;
        let Some(answer) = self.answers.next() else {
            *self = Shaderc::start(&self.program)?;
            return Ok(None);
        };
        if answer?.starts_with('-') {
            // It may have run out of memory, after which it refuses everything.
            *self = Shaderc::start(&self.program)?;
            return Err("it refused the program".into());
        }
        super::read_module(&output).map(Some)
    }
}
