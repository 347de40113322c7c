// WebGL 1: its extensions, its names, and values that start as zero.
#extension GL_OES_standard_derivatives : enable
#extension GL_EXT_shader_texture_lod : enable
#ifdef GL_ES
precision highp float;
#endif
uniform vec2 u_resolution;
uniform float u_time;
uniform sampler2D texture, unbound;
varying vec2 v_texcoord;

float total;
float scale = 2.0 + u_time;

float round(float x) { return floor(x + 0.25); }
float smooth(float sample) { return sample + 0.5; }
void add(out float sum) { sum += 0.25; }

void main() {
    float buffer, filter = 1.0;
    for (int i = 0; i < 3; i++) {
        float patch;
        patch += 0.1;
        total += patch;
    }
    add(filter);
    vec2 uv = gl_FragCoord.xy / u_resolution;
    gl_FragColor.rgb += 0.5 * texture2D(texture, v_texcoord).rgb + 0.2 * texture2DLodEXT(texture, uv, 2.0).bgr;
    gl_FragColor.r += buffer + total * filter + 8.0 * dFdy(uv.y);
    gl_FragColor.g += 0.05 * round(uv.x * scale) * smooth(0.0);
    gl_FragColor.a = texture2D(unbound, uv).a * gl_FragCoord.z + float(__VERSION__) / 1000.0;
}
