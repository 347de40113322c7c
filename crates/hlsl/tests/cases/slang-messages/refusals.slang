// options: slang
[Differentiable] float square(float x) { return x * x; }
void use() {
    fwd_diff(square); // error
    CoopVec<float, 4> vector; // error
}
// ---- result
4: error[unsupported]: `fwd_diff` is not supported: glisten has no automatic differentiation
5: error[unsupported]: `CoopVec` is not supported: glisten has no cooperative vectors and matrices in Slang
