#version 460
layout(location = 0) out vec4 color // error
struct Light { vec3 place; } // error
void main() {
    float a = 1.0 // error

    // The next statement is not at fault.
    color = vec4(a) // error
}
// ---- result
2:36: error [syntax]: expected `;` at the end of this line
  2:36: write ";"
3:29: error [syntax]: expected `;` at the end of this line
  3:29: write ";"
5:18: error [syntax]: expected `;` at the end of this line
  5:18: write ";"
8:20: error [syntax]: expected `;` at the end of this line
  8:20: write ";"
