//! The driver as a shared library, which cargo leaves beside this test.
#![allow(
    unsafe_code,
    clippy::undocumented_unsafe_blocks,
    reason = "all of Vulkan is unsafe"
)]

use std::ffi::c_char;

use ash::vk;
use libloading::{Library, library_filename};

type GetAddress = unsafe extern "system" fn(vk::Instance, *const c_char) -> vk::PFN_vkVoidFunction;

#[test]
fn it_has_the_exports_of_a_driver_and_outlasts_its_handle() {
    let test = std::env::current_exe().unwrap();
    unsafe {
        let library =
            Library::new(test.with_file_name(library_filename("vulkan_glisten"))).unwrap();
        let negotiate = library
            .get::<unsafe extern "system" fn(&mut u32) -> vk::Result>(
                b"vk_icdNegotiateLoaderICDInterfaceVersion",
            )
            .unwrap();
        let mut version = 7;
        assert_eq!(negotiate(&mut version), vk::Result::SUCCESS);
        assert_eq!(version, 5);
        let of_physical = *library
            .get::<GetAddress>(b"vk_icdGetPhysicalDeviceProcAddr")
            .unwrap();
        let of_instance = *library
            .get::<GetAddress>(b"vk_icdGetInstanceProcAddr")
            .unwrap();
        let none = vk::Instance::null();
        assert!(of_instance(none, c"vkCreateInstance".as_ptr()).is_some());
        library.close().unwrap();
        assert!(of_physical(none, c"vkGetPhysicalDeviceFeatures".as_ptr()).is_some());
    }
}
