#version 110
// options: no-spirv
attribute vec4 place;
varying vec4 color;
void main() {
    gl_Position = gl_ModelViewProjectionMatrix * place;
    float f = 1; // error
    int i = 1 << 2; // error
    uint u; // error
    float list[2] = float[2](0.0, 1.0); // error
}
// ---- result
7:15: error [type-mismatch]: expected `float`, but this is `int`
8:15: error [unavailable]: `<<` needs `#version 130`
9:5: error [unavailable]: `uint` needs `#version 130`
10:11: error [unavailable]: initializing an array needs `#version 120`
10:21: error [unavailable]: an array constructor needs `#version 120`
10:26: error [unavailable]: an array size after a type needs `#version 120`
