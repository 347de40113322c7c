#version 460
layout(binding = 0) writeonly buffer B { float f; };
layout(binding = 1) readonly buffer C { float g; };
void main() {
    float copy = f; // error
    f + 1.0; // error
    g = 1.0; // error
}
// ---- result
5:18: error [not-assignable]: cannot read a `writeonly` variable
6:5: error [not-assignable]: cannot read a `writeonly` variable
7:5: error [not-assignable]: cannot write to a `readonly` variable
