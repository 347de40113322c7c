#version 460
struct Light { float power; };
struct Ray { float reach; } // error

Light sun() { return Light(1.0); }
void main() {
    float a = sin(1.0 // error

    float b;
}
