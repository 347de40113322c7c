//! Describes a program's functions to a caller who writes the GLSL that calls one.

use super::{Function, Program, Storage, Ty};

#[derive(Clone, Debug)]
pub struct Callable {
    /// As in `luma(vec3)`.
    pub signature: String,
    pub parameters: Vec<Parameter>,
    /// It has no name.
    pub result: Option<Parameter>,
    /// Whether it takes no sampler, image or the like.
    pub takes_values: bool,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    /// As GLSL spells it.
    pub ty: String,
    pub is_read: bool,
    pub is_written: bool,
}

impl Program {
    /// Each function that has a body, with its name.
    pub fn callables(&self) -> impl Iterator<Item = (&str, Callable)> {
        self.functions
            .iter()
            .filter(|(id, function)| {
                function.body.is_some() && !self.capabilities.is_specialization(*id)
            })
            .map(|(_, function)| (self.name(function.name), self.callable(function)))
    }

    fn callable(&self, function: &Function) -> Callable {
        let variables = || function.params.iter().map(|&id| &self.vars[id]);
        let mut parameters = Vec::new();
        for (index, variable) in variables().enumerate() {
            let storage = variable.qualifiers.storage;
            parameters.push(Parameter {
                name: match variable.name {
                    Some(name) => self.name(name).into(),
                    None => format!("_{index}"),
                },
                ty: self.spell(variable.ty),
                is_read: storage != Storage::Out,
                is_written: matches!(storage, Storage::Out | Storage::InOut),
            });
        }
        let types: Vec<&str> = parameters.iter().map(|each| &each.ty[..]).collect();
        Callable {
            signature: format!("{}({})", self.name(function.name), types.join(", ")),
            parameters,
            result: (function.result != Ty::Void).then(|| Parameter {
                name: String::new(),
                ty: self.spell(function.result),
                is_read: false,
                is_written: true,
            }),
            takes_values: !variables().any(|variable| self.types.has_opaque(variable.ty)),
        }
    }
}
