//! Each file in `cases` holds small shaders, with what their translations must and must not say.
//!
//! A case starts with `=== NAME PROFILE...`, where the name's ending is the stage, and gets `#version 450`. A last
//! word `from-opengl` reads it as OpenGL's GLSL. These comments state the result for each of the profiles:
//!
//! | Comment | Means |
//! | --- | --- |
//! | `//+ TEXT`, `//- TEXT` | The output has that text, or lacks it |
//! | `// error: TEXT`, `// warning: TEXT` | A message with that text points to this line |
//!
//! The shaders in `ported` are run on real implementations by `tools/check_ported.py`.

use std::path::Path;

use glisten::{Diagnostic, Environment, Language, Options, Severity, Source};

#[test]
fn each_case_translates_as_it_says() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut faults = Vec::new();
    let mut count = 0;
    for file in std::fs::read_dir(folder).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        for case in text.split("=== ").skip(1) {
            let (head, body) = case.split_once('\n').unwrap();
            let mut words: Vec<&str> = head.split(' ').collect();
            let environment = match words.pop_if(|last| *last == "from-opengl") {
                Some(_) => Environment::OpenGl,
                None => Environment::Vulkan1_2,
            };
            let text = format!("#version 450\n{body}");
            for profile in &words[1..] {
                count += 1;
                if let Err(fault) = check(words[0], &text, profile, environment) {
                    faults.push(format!("{} as {profile}: {fault}", words[0]));
                }
            }
        }
    }
    assert!(count > 0 && faults.is_empty(), "{}", faults.join("\n"));
}

fn check(name: &str, text: &str, profile: &str, environment: Environment) -> Result<(), String> {
    let language = match &profile[..2] {
        "sm" => Language::Hlsl,
        "me" => Language::Msl,
        "wg" => Language::Wgsl,
        _ => Language::Glsl,
    };
    let mut options = Options::default();
    options.profile = Some(profile.into());
    options.environment = Some(environment);
    options.lints = false;
    let (code, messages) = match glisten::translate(&Source::new(name, text), language, &options) {
        Ok(output) => (output.code, output.warnings),
        Err(error) => (String::new(), error.diagnostics),
    };
    let mut expected_messages = 0;
    for (number, line) in (1..).zip(text.lines()) {
        let has = |severity: Severity, wanted: &str| {
            messages.iter().any(|message: &Diagnostic| {
                let line = message.location.as_ref().map(|place| place.line);
                message.severity == severity
                    && line == Some(number)
                    && message.message.contains(wanted)
            })
        };
        let holds = if let Some(wanted) = line.strip_prefix("//+ ") {
            code.contains(wanted)
        } else if let Some(unwanted) = line.strip_prefix("//- ") {
            !code.contains(unwanted)
        } else {
            let mut has_all = true;
            for comment in line.split("// ").skip(1) {
                let (severity, wanted) = match comment.split_once(": ") {
                    Some(("error", wanted)) => (Severity::Error, wanted),
                    Some(("warning", wanted)) => (Severity::Warning, wanted),
                    _ => continue,
                };
                expected_messages += 1;
                has_all &= has(severity, wanted.trim_end());
            }
            has_all
        };
        if !holds {
            return Err(format!("`{line}` does not hold:\n{code}{messages:?}"));
        }
    }
    if messages.len() > expected_messages {
        return Err(format!("there are more messages: {messages:?}"));
    }
    Ok(())
}
