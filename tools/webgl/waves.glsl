void mainImage(out vec4 o, vec2 p) {
    vec2 uv = p / iChannelResolution[1].xy;
    vec4 b = texture(iChannel1, uv);
    o = vec4(0.5 + 0.4 * texture(iChannel0, uv).x, b.z, -0.05 * b.w, 0);
}
