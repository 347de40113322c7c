//! The edge between C and Rust: the driver's exports, the calls that come in, and the pointers that come with them.
//!
//! Every pointer that is given to a function here comes from the program. Vulkan's valid usage says that it is aligned,
//! that it has the stated length, and that it stays valid and unshared until the command returns. "Valid usage" in a
//! comment on safety means that.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;
use glisten_device::{Device, Memory, Texels};

/// Any code but `VK_SUCCESS` is an `Err`, even one such as `VK_INCOMPLETE`.
pub type Outcome<T = ()> = Result<T, vk::Result>;
pub type Function = unsafe extern "system" fn();

/// Version 5 has the loader ask us nothing of API versions. Versions 3 and later leave surfaces to us.
#[unsafe(no_mangle)]
extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: &mut u32) -> vk::Result {
    if *version < 3 {
        return vk::Result::ERROR_INCOMPATIBLE_DRIVER;
    }
    *version = (*version).min(5);
    vk::Result::SUCCESS
}

#[unsafe(no_mangle)]
pub extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> Option<Function> {
    crate::system::stay_loaded();
    crate::entry::get_instance_proc_addr(instance, name)
}

#[unsafe(no_mangle)]
extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> Option<Function> {
    if !text(name).starts_with("vkGetPhysicalDevice") {
        return None;
    }
    crate::entry::get_instance_proc_addr(instance, name)
}

static PANICS: AtomicU64 = AtomicU64::new(0);

/// How many commands have panicked. The devices that exist at a panic cannot be trusted afterwards.
pub fn panic_count() -> u64 {
    PANICS.load(Relaxed)
}

/// What a command gives, and what C gets for that or for a panic.
pub trait Reply {
    type Raw;
    const AFTER_PANIC: Self::Raw;
    fn into_raw(self) -> Self::Raw;
}

impl Reply for Outcome {
    type Raw = vk::Result;
    const AFTER_PANIC: vk::Result = vk::Result::ERROR_DEVICE_LOST;

    fn into_raw(self) -> vk::Result {
        self.err().unwrap_or(vk::Result::SUCCESS)
    }
}

macro_rules! plain_replies {
    ($($ty:ty = $after_panic:expr),*) => {$(
        impl Reply for $ty {
            type Raw = $ty;
            const AFTER_PANIC: $ty = $after_panic;

            fn into_raw(self) -> $ty {
                self
            }
        }
    )*};
}

plain_replies!(() = (), u32 = 0, u64 = 0, Option<Function> = None);

/// A function that C can be given a way to call.
pub trait Command<Parameters> {
    /// One that `IS_RECORDED` in a command buffer is dropped while memory is short.
    fn export<const IS_RECORDED: bool>(self) -> Function;
}

macro_rules! commands {
    () => {};
    ($first:ident $($rest:ident)*) => {
        commands!(@one $first $($rest)*);
        commands!($($rest)*);
    };
    (@one $($name:ident)*) => {
        impl<Body: Fn($($name),*) -> R + Copy, R: Reply, $($name),*> Command<($($name,)*)> for Body {
            fn export<const IS_RECORDED: bool>(self) -> Function {
                #[allow(non_snake_case)]
                extern "system" fn call<const IS_RECORDED: bool, Body: Fn($($name),*) -> R + Copy, R: Reply, $($name),*>(
                    $($name: $name),*
                ) -> R::Raw {
                    const { assert!(size_of::<Body>() == 0) };
                    if IS_RECORDED && crate::reserve::check().is_err() {
                        return R::AFTER_PANIC;
                    }
                    // SAFETY: the function has no bytes, and `export` was given one, which may be copied.
                    let body: Body = unsafe { std::mem::zeroed() };
                    let reply = catch_unwind(AssertUnwindSafe(|| body($($name),*).into_raw()));
                    reply.unwrap_or_else(|_| {
                        PANICS.fetch_add(1, Relaxed);
                        R::AFTER_PANIC
                    })
                }
                let call: extern "system" fn($($name),*) -> R::Raw = call::<IS_RECORDED, Body, R, $($name),*>;
                // SAFETY: Vulkan passes functions under this type, and the program casts each back to its own.
                unsafe { std::mem::transmute(call) }
            }
        }
    };
}

commands!(A B C D E F G H);

pub fn optional<'a, T>(pointer: *const T) -> Option<&'a T> {
    // SAFETY: valid usage.
    unsafe { pointer.as_ref() }
}

pub fn optional_mut<'a, T>(pointer: *mut T) -> Option<&'a mut T> {
    // SAFETY: valid usage.
    unsafe { pointer.as_mut() }
}

/// What refers to the parameters of a command, for other threads to read while it runs.
pub struct Given<T>(pub T);

