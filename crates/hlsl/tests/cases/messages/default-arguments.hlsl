// options: cs_6_0
int endless(int given = endless()) { return given; } // error
[numthreads(1, 1, 1)] void main() { endless(); }
// ---- result
2: error[recursion]: this default argument needs itself
