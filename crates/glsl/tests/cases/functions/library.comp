#version 460
// options: library ir
float imported(float x);
float add(float a, float b) { return a + imported(b); }
int add(int a) { return a; }
// ---- result
fn @add(%a: f32, %b: f32) -> f32 +LinkageAttributes("add(float,float)", Export) {
  %1: f32 = FunctionCall @imported, %b
  %2: f32 = FAdd %a, %1
  return %2
}

fn @add.2(%a: i32) -> i32 +LinkageAttributes("add(int)", Export) {
  return %a
}

fn @imported(%x: f32) -> f32 +LinkageAttributes("imported", Import) {
  return f32(undef)
}