// SAFETY: valid usage: the program changes nothing that it has passed to a command until that returns.
unsafe impl<T> Sync for Given<T> {}

impl<T> Given<T> {
    pub fn get(&self) -> &T {
        &self.0
    }
}

/// Empty if the pointer is null.
pub fn list<'a, T>(first: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        // SAFETY: valid usage.
        Ok(count @ 1..) if !first.is_null() => unsafe { std::slice::from_raw_parts(first, count) },
        _ => &[],
    }
}

pub fn list_mut<'a, T>(first: *mut T, count: impl TryInto<usize>) -> &'a mut [T] {
    match count.try_into() {
        // SAFETY: valid usage.
        Ok(count @ 1..) if !first.is_null() => unsafe {
            std::slice::from_raw_parts_mut(first, count)
        },
        _ => &mut [],
    }
}

/// A value within the program's own data, which may be packed in any way.
pub fn read_at<T: Copy>(data: *const c_void, offset: usize) -> T {
    // SAFETY: valid usage, but for the alignment.
    unsafe { data.byte_add(offset).cast::<T>().read_unaligned() }
}

/// A colour's four words, or a depth and a stencil value and two that mean nothing.
pub fn clear_words(value: &vk::ClearValue) -> [u32; 4] {
    reinterpret(value)
}

/// The member of a union that the program says it has set.
pub fn reinterpret<Union, Member: Copy>(union: &Union) -> Member {
    const { assert!(size_of::<Member>() <= size_of::<Union>()) };
    read_at(std::ptr::from_ref(union).cast(), 0)
}

/// Empty if the pointer is null, or the text is not UTF-8.
pub fn text<'a>(first: *const c_char) -> &'a str {
    if first.is_null() {
        return "";
    }
    // SAFETY: valid usage.
    unsafe { CStr::from_ptr(first) }.to_str().unwrap_or("")
}

/// The structures of a `pNext` chain, each with its type.
pub fn chain(first: *const c_void) -> impl Iterator<Item = (vk::StructureType, *mut u8)> {
    let mut next = first;
    std::iter::from_fn(move || {
        let structure = next.cast::<u8>().cast_mut();
        let header = optional(next.cast::<vk::BaseInStructure>())?;
        next = header.p_next.cast();
        Some((header.s_type, structure))
    })
}

pub fn find<'a, T: vk::TaggedStructure>(first: *const c_void) -> Option<&'a T> {
    let (_, structure) = chain(first).find(|each| each.0 == T::STRUCTURE_TYPE)?;
    optional(structure.cast())
}

pub fn find_mut<'a, T: vk::TaggedStructure>(first: *const c_void) -> Option<&'a mut T> {
    let (_, structure) = chain(first).find(|each| each.0 == T::STRUCTURE_TYPE)?;
    optional_mut(structure.cast())
}

/// Vulkan's idiom of two calls: without an array, the first gets the count.
pub fn enumerate_with<T, Item: Copy>(
    items: &[Item],
    count: &mut u32,
    array: *mut T,
    fill: impl Fn(&mut T, Item),
) -> Outcome {
    if array.is_null() {
        *count = items.len() as u32;
        return Ok(());
    }
    *count = (*count).min(items.len() as u32);
    for (place, &item) in list_mut(array, *count).iter_mut().zip(items) {
        fill(place, item);
    }
    if *count < items.len() as u32 {
        return Err(vk::Result::INCOMPLETE);
    }
    Ok(())
}

pub fn enumerate<T: Copy>(items: &[T], count: &mut u32, array: *mut T) -> Outcome {
    enumerate_with(items, count, array, |place, item| *place = item)
}

/// Calls a function that the program gave with its messenger.
pub fn call_messenger(
    callback: vk::PFN_vkDebugUtilsMessengerCallbackEXT,
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: &vk::DebugUtilsMessengerCallbackDataEXT,
    user_data: usize,
) {
    if let Some(callback) = callback {
        // SAFETY: valid usage.
        unsafe { callback(severity, kind, data, user_data as *mut c_void) };
    }
}

/// The program's own bytes from `start` on, for one command, whose regions say how many there are.
pub fn program_memory(device: &Device, start: *const c_void) -> Memory {
    // SAFETY: valid usage.
    unsafe {
        device
            .heap()
            .borrow(start.cast_mut().cast(), isize::MAX as usize - start.addr())
    }
}

/// Copies without waiting for the queue.
pub fn copy_at_once(
    device: &Device,
    from: Texels,
    to: Texels,
    extent: [u32; 3],
) -> Result<(), String> {
    // SAFETY: the driver maps only the images of swapchains, and the host cannot copy those.
    let turn = unsafe { device.heap().assume_turn() };
    from.copy_to(to, extent, &turn)
}
