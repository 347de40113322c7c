#version 460
void twice() {}
void twice() {} // error
int differs();
float differs(); // error
void mode(in int a);
void mode(out int a); // error
void sized(int a[]); // error
void opaque(out sampler2D s); // error
int main() { return 0; } // error
// ---- result
3:6: error [redeclared]: `twice` already has a body
5:7: error [function]: `differs` was declared with another result
7:6: error [function]: `mode` was declared with other parameter qualifiers
8:16: error [function]: a parameter needs all its array sizes
9:27: error [function]: an opaque parameter cannot be `out` or `inout`
10:5: error [function]: `main` takes no parameters and returns `void`
