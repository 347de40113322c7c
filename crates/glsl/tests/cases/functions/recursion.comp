#version 460
void ping();
void pong() { ping(); } // error
void ping() { pong(); }
void absent();
void main() {
    ping();
    absent(); // error
}
// ---- result
3:15: error [recursion]: `ping` calls itself, and GLSL has no recursion
8:5: error [link]: `absent` has no body
