// Interfaces and generics, which leave no trace in the output.

struct Frame {
    float2 resolution;
    float time;
}
ConstantBuffer<Frame> frame;

interface IShape {
    float distanceTo(float2 p);
}

struct Disc : IShape {
    float2 centre;
    float radius;
    float distanceTo(float2 p) { return length(p - centre) - radius; }
}

struct Box : IShape {
    float2 extent;
    float distanceTo(float2 p) {
        let d = abs(p) - extent;
        return length(max(d, 0.0)) + min(max(d.x, d.y), 0.0);
    }
}

float melt<A : IShape, B : IShape>(A a, B b, float2 p) {
    return -log(exp(-9 * a.distanceTo(p)) + exp(-9 * b.distanceTo(p))) / 9;
}

[shader("fragment")]
float4 main(float4 position : SV_Position) : SV_Target {
    let p = (2 * position.xy - frame.resolution) / frame.resolution.y;
    Disc disc = { float2(0.7 * cos(frame.time), -0.3), 0.3 };
    Box box = { float2(0.5, 0.25) };
    let d = melt(disc, box, p);

    let tint = d < 0 ? float3(1.0, 0.6, 0.25) : float3(0.2, 0.45, 0.85);
    let rings = (0.85 + 0.15 * cos(70 * d)) * (1 - 0.7 * exp(-5 * abs(d)));
    return float4(lerp(float3(1), tint * rings, smoothstep(0.0, 0.02, abs(d))), 1);
}
