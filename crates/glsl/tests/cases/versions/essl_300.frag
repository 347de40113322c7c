#version 300 es
// options: no-spirv
float unqualified; // error
precision mediump float;
uniform sampler3D volume; // error
varying vec2 old; // error
out vec4 color;
float sin(int x); // error
void main() {
    color.x = 1; // error
    gl_FragColor = color; // error
}
// ---- result
3:1: error [precision]: `float` has no default precision here, so one must be given
5:1: error [precision]: `sampler3D` has no default precision here, so one must be given
6:1: error [unavailable]: `varying` was removed in version 300 es
8:7: error [function]: the built-in function `sin` cannot be overloaded
10:15: error [type-mismatch]: expected `float`, but this is `int`
11:5: error [unavailable]: `gl_FragColor` was removed in version 300 es
