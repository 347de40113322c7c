// It adds to its last frame, and marks each face's first rows.
void mainCubemap(out vec4 o, vec2 p, vec3 origin, vec3 ray) {
    o = 0.5 * texture(iChannel0, ray) + vec4(0.25 + 0.25 * ray + origin, 1);
    o.g += 0.2 * smoothstep(0.5, 0.0, p.y / iResolution.y);
}
