// What a ray finds where it ends.

layout(binding = 0) uniform accelerationStructureEXT scene;

struct Vertex { vec3 position; float material; vec3 normal; float unused; };
layout(binding = 2, std430) readonly buffer Vertices { Vertex vertices[]; };
layout(binding = 3, std430) readonly buffer Indices { uint indices[]; };

// The distance is negative where the ray met nothing.
struct Surface { vec3 normal; float distance; int material; };

Surface surface_at(int triangle, vec2 weights, float distance) {
    Vertex a = vertices[indices[3 * triangle]];
    Vertex b = vertices[indices[3 * triangle + 1]];
    Vertex c = vertices[indices[3 * triangle + 2]];
    vec3 normal = (1.0 - weights.x - weights.y) * a.normal + weights.x * b.normal + weights.y * c.normal;
    return Surface(normalize(normal), distance, int(a.material));
}
