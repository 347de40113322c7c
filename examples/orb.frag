// A shiny ball with a fault, which docs/debugger.md finds.

float highlight(vec3 normal, vec3 light, float shininess) {
    vec3 mirrored = reflect(-light, normal);
    return pow(mirrored.z, shininess);
}

void mainImage(out vec4 color, vec2 pixel) {
    vec2 place = (2.0 * pixel - iResolution.xy) / iResolution.y * 1.15;
    float height = 1.0 - dot(place, place);
    color = vec4(0.85, 0.88, 0.92, 1.0);
    if (height > 0.0) {
        vec3 normal = vec3(place, sqrt(height));
        vec3 light = normalize(vec3(-0.4, 0.5, 0.8));
        float diffuse = 0.2 + 0.8 * max(dot(normal, light), 0.0);
        color.rgb = vec3(0.9, 0.3, 0.1) * diffuse + highlight(normal, light, 12.5);
    }
}
