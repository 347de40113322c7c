#version 460
int shared_name;
void helper() {}
void main() {}
// ---- file second.comp
#version 460
float shared_name; // error
void helper() {} // error
// ---- result
2:7: error [interface-mismatch]: `shared_name` is declared elsewhere with the type `int`, not `float`
3:6: error [link]: `helper` already has a body in another compilation unit
