//! Copies pictures to a window of Windows, through GDI.
//!
//! The queue's thread does this. None of these calls sends the window a message, so none waits for the program.
#![allow(unsafe_code)]

use std::io;

use ash::vk;
use windows_sys::Win32::Foundation::{HWND, RECT};
use windows_sys::Win32::Graphics::Gdi::{
    BI_RGB, BITMAPINFO, BITMAPINFOHEADER, DIB_RGB_COLORS, GetDC, ReleaseDC, SetDIBitsToDevice,
};
use windows_sys::Win32::UI::HiDpi::{GetWindowDpiAwarenessContext, SetThreadDpiAwarenessContext};
use windows_sys::Win32::UI::WindowsAndMessaging::GetClientRect;

use super::{Physical, Surface};
use crate::abi::Outcome;
use crate::instance::Instance;
use crate::object::{Allocator, Object, Out};

pub fn create_win32_surface(
    instance: &Object<Instance>,
    info: &vk::Win32SurfaceCreateInfoKHR,
    _: Allocator,
    out: Out<Surface>,
) -> Outcome {
    let window = Window(info.hwnd);
    let found = window.size().map(|_| window);
    Surface::create_for(instance, found.map_err(|error| error.to_string()), out)
}

pub fn get_win32_support(_: Physical) -> vk::Bool32 {
    vk::TRUE
}

pub struct Window(vk::HWND);

impl Window {
    /// GDI converts to whatever the display has.
    pub fn has_true_color(&self) -> bool {
        true
    }

    /// That of a minimized window is zero.
    pub fn size(&self) -> io::Result<vk::Extent2D> {
        self.in_its_pixels(|window| {
            let mut area = RECT::default();
            // SAFETY: the place for the result is ours, and Windows checks the handle.
            if unsafe { GetClientRect(window, &mut area) } == 0 {
                return Err(io::Error::last_os_error());
            }
            Ok(vk::Extent2D {
                width: area.right as u32,
                height: area.bottom as u32,
            })
        })
    }

    /// While the screen is locked this shows nothing, which is no error. Asking for the size finds a window that is gone.
    pub fn show(&self, pixels: &[u8], size: vk::Extent2D) -> io::Result<()> {
        let vk::Extent2D { width, height } = size;
        assert!(pixels.len() >= 4 * width as usize * height as usize);
        let bitmap = BITMAPINFO {
            bmiHeader: BITMAPINFOHEADER {
                biSize: size_of::<BITMAPINFOHEADER>() as u32,
                biWidth: width as i32,
                // The top row comes first.
                biHeight: -(height as i32),
                biPlanes: 1,
                biBitCount: 32,
                biCompression: BI_RGB,
                ..Default::default()
            },
            ..Default::default()
        };
        self.in_its_pixels(|window| {
            // SAFETY: Windows checks the handle.
            let context = unsafe { GetDC(window) };
            if context.is_null() {
                return Err(io::Error::other("the window cannot be drawn to"));
            }
            let bits = pixels.as_ptr().cast();
            // SAFETY: there are as many pixels as `bitmap` says, and the thread that took the context releases it.
            unsafe {
                SetDIBitsToDevice(
                    context,
                    0,
                    0,
                    width,
                    height,
                    0,
                    0,
                    0,
                    height,
                    bits,
                    &bitmap,
                    DIB_RGB_COLORS,
                );
                ReleaseDC(window, context);
            }
            Ok(())
        })
    }

    /// Windows scales sizes for a thread whose awareness of DPI is not the window's.
    fn in_its_pixels<T>(&self, work: impl FnOnce(HWND) -> T) -> T {
        let window = self.0 as HWND;
        // SAFETY: Windows checks the handles. If the window is gone they are null, which changes nothing.
        let before = unsafe { SetThreadDpiAwarenessContext(GetWindowDpiAwarenessContext(window)) };
        let result = work(window);
        // SAFETY: as above.
        unsafe { SetThreadDpiAwarenessContext(before) };
        result
    }
}
