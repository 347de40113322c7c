//! A program's types, constants, blocks and entry point, and the data that it is given.

use super::statement::{INEXACT, Place};
use super::{Generator, Mode};
use crate::layout::{Packing, Rules};
use crate::program::{GROUPS, Output, Program, Specialized};
use crate::types::{self, Scalar, Type, UINT};

const PRELUDE: &str = "#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_vote : require
#define tame(T, x) (fract(floor((x) * T(4)) * T(0.03125)) * T(8) - T(4))
#define id (gl_WorkGroupID.x * SIZE + gl_LocalInvocationIndex)
layout(binding = 0) readonly buffer Given { uint given[]; };
layout(binding = 0) readonly buffer Quads { uvec4 quads[]; };
layout(binding = 1) buffer Results { uint64_t wide; float real; int least; uint sums[4]; uint result[]; };
layout(binding = 2) buffer Inexact { float inexact[]; };
uint trail = 1u;
";
/// The words of `given`.
const GIVEN: usize = 1024;
/// The words of `Results` before `result`, and those of `result` that an invocation owns.
const RESULTS: [usize; 2] = [8, 4];
/// The most scalars in one type.
const LEAVES: usize = 16;
const WORKGROUP_SIZES: &[[usize; 3]] = &[
    [1, 1, 1],
    [5, 1, 1],
    [8, 1, 1],
    [16, 1, 1],
    [8, 4, 1],
    [24, 1, 1],
    [3, 3, 2],
    [16, 3, 1],
    [70, 1, 1],
];

impl Generator {
    pub(super) fn program(mut self, seed: u64) -> Program {
        let mut program = Program {
            seed,
            source: PRELUDE.to_string() + &self.choose_types(),
            memory: Default::default(),
            push_constants: Vec::new(),
            specialization: Vec::new(),
            uses_subgroups: self.uses_subgroups,
            suits_hlsl: self.suits_hlsl,
            outputs: Vec::new(),
        };
        let invocations = GROUPS as usize * self.workgroup(&mut program);
        self.constants(&mut program);
        self.blocks(&mut program, invocations);
        self.declare("id", &UINT, Mode::Varying, false);
        self.declare(
            "gl_LocalInvocationID",
            &Type::Vector(Scalar::U32, 3),
            Mode::Varying,
            false,
        );
        self.declare("gl_WorkGroupID.x", &UINT, Mode::Uniform, false);
        self.declare("trail", &UINT, Mode::Varying, true);
        let mut code = self.variable(Mode::Constant);
        code.extend((0..self.random.usize(..3)).map(|_| self.function()));
        code += &self.main();
        program.source.extend(self.tamed.iter().map(|ty| {
            let columns = ty
                .parts()
                .into_iter()
                .map(|(at, column)| format!("tame({column}, m{at})"));
            format!(
                "{ty} tamed({ty} m) {{ return {ty}({}); }}\n",
                columns.collect::<Vec<_>>().join(", ")
            )
        }));
        program.source += &code;
        self.plain_buffers(&mut program, invocations);
        program
    }

    /// Returns the declarations of the structs among them.
    fn choose_types(&mut self) -> String {
        self.types = vec![UINT];
        for scalar in self.scalars.clone() {
            let size = self.pick(&[1, 1, 2, 3, 4]);
            self.types.push(Type::Vector(scalar, size));
        }
        let mut declarations = String::new();
        for number in 0..3 {
            let [first, second] = [(); 2].map(|()| self.random.usize(2..=4));
            let ty = match self.random.u32(..3) {
                0 => Type::Matrix {
                    scalar: self.scalar_of(types::FLOATS),
                    columns: first,
                    rows: second,
                },
                1 => Type::Array(self.any_type().into(), first),
                _ => Type::Struct(
                    number,
                    (1..first + second / 4).map(|_| self.any_type()).collect(),
                ),
            };
            if ty.leaves().len() <= LEAVES {
                if let Type::Struct(..) = ty {
                    declarations += &format!("struct {ty} {{ {}}};\n", members(&ty));
                }
                self.types.push(ty);
            }
        }
        declarations
    }

