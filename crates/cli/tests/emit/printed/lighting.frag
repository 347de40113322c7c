#version 450
struct Light { vec3 position; float range; vec3 color; };

layout(set = 0, binding = 0) uniform Scene { mat4 shadow_matrix; Light lights[4]; int count; } scene;
layout(set = 1, binding = 0) uniform sampler2D albedo;
layout(set = 1, binding = 1) uniform sampler2DShadow shadow_map;
layout(constant_id = 3) const bool SHADOWS = true;

layout(location = 0) in vec3 position;
layout(location = 1) in mediump vec3 normal;
layout(location = 2) noperspective in vec2 uv;
layout(location = 0) out vec4 color;

float visibility(sampler2DShadow map) {
    return textureProj(map, scene.shadow_matrix * vec4(position, 1.0));
}

void add_light(Light light, inout vec3 sum) {
    vec3 towards = light.position - position;
    sum += light.color * max(dot(normalize(towards), normal), 0.0) * (1.0 - length(towards) / light.range);
}

void main() {
    vec4 texel = texture(albedo, uv);
    if (texel.a < 0.5) discard;
    vec3 linear = vec3(0.0);
    for (int i = 0; i < scene.count && i < 4; i++) add_light(scene.lights[i], linear);
    color.rgb = texel.rgb * linear * (SHADOWS ? visibility(shadow_map) : 1.0);
    color.a = mod(gl_FragCoord.x, 2.0);
}
