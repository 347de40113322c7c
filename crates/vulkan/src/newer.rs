//! The structures that are newer than `ash`, which stops at Vulkan 1.3.281. Those of features and properties need no
//! declaration, since the registry has their layouts.
#![allow(unsafe_code)]

use std::ffi::c_void;

use ash::vk;

/// Each is declared by its `VkStructureType` and the members that follow its header.
macro_rules! structures {
    ($($name:ident = $tag:literal { $($member:ident: $ty:ty,)* })*) => {$(
        #[repr(C)]
        pub struct $name {
            s_type: vk::StructureType,
            p_next: *mut c_void,
            $(pub $member: $ty,)*
        }

        // SAFETY: the structure has Vulkan's header, and the layout that `vk.xml` gives for its type.
        unsafe impl vk::TaggedStructure for $name {
            const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw($tag);
        }
    )*};
}

structures! {
    QueueFamilyOwnershipTransferProperties = 1_000_584_002 {
        optimal_image_transfer_to_queue_families: u32,
    }
}
