#version 450
// Facets whose normals come from derivatives.
//     glisten render examples/gem.frag --vertex examples/gem.vert --mesh examples/gem.obj --samples 4 -o gem.png
layout(binding = 1) uniform Camera { vec3 eye; };
layout(location = 0) in vec3 world;
layout(location = 0) out vec4 color;

void main() {
    vec3 normal = normalize(cross(dFdy(world), dFdx(world))), ray = normalize(world - eye);
    vec3 inside = refract(ray, normal, 0.55), mirrored = reflect(ray, normal);
    vec3 fire = 0.5 + 0.5 * cos(9.0 * dot(inside, vec3(1.0, 0.6, -0.4)) + 3.0 * world.y + vec3(0.0, 0.9, 1.8));
    float sparkle = pow(max(dot(mirrored, normalize(vec3(-0.3, 0.8, 0.5))), 0.0), 12.0);
    color = vec4(fire * vec3(0.35, 0.75, 1.0) + 0.25 * max(normal.y, 0.0) + sparkle, 1.0);
}
