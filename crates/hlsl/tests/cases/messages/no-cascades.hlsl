// options: ps_6_0
struct Light { flaot3 direction; float power; }; // error
Light sun;
float shade(Light light) { return light.power * light.direction.x; }
float4 main(float2 uv : UV) : SV_Target {
    float brightness = 1;
    const float dim = brightnes * 0.5; // error
    float other = dim + shade(sun);
    float3 short = uv; // error
    float one = uv; // warning
    uv.xx = 0; // error
    if (uv > 0) { // error
        break; // error
    }
    return later(); // error
}
float later() { return lerp(1, 2); } // error
// ---- result
2: error[undeclared]: `flaot3` is not declared
7: error[undeclared]: `brightnes` is not declared
  7: did you mean `brightness`?
9: error[type-mismatch]: cannot convert `float2` to `float3`
10: warning[type-mismatch]: `float2` is truncated to `float`
11: error[not-assignable]: a swizzle that names a component twice cannot be written
12: error[type-mismatch]: a condition must be a scalar, but this is `bool2`; use `any` or `all`
13: error[control-flow]: `break` is not in a loop or a `switch`
15: error[undeclared]: `later` is not declared
  17: it is declared here, after its use
17: error[no-overload]: no overload of `lerp` takes `(int, int)`
