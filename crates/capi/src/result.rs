//! `shaderc_result_*`. Each `no_mangle` is sound because nothing else in a program has these names.

use std::ffi::{CString, c_char};

use glisten_base::{Severity, Span};
use glisten_compiler::Compilation;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub enum Status {
    Success = 0,
    InvalidStage = 1,
    CompilationError = 2,
    InternalError = 3,
    NullResultObject = 4,
    InvalidAssembly = 5,
    ConfigurationError = 8,
}

pub struct CompilationResult {
    status: Status,
    /// In words, since callers read SPIR-V in place. A zero follows the bytes, for those who read text so.
    output: Vec<u32>,
    length: usize,
    warnings: usize,
    errors: usize,
    messages: CString,
}

impl CompilationResult {
    /// Messages have glslc's form. Those without a place are put on `input`.
    pub fn new(
        output: Result<Vec<u8>, Status>,
        input: &str,
        Compilation {
            sources,
            diagnostics,
            ..
        }: &Compilation,
    ) -> Self {
        let line = |span: Span, label: &str, message: &str| match sources.locate(span) {
            Some(at) => format!("{}:{}: {label}: {message}\n", at.name, at.line),
            None => format!("{input}: {label}: {message}\n"),
        };
        let mut messages = String::new();
        let mut warnings = 0;
        for diagnostic in diagnostics {
            let is_warning = diagnostic.severity == Severity::Warning;
            warnings += usize::from(is_warning);
            messages += &line(
                diagnostic.span,
                if is_warning { "warning" } else { "error" },
                &diagnostic.message,
            );
            messages.extend(
                diagnostic
                    .all_notes(sources)
                    .map(|note| line(note.span, "note", &note.message)),
            );
        }
        let errors = diagnostics.len() - warnings;
        let (status, mut bytes) = match output {
            Ok(bytes) if errors == 0 => (Status::Success, bytes),
            output => (output.err().unwrap_or(Status::CompilationError), Vec::new()),
        };
        let length = bytes.len();
        let messages = CString::new(messages.replace('\0', "\\0")).unwrap_or_default();
        bytes.extend([0; 4]);
        let output = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_ne_bytes(word))
            .collect();
        CompilationResult {
            status,
            output,
            length,
            warnings,
            errors,
            messages,
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn shaderc_result_release(_: Option<Box<CompilationResult>>) {}

/// Each has a value for a result that is null, and one for any other.
macro_rules! getters {
    ($($name:ident -> $type:ty = $null:expr, $get:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(result: Option<&CompilationResult>) -> $type {
            result.map_or($null, $get)
        }
    )*};
}

getters! {
    shaderc_result_get_length -> usize = 0, |result| result.length;
    shaderc_result_get_num_warnings -> usize = 0, |result| result.warnings;
    shaderc_result_get_num_errors -> usize = 0, |result| result.errors;
    shaderc_result_get_compilation_status -> Status = Status::NullResultObject, |result| result.status;
    shaderc_result_get_bytes -> *const c_char = c"".as_ptr(), |result| result.output.as_ptr().cast();
    shaderc_result_get_error_message -> *const c_char = c"".as_ptr(), |result| result.messages.as_ptr();
}
