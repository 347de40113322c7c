//! Strings and callbacks that C owns.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::Arc;

use glisten_glsl::{Include, IncludeKind, Includer};

/// # Safety
///
/// `start` is null, or points to `length` bytes.
pub unsafe fn text(start: *const c_char, length: usize) -> Arc<str> {
    glisten_base::decode(if start.is_null() {
        &[]
    } else {
        // SAFETY: the caller vouches for the bytes.
        unsafe { std::slice::from_raw_parts(start.cast(), length) }
    })
}

/// # Safety
///
/// `start` is null, or points to a string that ends in a zero.
pub unsafe fn name(start: *const c_char) -> Option<Arc<str>> {
    // SAFETY: the caller vouches for the string.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into())
}

#[repr(C)]
pub struct IncludeResult {
    pub name: *const c_char,
    pub name_length: usize,
    pub content: *const c_char,
    pub content_length: usize,
    pub user_data: *mut c_void,
}

pub type Resolve = unsafe extern "C" fn(
    *mut c_void,
    *const c_char,
    c_int,
    *const c_char,
    usize,
) -> *mut IncludeResult;
pub type Release = unsafe extern "C" fn(*mut c_void, *mut IncludeResult);

#[derive(Clone, Copy)]
pub struct Callbacks {
    pub resolve: Resolve,
    pub release: Option<Release>,
    pub user_data: *mut c_void,
}

/// The includes of one compile.
pub struct Includes {
    callbacks: Option<Callbacks>,
    /// The included files that may still be open, outermost first.
    open: RefCell<Vec<Arc<str>>>,
}

impl Includes {
    pub fn new(callbacks: Option<Callbacks>) -> Includes {
        Includes {
            callbacks,
            open: RefCell::default(),
        }
    }
}

impl Includer for Includes {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        let Callbacks {
            resolve,
            release,
            user_data,
        } = self.callbacks.ok_or("no include callbacks are set")?;
        let [name, requester] = [name, from].map(|text| CString::new(text).unwrap_or_default());
        let mut open = self.open.borrow_mut();
        let depth = open
            .iter()
            .rposition(|file| &**file == from)
            .map_or(0, |at| at + 1);
        open.truncate(depth);
        // SAFETY: the callbacks are as the header describes, and a result is read only until it is released.
        let (name, text) = unsafe {
            let result = resolve(
                user_data,
                name.as_ptr(),
                (kind == IncludeKind::Angled).into(),
                requester.as_ptr(),
                depth + 1,
            );
            let found = result
                .as_ref()
                .ok_or("the include callback gave no result")?;
            let copies = (
                text(found.name, found.name_length),
                text(found.content, found.content_length),
            );
            if let Some(release) = release {
                release(user_data, result);
            }
            copies
        };
        if name.is_empty() {
            return Err(text.to_string());
        }
        open.push(name.clone());
        Ok(Include {
            identity: name.clone(),
            name,
            text,
        })
    }
}
