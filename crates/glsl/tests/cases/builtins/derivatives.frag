#version 460
// options: ir
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_long_vector : require
void main() {
    dFdx(float16_t(gl_FragCoord.x));
    fwidth(vector<float, 5>(gl_FragCoord.y));
}
// ---- result
global @gl_FragCoord: *Input f32x4 +BuiltIn(FragCoord)
entry Fragment "main" @main +OriginUpperLeft

fn @main() {
  %1: *Input f32 = AccessChain @gl_FragCoord, 0u
  %2: f32 = Load %1
  %3: f16 = FConvert %2
  %4: f32 = FConvert %3
  %5: f32 = DPdx %4
  %6: f16 = FConvert %5
  %7: *Input f32 = AccessChain @gl_FragCoord, 1u
  %8: f32 = Load %7
  %9: type<TypeVector f32, #5> = CompositeConstruct %8, %8, %8, %8, %8
  %10: type<TypeVector f32, #5> = Fwidth %9
}
