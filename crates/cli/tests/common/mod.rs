//! A scratch folder in which to run the command.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod expectations;

use std::path::PathBuf;
use std::process::Command;

pub struct Folder(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, text) in files {
            std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `glisten` with a line of arguments, quoted as in a shell.
    pub fn run(&self, line: &str) -> Ran {
        self.run_program(env!("CARGO_BIN_EXE_glisten").into(), line)
    }

    #[cfg(unix)]
    pub fn run_as(&self, name: &str, line: &str) -> Ran {
        if !self.path(name).exists() {
            std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_glisten"), self.path(name)).unwrap();
        }
        self.run_program(self.path(name), line)
    }

    fn run_program(&self, program: PathBuf, line: &str) -> Ran {
        let output = Command::new(program)
            .args(shlex::split(line).unwrap())
            .current_dir(&self.0)
            .output()
            .unwrap();
        let [out, err] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran {
            status: output.status.code().unwrap(),
            out,
            err,
        }
    }

    /// The standard output of a run that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.status, 0, "{line}\n{}{}", ran.out, ran.err);
        ran.out
    }

    /// Checks a run's exit status, and that its messages hold `text`.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, text: &str) {
        let ran = self.run(line);
        let log = ran.out + &ran.err;
        assert!(
            ran.status == status && log.contains(text),
            "{line}: status {}, wanted `{text}` in:\n{log}",
            ran.status
        );
    }
}
