// It sees this frame of A, and in a strip leaves some frames out.
void mainImage(out vec4 o, vec2 p) {
    if (p.x > 50.0 && iFrame % 3 == 2) discard;
    o = AT(iChannel0, p);
    o.z = AT(iChannel1, p).z + 0.05;
    o.w -= iTimeDelta;
}
