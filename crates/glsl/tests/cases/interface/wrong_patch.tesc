#version 460
layout(vertices = 3) out;
layout(location = 0) out float scalar; // error
layout(location = 1) out float four[4]; // error
layout(location = 2) out float each[];
void main() {
    each[gl_InvocationID] = 1.0;
    each[0] = 1.0; // error
    if (gl_InvocationID == 0) barrier(); // error
}
// ---- result
3:32: error [array-size]: this must be an array, with an element for each vertex or primitive
4:32: error [array-size]: `four` has 4 elements, but the stage's layout makes 3
8:5: error [not-assignable]: a per-vertex output can be written only at `gl_InvocationID`
9:31: error [control-flow]: `barrier` must be called in `main`, outside all control flow and before any return
