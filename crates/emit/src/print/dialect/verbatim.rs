//! The qualifiers and declarations of `GL_EXT_spirv_intrinsics`.

use glisten_caps::{Atom, Need, Profile};
use glisten_targets::languages::is_verbatim;
use glisten_targets::{FeatureUse, spirv};

use super::*;
use crate::legalize::verbatim::verbatim_decorations;
use crate::shader::{Intrinsic, Parameter};

/// The execution modes and the functions that stand for instructions.
pub fn declarations(unit: &Unit, text: &mut Text) {
    for mode in &unit.shader.entry().modes.0 {
        let used = FeatureUse::Mode(mode.kind);
        if is_verbatim(used) {
            let qualifier = qualifier(unit, "spirv_execution_mode", used, mode.kind.0, &mode.args);
            text.line(format!("{qualifier}; // {:?}", mode.kind));
        }
    }
    for intrinsic in &unit.shader.intrinsics {
        text.gap();
        function(unit, text, intrinsic);
    }
}

/// The qualifiers of a variable or a member, each with a space after it.
pub fn decorations(unit: &Unit, all: &Decorations, class: StorageClass) -> String {
    let found = verbatim_decorations(all, class).into_iter();
    prefix(
        found.map(|(used, each)| qualifier(unit, "spirv_decorate", used, each.kind.0, &each.args)),
    )
}

fn qualifier(unit: &Unit, word: &str, used: FeatureUse, kind: u32, args: &[Operand]) -> String {
    let mut needs = Vec::new();
    spirv::needs(used, unit.shader.support.stage, &mut |need| {
        needs.push(need)
    });
    let mut items = requirements(unit, &needs);
    items.push(kind.to_string());
    let mut ending = "";
    for &arg in args {
        match arg {
            Operand::Value(Value::Const(id)) => {
                ending = "_id";
                items.push(unit.constant(id).text);
            }
            _ => items.extend(arg.as_literal().map(|word| word.to_string())),
        }
    }
    format!("{word}{ending}({})", items.join(", "))
}

fn function(unit: &Unit, text: &mut Text, intrinsic: &Intrinsic) {
    let mut items = requirements(unit, &intrinsic.needs);
    items.extend(intrinsic.op.set().map(|set| format!("set = \"{set}\"")));
    items.push(format!("id = {}", intrinsic.op.opcode()));
    text.line(format!("spirv_instruction({})", items.join(", ")));
    let parameter = |parameter: &Parameter| match *parameter {
        Parameter::Literal => "spirv_literal int".into(),
        Parameter::Value(ty, usage) => unit.used_type_name(ty, usage),
        Parameter::Reference(ty) => format!("spirv_by_reference {}", unit.type_name(ty)),
    };
    let parameters: Vec<String> = intrinsic.parameters.iter().map(parameter).collect();
    let result = unit.type_name(intrinsic.result);
    text.line(format!(
        "{result} {}({});",
        intrinsic.name,
        parameters.join(", ")
    ));
}

/// The lists of extensions and capabilities that meet some needs. Where there is a choice, it is the module's own.
fn requirements(unit: &Unit, needs: &[Need]) -> Vec<String> {
    let base = Profile::spirv(0);
    let mut profile = base.clone();
    let header = &unit.module.header;
    let preferred = header.declared.union(&header.preferred);
    // What SPIR-V cannot provide has been refused before.
    _ = profile.raise(needs, unit.shader.support.stage, &[&preferred]);
    let added = profile.atoms.without(&base.atoms);
    let extensions = added.iter().filter_map(Atom::as_extension);
    let capabilities = added.strongest().iter().filter_map(Atom::as_capability);
    let lists: [(&str, Vec<String>); 2] = [
        (
            "extensions",
            extensions.map(|each| format!("\"{each:?}\"")).collect(),
        ),
        (
            "capabilities",
            capabilities.map(|each| each.0.to_string()).collect(),
        ),
    ];
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    lists
        .map(|(word, list)| format!("{word} = [{}]", list.join(", ")))
        .collect()
}
