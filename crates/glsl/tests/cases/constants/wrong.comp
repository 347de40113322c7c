#version 460
layout(constant_id = 0) const int A = 1;
layout(constant_id = 0) const int B = 1; // error
layout(constant_id = 1) const vec2 C = vec2(1); // error
const int D; // error
int variable;
const int E = variable; // error
int empty[0]; // error
int negative[-1]; // error
int unknown[variable]; // error
int big = 0x100000000; // error
int octal = 09; // error
void main() {}
// ---- result
3:35: error [numbering]: specialization constant id 0 is already used
4:36: error [not-constant]: a specialization constant must be a scalar with a constant initializer
5:11: error [declaration]: a constant needs an initializer
7:15: error [not-constant]: a global constant needs a constant initializer
8:11: error [array-size]: an array's size must be greater than zero
9:14: error [not-constant]: an array's size must not be negative
10:13: error [not-constant]: an array's size must be a constant integer expression
11:11: error [literal]: `0x100000000` does not fit in 32 bits
12:13: error [literal]: `09` is not a valid number
