//! Sends pictures to a window of X11, over the program's own connection. The libraries of X11 are loaded only then.
#![allow(unsafe_code)]

use std::ffi::c_void;

use ash::vk;
use x11rb::connection::Connection;
use x11rb::image::{BitsPerPixel, Image, ImageOrder, ScanlinePad};
use x11rb::protocol::xproto::{ConnectionExt, CreateGCAux, GcontextWrapper};
use x11rb::xcb_ffi::XCBConnection;

use super::{Physical, Surface};
use crate::abi::Outcome;
use crate::instance::Instance;
use crate::object::{Allocator, Object, Out};

/// The depths at which a pixel has a byte each of blue, green and red.
const TRUE_COLOR_DEPTHS: [u8; 2] = [24, 32];

pub fn create_xcb_surface(
    instance: &Object<Instance>,
    info: &vk::XcbSurfaceCreateInfoKHR,
    _: Allocator,
    out: Out<Surface>,
) -> Outcome {
    Surface::create_for(
        instance,
        Server::of_xcb(info.connection).and_then(|server| server.window(info.window)),
        out,
    )
}

pub fn create_xlib_surface(
    instance: &Object<Instance>,
    info: &vk::XlibSurfaceCreateInfoKHR,
    _: Allocator,
    out: Out<Surface>,
) -> Outcome {
    Surface::create_for(
        instance,
        Server::of_xlib(info.dpy.cast()).and_then(|server| server.window(info.window as u32)),
        out,
    )
}

pub fn get_xcb_support(
    _: Physical,
    _family: u32,
    connection: *mut c_void,
    visual: u32,
) -> vk::Bool32 {
    Server::of_xcb(connection)
        .is_ok_and(|server| server.has_true_color(visual))
        .into()
}

pub fn get_xlib_support(
    _: Physical,
    _family: u32,
    display: *mut c_void,
    visual: u32,
) -> vk::Bool32 {
    Server::of_xlib(display)
        .is_ok_and(|server| server.has_true_color(visual))
        .into()
}

struct Server(XCBConnection);

impl Server {
    fn of_xcb(connection: *mut c_void) -> Result<Server, String> {
        x11rb::xcb_ffi::load_libxcb().map_err(|error| error.to_string())?;
        // SAFETY: the program keeps its connection open for as long as its surfaces exist, and we do not close it.
        let connection = unsafe { XCBConnection::from_raw_xcb_connection(connection, false) };
        connection.map(Server).map_err(|error| error.to_string())
    }

    fn of_xlib(display: *mut c_void) -> Result<Server, String> {
        type GetConnection = unsafe extern "C" fn(*mut c_void) -> *mut c_void;
        // SAFETY: this library runs nothing as it loads, and its function only reads a member of the program's display.
        let connection = unsafe {
            let library =
                libloading::Library::new("libX11-xcb.so.1").map_err(|error| error.to_string())?;
            let get = library.get::<GetConnection>(b"XGetXCBConnection");
            get.map_err(|error| error.to_string())?(display)
        };
        Server::of_xcb(connection)
    }

    fn has_true_color(&self, visual: u32) -> bool {
        let depths = self
            .0
            .setup()
            .roots
            .iter()
            .flat_map(|screen| &screen.allowed_depths);
        let depths = depths.filter(|each| TRUE_COLOR_DEPTHS.contains(&each.depth));
        depths
            .flat_map(|each| &each.visuals)
            .any(|each| each.visual_id == visual)
    }

    fn window(self, id: u32) -> Result<Window, String> {
        let Server(connection) = self;
        let geometry = connection
            .get_geometry(id)
            .map_err(|error| error.to_string())?
            .reply();
        let depth = geometry.map_err(|error| error.to_string())?.depth;
        Ok(Window {
            connection,
            id,
            depth,
        })
    }
}

pub struct Window {
    connection: XCBConnection,
    id: u32,
    depth: u8,
}

impl Window {
    pub fn has_true_color(&self) -> bool {
        TRUE_COLOR_DEPTHS.contains(&self.depth)
    }

    /// This waits for the server, which keeps a program from getting far ahead of it.
    pub fn size(&self) -> Result<vk::Extent2D, Box<dyn std::error::Error>> {
        let geometry = self.connection.get_geometry(self.id)?.reply()?;
        Ok(vk::Extent2D {
            width: geometry.width.into(),
            height: geometry.height.into(),
        })
    }

    pub fn show(
        &self,
        pixels: &[u8],
        size: vk::Extent2D,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let [width, height] = [size.width, size.height].map(|length| length as u16);
        let pad = ScanlinePad::Pad32;
        let image = Image::new(
            width,
            height,
            pad,
            self.depth,
            BitsPerPixel::B32,
            ImageOrder::LsbFirst,
            pixels.into(),
        )?;
        let context = GcontextWrapper::create_gc(
            &self.connection,
            self.id,
            &CreateGCAux::new().graphics_exposures(0),
        )?;
        for request in image.put(&self.connection, self.id, context.gcontext(), 0, 0)? {
            // An error would otherwise come to the program as an event. Asking for the size finds a window that is gone.
            request.ignore_error();
        }
        Ok(self.connection.flush()?)
    }
}
