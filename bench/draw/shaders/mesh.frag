#version 450
// A trilinear texture under Blinn-Phong lighting.
layout(binding = 0) uniform sampler2D albedo;
layout(location = 0) in vec3 viewPosition;
layout(location = 1) in vec3 viewNormal;
layout(location = 2) in vec2 texCoord;
layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(viewNormal), toLight = normalize(vec3(-4.0, -5.0, 0.0) - viewPosition);
    vec3 halfway = normalize(toLight - normalize(viewPosition));
    float diffuse = max(dot(n, toLight), 0.0), specular = pow(max(dot(n, halfway), 0.0), 48.0);
    color = vec4(texture(albedo, texCoord).rgb * (0.2 + diffuse) + 0.5 * specular, 1.0);
}
