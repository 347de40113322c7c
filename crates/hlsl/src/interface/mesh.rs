//! The parameters of a mesh shader: its vertices, indices, primitives and payload.

use super::plan::{Ports, Source};
use super::semantics::*;
use super::signature::Item;
use super::*;
use crate::Vendor;
use crate::check::Direction;
use crate::syntax::{self, Modifier};

impl<'a> Checker<'a> {
    pub(super) fn mesh_topology(
        &mut self,
        syntax: &'a syntax::Function,
        ports: &mut Ports<'a>,
    ) -> Checked<()> {
        let attribute = self.required_attribute(syntax, "outputtopology")?;
        let (mode, corners) = match self
            .attribute_text(&syntax.attributes, "outputtopology")?
            .map_or("", |found| found.0)
        {
            "point" => (ExecutionMode::OutputPoints, 1),
            "line" => (ExecutionMode::OutputLinesEXT, 2),
            "triangle" => (ExecutionMode::OutputTrianglesEXT, 3),
            _ => {
                return self.fail(
                    Code::Attribute,
                    attribute.name.span,
                    "a mesh's topology is `point`, `line` or `triangle`",
                );
            }
        };
        ports.signature.modes.add(mode, &[]);
        ports.corners = corners;
        Ok(())
    }

    pub(super) fn mesh_source(
        &mut self,
        item: Item<'a>,
        each: Item<'a>,
        direction: Direction,
        start: Span,
        ports: &mut Ports<'a>,
    ) -> Checked<Option<Source>> {
        let roles = [
            Modifier::Vertices,
            Modifier::Indices,
            Modifier::Primitives,
            Modifier::Payload,
        ];
        let Some(role) = roles.into_iter().find(|&role| item.modifiers.has(role)) else {
            return Ok(None);
        };
        let word = format!("{role:?}").to_lowercase();
        if (direction == Direction::In) != (role == Modifier::Payload) {
            let wanted = if role == Modifier::Payload {
                "in"
            } else {
                "out"
            };
            return self.fail(
                Code::Qualifier,
                start,
                format!("`{word}` must be an `{wanted}` parameter"),
            );
        }
        if ports.mesh_arrays.iter().any(|known| known.0 == role) {
            return self.fail(
                Code::Redeclared,
                item.span,
                format!("only one parameter can be `{word}`"),
            );
        }
        ports.mesh_arrays.push((role, each.count.unwrap_or(0)));
        if role == Modifier::Payload {
            self.require_data(item.ty, item.span)?;
            if self.options.mesh_shading == Vendor::Nvidia {
                return Ok(Some(Source::Varyings {
                    input: Some(self.task_memory(item.ty, StorageClass::Input, item.span)?),
                    output: None,
                }));
            }
            let variable = self.payload(StorageClass::TaskPayloadWorkgroupEXT, item.ty);
            return Ok(Some(Source::Place(Form::Pointer(variable))));
        }
        let is_nested = matches!(each.ty, Ty::Array(_));
        let count = match each.count {
            Some(count) if !is_nested => count,
            _ => {
                let message = format!("`{word}` must be an array of one dimension");
                return self.fail(Code::ArraySize, item.span, message);
            }
        };
        let varying = match role {
            Modifier::Indices => {
                let wanted = Base::Uint.vector(ports.corners);
                if self
                    .types
                    .numeric(each.ty)
                    .is_none_or(|own| !own.base.is_integer() || own.count() != ports.corners)
                {
                    return self.fail(
                        Code::TypeMismatch,
                        item.span,
                        format!(
                            "the indices of this topology are `{}`",
                            self.spell(wanted.ty())
                        ),
                    );
                }
                self.add_indices(&mut ports.signature, ports.corners, count)
            }
            Modifier::Vertices => self.add_varying(
                &mut ports.signature,
                Item {
                    point: MS_VERTEX_OUT,
                    ..each
                },
            )?,
            _ => self.add_varying(
                &mut ports.signature,
                Item {
                    point: MS_PRIMITIVE_OUT,
                    ..each
                },
            )?,
        };
        Ok(Some(Source::Place(Form::Vertices(varying))))
    }

    pub(super) fn mesh_sizes(
        &mut self,
        syntax: &'a syntax::Function,
        ports: &mut Ports<'a>,
    ) -> Checked<()> {
        let length = |role| {
            ports
                .mesh_arrays
                .iter()
                .find(|known| known.0 == role)
                .map(|known| known.1)
        };
        let (Some(vertices), Some(primitives)) =
            (length(Modifier::Vertices), length(Modifier::Indices))
        else {
            return self.fail(
                Code::Function,
                syntax.path.span,
                "a mesh shader needs a parameter for its `vertices` and one for its `indices`",
            );
        };
        if length(Modifier::Primitives).is_some_and(|length| length != primitives) {
            return self.fail(
                Code::ArraySize,
                syntax.path.span,
                "the arrays of `primitives` and of `indices` must have one length",
            );
        }
        ports
            .signature
            .modes
            .add(ExecutionMode::OutputVertices, &[vertices]);
        ports
            .signature
            .modes
            .add(ExecutionMode::OutputPrimitivesEXT, &[primitives]);
        Ok(())
    }
}
