#define AT(channel, p) texelFetch(channel, ivec2(p), 0)

float drop(vec2 p) { return smoothstep(6.0, 2.0, distance(p, iResolution.xy * vec2(0.3, 0.7))); }
