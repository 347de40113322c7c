#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer B { float data[]; };
void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 8, gl_MatrixUseA> a;
    coopmat<float, gl_ScopeSubgroup, 8, 16, gl_MatrixUseB> b;
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> c;
    coopMatLoad(a, data, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
    c = coopMatMulAdd(a, b, c) * 2.0;
    c = coopMatMulAdd(b, a, c); // error
    a + b; // error
    coopmat<bool, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> d; // error
}
// ---- result
11:9: error [no-overload]: `coopMatMulAdd(coopmat<float, 3, 8, 16, 1>, coopmat<float, 3, 16, 8, 0>, coopmat<float, 3, 16, 16, 2>)` takes an A matrix, a B matrix and an accumulator
12:7: error [type-mismatch]: `+` does not apply to `coopmat<float, 3, 16, 8, 0>` and `coopmat<float, 3, 8, 16, 1>`
13:5: error [declaration]: this type takes a numeric type, a scope, rows, columns and a use
