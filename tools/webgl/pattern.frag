// The picture that the other shaders sample. It differs under every flip.
in vec2 uv;
out vec4 color;

void main() { color = vec4(uv.x, uv.y, fract(3.0 * uv.y) * uv.x, 1); }
