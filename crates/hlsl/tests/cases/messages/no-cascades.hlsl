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
