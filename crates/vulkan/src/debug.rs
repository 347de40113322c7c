//! What a program attaches to objects: messengers, names and private data.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;
use glisten_base::unpoisoned;

use crate::abi::{Outcome, text};
use crate::instance::Instance;
use crate::object::{Allocator, Object, Out, create, untyped};
use crate::report::Messenger;

/// That of a messenger or a slot. None is used twice, though an address may be.
pub struct Id(u64);

impl Id {
    fn next() -> Id {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Id(NEXT.fetch_add(1, Relaxed))
    }
}

pub fn create_messenger(
    instance: &Object<Instance>,
    info: &vk::DebugUtilsMessengerCreateInfoEXT,
    _: Allocator,
    out: Out<Id>,
) -> Outcome {
    let id = Id::next();
    unpoisoned(instance.physical.messengers.0.lock()).push(Messenger {
        id: id.0,
        severities: info.message_severity,
        kinds: info.message_type,
        callback: info.pfn_user_callback,
        user_data: info.p_user_data.expose_provenance(),
    });
    create(out, id)
}

pub fn destroy_messenger(
    instance: &Object<Instance>,
    messenger: Option<Box<Object<Id>>>,
    _: Allocator,
) {
    if let Some(id) = messenger {
        unpoisoned(instance.physical.messengers.0.lock()).retain(|each| each.id != id.0);
    }
}

/// These handles reach us as the loader's own, or as ours, depending on its version.
fn is_of_the_loader(ty: vk::ObjectType) -> bool {
    use vk::ObjectType as Type;
    let types = [
        Type::INSTANCE,
        Type::PHYSICAL_DEVICE,
        Type::SURFACE_KHR,
        Type::UNKNOWN,
    ];
    types.contains(&ty)
        || [
            Type::DEBUG_UTILS_MESSENGER_EXT,
            Type::DEBUG_REPORT_CALLBACK_EXT,
        ]
        .contains(&ty)
}

pub fn set_object_name(_: vk::Device, info: &vk::DebugUtilsObjectNameInfoEXT) -> Outcome {
    if !is_of_the_loader(info.object_type)
        && let Some(object) = untyped(info.object_handle)
    {
        let name = text(info.p_object_name);
        unpoisoned(object.tags.lock()).name = (!name.is_empty()).then(|| name.into());
    }
    Ok(())
}

pub fn create_private_data_slot(
    _: vk::Device,
    _: &vk::PrivateDataSlotCreateInfo,
    _: Allocator,
    out: Out<Id>,
) -> Outcome {
    create(out, Id::next())
}

pub fn set_private_data(
    _: vk::Device,
    _: vk::ObjectType,
    handle: u64,
    slot: &Object<Id>,
    data: u64,
) -> Outcome {
    let object = untyped(handle).ok_or(vk::Result::ERROR_UNKNOWN)?;
    let entries = &mut unpoisoned(object.tags.lock()).private_data;
    entries.retain(|entry| entry.0 != slot.0);
    entries.push((slot.0, data));
    Ok(())
}

pub fn get_private_data(
    _: vk::Device,
    _: vk::ObjectType,
    handle: u64,
    slot: &Object<Id>,
    data: &mut u64,
) {
    *data = 0;
    if let Some(object) = untyped(handle) {
        let entries = &unpoisoned(object.tags.lock()).private_data;
        *data = entries
            .iter()
            .find(|entry| entry.0 == slot.0)
            .map_or(0, |entry| entry.1);
    }
}
