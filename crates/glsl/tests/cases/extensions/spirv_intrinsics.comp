#version 460
// options: ir
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(set = "GLSL.std.450", id = 4) float magnitude(float x);
spirv_execution_mode(capabilities = [4464], 4459, 32);
void main() { magnitude(-1.0); }
// ---- result
entry GLCompute "main" @main size(1u, 1u, 1u) +DenormPreserve(#32)

fn @main() {
  %1: f32 = FAbs -1.0
}
