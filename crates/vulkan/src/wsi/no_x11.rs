//! On a system without X11, no window can be made.

use std::ffi::c_void;

use ash::vk;

pub const HAS_X11: bool = false;

pub enum Server {}

impl Server {
    pub fn of_xcb(_: *mut c_void) -> Result<Server, String> {
        Err("X11 is not supported on this system".into())
    }

    pub fn of_xlib(display: *mut c_void) -> Result<Server, String> {
        Server::of_xcb(display)
    }

    pub fn has_true_color(&self, _: u32) -> bool {
        match *self {}
    }

    pub fn window(self, _: u32) -> Result<Window, String> {
        match self {}
    }
}

pub enum Window {}

impl Window {
    pub fn has_true_color(&self) -> bool {
        match *self {}
    }

    pub fn size(&self) -> Result<vk::Extent2D, String> {
        match *self {}
    }

    pub fn show(&self, _: &[u8], _: vk::Extent2D) -> Result<(), String> {
        match *self {}
    }
}