    /// Returns its size.
    fn workgroup(&mut self, program: &mut Program) -> usize {
        let [x, y, z] = self.pick(WORKGROUP_SIZES);
        let width = if self.one_in(3) {
            program.specialization.push(Specialized {
                id: 9,
                bits: x as u64,
                scalar: Scalar::U32,
            });
            "local_size_x_id = 9".into()
        } else {
            format!("local_size_x = {x}")
        };
        program.source += &format!(
            "layout({width}, local_size_y = {y}, local_size_z = {z}) in; // kept\nconst uint SIZE = gl_WorkGroupSize.x * {}u;\n",
            y * z
        );
        x * y * z
    }

    fn constants(&mut self, program: &mut Program) {
        for id in 0..2 {
            let name = self.name("c");
            let ty = self.any_type();
            program.source += &format!(
                "const {ty} {name} = {};\n",
                self.initializer(&ty, Mode::Constant)
            );
            self.declare(&name, &ty, Mode::Constant, false);

            let name = self.name("s");
            let scalar = self.scalar_of(types::ALL);
            let ty = Type::Vector(scalar, 1);
            let default = self.literal(scalar);
            program.source +=
                &format!("layout(constant_id = {id}) const {ty} {name} = {default};\n");
            // After a comma it is no constant, of whose built-in functions glslang makes invalid modules.
            self.declare(&format!("(0, {name})"), &ty, Mode::Uniform, false);
            if !self.one_in(3) {
                let bits = self.bits(scalar);
                program
                    .specialization
                    .push(Specialized { id, bits, scalar });
            }
            if !scalar.is_float() {
                let forms = [
                    "uint(s) * 3u + 1u",
                    "uint(s) >> 2 ^ ~uint(s)",
                    "int(s) < 5 ? 7u : uint(s) % 9u",
                    "(uvec3(uint(s), 5u, SIZE).zxy - 2u).y / 3u",
                    "uint(bool(s) && SIZE > 8u) | uint(-int(s) << 4)",
                ];
                let derived = self.name("s");
                let value = self.pick(&forms).replace("(s)", &format!("({name})"));
                program.source += &format!("const uint {derived} = {value};\n");
                self.declare(&format!("(0, {derived})"), &UINT, Mode::Uniform, false);
            }
        }
    }

    /// A record for each invocation, a uniform block and push constants, each of some types in some layout.
    fn blocks(&mut self, program: &mut Program, invocations: usize) {
        let (record, rules) = self.block_type(3);
        program.source += &format!(
            "struct {record} {{ {}}};\nlayout(binding = 3, {}) buffer Records {{ {record} records[]; }};\n",
            members(&record),
            rules.qualifiers()
        );
        self.declare("records[id]", &record, Mode::Varying, true);
        let records = Type::Array(record.into(), invocations);
        program.memory[3] = self.data(&records, rules);
        // A run-time array ends at a whole stride.
        program.memory[3].extend([0; 8]);
        let output = |(offset, scalar)| Output {
            binding: 3,
            offset,
            scalar,
            tolerance: 0.0,
        };
        program
            .outputs
            .extend(rules.layout(&records).fields.into_iter().map(output));

        let blocks = [
            (
                "binding = 4",
                "Uniforms",
                "uniforms",
                2,
                &mut program.memory[4],
            ),
            (
                "push_constant",
                "Pushed",
                "pushed",
                1,
                &mut program.push_constants,
            ),
        ];
        for (place, block, name, count, bytes) in blocks {
            let (ty, rules) = self.block_type(count);
            let layout = format!("layout({place}, {})", rules.qualifiers());
            program.source += &format!("{layout} uniform {block} {{ {}}} {name};\n", members(&ty));
            for (member, ty) in ty.parts() {
                self.declare(&format!("{name}{member}"), &ty, Mode::Uniform, false);
            }
            *bytes = self.data(&ty, rules);
        }
    }

