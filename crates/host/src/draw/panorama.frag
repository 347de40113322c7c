// Shows all of a cube, with -z in the middle and y up.
uniform samplerCube panorama;
varying vec2 uv;

void main() {
    vec2 angle = radians(vec2(360, 180)) * (uv - 0.5);
    vec3 ray = vec3(sin(angle.x) * cos(angle.y), sin(angle.y), -cos(angle.x) * cos(angle.y));
    gl_FragColor = vec4(texture(panorama, ray).rgb, 1);
}
