#version 300 es
precision highp float;
in vec3 shade;
flat in int side;
out vec4 color;

void main() {
    float buffer = gl_FrontFacing ? 1.0 : 0.5;
    color = vec4(buffer * shade.xy, gl_FragCoord.z, 1.0 - 0.25 * float(side));
}
