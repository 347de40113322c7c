// What the task and the mesh shader share: 12 by 7 rings, each of 16 by 8 meshlets.
const vec2 ZOOM = vec2(1.35, 2.4);
struct Payload { uint meshlets[32]; };
taskPayloadSharedEXT Payload payload;

// Gives the texture coordinate.
vec2 surface(uint meshlet, vec2 within, out vec3 position, out vec3 normal) {
    uint ring = meshlet / 128;
    vec2 turns = (vec2(meshlet % 16, meshlet / 16 % 8) + within) / vec2(16.0, 8.0);
    vec3 angles = vec3(6.2831853 * turns, 0.7 * float(ring));
    vec3 s = sin(angles), c = cos(angles);
    mat3 lean = mat3(c.z, 0.0, s.z, 0.0, 1.0, 0.0, -s.z, 0.0, c.z);
    normal = lean * vec3(c.x * c.y, s.x * c.y, s.y);
    vec3 centre = vec3(1.7 * vec2(ring % 12, ring / 12) - vec2(9.35, 5.1), 11.0 + float(ring % 3));
    position = centre + lean * vec3(0.75 * c.x, 0.75 * s.x, 0.0) + 0.33 * normal;
    return turns * vec2(2.0, 1.0);
}
