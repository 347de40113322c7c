//! Walks every row of the tables.

use glisten_base::{Sources, Span};
use glisten_caps::{GlslExtension, Stage};
use glisten_grammar::{Category, Op};

use super::*;
use crate::dialect::{Behavior, Dialect};
use crate::tree::numeric_types::spell_numeric;
use crate::tree::type_names::spell_opaque;
use crate::{Include, IncludeKind, Includer, LowerOptions, Options, Session, Version};

struct NoFiles;

impl Includer for NoFiles {
    fn include(&self, _: &str, _: IncludeKind, _: &str) -> Result<Include, String> {
        Err("there are no files".into())
    }
}

fn rows() -> impl Iterator<Item = &'static Builtin> {
    TABLES.iter().copied().flatten()
}

#[test]
fn every_row_is_found_by_its_name_and_has_ops_that_exist() {
    assert!(
        rows().count() < SLOTS / 2,
        "the index is too full to be fast"
    );
    for row in rows() {
        assert!(
            overloads(row.name)
                .iter()
                .any(|&found| std::ptr::eq(found, row)),
            "{}",
            row.name
        );
        assert!(row.ops.iter().all(|op| op.info().is_some()), "{}", row.name);
        let has_own_code = matches!(row.form, Form::Custom(_) | Form::Lookup(_));
        assert!(
            has_own_code
                || row
                    .scalars
                    .iter()
                    .all(|scalar| row.op_on(scalar) != Op::Nop),
            "{}",
            row.name
        );
    }
    assert!(overloads("textur").is_empty());
}

/// A call of a row's overload with the widest dimensions, after the declarations that it needs.
fn call(row: &Builtin, scalar: Scalar) -> Option<String> {
    let shapes = [(3, 1), (3, 3)].map(|(rows, columns)| Shape {
        scalar,
        rows,
        columns,
    });
    let generic = shapes.into_iter().find(|&shape| {
        row.params
            .iter()
            .chain([&row.result])
            .all(|p| p.instantiate(shape).is_some())
    })?;
    let mut locals = String::new();
    let mut args = Vec::new();
    for (index, pattern) in row.params.iter().enumerate() {
        let ty = match pattern.instantiate(generic)? {
            Ty::Numeric(shape) => spell_numeric(shape),
            Ty::Opaque(Opaque::AccelerationStructure) => {
                args.push("scene".into());
                continue;
            }
            Ty::Opaque(opaque) if opaque.is_local() => spell_opaque(opaque),
            _ => return None,
        };
        let size = if pattern.length > 0 {
            format!("[{}]", pattern.length)
        } else {
            String::new()
        };
        args.push(match pattern.mode {
            Mode::Interpolant | Mode::Location(_) => return None,
            Mode::In | Mode::Out | Mode::Handle => {
                locals += &format!("{ty} a{index}{size}; ");
                format!("a{index}")
            }
            _ => format!("{ty}(1)"),
        });
    }
    Some(format!(
        "{{ {locals}{}({}); }}\n",
        row.name,
        args.join(", ")
    ))
}

/// Rows with rules, and the few that need globals of their own, are called by the command's tests.
#[test]
fn every_row_with_patterns_compiles_to_its_ops_operands() {
    let options = Options::default();
    let stages = [Stage::Compute, Stage::Fragment, Stage::Raygen];
    let mut pending: Vec<&Builtin> = rows()
        .filter(|row| row.rule.is_none() && !row.name.contains("nterlock"))
        .collect();
    let mut count = 0;
    for stage in stages {
        let mut dialect = Dialect {
            version: Version::new(460, None).unwrap(),
            ..Dialect::new(stage, &options)
        };
        let skipped = [
            EXT_mesh_shader,
            NV_mesh_shader,
            KHR_compute_shader_derivatives,
            GLISTEN_capabilities,
            ARB_bindless_texture,
            NV_gpu_shader5,
            EXT_descriptor_heap,
        ];
        let extensions: Vec<_> = GlslExtension::ALL
            .iter()
            .filter(|&&e| !skipped.contains(&e))
            .collect();
        for &&e in &extensions {
            dialect.set_extension(e, Behavior::Enable);
        }
        let mut text: String = extensions
            .iter()
            .map(|e| format!("#extension {} : enable\n", e.name()))
            .collect();
        text = format!(
            "#version 460\n{text}layout(binding = 0) uniform accelerationStructureEXT scene;\nvoid main() {{\n"
        );
        for row in pending.extract_if(.., |row| {
            dialect.allows(row.gate) && !row.name.contains("yuv")
        }) {
            text.extend(
                row.scalars
                    .iter()
                    .filter_map(|scalar| call(row, scalar))
                    .inspect(|_| count += 1),
            );
        }
        let mut sources = Sources::default();
        let mut diagnostics = Vec::new();
        let file = sources
            .add("rows".into(), (text + "}\n").into(), Span::NONE)
            .unwrap();
        let mut session = Session {
            options: &options,
            includer: &NoFiles,
            sources: &mut sources,
            diagnostics: &mut diagnostics,
        };
        let mut program = crate::parse(&mut session, stage, &[file]);
        crate::link(&mut program, &options, &mut diagnostics);
        diagnostics.retain(|diagnostic| diagnostic.severity == glisten_base::Severity::Error);
        assert!(diagnostics.is_empty(), "{diagnostics:#?}");
        let lowering = LowerOptions {
            entry_name: "main".into(),
            ..Default::default()
        };
        let module = crate::lower(&program, &lowering, &mut diagnostics);
        assert_eq!(glisten_ir::validate(&module), Vec::<String>::new());
        for inst in module
            .functions
            .values()
            .flat_map(|func| func.insts.values())
        {
            let Some(info) = inst.op.info() else { continue };
            let mut kinds = glisten_grammar::OperandKinds::new(info.inputs());
            let fits = |arg: &glisten_ir::Operand| {
                kinds.next().is_some_and(|kind| {
                    (kind.category() == Category::Id) != arg.as_literal().is_some()
                })
            };
            assert!(inst.args.iter().all(fits) && kinds.may_end(), "{inst:?}");
        }
    }
    assert!(count > 1000, "only {count} overloads were called");
}
