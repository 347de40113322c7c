// A shader for WebGL 1. Drag across the picture to move the ripples.
precision mediump float;

uniform vec2 u_resolution;
uniform vec2 u_mouse;
uniform float u_time;
uniform sampler2D u_floor;

void main() {
    vec2 away = (gl_FragCoord.xy - u_mouse) / u_resolution.y;
    float reach = length(away);
    float wave = sin(32.0 * reach - 4.0 * u_time) * exp(-1.5 * reach);
    vec2 place = gl_FragCoord.xy / u_resolution.y + 0.025 * wave * away / (reach + 0.01);
    vec3 water = texture2D(u_floor, place).rgb * vec3(0.25, 0.7, 0.95);
    gl_FragColor = vec4(water + 0.2 * wave, 1.0);
}
