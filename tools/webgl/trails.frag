// GLSL Sandbox: the last frame fades.
precision highp float;
uniform float time;
uniform vec2 resolution;
uniform sampler2D backbuffer;

void main(void) {
    vec2 uv = gl_FragCoord.xy / resolution;
    float spot = smoothstep(0.2, 0.1, distance(uv, vec2(0.2, 0.3) + 3.0 * (time - 1.0)));
    gl_FragColor = vec4(max(vec3(spot), vec3(0.9, 0.7, 0.5) * texture2D(backbuffer, uv).rgb), 1.0);
}
