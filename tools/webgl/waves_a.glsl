// A height and a speed, from its own last frame and that of B. They leave the range from 0 to 1.
void mainImage(out vec4 o, vec2 p) {
    vec4 here = AT(iChannel0, p);
    vec2 step = 1.0 / iResolution.xy, uv = p * step;
    float around;
    for (int i = -1; i <= 1; i += 2)
        around += texture(iChannel0, uv + vec2(i, 0) * step).x + texture(iChannel0, uv + vec2(0, i) * step).x;
    o.y = here.y + 0.4 * (around - 4.0 * here.x);
    o.x = iFrame == 0 ? 4.0 * drop(p) : here.x + o.y;
    o.w = AT(iChannel1, p).w - 1.0;
}
