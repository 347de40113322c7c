// Above is a cube that was drawn, and below one that was given.
void mainImage(out vec4 o, vec2 p) {
    vec2 angle = vec2(6.283, 6.283) * p / iResolution.xy;
    vec3 ray = vec3(sin(angle.x) * sin(angle.y), cos(angle.y), cos(angle.x) * sin(angle.y));
    o = p.y > 0.5 * iResolution.y ? textureLod(iChannel0, ray, 0.0) : textureLod(iChannel1, ray, 0.0);
}
