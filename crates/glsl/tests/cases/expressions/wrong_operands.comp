#version 460
layout(binding = 0) uniform U { vec3 u; };
void main() {
    int i; float f; vec2 v; mat3 m; bool b; int list[2];
    i = f; // error
    f = i;
    f % f; // error
    v + u; // error
    m * v; // error
    v < v; // error
    !i; // error
    b + b; // error
    i << f; // error
    i += v; // error
    i ? 1 : 2; // error
    b ? v : u; // error
    v.z; // error
    v.xg; // error
    list[2]; // error
    list[f]; // error
    f[0]; // error
    v.xx = v; // error
    u.x = 1.0; // error
    i + 1 = 2; // error
    vec3(v); // error
    vec2(v, f); // error
    mat2(m, f); // error
    int[3](1, 2); // error
}
// ---- result
5:9: error [type-mismatch]: expected `int`, but this is `float`
7:7: error [type-mismatch]: `%` does not apply to `float` and `float`
8:7: error [type-mismatch]: `+` does not apply to `vec2` and `vec3`
9:7: error [type-mismatch]: `*` does not apply to `mat3` and `vec2`
10:7: error [type-mismatch]: `<` does not apply to `vec2` and `vec2`
11:5: error [type-mismatch]: `!` does not apply to `int`
12:7: error [type-mismatch]: `+` does not apply to `bool` and `bool`
13:7: error [type-mismatch]: `<<` does not apply to `int` and `float`
14:7: error [type-mismatch]: `+=` does not apply to `int` and `vec2`
15:5: error [type-mismatch]: expected `bool`, but this is `int`
16:7: error [type-mismatch]: `?:` does not apply to `vec2` and `vec3`
17:7: error [no-member]: `z` is not a swizzle of `vec2`
18:7: error [no-member]: `xg` is not a swizzle of `vec2`
19:10: error [index]: index 2 is outside `int[2]`
20:10: error [index]: an index must be an integer, not `float`
21:5: error [index]: `float` cannot be indexed
22:7: error [not-assignable]: cannot write to a swizzle that repeats a component
23:7: error [not-assignable]: cannot write to a uniform
24:7: error [not-assignable]: cannot write to a value that is not a variable
25:5: error [constructor]: cannot construct `vec3`: too few components
26:5: error [constructor]: cannot construct `vec2`: too many arguments
27:5: error [constructor]: cannot construct `mat2`: a matrix argument must be the only one
28:5: error [constructor]: `int[3]` takes 3 values, not 2
