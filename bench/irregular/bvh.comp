// One ray for each pixel, through a bounding volume hierarchy of spheres, with a stack.
#version 450
layout(local_size_x = 8, local_size_y = 8) in;
// A leaf has no children, and is the sphere within its box.
struct Node { vec3 low; uint left; vec3 high; uint right; };
layout(binding = 0) readonly buffer Tree { Node nodes[]; };
layout(binding = 1) writeonly buffer Depth { float depth[]; };
layout(push_constant) uniform Params { uint size; };

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    vec3 origin = vec3(0.5, 0.5, -1.2), direction = normalize(vec3((vec2(pixel) + 0.5) / size - 0.5, 1.3));
    vec3 inverse = 1.0 / direction;
    float nearest = 10.0;
    uint stack[32], top = 0;
    stack[top++] = 0;
    while (top > 0) {
        Node node = nodes[stack[--top]];
        vec3 a = (node.low - origin) * inverse, b = (node.high - origin) * inverse;
        vec3 enter = min(a, b), leave = max(a, b);
        if (max(max(enter.x, enter.y), enter.z) > min(min(leave.x, leave.y), min(leave.z, nearest))) continue;
        if (node.left != 0) {
            stack[top++] = node.right;
            stack[top++] = node.left;
            continue;
        }
        vec3 centre = 0.5 * (node.low + node.high) - origin;
        float radius = 0.5 * (node.high.x - node.low.x), along = dot(centre, direction);
        vec3 aside = centre - along * direction;
        float square = radius * radius - dot(aside, aside);
        if (square > 0.0) nearest = min(nearest, along - sqrt(square));
    }
    depth[pixel.y * size + pixel.x] = nearest;
}
