#version 460
layout(binding = 0) writeonly buffer B { float f; int i; };
float get() { return f; } // warning
void main() {
    vec2 v;
    v.x = sin(f); // warning
    v[i] = 0.0; // warning
    i |= 1;
}
// ---- result
3:22: warning [not-assignable]: cannot read a `writeonly` variable
6:15: warning [not-assignable]: cannot read a `writeonly` variable
7:7: warning [not-assignable]: cannot read a `writeonly` variable
