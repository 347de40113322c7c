#version 460
// options: ir
layout(constant_id = 3) const int COUNT = 4;
layout(local_size_x_id = 0) in;
const uint TWICE = uint(COUNT) * 2u;
const float SCALE = float(COUNT) * 0.5;
shared float values[TWICE];
void main() { values[gl_WorkGroupSize.x] = SCALE; }
// ---- result
spec @COUNT = 4 +SpecId(#3)
spec @1 = 1u +SpecId(#0)
global @SCALE: *Private f32
global @values: *Workgroup [f32; u32(IMul u32(IAdd @COUNT, 0u), 2u)] kept
entry GLCompute "main" @main size(@1, 1u, 1u)

fn @main() {
  %1: f32 = ConvertSToF @COUNT
  %2: f32 = FMul %1, 0.5
  Store @SCALE, %2
  %3: *Workgroup f32 = AccessChain @values, @1
  %4: f32 = Load @SCALE
  Store %3, %4
}
