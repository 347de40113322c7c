#version 460
void first() {
    int a = (1 + ; // error
    a = missing; // error
    a = missing;
    int class; // error
}
void main() {
    flaot b; // error
    b = 1.0;
}
// ---- result
3:18: error [syntax]: expected an expression, not `;`
4:9: error [undeclared]: `missing` is not declared
6:9: error [reserved-name]: `class` is a reserved word
9:5: error [undeclared]: `flaot` is not declared
  9:5: write "float"
