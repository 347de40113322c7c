//! The crate `glisten` as a WebAssembly module without imports. Only the npm package in `web/package` calls it.
//!
//! A call is one message of JSON each way, through one buffer. The host asks [`reserve`] for room, writes a request
//! there, calls [`answer`], and reads [`buffer_length`] bytes at [`buffer_start`]. After a trap the instance is unfit
//! for use, but its buffer holds the message of the panic, if there was one.
#![allow(unsafe_code, reason = "exports need `no_mangle`")]

mod files;
mod request;
mod response;

use std::cell::RefCell;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

// SAFETY, of each export: nothing else in the module has its name.

#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    BUFFER.set(vec![0; length]);
    BUFFER.with_borrow_mut(Vec::as_mut_ptr)
}

#[unsafe(no_mangle)]
pub extern "C" fn answer() {
    std::panic::set_hook(Box::new(|panic| BUFFER.set(panic.to_string().into_bytes())));
    let response = match request::answer(&BUFFER.take()) {
        Ok(value) => serde_json::json!({ "value": value }),
        Err(failure) => serde_json::json!({ "failure": response::failure(&failure) }),
    };
    BUFFER.set(response.to_string().into_bytes());
}

#[unsafe(no_mangle)]
pub extern "C" fn buffer_start() -> *const u8 {
    BUFFER.with_borrow(Vec::as_ptr)
}

#[unsafe(no_mangle)]
pub extern "C" fn buffer_length() -> usize {
    BUFFER.with_borrow(Vec::len)
}
