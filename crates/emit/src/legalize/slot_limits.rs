//! Refuses the resources that would be in slots which their API lacks.
//!
//! After: each slot that the output names is one that drivers have.

use glisten_caps::formula;
use glisten_targets::languages::Language;

use crate::shader::Shader;
use crate::support::{Legal, refuse_with};

pub fn check_slots(shader: &mut Shader) -> Legal {
    let language = shader.language();
    let names_slots = language != Language::Glsl
        || shader.support.is_opengl() && shader.support.has(formula![glsl_420 | essl_310]);
    if !names_slots {
        return Ok(());
    }
    let module = &shader.module;
    for id in shader.used_globals() {
        let (Some(slot), Some(misfit)) =
            (shader.slots.resources[id], shader.slots.misfit(module, id))
        else {
            continue;
        };
        let what = format!(
            "`{}` from slot {} of the range `{}`, where its slots end at {}",
            module.global_name(id),
            slot.index,
            slot.class.range(language),
            misfit.room.end - 1
        );
        return refuse_with(module.globals[id].span, what, misfit.advice);
    }
    Ok(())
}
