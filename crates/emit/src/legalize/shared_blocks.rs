//! Lets the blocks of shared memory keep their layouts.
//!
//! After: each is a storage buffer, which is listed as shared. Only Vulkan's GLSL has any.

use glisten_grammar::{Decoration, StorageClass};

use crate::edit::retype_global;
use crate::shader::Shader;
use crate::support::Legal;

pub fn mark_shared_blocks(shader: &mut Shader) -> Legal {
    for id in shader.used_globals() {
        let module = &mut shader.module;
        let block = module.types.as_struct(module.element_type(id));
        if module.globals[id].class == StorageClass::Workgroup
            && block.is_some_and(|block| block.decorations.has(Decoration::Block))
        {
            let ty = module.global_type(id);
            retype_global(module, id, StorageClass::StorageBuffer, ty);
            shader.shared_blocks.insert(id);
        }
    }
    Ok(())
}
