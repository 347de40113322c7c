#version 310 es
// options: ir
#extension GL_EXT_gpu_shader5 : require
layout(location = 0) in mediump float low;
layout(location = 1) in highp float high;
layout(location = 0) out highp float color;
void main() {
    highp float product = high * high;
    precise highp float sum = product + high;
    color = sum + low * low;
}
// ---- result
global @low: *Input f32 kept +Location(#0) +RelaxedPrecision
global @high: *Input f32 kept +Location(#1)
global @color: *Output f32 kept +Location(#0)
entry Fragment "main" @main interface(@low, @high, @color) +OriginUpperLeft

fn @main() {
  %1: f32 = Load @high
  %2: f32 = Load @high
  %product: f32 +NoContraction = FMul %1, %2
  %3: f32 = Load @high
  %sum: f32 +NoContraction = FAdd %product, %3
  %4: f32 +RelaxedPrecision = Load @low
  %5: f32 +RelaxedPrecision = Load @low
  %6: f32 +RelaxedPrecision = FMul %4, %5
  %7: f32 = FAdd %sum, %6
  Store @color, %7
}
