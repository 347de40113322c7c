//! Stands for the window system where the driver knows none.

use ash::vk;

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
