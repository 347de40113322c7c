#version 450
// Names that differ from the fragment shader's, a block, a matrix, shared locations and an output that nothing reads.
layout(location = 0) in vec2 corner;
layout(location = 0) out float unread;
layout(location = 1) out Lit { vec2 place; flat int material; } lit;
layout(location = 3) out mat2 turn;
layout(location = 5, component = 0) out float first;
layout(location = 5, component = 1) out vec2 rest;
void main() {
    unread = 9.0;
    lit.place = corner * 0.5 + 0.5;
    lit.material = 3;
    turn = mat2(0.1, 0.2 + corner.x * 0.1, 0.3, 0.4);
    first = corner.y * 0.1;
    rest = corner.yx * 0.2;
    gl_Position = vec4(corner, 0.5, 1.0) * (2.0 + corner.x);
}