    fn block_type(&mut self, members: usize) -> (Type, Rules) {
        let packing = self.pick(&[Packing::Std140, Packing::Std430, Packing::Scalar]);
        let rules = Rules {
            packing,
            is_row_major: self.random.bool(),
        };
        (
            Type::Struct(9, (0..members).map(|_| self.any_type()).collect()),
            rules,
        )
    }

    /// Values of a type, between padding that would be no tame float.
    fn data(&mut self, ty: &Type, rules: Rules) -> Vec<u8> {
        let layout = rules.layout(ty);
        let mut bytes = vec![0xff; layout.size.next_multiple_of(16)];
        for (offset, scalar) in layout.fields {
            bytes[offset..][..scalar.bytes()]
                .copy_from_slice(&self.bits(scalar).to_le_bytes()[..scalar.bytes()]);
        }
        bytes
    }

    fn plain_buffers(&mut self, program: &mut Program, invocations: usize) {
        program.memory[0] = (0..GIVEN)
            .flat_map(|_| (self.bits(Scalar::U32) as u32).to_le_bytes())
            .collect();
        let words = RESULTS[0] + RESULTS[1] * invocations;
        (program.memory[1], program.memory[2]) =
            (vec![0; 4 * words], vec![0; 4 * INEXACT * invocations]);
        let word = |at| Output {
            binding: 1,
            offset: 4 * at,
            scalar: Scalar::U32,
            tolerance: 0.0,
        };
        program.outputs.extend((0..words).map(word));
        for (slot, &tolerance) in self.tolerances.iter().enumerate() {
            let offsets = (0..invocations).map(|id| 4 * (id * INEXACT + slot));
            program.outputs.extend(offsets.map(|offset| Output {
                binding: 2,
                offset,
                scalar: Scalar::F32,
                tolerance,
            }));
        }
    }

    fn main(&mut self) -> String {
        let mut text = "void main() {\n".to_string();
        if self.one_in(3) {
            let ty = self.any_type();
            text = format!(
                "shared {ty} cells[SIZE];\nshared uint counts[2];\n{text}cells[gl_LocalInvocationIndex] = {}; \
                 if (gl_LocalInvocationIndex == 0u) counts = uint[](0u, 5u); barrier(); // kept\n",
                self.expression(&ty, Mode::Varying, 1)
            );
            self.declare("cells[gl_LocalInvocationIndex]", &ty, Mode::Varying, true);
            self.cell = Some(ty);
        }
        let place = Place::main(self.cell.is_some());
        text.extend((0..3).map(|_| self.variable(Mode::Varying)));
        text.extend((0..3).map(|_| self.statement(place)));
        for variable in self
            .variables
            .iter()
            .filter(|each| each.is_writable && each.name != "records[id]")
        {
            text += &statement_hashing(&variable.name, &variable.ty);
        }
        if self.cell.is_some() {
            text += "barrier(); trail += counts[0] ^ counts[1];\n";
        }
        text + "result[id * 4u] = trail;\n}\n"
    }
}

fn members(ty: &Type) -> String {
    ty.parts()
        .iter()
        .map(|(member, ty)| format!("{ty} {}; ", &member[1..]))
        .collect()
}

/// Mixes every scalar of a variable into `trail`.
pub(super) fn statement_hashing(name: &str, ty: &Type) -> String {
    let word = |(suffix, scalar): (String, Scalar)| match scalar {
        _ if scalar.is_float() => format!("uint(int(float({name}{suffix}) * 4.0))"),
        Scalar::I64 | Scalar::U64 => {
            format!("uint({name}{suffix}) + 3u * uint({name}{suffix} >> 32)")
        }
        _ => format!("uint({name}{suffix})"),
    };
    let mixed = ty
        .leaves()
        .into_iter()
        .map(word)
        .fold("trail".into(), |sum, word| {
            format!("({sum}) * 31u + {word}")
        });
    format!("trail = {mixed};\n")
}
