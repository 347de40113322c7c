//! What belongs to particular stages: derivatives, interpolation, streams and meshes. Also printing.

use glisten_caps::Stage;
use glisten_grammar::{MemorySemantics, StorageClass};
use glisten_ir::{Flags, Operand};

use super::Class::*;
use super::*;
use crate::Vendor;
use crate::check::Form;

pub(super) static TABLE: &[Intrinsic] = &[
    whole("ddx", "T", Float, |c, call| derivative(c, call, Op::DPdx)),
    whole("ddy", "T", Float, |c, call| derivative(c, call, Op::DPdy)),
    whole("ddx_coarse", "T", Float, |c, call| {
        derivative(c, call, Op::DPdxCoarse)
    }),
    whole("ddy_coarse", "T", Float, |c, call| {
        derivative(c, call, Op::DPdyCoarse)
    }),
    whole("ddx_fine", "T", Float, |c, call| {
        derivative(c, call, Op::DPdxFine)
    }),
    whole("ddy_fine", "T", Float, |c, call| {
        derivative(c, call, Op::DPdyFine)
    }),
    whole("fwidth", "T", Float, |c, call| {
        derivative(c, call, Op::Fwidth)
    }),
    whole("clip", "T", Float, |c, call| {
        let tests = c.by_rows(call.ty.with(Base::Bool), &call.values, |c, x| {
            c.compare_with(Op::FOrdLessThan, x[0], 0.0)
        });
        let is_outside = c.reduce(Op::LogicalOr, tests);
        c.when(is_outside, |c| c.discard("`clip`", call.span))?;
        call.void()
    }),
    whole("IsHelperLane", "", Any, |c, call| {
        let is_pixel = c.stage().is_none_or(|stage| stage == Stage::Fragment);
        let answer = if !is_pixel {
            c.b.module.bool(false).into()
        } else if c.options.built_in_tells_helpers {
            c.read_built_in(BuiltIn::HelperInvocation, Base::Bool.vector(1))
        } else {
            c.b.op(Op::IsHelperInvocationEXT, ir::Type::BOOL, &[])
        };
        call.scalar(Base::Bool, answer)
    }),
    rows("NonUniformResourceIndex", "T", Number, |c, x| {
        let copy = c.alike(Op::CopyObject, x);
        c.b.flag(copy, Flags::NON_UNIFORM);
        copy
    }),
    whole("CheckAccessFullyMapped", "u", Any, |c, call| {
        call.scalar(
            Base::Bool,
            c.b.op(Op::ImageSparseTexelsResident, ir::Type::BOOL, &call.values),
        )
    }),
    whole("GetAttributeAtVertex", "Tu", Any, |c, call| {
        interpolate(c, call, Op::AccessChain, Some(call.values[1]))
    }),
    whole("EvaluateAttributeCentroid", "T", Float, |c, call| {
        interpolate(c, call, Op::InterpolateAtCentroid, None)
    }),
    whole("EvaluateAttributeAtCentroid", "T", Float, |c, call| {
        interpolate(c, call, Op::InterpolateAtCentroid, None)
    }),
    whole("EvaluateAttributeAtSample", "Ti", Float, |c, call| {
        interpolate(c, call, Op::InterpolateAtSample, Some(call.values[1]))
    }),
    whole("EvaluateAttributeSnapped", "T*", Float, |c, call| {
        // Only the low four bits of each offset count. They are signed sixteenths of a pixel.
        let given = c.implicit(&call.given.terms[1], Base::Int.vector(2))?;
        let raised = c.with_number(Op::ShiftLeftLogical, given, 28.0);
        let wrapped = c.with_number(Op::ShiftRightArithmetic, raised, 28.0);
        let steps = c.convert_scalars(wrapped, ir::Scalar::F32);
        let offset = c.with_number(Op::FMul, steps, 1.0 / 16.0);
        interpolate(c, call, Op::InterpolateAtOffset, Some(offset))
    }),
    whole("SetMeshOutputCounts", "uu", Any, |c, call| {
        c.require_stage(&[Stage::Mesh], "`SetMeshOutputCounts`", call.span)?;
        match c.options.mesh_shading {
            Vendor::Khronos => c.effect(Op::SetMeshOutputsEXT, &call.values),
            Vendor::Nvidia => c.write_built_in(BuiltIn::PrimitiveCountNV, call.values[1]),
        }
        call.void()
    }),
    whole("DispatchMesh", "uuu&", Any, dispatch_mesh),
    whole("printf", "*+", Any, print),
    missing("abort"),
    missing("GetRenderTargetSampleCount"),
    missing("GetRenderTargetSamplePosition"),
];

fn derivative(c: &mut Checker, call: &Call, op: Op) -> Checked<Term> {
    c.require_derivatives(call.given)?;
    let value = c.by_rows(call.ty, &call.values, |c, x| {
        let wide = c.convert_scalars(x[0], ir::Scalar::F32);
        let slope = c.b.op(op, c.b.type_of(wide), &[wide]);
        c.convert_scalars(slope, call.ty.base.scalar())
    });
    call.result(call.ty, value)
}

