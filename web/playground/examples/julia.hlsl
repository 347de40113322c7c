// A Julia set whose constant circles the Mandelbrot set.

cbuffer Frame : register(b0) {
    float2 resolution;
    float time;
};

static const int STEPS = 96;

template <typename T>
vector<T, 2> square(vector<T, 2> z) {
    return vector<T, 2>(z.x * z.x - z.y * z.y, 2 * z.x * z.y);
}

float4 main(float4 position : SV_Position) : SV_Target {
    float2 z = (2 * position.xy - resolution) / resolution.y * 1.1;
    float2 c;
    sincos(2.85 + 0.15 * time, c.y, c.x);
    c *= 0.7885;

    int count = 0;
    while (count < STEPS && dot(z, z) < 256) {
        z = square<float>(z) + c;
        count++;
    }
    if (count == STEPS) return float4(0.02, 0.02, 0.06, 1);

    float escape = sqrt(saturate((count - log2(log2(dot(z, z))) + 3) / STEPS));
    return float4(0.5 - 0.5 * cos(escape * float3(4.0, 5.5, 8.5)), 1);
}
