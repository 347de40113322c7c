#define HW_PERFORMANCE 0
#define sample sample_
#define buffer buffer_
#define precise precise_
#define shared shared_
precision highp float;
precision highp int;
uniform vec3 iResolution, iChannelResolution[4];
uniform float iTime, iTimeDelta, iFrameRate, iSampleRate, iChannelTime[4];
uniform int iFrame;
uniform vec4 iMouse, iDate;
layout(set = 31, binding = 1) uniform sampler2D iChannel0;
layout(set = 31, binding = 2) uniform sampler2D iChannel1;
layout(set = 31, binding = 3) uniform sampler2D iChannel2;
layout(set = 31, binding = 4) uniform sampler2D iChannel3;
layout(location = 0) out vec4 shadertoyColor;

void mainImage(out vec4, vec2);

void main() {
    mainImage(shadertoyColor, gl_FragCoord.xy);
    shadertoyColor.a = 1.0;
}
