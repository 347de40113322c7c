#version 460
struct Light { float power; };
struct Ray { float reach; } // error

Light sun() { return Light(1.0); }
void main() {
    float a = sin(1.0 // error

    float b;
}
// ---- result
3:28: error [syntax]: expected `;` at the end of this line
  3:28: write ";"
7:22: error [syntax]: expected `)` or `,` at the end of this line
