#version 460
out float gl_ClipDistance[8];
out float gl_CullDistance[8];
void main() { // warning
    gl_ClipDistance[0] = 0.0;
    gl_CullDistance[0] = 0.0;
}
// ---- result
4:6: warning [device-limit]: a device may allow only 8 clip and cull distances together
