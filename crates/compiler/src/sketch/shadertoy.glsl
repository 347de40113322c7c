layout(location = 0) out vec4 shadertoyColor;

#ifdef SHADERTOY_ASSERT
vec4 shadertoyAlarm;

// The pixel turns red, green, blue or yellow.
void st_assert(bool holds, int color) {
    if (!holds) shadertoyAlarm = vec4(color == 0 || color > 2, color == 1 || color > 2, color == 2, 1);
}

void st_assert(bool holds) { st_assert(holds, 0); }
#endif

#ifdef SHADERTOY_CUBE
// Which face is drawn, and its side in pixels.
uniform ivec2 shadertoyFace;

void mainCubemap(out vec4, vec2, vec3, vec3);
#else
void SHADERTOY_FUNCTION(SHADERTOY_QUALIFIER vec4, vec2);
#endif

void main() {
#ifdef SHADERTOY_CUBE
    vec2 p = 2.0 * gl_FragCoord.xy / float(shadertoyFace.y) - 1.0;
    vec3 rays[6] = vec3[](
        vec3(1, -p.y, -p.x), vec3(-1, -p.y, p.x), vec3(p.x, 1, p.y),
        vec3(p.x, -1, -p.y), vec3(p.x, -p.y, 1), vec3(-p.x, -p.y, -1));
    mainCubemap(shadertoyColor, gl_FragCoord.xy, vec3(0), normalize(rays[shadertoyFace.x]));
#else
    SHADERTOY_FUNCTION(shadertoyColor, gl_FragCoord.xy);
#endif
#ifdef SHADERTOY_ASSERT
    if (shadertoyAlarm.a > 0.0) shadertoyColor = shadertoyAlarm;
#endif
#ifdef SHADERTOY_IMAGE
    shadertoyColor.a = 1.0;
#endif
}