/// Which input the argument came from is found after inlining.
fn interpolate(c: &mut Checker, call: &Call, op: Op, operand: Option<Value>) -> Checked<Term> {
    c.require_stage(
        &[Stage::Fragment],
        &format!("`{}`", call.given.name),
        call.span,
    )?;
    let value = c.by_rows(call.ty, &call.values[..1], |c, x| {
        let mut args = ir::smallvec![x[0].into(), Operand::Literal(op.0)];
        ir::Operands::extend(&mut args, operand.map(Operand::Value));
        c.b.inst(ir::ops::INTERPOLANT, call.ty.row(), args)
    });
    call.result(call.ty, value)
}

fn dispatch_mesh(c: &mut Checker, call: &Call) -> Checked<Term> {
    c.require_stage(&[Stage::Task], "`DispatchMesh`", call.span)?;
    let payload = &call.given.terms[3];
    c.require_data(payload.ty, payload.span)?;
    c.barrier(MemorySemantics::WorkgroupMemory.0, true);
    if c.options.mesh_shading == Vendor::Nvidia {
        let index = c.read_built_in(BuiltIn::LocalInvocationIndex, Base::Uint.vector(1));
        let is_first = c.compare_with(Op::IEqual, index, 0.0);
        c.when(is_first, |c| {
            let counts = c.vector(&call.values);
            let count = c.reduce(Op::IMul, counts);
            c.write_built_in(BuiltIn::TaskCountNV, count);
            let varying = c.task_memory(payload.ty, StorageClass::Output, payload.span)?;
            c.write_varying(varying, payload, None)
        })?;
        return call.void();
    }
    // A `groupshared` variable later becomes the payload itself.
    let variable = match payload.form {
        Form::Pointer(pointer @ Value::Global(_))
            if c.b.pointee(pointer).0 == StorageClass::Workgroup =>
        {
            pointer
        }
        _ => {
            let copy = c.payload(StorageClass::TaskPayloadWorkgroupEXT, payload.ty);
            let value = c.load(payload)?;
            c.b.store(copy, value);
            copy
        }
    };
    c.effect(
        Op::EmitMeshTasksEXT,
        &[call.values[0], call.values[1], call.values[2], variable],
    );
    c.b.exit(ir::Target::Unreachable, &[]);
    call.void()
}

fn print(c: &mut Checker, call: &Call) -> Checked<Term> {
    let Form::Text(format) = call.given.terms[0].form else {
        return c.no_overload(call.given);
    };
    let mut args: ir::Operands = ir::smallvec![Operand::String(format)];
    for term in &call.given.terms[1..] {
        let term = c.concrete(term)?;
        let ty = c.numeric(&term)?;
        let base = if ty.base == Base::Bool {
            Base::Uint
        } else {
            ty.base
        };
        args.push(c.implicit(&term, ty.with(base))?.into());
    }
    c.b.inst(Op::DebugPrintf, ir::Type::VOID, args);
    call.void()
}

impl Checker<'_> {
    pub(super) fn require_derivatives(&mut self, given: &Arguments) -> Checked<()> {
        let stages = [Stage::Fragment, Stage::Compute, Stage::Mesh, Stage::Task];
        if self.stage().is_none_or(|stage| stages.contains(&stage)) {
            return Ok(());
        }
        self.require_stage(
            &stages,
            &format!("`{}` takes derivatives, and so", given.name),
            given.span,
        )
    }

    /// Which of several streams a parameter stands for is known only after inlining.
    pub(super) fn stream_method(
        &mut self,
        object: &Term,
        stream: Instance,
        given: &Arguments,
    ) -> Checked<Option<Term>> {
        let (vertex, ops) = match given.name {
            "Append" => {
                self.fit("*", Any, given)?;
                (
                    Some(self.converted(&given.terms[0], stream.element)?),
                    [Op::EmitVertex, Op::EmitStreamVertex],
                )
            }
            "RestartStrip" => {
                self.fit("", Any, given)?;
                (None, [Op::EndPrimitive, Op::EndStreamPrimitive])
            }
            _ => return Ok(None),
        };
        let streams = self.interface.streams.clone();
        if streams.iter().all(|known| known.0 != stream.element) {
            self.require_stage(&[], "a stream that is not the entry point's", given.span)?;
        }
        for (number, &(ty, varying)) in (0..).zip(&streams) {
            if ty != stream.element {
                continue;
            }
            let write = |this: &mut Self| {
                vertex
                    .as_ref()
                    .map_or(Ok(()), |vertex| this.write_varying(varying, vertex, None))
            };
            if streams.len() == 1 {
                write(self)?;
                self.effect(ops[0], &[]);
                continue;
            }
            let own = self.load(object)?;
            let number = self.uint(number);
            let is_meant = self.compare(Op::IEqual, own, number);
            self.when(is_meant, |this| {
                write(this).map(|()| this.effect(ops[1], &[number]))
            })?;
        }
        Ok(Some(Term::void(given.span)))
    }
}
